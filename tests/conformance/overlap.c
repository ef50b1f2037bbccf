/* Work on one engine and matrix that overlaps, and graphs that outlast what they use. */
#include <pthread.h>

#include "calls.h"
#include "cuda_calls.h"
#include "suite.h"

/* Two calls of one form, each with a stream and with other results than the other. */
typedef struct {
  setting setting;
  subject m;
  CUstream streams[2];
  prepared_call calls[2];
} pair;

/* Its long rows cross warps and blocks in every layout, and the columns make several panels. */
static sample crossing_sample(void) {
  const int64_t long_row = suite_size(5000, 30000), lengths[] = {3, long_row, 0, 9, 1, 700, 5, 2, 4, 1};
  return sample_of_lengths(suite_size(20, 200), 70000, lengths, COUNT(lengths), 1);
}

static void pair_open(pair *p, const setting *s, call_form form) {
  sample a = crossing_sample();
  p->setting = on_device(s);
  cuda_enter();
  CHECK_OK(weft_engine_create(suite.device, &p->setting.engine));
  p->m = subject_open(&p->setting, &a, AS_CSR, false);
  for (int i = 0; i < 2; i++) {
    p->streams[i] = gpu_stream_new();
    form.seed = (uint64_t)i;
    form.separate = true;
    p->calls[i] = call_new(&p->m, form);
  }
  CHECK_OK(weft_multiply_prepare(p->setting.engine, p->m.matrix, &p->calls[0].product, NULL));
  sample_free(&a);
}

static void pair_close(pair *p) {
  for (int i = 0; i < 2; i++) {
    call_free(&p->calls[i]);
    gpu_stream_free(p->streams[i]);
  }
  subject_close(&p->m);
  weft_engine_destroy(p->setting.engine);
  cuda_leave();
}

static void queue_on(const pair *p, int which, CUstream stream) {
  CHECK_OK(weft_engine_set_stream(p->setting.engine, stream));
  for (int64_t i = 0; i < suite_size(1, 20); i++)
    CHECK_OK(weft_multiply(p->setting.engine, p->m.matrix, &p->calls[which].product));
}

static CUgraphExec capture(const pair *p, int which) {
  CUDA(StreamBeginCapture, p->streams[which], CU_STREAM_CAPTURE_MODE_GLOBAL);
  queue_on(p, which, p->streams[which]);
  return cuda_end_capture(p->streams[which]);
}

static void check_both(const pair *p) {
  for (int i = 0; i < 2; i++) call_check(&p->m, &p->calls[i]);
}

static void race_graphs(const setting *s, call_form form) {
  pair p;
  race r;
  pair_open(&p, s, form);
  race_begin(&r, p.streams[0], p.streams[1]);
  CUgraphExec graphs[] = {capture(&p, 0), capture(&p, 1)};
  for (int i = 0; i < 2; i++) CUDA(GraphLaunch, graphs[i], p.streams[i]);
  race_run(&r);
  check_both(&p);

  race_begin(&r, p.streams[0], p.streams[1]);
  CUDA(GraphLaunch, graphs[0], p.streams[0]);
  queue_on(&p, 1, p.streams[1]);
  race_run(&r);
  check_both(&p);
  for (int i = 0; i < 2; i++) CUDA(GraphExecDestroy, graphs[i]);
  pair_close(&p);
}

MATRIX_CASE(a_graph_may_overlap_another_or_a_plain_call, CUDA_BACKENDS, 1) {
  if (s->type == WEFT_F64 || s->type == WEFT_CF32) race_graphs(s, (call_form){0});
}

CASE(products_of_several_columns_may_overlap, CUDA_BACKENDS) {
  const setting s = suite_setting();
  race_graphs(&s, (call_form){.columns = 5});
  race_graphs(&s, (call_form){.columns = 5, .order = WEFT_COLUMN_MAJOR});
}

static void *queue_second_and_wait(void *argument) {
  cuda_enter();
  queue_on(argument, 1, CU_STREAM_PER_THREAD);
  CUDA(StreamSynchronize, CU_STREAM_PER_THREAD);
  cuda_leave();
  return NULL;
}

