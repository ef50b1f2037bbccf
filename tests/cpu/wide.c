/* The transpose of a very wide matrix, which is encoded from a list of its entries' rows, has the bits of the
 * same matrix given as CSR. */
#include <omp.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/threads.h"
#include "trial.h"

/* Unsorted, with duplicates; a column that all rows share, many times over; and the first and last columns.
 */
static sample wide_sample(int64_t rows, int64_t cols, uint64_t seed) {
  sample a = {.rows = rows, .cols = cols};
  for (int64_t row = 0; row < rows; row++) {
    sample_add_row(&a, row, row % 7 * 3, &seed);
    for (int i = 0; i < 9; i++) sample_add(&a, row, cols / 3, random_number(&seed));
    sample_add(&a, row, row % 2 ? cols - 1 : row / 2, random_number(&seed));
  }
  return a;
}

/* A stable sort by column. */
static sample transposed(const sample *a, bool conjugated) {
  sample t = {
      .rows = a->cols, .cols = a->rows, .nnz = a->nnz, .entries = test_allocate(a->nnz, sizeof *t.entries)};
  int64_t *next = test_allocate(a->cols + 1, sizeof *next);
  for (int64_t k = 0; k < a->nnz; k++) next[a->entries[k].column + 1]++;
  for (int64_t column = 0; column < a->cols; column++) next[column + 1] += next[column];
  for (const sample_entry *e = a->entries; e < a->entries + a->nnz; e++)
    t.entries[next[e->column]++] = (sample_entry){e->column, e->row, conjugated ? conj(e->value) : e->value};
  free(next);
  return t;
}

static void check_transpose(const trial *wide, const sample *a, weft_op op) {
  weft_engine *engine = wide->setting.engine;
  sample entries = transposed(a, op == WEFT_OP_ADJOINT);
  trial tall = trial_open(&wide->setting, &entries);
  operands v = operands_random(&tall, 1);
  CHECK_OK(operands_multiply(&v, engine));
  const uint64_t expected = operands_check(&v, NULL);
  CHECK_OK(weft_spmv(engine, op, v.alpha.data, wide->matrix, v.x.data, v.beta.data, v.y.data));
  CHECK(operands_check(&v, NULL) == expected);
  operands_free(&v);
  trial_close(&tall);
  sample_free(&entries);
}

static void check_before_and_after_an_update(const setting *s, int64_t rows, int64_t cols) {
  const weft_op op = s->type == WEFT_CF32 ? WEFT_OP_ADJOINT : WEFT_OP_TRANSPOSE;
  sample a = wide_sample(rows, cols, 1);
  trial wide = trial_open(s, &a);
  check_transpose(&wide, &a, op);
  sample_draw_values(&a, 0, GENERAL);
  csr_arrays later = csr_arrays_new(s, &a, HOST);
  CHECK_OK(weft_matrix_update(s->engine, wide.matrix, later.csr.values));
  check_transpose(&wide, &a, op);
  csr_arrays_free(&later);
  trial_close(&wide);
  sample_free(&a);
}

TEST(it_has_the_same_bits_in_every_type) {
  static const int64_t shapes[][2] = {{0, 5}, {1, 64}, {3, 257}, {40, 300001}, {2500, 1 << 17}};
  setting s = {0};
  CHECK_OK(weft_engine_create("cpu", &s.engine));
  threads_assume_cores(3);
  omp_set_num_threads(3);
  for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++)
    for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++)
      for (s.options.updatable = 0; s.options.updatable < 2; s.options.updatable++) {
        check_context("shape %zu, %s, updatable %d", i, weft_type_name(s.type), s.options.updatable);
        check_before_and_after_an_update(&s, shapes[i][0], shapes[i][1]);
      }
  weft_engine_destroy(s.engine);
}

TEST(any_allocation_may_fail) {
  setting s = {.type = WEFT_F64, .options.updatable = 1};
  CHECK_OK(weft_engine_create("cpu", &s.engine));
  sample a = wide_sample(10, 5000, 1);
  trial wide = trial_open(&s, &a);
  long nth = 1;
  for (;; nth++) {
    memory_fail_at(nth);
    const weft_status status = weft_matrix_prepare(s.engine, wide.matrix, WEFT_OP_TRANSPOSE);
    if (memory_fail_at(0) > 0 || !CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory")) break;
  }
  CHECK(nth > 10);
  check_transpose(&wide, &a, WEFT_OP_TRANSPOSE);
  trial_close(&wide);
  sample_free(&a);
  weft_engine_destroy(s.engine);
}

int main(void) { return check_run(NULL); }
