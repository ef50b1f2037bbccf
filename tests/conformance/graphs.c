/* The whole operator in graphs and chains, and after a fork. */
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "calls.h"
#include "cuda_calls.h"
#include "suite.h"

/* `s` with everything on the device, and an engine on a stream of its own. */
static setting open_stream(const setting *s, CUstream *stream) {
  setting own = *s;
  own.arrays = own.vectors = DEVICE;
  cuda_enter();
  *stream = gpu_stream_new();
  CHECK_OK(weft_engine_create(suite.device, &own.engine));
  CHECK_OK(weft_engine_set_stream(own.engine, *stream));
  return own;
}

static void close_stream(const setting *s, CUstream stream) {
  weft_engine_destroy(s->engine);
  gpu_stream_free(stream);
  cuda_leave();
}

MATRIX_CASE(a_graph_updates_and_multiplies_with_device_scalars, CUDA_BACKENDS, 1) {
  CUstream stream = NULL;
  setting own = open_stream(s, &stream);
  sample a = sample_stencil(suite_size(4, 30), 3, 3, 1);
  own.options.updatable = 1;
  subject m = subject_open(&own, &a, AS_CSR, false);
  buffer values = subject_values(&m);
  prepared_call calls[] = {call_new(&m, (call_form){.scalars_in_place = true, .separate = true}),
                           call_new(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 4})};
  const weft_product unprepared = {.op = WEFT_OP_CONJUGATE, .vector_type = WEFT_CF64};
  CHECK_OK(weft_multiply_prepare(own.engine, m.matrix, &calls[1].product, NULL));

  const emulator_counters before = suite_counts();
  CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK_FAILS(weft_multiply_prepare(own.engine, m.matrix, &unprepared, NULL), WEFT_ERROR_ARGUMENT,
              "weft_matrix_prepare");
  CHECK_OK(weft_matrix_update(own.engine, m.matrix, values.data));
  for (size_t i = 0; i < COUNT(calls); i++) CHECK_OK(weft_multiply(own.engine, m.matrix, &calls[i].product));
  CUgraphExec graph = cuda_end_capture(stream);
  const emulator_counters after = suite_counts();
  const int64_t scratches = COUNT(calls); /* the graph's own */
  CHECK(after.allocations <= before.allocations + scratches && after.kernels_loaded == before.kernels_loaded);
  CHECK_FAILS(weft_multiply_prepare(own.engine, m.matrix, &unprepared, NULL), WEFT_ERROR_ARGUMENT,
              "would not reach");

  for (uint64_t seed = 1; graph && seed < 3; seed++) {
    for (int64_t k = 0; k < a.nnz; k++) m.given.entries[k].value = random_number(&(uint64_t){seed << 32 | k});
    buffer next = subject_values(&m);
    buffer_copy(&values, &next);
    buffer_free(&next);
    CUDA(GraphLaunch, graph, stream);
    CUDA(StreamSynchronize, stream);
    for (size_t i = 0; i < COUNT(calls); i++) call_check(&m, &calls[i]);
  }
  if (graph) CUDA(GraphExecDestroy, graph);
  for (size_t i = 0; i < COUNT(calls); i++) call_free(&calls[i]);
  buffer_free(&values);
  subject_close(&m);
  sample_free(&a);
  close_stream(&own, stream);
}

CASE(a_matrix_that_is_prepared_for_several_columns_takes_any_number_in_a_graph, CUDA_BACKENDS) {
  static const int64_t widths[] = {4, 100}, lengths[] = {3, 0, 400, 9};
  CUstream stream = NULL;
  const setting usual = suite_setting(), own = open_stream(&usual, &stream);
  sample a = sample_of_lengths(80, 500, lengths, COUNT(lengths), 1);
  for (int i = 0; i < 4; i++) {
    const weft_order order = i < 2 ? WEFT_ROW_MAJOR : WEFT_COLUMN_MAJOR;
    subject m = subject_open(&own, &a, AS_CSR, false);
    prepared_call c = call_new(&m, (call_form){.columns = widths[i % 2], .order = order});
    CHECK_OK(weft_multiply_prepare(own.engine, m.matrix,
                                   &(weft_product){.columns = widths[1 - i % 2], .order = order}, NULL));
    CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_OK(weft_multiply(own.engine, m.matrix, &c.product));
    CUgraphExec graph = cuda_end_capture(stream);
    for (int replay = 0; graph && replay < 2; replay++) {
      CUDA(GraphLaunch, graph, stream);
      CUDA(StreamSynchronize, stream);
      call_check(&m, &c);
    }
    if (graph) CUDA(GraphExecDestroy, graph);
    call_free(&c);
    subject_close(&m);
  }
  sample_free(&a);
  close_stream(&own, stream);
}

