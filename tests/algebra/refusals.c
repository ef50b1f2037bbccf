/* Bad arguments, faulty arrays, products that are too large, and memory that runs out. */
#include <stdlib.h>

#include "base/engine.h"
#include "base/memory.h"
#include "rig.h"

static const weft_status bad = WEFT_ERROR_ARGUMENT;

static void check_refused(const weft_operand *a, const weft_operand *b, weft_result c, weft_status status,
                          const char *words) {
  weft_matrix *made = (weft_matrix *)&c;
  if (!c.allocate) c.matrix = &made;
  CHECK_FAILS(weft_spgemm(engine, a, b, &c), status, words);
  CHECK(c.allocate || !made);
}

static weft_status give_nothing(void *status, int64_t nnz, weft_csr_arrays *arrays) {
  arrays->columns = status;
  arrays->capacity = nnz - 1;
  return *(weft_status *)status;
}

TEST(wrong_arguments_are_refused) {
  const weft_csr square = {
      .rows = 1, .cols = 1, .nnz = 1, .row_offsets = (int[]){0, 1}, .columns = (int[]){0}};
  const weft_csr wide = {.rows = 1, .cols = 3, .value_type = WEFT_CF32};
  const weft_operand a = {.csr = &square}, b = {.csr = &wide};
  const weft_result plain = {0};
  weft_matrix *made = NULL;
  const weft_result c = {.matrix = &made};
  check_refused(NULL, &a, plain, bad, "a is NULL");
  check_refused(&a, &(weft_operand){0}, plain, bad, "b: exactly one of csr and matrix");
  check_refused(&a, &(weft_operand){.csr = &square, .op = 4}, plain, bad, "b: op is 4");
  check_refused(&a, &(weft_operand){.csr = &square, .reserved[4] = 1}, plain, bad, "reserved[4]");
  check_refused(&(weft_operand){.csr = &(weft_csr){.rows = -1}}, &a, plain, bad, "a: rows is -1");
  check_refused(&b, &a, plain, bad, "a is 1 x 3 and b is 1 x 1");
  check_refused(&a, &b, (weft_result){.value_type = WEFT_CF32}, bad, "cannot hold cf64");
  check_refused(&a, &a, (weft_result){.value_type = WEFT_I32}, bad, "c->value_type is 1");
  check_refused(&a, &a, (weft_result){.reserved[0] = 1}, bad, "c->reserved[0]");
  check_refused(&a, &a, (weft_result){.options = &(weft_matrix_options){.symmetry = 1}}, bad, "symmetry");
  check_refused(&a, &a, (weft_result){.allocate = give_nothing, .matrix = &made}, bad, "exactly one of c->");
  check_refused(&a, &a, (weft_result){.allocate = give_nothing, .context = &(weft_status){WEFT_OK}}, bad,
                "capacity is 0");
  check_refused(&a, &a, (weft_result){.allocate = give_nothing, .context = &(weft_status){WEFT_ERROR_IO}},
                WEFT_ERROR_IO, "no arrays for 1 entries");
  CHECK_FAILS(weft_spgemm(NULL, &a, &a, &c), bad, "engine is NULL");
  CHECK_FAILS(weft_spgemm(engine, &a, &a, NULL), bad, "c is NULL");
  CHECK_FAILS(weft_spgemm_values(engine, &a, &b, &a, NULL), bad,
              "c needs the rows of a and the columns of b");
  CHECK_FAILS(weft_spgemm_values(engine, &a, &a, &a, NULL), bad, "values is NULL");
  CHECK_FAILS(weft_sparse_add(engine, NULL, &a, NULL, &b, &c), bad, "a sum needs one shape");
  CHECK_FAILS(weft_sparse_scale(engine, NULL, (const char *)&c + 1, &a, NULL, &c), bad, "left is at");
  CHECK_FAILS(weft_sparse_map(engine, 4, &a, &c), bad, "function is 4");
  CHECK_FAILS(
      weft_sparse_map(engine, WEFT_MAP_SAME, &b, &(weft_result){.matrix = &made, .value_type = WEFT_F64}),
      bad, "cannot hold cf32");
  CHECK_FAILS(weft_sparse_diagonal(engine, &a, 0, NULL), bad, "diagonal is NULL");
}

