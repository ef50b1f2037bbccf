/* Sums, scaling, functions of entries and diagonals. */
#include <math.h>
#include <stdlib.h>

#include "rig.h"

enum { ROWS = 23, COLS = 300 };

/* Eighths, so that every product and sum here is exact in any precision. */
static number coarse(number value) {
  return complex_of(floor(8 * creal(value)) / 8 + 17, floor(8 * cimag(value)) / 8 - 17);
}

static sample uneven(weft_type type, uint64_t seed) {
  sample a = sample_of_lengths(
      ROWS, COLS, seed % 2 ? (int64_t[]){0, 0, 900, 3, 40} : (int64_t[]){0, 7, 200, 0, 1}, 5, seed);
  a = canonical(type, a);
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value = rounded(type, coarse(a.entries[k].value));
  return a;
}

TEST(a_sum_has_the_entries_of_both) {
  EACH_PRECISION(type) {
    const setting s = in_place(type);
    const number alpha = rounded(type, 2 - 0.5 * I), beta = -3;
    sample a = uneven(type, 1), b = uneven(type, 2), expected = copy_of(&a);
    csr_arrays x = csr_arrays_new(&s, &a, s.arrays), y = csr_arrays_new(&s, &b, HOST);
    buffer of_a = buffer_of_numbers(type, &alpha, 1), of_b = buffer_of_numbers(type, &beta, 1);
    catcher c = {.setting = s};
    const weft_result result = result_in(&c, ROWS, COLS);
    for (int64_t k = 0; k < a.nnz; k++) expected.entries[k].value *= alpha;
    for (int64_t k = 0; k < b.nnz; k++)
      sample_add(&expected, b.entries[k].row, b.entries[k].column, beta * b.entries[k].value);
    expected = canonical(type, expected);
    CHECK_OK(weft_sparse_add(engine, of_a.data, &(weft_operand){.csr = &x.csr}, of_b.data,
                             &(weft_operand){.csr = &y.csr}, &result));
    check_caught(&c, &expected);
    buffer_free(&of_a);
    buffer_free(&of_b);
    csr_arrays_free(&x);
    csr_arrays_free(&y);
    sample_free(&expected);
    sample_free(&a);
    sample_free(&b);
  }
}

TEST(a_difference_keeps_its_zeros_in_any_shape) {
  for (int shape = 0; shape < 4; shape++) {
    const setting s = in_place(WEFT_F64);
    sample a = dense(shape & 1 ? 16 : 0, shape & 2 ? 3 : 0);
    trial x = trial_open(&s, &a);
    const weft_operand both = {.matrix = x.matrix};
    weft_matrix *c = NULL;
    for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value = 0;
    CHECK_OK(weft_sparse_add(engine, NULL, &both, &(double){-1}, &both, &(weft_result){.matrix = &c}));
    check_matrix_holds(c, &a);
    weft_matrix_destroy(c);
    trial_close(&x);
    sample_free(&a);
  }
}

TEST(rows_and_columns_are_scaled) {
  EACH_PRECISION(type)
  for (int sides = 0; sides < 4; sides++) {
    const setting s = in_place(type);
    const number alpha = -2;
    number factors[COLS];
    for (int i = 0; i < COLS; i++) factors[i] = rounded(type, complex_of(i % 7 + 1, i % 3));
    sample a = uneven(type, 3);
    csr_arrays x = csr_arrays_new(&s, &a, s.arrays);
    buffer scalar = buffer_of_numbers(type, &alpha, 1),
           left = numbers_in(HOST, type, factors, sides & 1 ? ROWS : 0);
    buffer right = numbers_in(s.arrays, type, factors, sides & 2 ? COLS : 0);
    catcher c = {.setting = s};
    const weft_result result = result_in(&c, ROWS, COLS);
    for (sample_entry *entry = a.entries; entry < a.entries + a.nnz; entry++)
      entry->value = -2 * (entry->value * (sides & 1 ? factors[entry->row] : 1) *
                           (sides & 2 ? factors[entry->column] : 1));
    CHECK_OK(weft_sparse_scale(engine, scalar.data, left.data, &(weft_operand){.csr = &x.csr}, right.data,
                               &result));
    check_caught(&c, &a);
    buffer_free(&scalar);
    buffer_free(&left);
    buffer_free(&right);
    csr_arrays_free(&x);
    sample_free(&a);
  }
}

