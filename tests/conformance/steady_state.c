/* A prepared multiply, the first included, allocates nothing and never waits. */
#include "base/memory.h"
#include "suite.h"

MATRIX_CASE(a_prepared_multiply_allocates_nothing_and_never_waits, ANY_BACKEND, 1) {
  const setting placed = on_device(s);
  sample a = suite_sample();
  trial t = trial_open(&placed, &a);
  operands v = operands_random(&t, 1);
  weft_engine *second = NULL;
  CHECK_OK(weft_engine_create(suite.device, &second));
  CHECK_OK(weft_matrix_prepare(second, t.matrix, WEFT_OP_NONE));

  weft_engine *const engines[] = {s->engine, second, second};
  for (size_t i = 0; i < COUNT(engines); i++) {
    const emulator_counters before = suite_counts();
    memory_fail_at(1);
    CHECK_OK(operands_multiply(&v, engines[i]));
    CHECK(memory_fail_at(0) == 1);
    const emulator_counters after = suite_counts();
    CHECK(after.allocations == before.allocations && after.synchronizations == before.synchronizations);
    CHECK(suite.gpu != EMULATED_GPU || after.launches > before.launches);
    CHECK_OK(weft_engine_synchronize(engines[i]));
    operands_check(&v, NULL);
  }
  weft_engine_destroy(second);
  operands_free(&v);
  trial_close(&t);
  sample_free(&a);
}