TEST(faulty_arrays_are_refused_wherever_they_are) {
  static const struct {
    int offsets[4], columns[3];
    const char *words;
  } faults[] = {{{1, 1, 2, 3}, {0, 1, 2}, "b: row_offsets[0] is 1"},
                {{0, 1 << 30, 2, 3}, {0, 1, 2}, "b: row_offsets[2] is 2"},
                {{0, -9, 2, 3}, {0, 1, 2}, "b: row_offsets[1] is -9"},
                {{0, 1, 2, 2}, {0, 1, 2}, "b: row_offsets[3] is 2"},
                {{0, 1, 2, 3}, {0, 3, 2}, "b: columns[1] is 3"},
                {{0, 3, 3, 3}, {-1, 0, 2}, "b: columns[0] is -1"}};
  const setting s = in_place(WEFT_F64);
  buffer values = buffer_new(s.arrays, (double[]){1, 2, 3}, 3 * sizeof(double), 0);
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
    buffer offsets = buffer_new(s.arrays, faults[i].offsets, sizeof faults[i].offsets, 0);
    buffer columns = buffer_new(s.arrays, faults[i].columns, sizeof faults[i].columns, 0);
    const weft_csr b = {.rows = 3,
                        .cols = 3,
                        .nnz = 3,
                        .row_offsets = offsets.data,
                        .columns = columns.data,
                        .values = values.data};
    check_refused(&(weft_operand){.csr = &(weft_csr){.rows = 1, .cols = 3}}, &(weft_operand){.csr = &b},
                  (weft_result){0}, bad, faults[i].words);
    buffer_free(&offsets);
    buffer_free(&columns);
  }
  buffer_free(&values);
}

/* The engine is told that it has little memory. The first product is refused while it is counted, and the
 * second by its longest rows alone. */
TEST(a_product_that_the_device_cannot_hold_is_refused) {
  const setting s = in_place(WEFT_F64);
  const int64_t memory = engine->facts.device.memory_bytes;
  engine->facts.device.memory_bytes = 12 * 2000;
  for (int64_t length = 20; length < 200; length += 100) {
    sample a = dense(20, 140), b = sample_of_lengths(140, 100000, &length, 1, 1);
    csr_arrays x = csr_arrays_new(&s, &a, s.arrays), y = csr_arrays_new(&s, &b, s.arrays);
    check_refused(&(weft_operand){.csr = &x.csr}, &(weft_operand){.csr = &y.csr}, (weft_result){0},
                  WEFT_ERROR_MEMORY, length == 20 ? "memory holds 2000" : "at least 2400 entries");
    csr_arrays_free(&x);
    csr_arrays_free(&y);
    sample_free(&a);
    sample_free(&b);
  }
  engine->facts.device.memory_bytes = memory;
}

TEST(a_product_of_a_trillion_entries_is_refused) {
  if (gpu == EMULATED_GPU) SKIP("too large for the emulator");
  const setting s = in_place(WEFT_F32);
  sample a = dense(1000000, 1);
  csr_arrays x = csr_arrays_new(&s, &a, s.arrays);
  check_refused(&(weft_operand){.csr = &x.csr}, &(weft_operand){.csr = &x.csr, .op = WEFT_OP_TRANSPOSE},
                (weft_result){0}, WEFT_ERROR_MEMORY, "at least 1000000000000 entries");
  csr_arrays_free(&x);
  sample_free(&a);
}

static weft_status make_call(int which, const weft_operand *a, const weft_operand *b, const weft_result *c) {
  static double values[2];
  switch (which) {
  case 0: return weft_spgemm(engine, a, b, c);
  case 1: return weft_spgemm_values(engine, a, b, a, values);
  case 2: return weft_sparse_add(engine, NULL, a, NULL, b, c);
  case 3: return weft_sparse_scale(engine, NULL, values, a, values, c);
  default: return weft_sparse_diagonal(engine, b, 0, values);
  }
}

static void fail_each_allocation(int which, const weft_operand *a, const weft_operand *b, weft_result c) {
  weft_matrix *made = NULL;
  bool failed = true;
  c.matrix = &made;
  for (long nth = 1; failed; nth++) {
    check_context("call %d, allocation %ld", which, nth);
    memory_fail_at(nth);
    const weft_status status = make_call(which, a, b, &c);
    failed = memory_fail_at(0) == 0;
    CHECK(status == (failed ? WEFT_ERROR_MEMORY : WEFT_OK) && !(failed && made));
    weft_matrix_destroy(made);
  }
}

TEST(any_allocation_may_fail) {
  const weft_csr unsorted = {
      .rows = 2, .cols = 2, .nnz = 3, .row_offsets = (int[]){0, 3, 3}, .columns = (int[]){1, 0, 1}};
  const weft_operand small = {.csr = &unsorted};
  const weft_result c = {
      .options = &(weft_matrix_options){.layout = gpu == NO_GPU ? WEFT_LAYOUT_AUTO : WEFT_LAYOUT_CSR}};
  for (int which = 0; which < 5; which++) fail_each_allocation(which, &small, &small, c);

  /* One long row, with a bitmap in device memory. */
  const setting s = in_place(WEFT_F64);
  sample a = dense(1, 4100), b = {.rows = 4100, .cols = 300000};
  sample_add(&b, 7, 299999, 1);
  csr_arrays x = csr_arrays_new(&s, &a, s.arrays), y = csr_arrays_new(&s, &b, s.arrays);
  fail_each_allocation(0, &(weft_operand){.csr = &x.csr}, &(weft_operand){.csr = &y.csr}, c);
  csr_arrays_free(&x);
  csr_arrays_free(&y);
  sample_free(&a);
  sample_free(&b);
}
