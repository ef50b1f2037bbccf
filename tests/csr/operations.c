/* Sorting, transposing, merging and the diagonal, each against a dense matrix. */
#include <stdlib.h>

#include "base/vector.h"
#include "matrix/diagonal.h"
#include "one_engine.h"
#include "trial.h"

enum { ROWS = 70, COLS = 45 };

/* Unsorted, with duplicates, and with values that add exactly. */
static sample with_duplicates(number dense[ROWS][COLS], bool is_complex) {
  sample a = sample_of_lengths(ROWS, COLS, (int64_t[]){0, 3, 1, 90, 0, 0, 17}, 7, 5);
  for (int64_t k = 0; k < a.nnz; k++) {
    sample_entry *entry = &a.entries[k];
    entry->value = (double)(k + 1) + (is_complex ? (double)(k % 7) * I : 0);
    dense[entry->row][entry->column] += entry->value;
  }
  return a;
}

/* By an engine that is gone when this returns. */
static csr_matrix sorted_from(const sample *a, weft_type type, bool transposed) {
  csr_arrays given = csr_arrays_new(&(setting){.type = type, .index_base = 1}, a, HOST);
  given.csr.offset_type = given.csr.column_type = WEFT_I32;
  const input_matrix input = input_csr(&given.csr);
  weft_engine *maker = NULL;
  csr_matrix sorted = {0};
  bool was_sorted = true;
  CHECK_OK(weft_engine_create(engine_device, &maker));
  CHECK_OK(maker->device.table->csr.sort(maker->backend, &input,
                                         (matrix_variant){.type = type, .transposed = transposed}, false,
                                         &sorted, &was_sorted));
  CHECK(!was_sorted && sorted.nnz == a->nnz && sorted.rows == (transposed ? COLS : ROWS));
  weft_engine_destroy(maker);
  csr_arrays_free(&given);
  return sorted;
}

/* Duplicates were given with rising real parts, so those show their order. */
static void check_against(const csr_matrix *a, number dense[ROWS][COLS], bool transposed, bool merged) {
  int32_t offsets[ROWS + 1], *columns = test_allocate(a->nnz, sizeof *columns);
  number *values = vector_filled(a->nnz, 0), sums[ROWS][COLS] = {0};
  buffer typed = buffer_of_numbers(a->type, values, a->nnz);
  const weft_csr_arrays arrays = {.row_offsets = offsets,
                                  .columns = columns,
                                  .values = typed.data,
                                  .offset_type = WEFT_I32,
                                  .column_type = WEFT_I32};
  CHECK_OK(engine->device.table->csr.write(engine->backend, a, &arrays));
  buffer_to_numbers(&typed, a->type, values);
  CHECK(offsets[0] == 0 && offsets[a->rows] == a->nnz);
  for (int row = 0; row < a->rows; row++)
    for (int k = offsets[row]; k < offsets[row + 1]; k++) {
      *(transposed ? &sums[columns[k]][row] : &sums[row][columns[k]]) += values[k];
      CHECK(k == offsets[row] || columns[k - 1] < columns[k] ||
            (!merged && columns[k - 1] == columns[k] && creal(values[k - 1]) < creal(values[k])));
    }
  for (int i = 0; i < ROWS * COLS; i++) CHECK(sums[i / COLS][i % COLS] == dense[i / COLS][i % COLS]);
  buffer_free(&typed);
  free(columns);
  free(values);
}

static void check_diagonal(const csr_matrix *a, number dense[ROWS][COLS]) {
  number found[COLS] = {0};
  buffer host = buffer_of_numbers(a->type, found, COLS);
  weft_vector *diagonal = NULL;
  CHECK_OK(weft_vector_create(engine, a->type, COLS, NULL, &diagonal));
  CHECK_OK(csr_diagonal(engine, a, diagonal->data));
  CHECK_OK(weft_vector_download(engine, diagonal, 0, COLS, host.data));
  buffer_to_numbers(&host, a->type, found);
  for (int i = 0; i < COLS; i++) CHECK(found[i] == dense[i][i]);
  weft_vector_destroy(diagonal);
  buffer_free(&host);
}

TEST(csr_outlasts_its_engine_and_every_operation_keeps_the_matrix) {
  EACH_PRECISION(type)
  for (int transposed = 0; transposed < 2; transposed++) {
    check_context("%s%s", weft_type_name(type), transposed ? ", transposed" : "");
    number dense[ROWS][COLS] = {0};
    sample a = with_duplicates(dense, type == WEFT_CF32 || type == WEFT_CF64);
    csr_matrix csr = sorted_from(&a, type, transposed);
    check_against(&csr, dense, transposed, false);
    check_diagonal(&csr, dense);
    for (int again = 0; again < 2; again++) {
      CHECK_OK(engine->device.table->csr.merge(engine->backend, &csr, &(csr_matrix){0}));
      check_against(&csr, dense, transposed, true);
    }
    CHECK(csr.nnz < a.nnz);
    check_diagonal(&csr, dense);
    csr_free(&csr);
    sample_free(&a);
  }
}
