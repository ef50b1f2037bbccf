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

/* Two graphs and a plain call each reduce a vector of their own, which has one entry that is not zero. */
static void race_reductions(weft_status (*reduce)(const array *x, const array *result), bool squares) {
  enum { LENGTH = 40000 };
  array x[3], results[3];
  CUstream streams[] = {gpu_stream_new(), gpu_stream_new()};
  CUgraphExec graphs[2];
  race r;
  for (int i = 0; i < 3; i++) {
    x[i] = array_new(WEFT_F64, LENGTH);
    results[i] = array_new(WEFT_F64, 1);
    array_fill(&x[i], 0);
    x[i].expected[100 + 9000 * i] = i + 1;
    results[i].expected[0] = squares ? (i + 1) * (i + 1) : i + 1;
    array_upload(&x[i]);
  }
  CHECK_OK(reduce(&x[0], &results[2]));
  CHECK_OK(weft_engine_synchronize(engine));
  cuda_enter();
  race_begin(&r, streams[0], streams[1]);
  for (int i = 0; i < 3; i++) {
    if (i < 2) CUDA(StreamBeginCapture, streams[i], CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_OK(weft_engine_set_stream(engine, streams[i % 2]));
    for (int k = 0; k < (gpu == REAL_GPU ? 50 : 1); k++) CHECK_OK(reduce(&x[i], &results[i]));
    if (i == 2) break;
    graphs[i] = cuda_end_capture(streams[i]);
    for (int k = 0; k <= i; k++) CUDA(GraphLaunch, graphs[i], streams[i]);
  }
  race_run(&r);
  CHECK_OK(weft_engine_set_stream(engine, NULL));
  for (int i = 0; i < 2; i++) {
    CUDA(GraphExecDestroy, graphs[i]);
    gpu_stream_free(streams[i]);
  }
  cuda_leave();
  for (int i = 0; i < 3; i++) {
    array_finish(&x[i]);
    array_finish(&results[i]);
  }
}

static weft_status find_maximum(const array *x, const array *result) {
  return weft_argmax(engine, WEFT_BY_VALUE, x->size, x->vector, 1, weft_vector_data(result->vector), NULL);
}

static weft_status find_square(const array *x, const array *result) {
  return weft_dot(engine, x->size, x->vector, 1, x->vector, 1, weft_vector_data(result->vector));
}

TEST(searches_may_overlap) {
  NEEDS_CUDA();
  race_reductions(find_maximum, false);
}

TEST(cublas_reductions_may_overlap) {
  NEEDS_CUDA();
  NEEDS_CUBLAS();
  race_reductions(find_square, true);
}

TEST(sddmm_on_an_unchecked_pattern_can_be_captured) {
  NEEDS_CUDA();
  array x = array_new(WEFT_F32, 12), index = array_new(WEFT_I32, 1), value = array_new(WEFT_F32, 1);
  array_fill(&index, 1);
  const void *indices = weft_vector_data(index.vector), *rows = weft_vector_data(x.vector);
  weft_sampling sampling = {.coo = &(weft_coo){2, 2, 1, .row_indices = indices, .column_indices = indices},
                            .x = rows,
                            .y = rows,
                            .width = 6,
                            .values = weft_vector_data(value.vector),
                            .vector_type = WEFT_F32,
                            .beta = &(float){1}};
  CUstream stream = begin_capture();
  CHECK_FAILS(weft_sddmm(engine, &sampling), WEFT_ERROR_ARGUMENT, "`unchecked`");
  sampling.unchecked = true;
  CHECK_OK(weft_sddmm(engine, &sampling));
  sampling.values = &(float){0};
  CHECK_FAILS(weft_sddmm(engine, &sampling), WEFT_ERROR_ARGUMENT, "values is in host memory");
  replay_twice(stream);
  for (int i = 6; i < 12; i++) value.expected[0] += 2 * x.expected[i] * x.expected[i];
  array *all[] = {&x, &index, &value};
  for (size_t i = 0; i < COUNT(all); i++) array_finish(all[i]);
}