CASE(each_thread_has_a_default_stream_of_its_own, CUDA_BACKENDS) {
  NEEDS_FREE_STREAMS();
  const setting s = suite_setting();
  pair p;
  pthread_t other;
  gate g = {.milliseconds = 30};
  pair_open(&p, &s, (call_form){0});
  CUDA(LaunchHostFunc, CU_STREAM_PER_THREAD, wait_at_gate, &g);
  queue_on(&p, 0, CU_STREAM_PER_THREAD);
  CHECK(pthread_create(&other, NULL, queue_second_and_wait, &p) == 0 && pthread_join(other, NULL) == 0);
  CHECK(g.passed);
  check_both(&p);
  CUDA(StreamSynchronize, CU_STREAM_PER_THREAD);
  pair_close(&p);
}

CASE(a_change_of_stream_waits_for_nothing, CUDA_BACKENDS) {
  NEEDS_FREE_STREAMS();
  const setting s = suite_setting();
  for (int captures = 0; captures < 2; captures++) {
    pair p;
    gate g = {.milliseconds = 5000};
    pair_open(&p, &s, (call_form){0});
    CUDA(LaunchHostFunc, p.streams[0], wait_at_gate, &g);
    for (int64_t calls = 0; calls < 20; calls += suite_size(1, 20)) queue_on(&p, 0, p.streams[0]);
    if (captures) CUDA(StreamBeginCapture, p.streams[1], CU_STREAM_CAPTURE_MODE_GLOBAL);
    g.released = suite.gpu == EMULATED_GPU; /* which passes a gate only for a wait */
    queue_on(&p, 1, p.streams[1]);
    CHECK(!g.passed);
    g.released = true;
    CUgraphExec graph = captures ? cuda_end_capture(p.streams[1]) : NULL;
    if (graph) CUDA(GraphLaunch, graph, p.streams[1]);
    CUDA(StreamSynchronize, p.streams[1]);
    check_both(&p);
    if (graph) CUDA(GraphExecDestroy, graph);
    pair_close(&p);
  }
}

MATRIX_CASE(a_graph_keeps_what_it_uses_and_then_lets_it_go, CUDA_BACKENDS, 1) {
  if (s->type != WEFT_F64) return;
  CHECK_OK(weft_engine_synchronize(suite.engine));
  weft_engine *other = NULL;
  CHECK_OK(weft_engine_create(suite.device, &other));
  weft_engine_destroy(other); /* which clears up after earlier cases' graphs */
  const emulator_counters before = suite_counts();
  pair p;
  pair_open(&p, s, (call_form){.op = WEFT_OP_TRANSPOSE});
  CUgraphExec graph = capture(&p, 0);
  weft_matrix_destroy(p.m.matrix);
  weft_engine_destroy(p.setting.engine);
  p.m.matrix = NULL;
  CHECK_OK(weft_engine_create(suite.device, &p.setting.engine));
  sample filler = suite_sample();
  trial_run(&p.setting, &filler);
  sample_free(&filler);

  CUDA(GraphLaunch, graph, p.streams[0]);
  CUDA(GraphExecDestroy, graph);
  CUDA(StreamSynchronize, p.streams[0]);
  call_check(&p.m, &p.calls[0]);
  pair_close(&p);
  CHECK(suite_counts().live_objects == before.live_objects);
}

CASE(an_update_that_a_graph_would_miss_is_refused, CUDA_BACKENDS) {
  const setting s = suite_setting();
  for (weft_op op = WEFT_OP_NONE; op <= WEFT_OP_TRANSPOSE; op++) {
    pair p;
    pair_open(&p, &s, (call_form){.op = op});
    buffer garbage = buffer_new(DEVICE, NULL, (size_t)p.m.given.nnz * sizeof(double), 0);
    CUDA(StreamBeginCapture, p.streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL);
    queue_on(&p, 0, p.streams[0]);
    CHECK_FAILS(weft_matrix_update(p.setting.engine, p.m.matrix, garbage.data), WEFT_ERROR_ARGUMENT,
                "updatable");
    CUgraphExec graph = cuda_end_capture(p.streams[0]);
    CHECK_FAILS(weft_matrix_update(p.setting.engine, p.m.matrix, garbage.data), WEFT_ERROR_ARGUMENT,
                "updatable");
    CUDA(GraphLaunch, graph, p.streams[0]);
    queue_on(&p, 1, p.streams[0]);
    CUDA(StreamSynchronize, p.streams[0]);
    check_both(&p);

    CUDA(GraphLaunch, graph, p.streams[0]);
    CUDA(GraphExecDestroy, graph);
    subject_update(&p.m, 1);
    check_call(&p.m, (call_form){.op = op});
    buffer_free(&garbage);
    pair_close(&p);
  }
}
