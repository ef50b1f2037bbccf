/* What is particular to a GPU. */
#include <stdlib.h>

#include "cuda_calls.h"
#include "emulator/emulator.h"
#include "rig.h"

static const weft_triangular_options lower;

/* One of two solves with one operator, each with an engine, a stream and a right-hand side of its own. */
typedef struct {
  weft_engine *engine;
  CUstream stream;
  number *b;
  buffer in, out;
} side;

static side side_open(int64_t n, uint64_t seed) {
  side s = {.stream = gpu_stream_new(), .b = vector_random(n, seed)};
  s.in = placed(WEFT_F64, s.b, n);
  s.out = placed(WEFT_F64, s.b, n);
  CHECK_OK(weft_engine_create(engine_device, &s.engine));
  CHECK_OK(weft_engine_set_stream(s.engine, s.stream));
  return s;
}

static void side_queue(const side *s, weft_engine *through, const weft_operator *t) {
  for (int64_t i = 0; i < sized(1, 20); i++)
    CHECK_OK(weft_triangular_solve(through, t, WEFT_COLUMN_MAJOR, 1, s->in.data, 0, s->out.data, 0));
}

static void side_check_and_close(side *s, const sample *a) {
  number *x = fetched(&s->out, WEFT_F64);
  check_solution(WEFT_F64, a, lower, s->b, x);
  free(x);
  free(s->b);
  buffer_free(&s->in);
  buffer_free(&s->out);
  weft_engine_destroy(s->engine);
  gpu_stream_free(s->stream);
}

static sample several_chunks(void) { return sample_mesh(sized(12, 100), sized(10, 100), sized(10, 60)); }

TEST(two_engines_solve_with_one_operator_at_once) {
  NEEDS_CUDA();
  sample a = several_chunks();
  weft_operator *t = NULL;
  race r;
  CHECK_OK(triangular_of(WEFT_F64, &a, lower, &t));
  cuda_enter();
  side sides[] = {side_open(a.rows, 1), side_open(a.rows, 2)};
  race_begin(&r, sides[0].stream, sides[1].stream);
  for (int i = 0; i < 2; i++) side_queue(&sides[i], sides[i].engine, t);
  race_run(&r);
  for (int i = 0; i < 2; i++) side_check_and_close(&sides[i], &a);
  cuda_leave();
  weft_operator_destroy(t);
  sample_free(&a);
}

TEST(two_graphs_of_one_engine_overlap_see_new_values_and_outlive_the_operator) {
  NEEDS_CUDA();
  sample a = several_chunks();
  weft_operator *t = NULL;
  CUgraphExec graphs[2];
  race r;
  CHECK_OK(triangular_of(WEFT_F64, &a, lower, &t));
  cuda_enter();
  side sides[] = {side_open(a.rows, 1), side_open(a.rows, 2)};
  for (int i = 0; i < 2; i++) {
    CHECK_OK(weft_engine_set_stream(sides[0].engine, sides[i].stream));
    CUDA(StreamBeginCapture, sides[i].stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    side_queue(&sides[i], sides[0].engine, t);
    CHECK_FAILS(weft_triangular_update(sides[0].engine, t, sides[i].in.data), WEFT_ERROR_ARGUMENT,
                "captured");
    graphs[i] = cuda_end_capture(sides[i].stream);
  }
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= -2;
  csr_arrays arrays = csr_arrays_new(&(setting){.type = WEFT_F64}, &a, HOST);
  CHECK_OK(weft_triangular_update(engine, t, arrays.csr.values));
  weft_operator_destroy(t);
  race_begin(&r, sides[0].stream, sides[1].stream);
  for (int i = 0; i < 2; i++) CUDA(GraphLaunch, graphs[i], sides[i].stream);
  race_run(&r);
  for (int i = 0; i < 2; i++) CUDA(GraphExecDestroy, graphs[i]);
  for (int i = 0; i < 2; i++) side_check_and_close(&sides[i], &a);
  cuda_leave();
  csr_arrays_free(&arrays);
  sample_free(&a);
}

TEST(a_later_solve_neither_allocates_nor_waits) {
  if (gpu != EMULATED_GPU) SKIP("needs the emulator");
  sample a = sample_mesh(4, 4, 2);
  weft_operator *t = NULL;
  CHECK_OK(incomplete_of(WEFT_F64, &a, (weft_incomplete_options){0}, &t));
  number *b = vector_random(a.rows, 1);
  buffer v = placed(WEFT_F64, b, a.rows);
  free(solved(t, b));
  const emulator_counters *now = emulator_find(), before = *now;
  CHECK_OK(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 1, v.data, 0, v.data, 0));
  CHECK(now->launches == before.launches + 2 && now->allocations == before.allocations &&
        now->synchronizations == before.synchronizations);
  weft_operator_destroy(t);
  buffer_free(&v);
  free(b);
  sample_free(&a);
}
