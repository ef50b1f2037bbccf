/* Several columns: each instruction set, width and order gives the exact product, and leaves the gaps in Y
 * alone. */
#include <omp.h>
#include <stdlib.h>

#include "base/threads.h"
#include "cpu/csr/sort.h"
#include "cpu/layouts/spmm.h"
#include "trial.h"

/* Small integers, so that every sum is exact in every precision. */
static number small(int64_t i) { return (double)(i * i % 7 - 3) + (double)(i % 5 - 2) * I; }

static number get(const void *values, weft_type type, int64_t i) {
  const int parts = parts_of(type);
  return part_at(values, type, parts * i) + (parts == 2 ? part_at(values, type, 2 * i + 1) * I : 0);
}

/* It ends with its last value, so that the sanitizer sees a read past that. */
static void *smalls(weft_type type, int64_t count, int64_t first) {
  void *values = test_allocate(count, weft_type_size(type));
  for (int64_t i = 0; i < count * parts_of(type); i++) set_part(values, type, i, creal(small(first + i)));
  return values;
}

static void check_product(const isa *with, const csr_matrix *a, product work, bool has_panel) {
  const weft_type type = a->type;
  const bool by_columns = work.column_major;
  work.ldx = (by_columns ? a->cols : work.columns) + 1;
  work.ldy = (by_columns ? a->rows : work.columns) + 2;
  const int64_t span = runs_span(runs_of(&work, a->rows, work.ldy));
  void *x = smalls(type, runs_span(runs_of(&work, a->cols, work.ldx)), 1), *before = smalls(type, span, 2);
  void *alpha = smalls(type, 1, 3), *beta = smalls(type, 1, 4);
  void *panel = has_panel ? test_allocate(a->cols * LANES, value_size(a)) : NULL;
  work.alpha = alpha, work.x = x, work.beta = beta, work.y = smalls(type, span, 2);
  cpu_multiply_columns(a, with, panel, &work);

  int64_t wrong = 0;
  for (int64_t i = 0; i < span; i++) {
    const int64_t row = by_columns ? i % work.ldy : i / work.ldy,
                  column = by_columns ? i / work.ldy : i % work.ldy;
    number expected = get(before, type, i), sum = 0;
    if (row < a->rows && column < work.columns) {
      for (int64_t k = host_offsets(a)[row]; k < host_offsets(a)[row + 1]; k++) {
        const int64_t j = host_columns(a)[k];
        sum += get(a->values, type, k) *
               get(x, type, by_columns ? j + column * work.ldx : j * work.ldx + column);
      }
      expected = get(alpha, type, 0) * sum + get(beta, type, 0) * expected;
    }
    wrong += get(work.y, type, i) != expected;
  }
  CHECK_THAT(wrong == 0, "%s, %s, %d columns, column-major %d", with->name, weft_type_name(type),
             (int)work.columns, by_columns);
  void *const made[] = {x, before, alpha, beta, panel, work.y};
  for (size_t i = 0; i < sizeof made / sizeof *made; i++) free(made[i]);
}

static csr_matrix matrix_of(weft_type type, int64_t rows, int64_t cols) {
  sample entries = sample_of_lengths(rows, cols, (int64_t[]){3, 0, 1, 20}, 4, 1);
  for (int64_t k = 0; k < entries.nnz; k++) entries.entries[k].value = small(k);
  csr_arrays arrays = csr_arrays_new(
      &(setting){.type = type, .offset_type = WEFT_I32, .column_type = WEFT_I32}, &entries, HOST);
  const input_matrix input = input_csr(&arrays.csr);
  csr_matrix a = {0};
  CHECK_OK(host_sort(&input, (matrix_variant){.type = type}, false, &a));
  csr_arrays_free(&arrays);
  sample_free(&entries);
  return a;
}

TEST(every_width_on_every_instruction_set_that_is_present) {
  for (weft_type type = WEFT_F32; type <= WEFT_CF64; type++) {
    csr_matrix a = matrix_of(type, 21, 13);
    for (const isa *with = isas; with->name; with++)
      for (int columns = 1; columns < 140 && with->is_present(); columns += columns < 34 ? 1 : 7)
        for (int way = 0; way < 3; way++)
          check_product(with, &a, (product){.columns = columns, .column_major = way > 0}, way == 2);
    csr_free(&a);
  }
}

/* Its X is large enough to be prefetched. */
TEST(threads_share_rows_and_panels) {
  csr_matrix a = matrix_of(WEFT_F64, 3000, 17000);
  threads_assume_cores(3);
  omp_set_num_threads(3);
  for (int way = 0; way < 3; way++)
    check_product(isa_best(), &a, (product){.columns = 19, .column_major = way > 0}, way == 2);
  csr_free(&a);
}

/* Narrow rows are prefetched only from a far larger X. The last entries have none ahead of them. */
TEST(eight_columns_of_a_large_x) {
  csr_matrix a = matrix_of(WEFT_F64, 3000, 270000);
  check_product(isa_best(), &a, (product){.columns = 8}, false);
  csr_free(&a);
}

int main(void) { return check_run(NULL); }
