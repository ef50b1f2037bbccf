/* Streams, graphs and contexts. */
#include <stdlib.h>
#include <unistd.h>

#include "cuda_calls.h"
#include "suite.h"

/* A matrix and device vectors, with an engine on a stream of its own and the primary context current. */
typedef struct {
  CUstream stream;
  weft_engine *engine;
  trial trial;
  operands v;
} scene;

static void scene_open(scene *c, const setting *s) {
  setting own = on_device(s);
  sample a = suite_sample();
  cuda_enter();
  c->stream = gpu_stream_new();
  CHECK_OK(weft_engine_create(suite.device, &c->engine));
  CHECK_OK(weft_engine_set_stream(c->engine, c->stream));
  own.engine = c->engine;
  c->trial = trial_open(&own, &a);
  c->v = operands_random(&c->trial, 1);
  sample_free(&a);
}

static void scene_close(scene *c) {
  operands_free(&c->v);
  trial_close(&c->trial);
  weft_engine_destroy(c->engine);
  gpu_stream_free(c->stream);
  cuda_leave();
}

static void begin_capture(const scene *c) {
  CUDA(StreamBeginCapture, c->stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* Replays a graph that holds one multiply of the scene's operands, and frees it. */
static uint64_t check_replays(const scene *c, CUgraphExec graph) {
  uint64_t digests[2] = {0};
  if (!graph) return 0;
  CHECK(operands_untouched(&c->v));
  for (int i = 0; i < 2; i++) {
    CUDA(GraphLaunch, graph, c->stream);
    CUDA(StreamSynchronize, c->stream);
    digests[i] = operands_check(&c->v, NULL);
  }
  CHECK(digests[0] == digests[1]);
  CUDA(GraphExecDestroy, graph);
  return digests[0];
}

MATRIX_CASE(the_first_multiply_can_be_captured, CUDA_BACKENDS, 1) {
  scene c;
  scene_open(&c, s);
  begin_capture(&c);
  CHECK_OK(operands_multiply(&c.v, c.engine));
  const uint64_t replayed = check_replays(&c, cuda_end_capture(c.stream));
  CHECK_OK(operands_multiply(&c.v, c.engine));
  CHECK_OK(weft_engine_synchronize(c.engine));
  CHECK(operands_check(&c.v, NULL) == replayed);
  scene_close(&c);
}

CASE(a_graph_outlives_a_thousand_other_vectors, CUDA_BACKENDS) {
  setting s = suite_setting();
  s.options.gather = WEFT_GATHER_TEXTURE;
  scene c;
  scene_open(&c, &s);
  begin_capture(&c);
  CHECK_OK(operands_multiply(&c.v, c.engine));
  CUgraphExec graph = cuda_end_capture(c.stream);

  /* Each x is a view at an address of its own, and so wants a texture of its own. */
  enum { OTHERS = 1000 };
  const size_t size = weft_type_size(s.type), apart = 512;
  operands other = operands_random(&c.trial, 2);
  buffer all = buffer_new(DEVICE, NULL, OTHERS * apart + other.x.bytes, 0);
  for (size_t i = 0; i < OTHERS; i++) {
    other.x.data = (char *)all.data + i * apart + i % 2 * size;
    buffer_copy(&other.x, &other.host_x);
    CHECK_OK(operands_multiply(&other, c.engine));
    CHECK_OK(weft_engine_synchronize(c.engine));
    operands_check(&other, NULL);
  }
  buffer_free(&all);
  operands_free(&other);
  check_replays(&c, graph);
  scene_close(&c);
}

CASE(what_cannot_be_captured_leaves_the_capture_valid, CUDA_BACKENDS) {
  const setting s = suite_setting();
  sample a = suite_sample();
  trial unprepared = trial_open(&s, &a);
  scene c;
  scene_open(&c, &s);
  operands foreign = c.v, on_host = c.v;
  foreign.trial = &unprepared;
  on_host.x = c.v.host_x;
  weft_matrix *matrix = NULL;

  begin_capture(&c);
  CHECK_FAILS(operands_multiply(&foreign, c.engine), WEFT_ERROR_ARGUMENT, "weft_matrix_prepare");
  CHECK_FAILS(operands_multiply(&on_host, c.engine), WEFT_ERROR_ARGUMENT, "captur");
  CHECK_FAILS(weft_engine_synchronize(c.engine), WEFT_ERROR_ARGUMENT, "captur");
  CHECK_FAILS(weft_matrix_from_csr(c.engine, &c.trial.host.csr, NULL, &matrix), WEFT_ERROR_ARGUMENT,
              "captur");
  CHECK_OK(operands_multiply(&c.v, c.engine));
  check_replays(&c, cuda_end_capture(c.stream));

  CHECK_OK(weft_matrix_prepare(c.engine, unprepared.matrix, WEFT_OP_NONE));
  begin_capture(&c);
  CHECK_OK(operands_multiply(&foreign, c.engine));
  check_replays(&c, cuda_end_capture(c.stream));
  scene_close(&c);
  trial_close(&unprepared);
  sample_free(&a);
}

MATRIX_CASE(device_vectors_are_asynchronous, CUDA_BACKENDS, 1) {
  NEEDS_FREE_STREAMS();
  scene c;
  scene_open(&c, s);
  gate g = {.milliseconds = 2000};
  CUDA(LaunchHostFunc, c.stream, wait_at_gate, &g);
  CHECK_OK(operands_multiply(&c.v, c.engine));
  CHECK(operands_untouched(&c.v) && !g.passed);
  g.released = true;
  CUDA(StreamSynchronize, c.stream);
  operands_check(&c.v, NULL);
  scene_close(&c);
}

CASE(an_engine_starts_on_the_default_stream, CUDA_BACKENDS) {
  NEEDS_FREE_STREAMS();
  const setting s = suite_setting();
  scene c;
  scene_open(&c, &s);
  CHECK_OK(weft_matrix_prepare(suite.engine, c.trial.matrix, WEFT_OP_NONE));
  gate g = {.milliseconds = 2000};
  CUDA(LaunchHostFunc, CU_STREAM_LEGACY, wait_at_gate, &g);
  CHECK_OK(operands_multiply(&c.v, suite.engine));
  usleep(10000);
  CHECK(operands_untouched(&c.v));
  g.released = true;
  CUDA(StreamSynchronize, CU_STREAM_LEGACY);
  operands_check(&c.v, NULL);
  scene_close(&c);
}

CASE(new_work_is_ordered_after_the_old, CUDA_BACKENDS) {
  NEEDS_FREE_STREAMS();
  const setting s = suite_setting();
  for (int earlier_calls = 0; earlier_calls <= 100; earlier_calls += 100) {
    scene c;
    scene_open(&c, &s);
    operands other = operands_random(&c.trial, 2);
    CUstream next = gpu_stream_new();
    gate g = {.milliseconds = 30};
    for (int i = 0; i < earlier_calls; i++) CHECK_OK(operands_multiply(&other, c.engine));
    CUDA(LaunchHostFunc, c.stream, wait_at_gate, &g);
    CHECK_OK(operands_multiply(&c.v, c.engine));
    CHECK_OK(weft_engine_set_stream(c.engine, next));
    CHECK_OK(operands_multiply(&other, c.engine));
    CUDA(StreamSynchronize, next);
    CHECK(g.passed);
    operands_check(&c.v, NULL);
    operands_free(&other);
    gpu_stream_free(next); /* before the engine that is on it */
    scene_close(&c);
  }
}

CASE(destroying_waits_for_work_in_flight, CUDA_BACKENDS) {
  NEEDS_FREE_STREAMS();
  const setting s = suite_setting();
  for (int engine_first = 0; engine_first < 2; engine_first++) {
    scene c;
    scene_open(&c, &s);
    gate g = {.milliseconds = 30};
    CUDA(LaunchHostFunc, c.stream, wait_at_gate, &g);
    CHECK_OK(operands_multiply(&c.v, c.engine));
    if (engine_first) {
      weft_engine_destroy(c.engine);
      c.engine = NULL;
    } else {
      weft_matrix_destroy(c.trial.matrix);
      c.trial.matrix = NULL;
    }
    CHECK(g.passed);
    operands_check(&c.v, NULL);
    scene_close(&c);
  }
}

CASE(vectors_may_live_anywhere, CUDA_BACKENDS) {
  sample a = suite_sample();
  for (place where = HOST; where <= MANAGED; where++) {
    const setting s = {.engine = suite.engine, .type = WEFT_F64, .arrays = where, .vectors = where};
    trial t = trial_open(&s, &a);
    trial_exercise(&t);
    operands v = operands_random(&t, 1), mixed = v;
    mixed.x = buffer_new(where == DEVICE ? HOST : DEVICE, v.host_x.data, v.host_x.bytes, 0);
    CHECK_OK(operands_multiply(&mixed, s.engine));
    if (where == MANAGED) CHECK_OK(weft_engine_synchronize(s.engine));
    operands_check(&mixed, NULL);
    buffer_free(&mixed.x);
    operands_free(&v);
    trial_close(&t);
  }
  sample_free(&a);
}

/* The vectors are in the primary context whichever is current. */
static void check_context_is_kept(CUcontext mine) {
  setting s = suite_setting();
  sample a = suite_sample();
  CUcontext after[3];
  CHECK_OK(weft_engine_create(suite.device, &s.engine));
  CUDA(CtxGetCurrent, &after[0]);
  trial_run(&s, &a);
  CUDA(CtxGetCurrent, &after[1]);
  weft_engine_destroy(s.engine);
  CUDA(CtxGetCurrent, &after[2]);
  CHECK(after[0] == mine && after[1] == mine && after[2] == mine);
  sample_free(&a);
}

CASE(the_current_context_is_left_as_it_was, CUDA_BACKENDS) {
  CUcontext own = NULL;
  CUdevice first = 0;
  check_context_is_kept(NULL);
  CUDA(DeviceGet, &first, 0);
  CUDA(CtxCreate, &own, 0, first);
  check_context_is_kept(own);
  CUDA(CtxDestroy, own);
}
