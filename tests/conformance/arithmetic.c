/* What a multiply computes: the contract's worked examples, its scalars, and numbers at the edge. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "suite.h"

#define SAMPLE(m, n, ...)                                                                                    \
  {                                                                                                          \
    .rows = (m), .cols = (n), .nnz = COUNT(((sample_entry[]){__VA_ARGS__})),                                 \
    .entries = (sample_entry[]){__VA_ARGS__},                                                                \
  }

static bool is_complex(const setting *s) { return s->type == WEFT_CF32 || s->type == WEFT_CF64; }

static bool is_single(const setting *s) { return s->type == WEFT_F32 || s->type == WEFT_CF32; }

static bool is_finite(number z) { return isfinite(creal(z)) && isfinite(cimag(z)); }

static void multiply(const setting *s, const sample *a, number alpha, const number *x, number beta,
                     number *y) {
  trial t = trial_open(s, a);
  trial_multiply(&t, alpha, x, beta, y);
  trial_close(&t);
}

MATRIX_CASE(one_row, ANY_BACKEND, 1) {
  const sample a = SAMPLE(1, 2, {0, 0, 1}, {0, 1, 2});
  number y[] = {10};
  multiply(s, &a, 1, (number[]){1, 1}, 1, y);
  CHECK(y[0] == 13);
}

MATRIX_CASE(one_column, ANY_BACKEND, 1) {
  const sample a = SAMPLE(3, 1, {0, 0, 1}, {2, 0, 2});
  number y[] = {10, 20, 30};
  multiply(s, &a, 2, (number[]){3}, -1, y);
  CHECK(y[0] == -4 && y[1] == -20 && y[2] == -18);
}

MATRIX_CASE(unsorted_columns_and_duplicates, ANY_BACKEND, 1) {
  const sample a = SAMPLE(1, 2, {0, 1, 1}, {0, 0, 2}, {0, 1, 3});
  number y[] = {NAN};
  multiply(s, &a, 1, (number[]){1, 10}, 0, y);
  CHECK(y[0] == 42);
}

/* The contract's bound is loose for so long a row, so the terms are integers that add exactly in any order.
 */
MATRIX_CASE(one_very_long_row, ANY_BACKEND, 1) {
  const int64_t length = suite_size(20011, s->type == WEFT_F64 ? 2000003 : 200003);
  sample a = {.rows = 1, .cols = length};
  number *x = vector_filled(length, 1), y[] = {1}, sum = 1;
  uint64_t seed = 1;
  for (int64_t k = 0; k < length; k++) {
    x[k] = (double)(1 + random_below(&seed, 2));
    sample_add(&a, 0, k, (double)(1 + random_below(&seed, 3)));
    sum += a.entries[k].value * x[k];
  }
  multiply(s, &a, 1, x, 1, y);
  CHECK(y[0] == sum);
  free(x);
  sample_free(&a);
}

MATRIX_CASE(zero_beta_never_reads_y, ANY_BACKEND, 1) {
  sample a = suite_sample();
  trial t = trial_open(s, &a);
  number *x = vector_random(a.cols, 1);
  const number alphas[] = {1, -3, 0}, betas[] = {0, -0.0, 0};
  for (size_t i = 0; i < COUNT(alphas); i++) {
    number *y = vector_filled(a.rows, NAN);
    trial_multiply(&t, alphas[i], x, betas[i], y);
    CHECK(is_finite(y[0]) && y[1] == 0);
    free(y);
  }
  free(x);
  trial_close(&t);
  sample_free(&a);
}

MATRIX_CASE(zero_alpha_never_reads_x, ANY_BACKEND, 1) {
  sample a = suite_sample();
  a.entries[0].value = INFINITY;
  trial t = trial_open(s, &a);
  number *x = vector_filled(a.cols, NAN), *y = vector_filled(a.rows, 3);
  trial_multiply(&t, 0, x, 2, y);
  trial_multiply(&t, -0.0, NULL, 1, y);
  trial_multiply(&t, 0, NULL, -1, y);
  CHECK(y[0] == -6 && y[a.rows - 1] == -6);
  free(x);
  free(y);
  trial_close(&t);
  sample_free(&a);
}

/* Row 2 is not empty, though its sum is zero. */
MATRIX_CASE(an_alpha_that_is_not_finite_leaves_empty_rows_alone, ANY_BACKEND, 1) {
  const sample a = SAMPLE(4, 2, {0, 0, 1}, {2, 0, 1}, {2, 1, -1});
  sample longer = suite_sample();
  number y[] = {1, 2, 3, 4}, *x = vector_filled(longer.cols, 1), *longer_y = vector_filled(longer.rows, 5);
  multiply(s, &a, INFINITY, x, 2, y);
  CHECK(!is_finite(y[0]) && y[1] == 4 && !is_finite(y[2]) && y[3] == 8);
  multiply(s, &longer, NAN, x, 0, longer_y);
  CHECK(!is_finite(longer_y[0]) && longer_y[1] == 0);
  free(x);
  free(longer_y);
  sample_free(&longer);
}

CASE(so_does_one_in_device_memory_and_with_several_columns, ANY_BACKEND) {
  const setting s = suite_setting();
  const sample a = SAMPLE(2, 1, {0, 0, 1});
  trial t = trial_open(&s, &a);
  buffer alpha = buffer_new(s.vectors, &(double){INFINITY}, sizeof(double), 0);
  for (int columns = 1; columns <= 2; columns++) {
    double y[] = {1, 1, 1, 1};
    CHECK_OK(weft_spmm(s.engine, WEFT_COLUMN_MAJOR, WEFT_OP_NONE, columns, alpha.data, t.matrix,
                       (double[]){1, 1}, 0, &(double){3}, y, 0));
    CHECK(isinf(y[2 * columns - 2]) && y[2 * columns - 1] == 3);
  }
  buffer_free(&alpha);
  trial_close(&t);
}

