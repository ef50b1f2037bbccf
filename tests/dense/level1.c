/* copy, scal, axpy, dot and nrm2. */
#include <math.h>

#include "arrays.h"

static const struct {
  int64_t n, incx, incy;
} walks[] = {{0, 1, 1}, {1, 5, -5}, {7, 1, 1}, {100, 3, 2}, {100, -2, 1}, {33, -1, -3}, {40000, 1, 1}};

static weft_type real_of(weft_type type) {
  return type == WEFT_CF32 ? WEFT_F32 : type == WEFT_CF64 ? WEFT_F64 : type;
}

static void check_updates(weft_type type, int64_t n, int64_t incx, int64_t incy) {
  array x = array_new(type, strided_size(n, incx)), y = array_new(type, strided_size(n, incy));
  array copy = array_new(type, y.size);
  const scalar alpha = scalar_of(type, 3 - 2 * I);
  CHECK_OK(weft_copy(engine, n, x.vector, incx, copy.vector, incy));
  if (type >= WEFT_F32) {
    CHECK_OK(weft_axpy(engine, n, &alpha, x.vector, incx, y.vector, incy));
    CHECK_OK(weft_scal(engine, n, &alpha, x.vector, incx));
  }
  for (int64_t i = 0; i < n; i++) {
    number *from = &x.expected[strided(i, n, incx)];
    copy.expected[strided(i, n, incy)] = *from;
    if (type < WEFT_F32) continue;
    *from *= number_of(type, alpha);
    y.expected[strided(i, n, incy)] += *from;
  }
  array_finish(&x);
  array_finish(&y);
  array_finish(&copy);
}

TEST(copy_axpy_and_scal) {
  NEEDS_CUBLAS();
  EACH_TYPE(type) {
    for (size_t i = 0; i < COUNT(walks); i++) check_updates(type, walks[i].n, walks[i].incx, walks[i].incy);
  }
}

static void check_reductions(weft_type type, int64_t n, int64_t incx, int64_t incy) {
  array x = array_new(type, strided_size(n, incx)), y = array_new(type, strided_size(n, incy));
  array dot_there = array_new(type, 1), norm_there = array_new(real_of(type), 1);
  scalar dot = scalar_of(type, 9), dotc = dot, norm = dot;
  number plain = 0, conjugated = 0, squares = 0;
  for (int64_t i = 0; i < n; i++) {
    const number a = x.expected[strided(i, n, incx)], b = y.expected[strided(i, n, incy)];
    plain += a * b;
    conjugated += conj(a) * b;
    squares += conj(a) * a;
  }
  CHECK_OK(weft_dot(engine, n, x.vector, incx, y.vector, incy, &dot));
  CHECK_OK(weft_dotc(engine, n, x.vector, incx, y.vector, incy, &dotc));
  CHECK_OK(weft_nrm2(engine, n, x.vector, incx, &norm));
  CHECK(number_of(type, dot) == plain && number_of(type, dotc) == conjugated);
  const double length = sqrt(creal(squares)), epsilon = real_of(type) == WEFT_F32 ? 1e-5 : 1e-13;
  CHECK(cabs(number_of(real_of(type), norm) - length) <= epsilon * length);

  CHECK_OK(weft_dotc(engine, n, x.vector, incx, y.vector, incy, weft_vector_data(dot_there.vector)));
  CHECK_OK(weft_nrm2(engine, n, x.vector, incx, weft_vector_data(norm_there.vector)));
  dot_there.expected[0] = conjugated;
  norm_there.expected[0] = number_of(real_of(type), norm);
  array_finish(&dot_there);
  array_finish(&norm_there);
  array_finish(&x);
  array_finish(&y);
}

TEST(dot_and_nrm2_to_the_host_and_to_the_device) {
  NEEDS_CUBLAS();
  EACH_PRECISION(type) {
    for (size_t i = 0; i < COUNT(walks); i++)
      check_reductions(type, walks[i].n, walks[i].incx, walks[i].incy);
  }
}

static double norm_of(weft_type type, double first, double second) {
  array x = array_new(type, 2);
  scalar norm = {0};
  x.expected[0] = first;
  x.expected[1] = second;
  array_upload(&x);
  CHECK_OK(weft_nrm2(engine, 2, x.vector, 1, &norm));
  array_finish(&x);
  return creal(number_of(real_of(type), norm));
}

TEST(nrm2_neither_overflows_nor_underflows) {
  NEEDS_CUBLAS();
  EACH_PRECISION(type) {
    const double large = real_of(type) == WEFT_F32 ? 0x1p120 : 0x1p1000;
    CHECK(fabs(norm_of(type, 3 * large, -4 * large) / large - 5) < 1e-5);
    CHECK(fabs(norm_of(type, 3 / large, -4 / large) * large - 5) < 1e-5);
    CHECK(norm_of(type, 0, 0) == 0 && isinf(norm_of(type, 1, INFINITY)) && isnan(norm_of(type, NAN, 1)));
  }
}

