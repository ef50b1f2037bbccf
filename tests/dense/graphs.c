/* Dense calls on the engine's stream, and in CUDA graphs. */
#include "arrays.h"
#include "cuda_calls.h"

static CUstream begin_capture(void) {
  CUstream stream = gpu_stream_new();
  cuda_enter();
  CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK_OK(weft_engine_set_stream(engine, stream));
  return stream;
}

static void replay_twice(CUstream stream) {
  CUgraph graph = NULL;
  CUgraphExec runnable = NULL;
  if (CHECK(cuda.StreamEndCapture(stream, &graph) == CUDA_SUCCESS)) {
    CUDA(GraphInstantiateWithFlags, &runnable, graph, 0);
    for (int i = 0; i < 2; i++) CUDA(GraphLaunch, runnable, stream);
    CUDA(StreamSynchronize, stream);
    CUDA(GraphExecDestroy, runnable);
    CUDA(GraphDestroy, graph);
  }
  cuda_leave();
  CHECK_OK(weft_engine_set_stream(engine, NULL));
  gpu_stream_free(stream);
}

TEST(results_left_on_the_device_can_be_captured) {
  NEEDS_CUDA();
  array x = array_new(WEFT_F64, 5000), best = array_new(WEFT_F64, 1), total = array_new(WEFT_F64, 1);
  array position = array_new(WEFT_I64, 1), bad = array_new(WEFT_I64, 1);
  const weft_batch bests = {.vector = best.vector}, totals = {.vector = total.vector};
  double host = 0;
  x.expected[4321] = 7;
  array_upload(&x);

  CUstream stream = begin_capture();
  CHECK_OK(weft_argmax(engine, WEFT_BY_VALUE, 5000, x.vector, 1, NULL, weft_vector_data(position.vector)));
  CHECK_OK(weft_take(engine, x.vector, position.vector, best.vector, weft_vector_data(bad.vector)));
  CHECK_OK(weft_ger_batched(engine, WEFT_ROW_MAJOR, WEFT_OP_TRANSPOSE, 1, 1, &(double){1}, &bests, 1, &bests,
                            1, &totals, 1, 1));
  CHECK_FAILS(weft_argmax(engine, WEFT_BY_VALUE, 5000, x.vector, 1, &host, NULL), WEFT_ERROR_ARGUMENT,
              "captured");
  CHECK_FAILS(weft_take(engine, x.vector, position.vector, best.vector, NULL), WEFT_ERROR_ARGUMENT,
              "captured");
  CHECK_FAILS(weft_nrm2(engine, 5000, x.vector, 1, &host), WEFT_ERROR_ARGUMENT, "captured");
  CHECK_FAILS(weft_vector_get(engine, x.vector, 0, &host), WEFT_ERROR_ARGUMENT, "captured");
  replay_twice(stream);

  position.expected[0] = 4321;
  best.expected[0] = 7;
  bad.expected[0] = -1;
  total.expected[0] += 2 * 49;
  array *all[] = {&x, &best, &total, &position, &bad};
  for (size_t i = 0; i < COUNT(all); i++) array_finish(all[i]);
}

TEST(cublas_follows_the_engines_stream) {
  NEEDS_CUDA();
  NEEDS_CUBLAS();
  array x = array_new(WEFT_F64, 1000), dot = array_new(WEFT_F64, 1);
  const double two = 2;
  CHECK_OK(weft_scal(engine, 1000, &two, x.vector, 1));
  CUstream stream = begin_capture();
  CHECK_OK(weft_scal(engine, 1000, &two, x.vector, 1));
  CHECK_OK(weft_dot(engine, 1000, x.vector, 1, x.vector, 1, weft_vector_data(dot.vector)));
  replay_twice(stream);
  dot.expected[0] = 0;
  for (int i = 0; i < 1000; i++) {
    x.expected[i] *= 8;
    dot.expected[0] += x.expected[i] * x.expected[i];
  }
  array_finish(&x);
  array_finish(&dot);
}