static void check_map(weft_map function, weft_type from, number value, weft_type asked, weft_type to,
                      number expected) {
  const setting s = in_place(from);
  sample a = {.rows = 3, .cols = 2};
  sample_add(&a, 1, 1, value);
  csr_arrays x = csr_arrays_new(&s, &a, s.arrays);
  catcher c = {.setting = in_place(to)};
  weft_result result = result_in(&c, 3, 2);
  result.value_type = asked;
  a.entries->value = expected;
  CHECK_OK(weft_sparse_map(engine, function, &(weft_operand){.csr = &x.csr}, &result));
  check_caught(&c, &a);
  csr_arrays_free(&x);
  sample_free(&a);
}

TEST(entries_are_mapped_and_rounded) {
  const weft_type own = WEFT_TYPE_DEFAULT;
  check_map(WEFT_MAP_SAME, WEFT_F64, 0.1, WEFT_F32, WEFT_F32, 0.1F);
  check_map(WEFT_MAP_SAME, WEFT_F32, -0.0, WEFT_CF64, WEFT_CF64, complex_of(-0.0, 0));
  check_map(WEFT_MAP_SAME, WEFT_CF64, complex_of(1e300, 2), WEFT_CF32, WEFT_CF32, complex_of(INFINITY, 2));
  check_map(WEFT_MAP_SAME, WEFT_CF32, complex_of(INFINITY, -0.0), own, WEFT_CF32, complex_of(INFINITY, -0.0));
  check_map(WEFT_MAP_ABS, WEFT_F64, -0.3, own, WEFT_F64, 0.3);
  check_map(WEFT_MAP_ABS, WEFT_CF32, complex_of(0x3p100, -0x4p100), own, WEFT_F32, 0x5p100);
  check_map(WEFT_MAP_REAL, WEFT_CF64, complex_of(3, 4), own, WEFT_F64, 3);
  check_map(WEFT_MAP_IMAGINARY, WEFT_CF64, complex_of(3, 4), WEFT_CF32, WEFT_CF32, 4);
  check_map(WEFT_MAP_IMAGINARY, WEFT_F32, -3, own, WEFT_F32, 0);
}

TEST(any_diagonal_is_read) {
  const int64_t offsets[] = {INT64_MIN, -ROWS, 1 - ROWS, -2, 0, 5, COLS - 4, COLS, INT64_MAX};
  const int64_t lengths[] = {0, 0, 1, ROWS - 2, ROWS, ROWS, 4, 0, 0};
  const setting s = in_place(WEFT_CF32);
  sample a = uneven(s.type, 5);
  csr_arrays x = csr_arrays_new(&s, &a, s.arrays);
  for (int i = 0; i < 9; i++) {
    number expected[ROWS] = {0};
    for (const sample_entry *entry = a.entries; entry < a.entries + a.nnz; entry++)
      if (entry->column - entry->row == offsets[i])
        expected[offsets[i] < 0 ? entry->column : entry->row] = entry->value;
    buffer found = buffer_new(i % 2 ? HOST : s.arrays, NULL, (size_t)lengths[i] * weft_type_size(s.type), 0);
    CHECK_OK(weft_sparse_diagonal(engine, &(weft_operand){.csr = &x.csr}, offsets[i], found.data));
    check_values(&found, s.type, expected, lengths[i]);
    buffer_free(&found);
  }
  csr_arrays_free(&x);
  sample_free(&a);
}