/* y += A x and y += (-A) x in turn, with small integers, so that one stale value leaves y other than zero. */
MATRIX_CASE(no_multiply_overlaps_the_update_before_it, CUDA_BACKENDS, 1) {
  if (s->type != WEFT_F64) return;
  CUstream stream = NULL;
  setting own = open_stream(s, &stream);
  sample a = sample_stencil(suite_size(3, 40), suite_size(3, 40), suite_size(3, 20), 1);
  own.options.updatable = 1;
  trial t = trial_open(&own, &a);
  csr_arrays signs[2] = {csr_arrays_new(&own, &a, DEVICE)};
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value = -a.entries[k].value;
  signs[1] = csr_arrays_new(&own, &a, DEVICE);
  number *x = vector_filled(a.cols, 0), *y = vector_filled(a.rows, 0);
  for (int64_t j = 0; j < a.cols; j++) x[j] = (double)(j * j % 17);
  operands v = operands_new(&t, 1, x, 1, y);
  for (int captured = 0; captured < 2; captured++) {
    if (captured) CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    for (int64_t i = 0; i < suite_size(4, 600); i++) {
      CHECK_OK(weft_matrix_update(own.engine, t.matrix, signs[i % 2].values.data));
      CHECK_OK(operands_multiply(&v, own.engine));
    }
    CUgraphExec graph = captured ? cuda_end_capture(stream) : NULL;
    if (graph) CUDA(GraphLaunch, graph, stream);
    CUDA(StreamSynchronize, stream);
    if (graph) CUDA(GraphExecDestroy, graph);
    CHECK(operands_untouched(&v));
  }
  operands_free(&v);
  free(x);
  free(y);
  for (int i = 0; i < 2; i++) csr_arrays_free(&signs[i]);
  trial_close(&t);
  sample_free(&a);
  close_stream(&own, stream);
}

static bool is_refused(weft_status status) { return CHECK_FAILS(status, WEFT_ERROR_UNAVAILABLE, "forked"); }

static bool child_gets_errors(const trial *t, const operands *v) {
  weft_engine *engine = t->setting.engine, *other = NULL;
  weft_engine_facts facts;
  weft_matrix *matrix = NULL;
  const bool refused = is_refused(operands_multiply(v, engine)) &&
                       is_refused(weft_engine_synchronize(engine)) &&
                       is_refused(weft_matrix_prepare(engine, t->matrix, WEFT_OP_TRANSPOSE)) &&
                       is_refused(weft_matrix_update(engine, t->matrix, t->host.values.data)) &&
                       is_refused(weft_matrix_from_csr(engine, &t->host.csr, NULL, &matrix)) &&
                       is_refused(weft_engine_create("cuda", &other));
  weft_matrix_destroy(t->matrix);
  weft_engine_destroy(engine);
  return refused && CHECK_OK(weft_engine_create("auto", &other)) &&
         CHECK_OK(weft_engine_get_facts(other, &facts)) && CHECK(facts.device.kind == WEFT_DEVICE_CPU);
}

CASE(a_forked_child_gets_errors, CUDA_BACKENDS) {
  const setting s = suite_setting();
  sample a = suite_sample();
  trial t = trial_open(&s, &a);
  operands v = operands_random(&t, 1);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20); /* in case it hangs */
    _exit(!child_gets_errors(&t, &v));
  }
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
  trial_exercise(&t);
  operands_free(&v);
  trial_close(&t);
  sample_free(&a);
}