MATRIX_CASE(both_parts_of_a_scalar_count, ANY_BACKEND, 1) {
  const sample a = SAMPLE(1, 1, {0, 0, 2});
  number y[] = {5}, z[] = {5};
  multiply(s, &a, I, (number[]){3}, 2 * I, y);
  multiply(s, &a, 1 + I, (number[]){3}, 1 + I, z);
  CHECK(y[0] == (is_complex(s) ? 16 * I : 0));
  CHECK(z[0] == (is_complex(s) ? 11 + 11 * I : 11));
}

static void check_scales_y(const setting *s, int64_t rows, int64_t cols, bool null_offsets) {
  const sample a = {.rows = rows, .cols = cols};
  trial t = trial_open(s, &a);
  if (null_offsets) {
    weft_csr csr = t.host.csr;
    csr.row_offsets = NULL;
    weft_matrix_destroy(t.matrix);
    CHECK_OK(weft_matrix_from_csr(s->engine, &csr, &s->options, &t.matrix));
  }
  number *x = vector_filled(cols, NAN), *y = vector_filled(rows, 3);
  trial_multiply(&t, 1, x, 2, y);
  CHECK(rows == 0 || y[rows - 1] == 6);
  trial_exercise(&t);
  free(x);
  free(y);
  trial_close(&t);
}

MATRIX_CASE(empty_matrices, ANY_BACKEND, 1) {
  const int64_t shapes[][2] = {{0, 0}, {5, 0}, {0, 5}, {300, 7}};
  for (size_t i = 0; i < COUNT(shapes); i++) {
    check_scales_y(s, shapes[i][0], shapes[i][1], false);
    check_scales_y(s, shapes[i][0], shapes[i][1], true);
  }
}

MATRIX_CASE(padding_never_multiplies_x, ANY_BACKEND, 1) {
  const sample a = SAMPLE(2, 2, {0, 0, 1}, {0, 1, 1}, {1, 1, 1});
  number y[2] = {0};
  multiply(s, &a, 1, (number[]){INFINITY, 1}, 0, y);
  CHECK((is_complex(s) ? !is_finite(y[0]) : y[0] == INFINITY) && y[1] == 1);
}

MATRIX_CASE(a_stored_zero_multiplies_x, ANY_BACKEND, 1) {
  const sample a = SAMPLE(2, 2, {0, 0, 0}, {0, 1, 1}, {1, 1, 1});
  number y[2] = {0};
  multiply(s, &a, 1, (number[]){INFINITY, 1}, 0, y);
  CHECK(isnan(creal(y[0])) && y[1] == 1);
}

static void check_with_inf_and_nan(const setting *s, sample a) {
  number *x = vector_random(a.cols, 1), *y = vector_random(a.rows, 2);
  x[0] = INFINITY;
  x[a.cols / 2] = NAN;
  x[a.cols - 1] = -INFINITY;
  y[a.rows / 3] = INFINITY;
  multiply(s, &a, 2, x, 1, y);
  free(x);
  free(y);
  sample_free(&a);
}

MATRIX_CASE(inf_and_nan_stay_in_their_rows, ANY_BACKEND, 1) {
  sample odd_values = sample_skewed(200, 500, 2), varying = sample_stencil(37, 5, 3, 1);
  odd_values.entries[odd_values.nnz / 2].value = NAN;
  odd_values.entries[odd_values.nnz - 1].value = INFINITY;
  sample_draw_values(&varying, 0, SYMMETRIC);
  check_with_inf_and_nan(s, odd_values);
  check_with_inf_and_nan(s, varying);
  check_with_inf_and_nan(s, sample_stencil(37, 5, 3, 1));
}

/* A diagonal of ones with one other value, which a lossy or a sampling codec would lose. */
static void check_value_is_kept(const setting *s, double value) {
  enum { ROWS = 300, ODD_ROW = 271 };
  sample a = {.rows = ROWS, .cols = ROWS};
  for (int64_t row = 0; row < ROWS; row++) sample_add(&a, row, row, row == ODD_ROW ? value : 1);
  number *x = vector_filled(ROWS, 1), y[ROWS] = {0};
  multiply(s, &a, 1, x, 0, y);
  CHECK_THAT(y[ODD_ROW] == value && y[0] == 1, "%a came back as %a", value, creal(y[ODD_ROW]));
  free(x);
  sample_free(&a);
}

MATRIX_CASE(values_are_stored_exactly, ANY_BACKEND, 1) {
  check_value_is_kept(s, 1 + (is_single(s) ? FLT_EPSILON : DBL_EPSILON));
  check_value_is_kept(s, is_single(s) ? FLT_TRUE_MIN : DBL_TRUE_MIN);
  check_value_is_kept(s, is_single(s) ? FLT_MAX : DBL_MAX);
}

MATRIX_CASE(subnormal_x_is_not_flushed, ANY_BACKEND, 1) {
  const double tiny = is_single(s) ? FLT_TRUE_MIN : DBL_TRUE_MIN;
  const sample a = SAMPLE(1, 2, {0, 0, 1}, {0, 1, 2});
  number y[] = {tiny};
  multiply(s, &a, 1, (number[]){tiny, 3 * tiny}, 1, y);
  CHECK(y[0] == 8 * tiny);
}
