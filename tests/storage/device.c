/* A program's allocator, and graphs. */
#include <stdlib.h>
#include <unistd.h>

#include "cuda_calls.h"
#include "emulator/emulator.h"
#include "rig.h"

enum { MOST_BLOCKS = 400 };

/* As PyTorch's, it hands a block out again at once for the same stream. It first overwrites it there. */
typedef struct {
  struct cached {
    void *block, *stream;
    size_t bytes;
    bool lent;
  } blocks[MOST_BLOCKS];
  int count, reused, destroyed;
  int64_t lent_bytes, held_bytes;
  int countdown; /* to a refusal */
} cache;

static void *allocate(void *context, size_t bytes, void *stream) {
  cache *c = context;
  struct cached *found = c->blocks;
  if (--c->countdown == 0 || !CHECK(c->count < MOST_BLOCKS)) return NULL;
  while (found < c->blocks + c->count && (found->lent || found->stream != stream || found->bytes != bytes))
    found++;
  if (found == c->blocks + c->count) {
    c->blocks[c->count++] = (struct cached){gpu_allocate(DEVICE, bytes), stream, bytes, false};
    c->held_bytes += (int64_t)bytes;
  } else {
    c->reused++;
  }
  found->lent = true;
  c->lent_bytes += (int64_t)bytes;
  return found->block;
}

static void release(void *context, void *block, size_t bytes, void *stream) {
  cache *c = context;
  struct cached *found = c->blocks;
  while (found < c->blocks + c->count - 1 && found->block != block) found++;
  CHECK(found->block == block && found->lent && found->bytes == bytes && found->stream == stream &&
        !c->destroyed);
  found->lent = false;
  c->lent_bytes -= (int64_t)bytes;
  void *zeros = test_allocate((int64_t)bytes, 1);
  CUDA(MemcpyAsync, (uintptr_t)block, (uintptr_t)zeros, bytes, stream);
  if (gpu == REAL_GPU || bytes % 3 == 0) CUDA(StreamSynchronize, stream);
  free(zeros);
}

static void destroy(void *context) {
  cache *c = context;
  CHECK(c->lent_bytes == 0);
  c->destroyed++;
}

/* An engine of its own, with two streams and that allocator. */
typedef struct {
  setting s;
  CUstream streams[2];
  cache cache;
} bench;

static bench *bench_open(weft_matrix_options options) {
  bench *b = test_allocate(1, sizeof *b);
  cuda_enter();
  b->s = setting_with(options);
  for (int i = 0; i < 2; i++) b->streams[i] = gpu_stream_new();
  CHECK_OK(weft_engine_create(engine_device, &b->s.engine));
  CHECK_OK(weft_engine_set_stream(b->s.engine, b->streams[0]));
  CHECK_OK(weft_engine_set_allocator(b->s.engine,
                                     &(weft_allocator){allocate, release, destroy, .context = &b->cache}));
  return b;
}

static void bench_close(bench *b) {
  weft_engine_destroy(b->s.engine);
  CHECK(b->cache.destroyed == 1);
  for (int i = 0; i < 2; i++) {
    CUDA(StreamSynchronize, b->streams[i]);
    gpu_stream_free(b->streams[i]);
  }
  for (int i = 0; i < b->cache.count; i++) gpu_free(DEVICE, b->cache.blocks[i].block);
  cuda_leave();
  free(b);
}

static int64_t bytes_not_from(const cache *c) {
  return gpu == EMULATED_GPU ? emulator_find()->live_bytes - c->held_bytes : 0;
}

TEST(all_memory_comes_from_the_allocator) {
  NEEDS_CUDA();
  bench *b = bench_open((weft_matrix_options){0});
  sample a = sample_graph(200, 6, GENERAL);
  const int64_t before = bytes_not_from(&b->cache);
  weft_vector *v = NULL;
  b->s.vectors = HOST;
  subject m = subject_open(&b->s, &a, AS_CSC, false);
  check_call(&m, (call_form){0});
  check_call(&m, BACKWARDS);
  CHECK_OK(weft_engine_set_stream(b->s.engine, b->streams[1]));
  subject_update(&m, 1);
  check_call(&m, BACKWARDS);
  CHECK_OK(weft_vector_create(b->s.engine, WEFT_F32, 100, NULL, &v));
  CHECK(bytes_not_from(&b->cache) == before && b->cache.reused > 0);
  CHECK(b->cache.lent_bytes >= facts_of(&m).total_bytes);

  const int64_t held = b->cache.held_bytes;
  CHECK_OK(weft_engine_set_allocator(b->s.engine, NULL));
  check_call(&m, (call_form){.vector_type = WEFT_F64});
  CHECK(b->cache.held_bytes == held);
  weft_engine_destroy(b->s.engine);
  b->s.engine = NULL;
  subject_close(&m);
  CHECK(!b->cache.destroyed);
  weft_vector_destroy(v);
  sample_free(&a);
  bench_close(b);
}