TEST(alpha_may_be_a_result_left_on_the_device) {
  NEEDS_CUBLAS();
  EACH_PRECISION(type) {
    array x = array_new(type, 5), y = array_new(type, 5), alpha = array_new(type, 1);
    void *there = weft_vector_data(alpha.vector);
    CHECK_OK(weft_dot(engine, 5, x.vector, 1, y.vector, 1, there));
    CHECK_OK(weft_axpy(engine, 5, there, x.vector, 1, y.vector, 1));
    CHECK_OK(weft_scal(engine, 5, there, x.vector, 1));
    alpha.expected[0] = 0;
    for (int i = 0; i < 5; i++) alpha.expected[0] += x.expected[i] * y.expected[i];
    for (int i = 0; i < 5; i++) y.expected[i] += x.expected[i] *= alpha.expected[0];
    array_finish(&x);
    array_finish(&y);
    array_finish(&alpha);
  }
}

TEST(axpy_with_zero_never_reads_x) {
  array x = array_new(WEFT_F64, 5), y = array_new(WEFT_F64, 5);
  array_fill(&x, NAN);
  CHECK_OK(weft_axpy(engine, 5, &(double){0}, x.vector, 1, y.vector, 1));
  array_finish(&x);
  array_finish(&y);
}

TEST(rounded_sums_are_repeatable) {
  NEEDS_CUBLAS();
  enum { N = 300000 };
  number *values = vector_random(N, 1), sums[4] = {0};
  weft_vector *x = NULL;
  weft_engine *other = NULL;
  CHECK_OK(weft_engine_create(engine_device, &other));
  CHECK_OK(weft_vector_create(engine, WEFT_CF64, N, values, &x));
  for (int i = 0; i < 4; i++) CHECK_OK(weft_dot(i % 2 ? other : engine, N, x, 1, x, -1, &sums[i]));
  CHECK(sums[0] != 0 && sums[0] == sums[1] && sums[0] == sums[2] && sums[0] == sums[3]);
  weft_vector_destroy(x);
  weft_engine_destroy(other);
  free(values);
}

TEST(bad_vector_calls_change_nothing) {
  array x = array_new(WEFT_F64, 10), single = array_new(WEFT_F32, 10), whole = array_new(WEFT_I32, 10);
  weft_vector *tail = NULL;
  double one = 1;
  CHECK_OK(weft_vector_view(x.vector, 3, 7, &tail));
  CHECK_FAILS(weft_scal(engine, 6, &one, x.vector, 2), WEFT_ERROR_ARGUMENT,
              "x has 10 elements, and the call needs 11");
  CHECK_FAILS(weft_scal(engine, 5, &one, x.vector, INT64_MAX), WEFT_ERROR_ARGUMENT, "overflow");
  CHECK_FAILS(weft_scal(engine, 5, &one, x.vector, 0), WEFT_ERROR_ARGUMENT, "increment");
  CHECK_FAILS(weft_scal(engine, -1, &one, x.vector, 1), WEFT_ERROR_ARGUMENT, "negative");
  CHECK_FAILS(weft_scal(engine, 5, NULL, x.vector, 1), WEFT_ERROR_ARGUMENT, "alpha is NULL");
  CHECK_FAILS(weft_scal(NULL, 5, &one, x.vector, 1), WEFT_ERROR_ARGUMENT, "engine is NULL");
  CHECK_FAILS(weft_scal(engine, 5, &one, whole.vector, 1), WEFT_ERROR_ARGUMENT, "floating point");
  CHECK_FAILS(weft_axpy(engine, 5, &one, x.vector, 1, single.vector, 1), WEFT_ERROR_ARGUMENT,
              "y is f32, not f64");
  CHECK_FAILS(weft_copy(engine, 5, x.vector, 1, tail, 1), WEFT_ERROR_ARGUMENT, "y overlaps x");
  CHECK_FAILS(weft_nrm2(engine, 5, x.vector, 1, NULL), WEFT_ERROR_ARGUMENT, "result is NULL");
  weft_vector_destroy(tail);
  array_finish(&x);
  array_finish(&single);
  array_finish(&whole);
}

TEST(without_cublas_only_its_calls_fail) {
  if (gpu != EMULATED_GPU) SKIP("needs the emulator, which hides cuBLAS");
  array x = array_new(WEFT_F64, 5), y = array_new(WEFT_F64, 5);
  CHECK_FAILS(weft_scal(engine, 5, &(double){2}, x.vector, 1), WEFT_ERROR_UNAVAILABLE, "needs cuBLAS");
  CHECK_OK(weft_copy(engine, 5, x.vector, 1, y.vector, 1));
  for (int i = 0; i < 5; i++) y.expected[i] = x.expected[i];
  array_finish(&x);
  array_finish(&y);
}
