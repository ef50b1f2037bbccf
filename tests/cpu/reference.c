/* weft_spmv_validate accepts what the contract allows, and nothing else. */
#include <float.h>
#include <math.h>

#include "trial.h"

/* Validates `y` as alpha [a0 a1] x. */
static weft_validation of_row(weft_type type, number alpha, const number a[2], const number x[2], number y) {
  buffer b = buffer_of_numbers(type, (number[]){alpha, 0, a[0], a[1], x[0], x[1], y}, 7);
  const char *at = b.data;
  const size_t size = weft_type_size(type);
  const weft_csr csr = {1, 2, 2, (int32_t[]){0, 2}, (int32_t[]){0, 1}, at + 2 * size, .value_type = type};
  weft_validation found = {0};
  CHECK_OK(weft_spmv_validate(WEFT_OP_NONE, at, &csr, at + 4 * size, at + size, NULL, at + 6 * size, &found));
  buffer_free(&b);
  return found;
}

static bool accepts(weft_type type, number x0, number x1, number y) {
  return of_row(type, 1, (number[]){1, 1}, (number[]){x0, x1}, y).wrong_rows == 0;
}

TEST(the_bound_is_the_contracts) {
  /* Two entries and a size of 2 allow 8 epsilon, and twice that for complex. */
  CHECK(accepts(WEFT_F64, 1, 1, 2 + 8 * DBL_EPSILON) && !accepts(WEFT_F64, 1, 1, 2 + 10 * DBL_EPSILON));
  CHECK(accepts(WEFT_F32, 1, 1, 2 - 8 * FLT_EPSILON) && !accepts(WEFT_F32, 1, 1, 2 - 9 * FLT_EPSILON));
  CHECK(accepts(WEFT_CF64, 1, 1, 2 + 16 * DBL_EPSILON * I));
  CHECK(!accepts(WEFT_CF64, 1, 1, 2 + 17 * DBL_EPSILON * I));
  CHECK(accepts(WEFT_CF32, I, 1, 1 + I) && !accepts(WEFT_CF32, I, 1, 1 - I));
  CHECK(accepts(WEFT_F64, 1, -1, 8 * DBL_EPSILON) && !accepts(WEFT_F64, 1, -1, 9 * DBL_EPSILON));
}

TEST(inf_and_nan_must_match) {
  CHECK(!accepts(WEFT_F64, 1, 1, NAN) && !accepts(WEFT_F64, 1, 1, INFINITY));
  CHECK(accepts(WEFT_F64, NAN, 1, NAN) && !accepts(WEFT_F64, NAN, 1, 1));
  CHECK(!accepts(WEFT_F64, NAN, 1, INFINITY));
  CHECK(accepts(WEFT_F32, INFINITY, 1, INFINITY) && !accepts(WEFT_F32, INFINITY, 1, -INFINITY));
  CHECK(!accepts(WEFT_F32, INFINITY, 1, NAN) && accepts(WEFT_F32, INFINITY, -INFINITY, NAN));
  CHECK(accepts(WEFT_CF64, INFINITY, 1, NAN) && !accepts(WEFT_CF64, INFINITY, 1, 1));
  CHECK(!accepts(WEFT_CF64, 1, 1, NAN));
}

TEST(overflow_is_allowed_only_where_it_can_happen) {
  CHECK(accepts(WEFT_F32, FLT_MAX, FLT_MAX, INFINITY) && !accepts(WEFT_F32, FLT_MAX, FLT_MAX, FLT_MAX));
  CHECK(!accepts(WEFT_F64, FLT_MAX, FLT_MAX, INFINITY));
  const number twos[] = {2, 2}, cancelling[] = {DBL_MAX, -DBL_MAX};
  CHECK(of_row(WEFT_F64, 0.125, twos, cancelling, NAN).wrong_rows == 0);
  CHECK(of_row(WEFT_F64, 0.125, twos, cancelling, 0).wrong_rows == 0);
}

TEST(underflow_is_allowed_but_flushing_is_not) {
  const number tiny[] = {1e-30, 1e-30};
  CHECK(of_row(WEFT_F32, 1e30, tiny, tiny, 0).wrong_rows == 0);
  CHECK(!accepts(WEFT_F32, FLT_MIN / 2, 0, 0) && !accepts(WEFT_F64, DBL_MIN / 2, 0, 0));
}

TEST(the_worst_row_is_reported) {
  enum { ROWS = 100000 };
  static double before[ROWS], y[ROWS];
  for (int row = 0; row < ROWS; row++) before[row] = 1, y[row] = 2;
  y[5] = 2.5, y[77777] = 3, y[99999] = 3;
  const double one = 1, two = 2;
  weft_validation found;
  CHECK_OK(weft_spmv_validate(WEFT_OP_NONE, &one, &(weft_csr){.rows = ROWS}, NULL, &two, before, y, &found));
  CHECK(found.wrong_rows == 3 && found.worst_row == 77777 && found.worst_error > 1e15);
  CHECK(found.expected[0] == 2 && found.actual[0] == 3);
  CHECK_OK(weft_spmv_validate(WEFT_OP_NONE, &one, &(weft_csr){0}, NULL, &two, NULL, NULL, &found));
  CHECK(found.wrong_rows == 0 && found.worst_row == -1);
}

TEST(bad_input_is_refused) {
  const double one = 1;
  const weft_csr csr = {1, 1, 1, (int32_t[]){0, 1}, (int32_t[]){1}, .values = &one};
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  weft_validation found;
  CHECK_FAILS(weft_spmv_validate(WEFT_OP_NONE, &one, &csr, &one, &one, &one, &one, &found), bad,
              "columns[0]");
  CHECK_FAILS(weft_spmv_validate(WEFT_OP_NONE, &one, &csr, &one, &one, NULL, &one, &found), bad, "y_before");
  CHECK_FAILS(weft_spmv_validate(WEFT_OP_NONE, &one, &csr, &one, &one, &one, &one, NULL), bad, "validation");
}

int main(int argc, char **argv) { return check_run(argc > 1 ? argv[1] : NULL); }