TEST(a_block_goes_back_only_after_its_use_on_another_stream) {
  NEEDS_CUDA();
  for (int transient = 0; transient < 2; transient++) {
    bench *b = bench_open((weft_matrix_options){.transient = transient});
    sample a = sample_graph(200, 6, GENERAL);
    b->s.arrays = HOST;
    subject m = subject_open(&b->s, &a, AS_CSR, false);
    prepared_call call = call_new(&m, BACKWARDS);
    CHECK_OK(weft_multiply_prepare(b->s.engine, m.matrix, &call.product, NULL));
    CHECK_OK(weft_engine_set_stream(b->s.engine, b->streams[1]));
    CHECK_OK(weft_multiply(b->s.engine, m.matrix, &call.product));
    weft_matrix_destroy(m.matrix);
    m.matrix = NULL;
    for (int i = 0; i < 2; i++) CUDA(StreamSynchronize, b->streams[i]);
    call_check(&m, &call);
    call_free(&call);
    subject_close(&m);
    sample_free(&a);
    bench_close(b);
  }
}

static void *misaligned(void *context, size_t bytes, void *stream) {
  (void)bytes, (void)stream;
  return context;
}

static void keep(void *context, void *block, size_t bytes, void *stream) {
  (void)context, (void)block, (void)bytes, (void)stream;
}

TEST(an_allocator_may_refuse_and_is_checked) {
  cache unused = {0};
  CHECK_FAILS(weft_engine_set_allocator(
                  engine, &(weft_allocator){.allocate = allocate, .destroy = destroy, .context = &unused}),
              WEFT_ERROR_ARGUMENT, "release is NULL");
  CHECK_OK(
      weft_engine_set_allocator(engine, &(weft_allocator){allocate, release, destroy, .context = &unused}));
  CHECK_OK(weft_engine_set_allocator(engine, NULL));
  CHECK(unused.destroyed == 1);
  if (gpu == NO_GPU) return;

  bench *b = bench_open((weft_matrix_options){0});
  sample a = sample_graph(20, 3, GENERAL);
  subject m = subject_open(&b->s, &a, AS_CSR, false);
  weft_vector *v = NULL;
  for (int nth = 1;; nth++) {
    b->cache.countdown = nth;
    const weft_status status = weft_matrix_prepare(b->s.engine, m.matrix, WEFT_OP_TRANSPOSE);
    if (b->cache.countdown > 0 || !CHECK_FAILS(status, WEFT_ERROR_MEMORY, "allocator")) break;
  }
  b->cache.countdown = 0;
  check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE});
  CHECK_OK(weft_engine_set_allocator(
      b->s.engine, &(weft_allocator){misaligned, keep, .context = (char *)b->cache.blocks[0].block + 1}));
  CHECK_FAILS(weft_vector_create(b->s.engine, WEFT_F32, 1, NULL, &v), WEFT_ERROR_ARGUMENT, "aligned to 256");
  subject_close(&m);
  sample_free(&a);
  bench_close(b);
}

/* The capture is the original's first use, and the transpose is that same encoding. */
TEST(a_graph_keeps_lent_and_shared_encodings) {
  NEEDS_CUDA();
  bench *b = bench_open((weft_matrix_options){.drop_unused = 1});
  sample a = sample_graph(200, 6, SYMMETRIC);
  subject m = subject_open(&b->s, &a, AS_CSR, false);
  buffer values = subject_values(&m);
  for (weft_op op = WEFT_OP_NONE; op <= WEFT_OP_TRANSPOSE; op++) {
    prepared_call call = call_new(&m, (call_form){.op = op});
    if (op) CHECK_OK(weft_matrix_prepare(b->s.engine, m.matrix, op));
    const int64_t lent = b->cache.lent_bytes;
    CUDA(StreamBeginCapture, b->streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_OK(weft_multiply(b->s.engine, m.matrix, &call.product));
    CUgraphExec graph = cuda_end_capture(b->streams[0]);
    CHECK(b->cache.lent_bytes == lent && facts_of(&m).total_bytes == facts_of(&m).bytes);
    if (op) {
      CHECK_FAILS(weft_matrix_update(b->s.engine, m.matrix, values.data), WEFT_ERROR_ARGUMENT,
                  "a CUDA graph uses");
      weft_matrix_destroy(m.matrix);
      m.matrix = NULL;
    }
    CUDA(GraphLaunch, graph, b->streams[1]);
    CUDA(StreamSynchronize, b->streams[1]);
    call_check(&m, &call);
    CUDA(GraphExecDestroy, graph);
    call_free(&call);
  }
  /* The driver takes a moment to report a graph that has gone, and closing an engine then frees its memory.
   */
  weft_engine_destroy(b->s.engine);
  for (int tries = 0; !b->cache.destroyed && tries < 1000; tries++) {
    usleep(1000);
    CHECK_OK(weft_engine_create(engine_device, &b->s.engine));
    weft_engine_destroy(b->s.engine);
  }
  b->s.engine = NULL;
  buffer_free(&values);
  subject_close(&m);
  sample_free(&a);
  bench_close(b);
}
