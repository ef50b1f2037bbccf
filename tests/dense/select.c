/* take and argmax. */
#include <math.h>

#include "arrays.h"

static array indices_new(weft_type type, int64_t count, int64_t rows) {
  array indices = array_new(type, count);
  uint64_t seed = (uint64_t)count;
  for (int64_t i = 0; i < count; i++) indices.expected[i] = (double)(random_below(&seed, 2 * rows) - rows);
  array_upload(&indices);
  return indices;
}

static int64_t row_at(const array *indices, int64_t i, int64_t rows) {
  return ((int64_t)creal(indices->expected[i]) + rows) % rows;
}

TEST(take_gathers_elements) {
  static const int64_t counts[] = {0, 1, 255, 2049, 40000};
  EACH_TYPE(type) {
    for (size_t c = 0; c < COUNT(counts); c++) {
      array source = array_new(type, 777), out = array_new(type, counts[c] + 1);
      array indices = indices_new(WEFT_I32 + (type + c) % 2, counts[c], source.size);
      int64_t bad = 5;
      CHECK_OK(weft_take(engine, source.vector, indices.vector, out.vector, &bad));
      CHECK(bad == -1);
      for (int64_t i = 0; i < indices.size; i++)
        out.expected[i] = source.expected[row_at(&indices, i, source.size)];
      array_finish(&source);
      array_finish(&indices);
      array_finish(&out);
    }
  }
}

static void check_take_rows(weft_type type, weft_order order, int64_t cols, int64_t gap) {
  const shape from = shape_of(order, 50, cols, gap), to = shape_of(order, 301, cols, 2 * gap);
  array source = array_new(type, from.size), out = array_new(type, to.size);
  array indices = indices_new(WEFT_I32 + gap % 2, to.rows, from.rows);
  check_context("order %d, %ld columns, gap %ld", order, (long)cols, (long)gap);
  CHECK_OK(weft_take_rows(engine, order, from.rows, cols, source.vector, from.ld, indices.vector, out.vector,
                          to.ld, NULL));
  for (int64_t i = 0; i < to.rows; i++)
    for (int64_t j = 0; j < cols; j++)
      out.expected[at(&to, i, j)] = source.expected[at(&from, row_at(&indices, i, from.rows), j)];
  array_finish(&source);
  array_finish(&indices);
  array_finish(&out);
}

TEST(take_gathers_rows) {
  static const int64_t columns[] = {0, 1, 2, 3, 12};
  EACH_TYPE(type) {
    EACH_ORDER(order) {
      for (size_t c = 0; c < COUNT(columns); c++)
        for (int64_t gap = 0; gap < 3; gap++) check_take_rows(type, order, columns[c], gap);
    }
  }
}

TEST(take_reports_the_first_bad_index_and_follows_none) {
  array source = array_new(WEFT_F64, 10), out = array_new(WEFT_F64, 5000), there = array_new(WEFT_I64, 1);
  array indices = indices_new(WEFT_I64, 5000, 10);
  weft_vector *nothing = NULL;
  int64_t bad = 0;
  for (int64_t i = 0; i < 5000; i++)
    if (i % 1000 != 999) out.expected[i] = source.expected[row_at(&indices, i, 10)];
  const double wrong[] = {10, -11, 0x1p32, -0x1p63, 0x1p62};
  for (int i = 0; i < 5; i++) indices.expected[1000 * i + 999] = wrong[i];
  array_upload(&indices);
  CHECK_FAILS(weft_take(engine, source.vector, indices.vector, out.vector, NULL), WEFT_ERROR_ARGUMENT,
              "indices[999] is 10, out of range for a length of 10");
  CHECK_FAILS(weft_take(engine, source.vector, indices.vector, out.vector, &bad), WEFT_ERROR_ARGUMENT,
              "indices[999]");
  CHECK(bad == 999);
  CHECK(weft_take(engine, source.vector, indices.vector, out.vector, weft_vector_data(there.vector)) ==
        (gpu == NO_GPU ? WEFT_ERROR_ARGUMENT : WEFT_OK));
  there.expected[0] = 999;
  CHECK_OK(weft_vector_view(source.vector, 0, 0, &nothing));
  CHECK_FAILS(weft_take(engine, nothing, indices.vector, out.vector, NULL), WEFT_ERROR_ARGUMENT,
              "indices[0]");
  CHECK_FAILS(
      weft_take_rows(engine, WEFT_ROW_MAJOR, 10, 0, source.vector, 1, indices.vector, out.vector, 1, NULL),
      WEFT_ERROR_ARGUMENT, "indices[999]");
  CHECK_FAILS(weft_take(engine, source.vector, source.vector, out.vector, NULL), WEFT_ERROR_ARGUMENT,
              "indices is f64");
  CHECK_FAILS(weft_take(engine, out.vector, indices.vector, source.vector, NULL), WEFT_ERROR_ARGUMENT,
              "out has 10");
  CHECK_FAILS(weft_take(engine, out.vector, indices.vector, out.vector, NULL), WEFT_ERROR_ARGUMENT,
              "overlaps");
  weft_vector_destroy(nothing);
  array_finish(&source);
  array_finish(&indices);
  array_finish(&out);
  array_finish(&there);
}

static double key(number x, weft_comparison by) {
  return by == WEFT_BY_VALUE ? creal(x) : creal(x) * creal(x) + cimag(x) * cimag(x);
}

static int64_t plain_argmax(const number *x, int64_t n, int64_t step, weft_comparison by) {
  int64_t best = 0;
  for (int64_t i = 1; i < n && !isnan(key(x[best * step], by)); i++)
    if (!(key(x[i * step], by) <= key(x[best * step], by))) best = i;
  return best;
}

/* A few equal peaks, and perhaps NaNs, so that the first maximum is seldom near the start. */
static array landscape(weft_type type, int64_t size, bool with_nan) {
  static uint64_t seed = 1;
  array a = array_new(type, size);
  for (int i = 0; i < 6; i++) a.expected[random_below(&seed, size)] = i % 2 ? 9 : -9;
  for (int i = 0; with_nan && type >= WEFT_F32 && i < 2; i++) a.expected[random_below(&seed, size)] = -NAN;
  array_upload(&a);
  return a;
}

static void check_argmax(weft_type type, weft_comparison by, int64_t n, int64_t increment, bool with_nan) {
  array x = landscape(type, strided_size(n, increment), with_nan);
  array maximum_there = array_new(type, 1), position_there = array_new(WEFT_I64, 1);
  const int64_t expected = plain_argmax(x.expected + strided(0, n, increment), n, increment, by);
  scalar maximum = {0};
  int64_t position = -1;
  check_context("%s, by %d, n %ld, increment %ld", weft_type_name(type), by, (long)n, (long)increment);
  CHECK_OK(weft_argmax(engine, by, n, x.vector, increment, &maximum, &position));
  CHECK_OK(weft_argmax(engine, by, n, x.vector, increment, weft_vector_data(maximum_there.vector), NULL));
  CHECK_OK(weft_argmax(engine, by, n, x.vector, increment, NULL, weft_vector_data(position_there.vector)));
  maximum_there.expected[0] = x.expected[strided(expected, n, increment)];
  position_there.expected[0] = (double)expected;
  CHECK(position == expected && same(number_of(type, maximum), maximum_there.expected[0]));
  array_finish(&x);
  array_finish(&maximum_there);
  array_finish(&position_there);
}

#define EACH_COMPARISON(by, type)                                                                            \
  for (weft_comparison by = (type) >= WEFT_CF32; (by) <= WEFT_BY_MAGNITUDE; (by)++)

TEST(argmax_of_a_vector) {
  const int64_t sizes[] = {1, 2, 31, 600, 5001, gpu == REAL_GPU ? 3000001 : 70001};
  static const int64_t increments[] = {1, 2, -1, 1, 1};
  int turn = 0;
  EACH_TYPE(type) {
    EACH_COMPARISON(by, type) {
      for (size_t i = 0; i < COUNT(sizes); i++, turn++)
        check_argmax(type, by, sizes[i], increments[turn % 5], turn % 7 < 2);
    }
  }
}

static void check_along(weft_type type, weft_comparison by, shape s, int axis, bool with_nan) {
  const int64_t results = axis ? s.rows : s.cols, length = axis ? s.cols : s.rows;
  const int64_t step = axis ? at(&s, 0, 1) : at(&s, 1, 0);
  array a = landscape(type, s.size, with_nan);
  array maxima = array_new(type, results + 1), positions = array_new(WEFT_I64, results + 1);
  check_context("by %d, order %d, %ld x %ld, axis %d", by, s.order, (long)s.rows, (long)s.cols, axis);
  CHECK_OK(weft_argmax_along(engine, by, s.order, s.rows, s.cols, a.vector, s.ld, axis, maxima.vector,
                             positions.vector));
  for (int64_t i = 0; i < results; i++) {
    const number *line = a.expected + (axis ? at(&s, i, 0) : at(&s, 0, i));
    const int64_t best = plain_argmax(line, length, step, by);
    maxima.expected[i] = line[best * step];
    positions.expected[i] = (double)best;
  }
  array_finish(&a);
  array_finish(&maxima);
  array_finish(&positions);
}

TEST(argmax_along_either_axis) {
  static const int64_t shapes[][2] = {{1, 1}, {5, 7}, {300, 70}, {3, 12000}, {33000, 1}};
  int turn = 0;
  EACH_TYPE(type) {
    for (size_t i = 0; i < COUNT(shapes); i++)
      for (int way = 0; way < 4; way++, turn++)
        check_along(type, type >= WEFT_CF32 || turn % 3 == 0,
                    shape_of(way / 2, shapes[i][0], shapes[i][1], turn % 5 / 3), way % 2, turn % 7 < 2);
  }
}

static int64_t position_in(weft_type type, weft_comparison by, int64_t n, const void *values) {
  weft_vector *x = NULL;
  int64_t position = -1;
  CHECK_OK(weft_vector_create(engine, type, n, values, &x));
  CHECK_OK(weft_argmax(engine, by, n, x, 1, NULL, &position));
  weft_vector_destroy(x);
  return position;
}

TEST(argmax_at_the_ends_of_each_type) {
  CHECK(position_in(WEFT_F32, WEFT_BY_VALUE, 3, (float[]){-1, -0.0F, 0}) == 1);
  CHECK(position_in(WEFT_F32, WEFT_BY_VALUE, 3, (float[]){0, 0x1p-149F, 0x1p-149F}) == 1);
  CHECK(position_in(WEFT_F64, WEFT_BY_VALUE, 2, (double[]){-INFINITY, -INFINITY}) == 0);
  CHECK(position_in(WEFT_F64, WEFT_BY_VALUE, 3, (double[]){INFINITY, -NAN, NAN}) == 1);
  CHECK(position_in(WEFT_I32, WEFT_BY_VALUE, 2, (int32_t[]){INT32_MIN, INT32_MIN}) == 0);
  CHECK(position_in(WEFT_I32, WEFT_BY_MAGNITUDE, 2, (int32_t[]){INT32_MAX, INT32_MIN}) == 1);
  CHECK(position_in(WEFT_I64, WEFT_BY_VALUE, 2, (int64_t[]){INT64_MAX - 1, INT64_MAX}) == 1);
  CHECK(position_in(WEFT_CF32, WEFT_BY_MAGNITUDE, 2, (float[]){1e30F, 1e30F, 0, -2e30F}) == 1);
  CHECK(position_in(WEFT_CF64, WEFT_BY_MAGNITUDE, 2, (double[]){1e200, 1e200, 0, -2e200}) == 1);
  CHECK(position_in(WEFT_CF64, WEFT_BY_MAGNITUDE, 2, (double[]){1e-200, 1e-200, 0, 2e-200}) == 1);
  CHECK(position_in(WEFT_CF64, WEFT_BY_MAGNITUDE, 4, (double[]){4, 2, 3, 4, 5, 0, -4, 3}) == 1);
  CHECK(position_in(WEFT_CF64, WEFT_BY_MAGNITUDE, 2, (double[]){INFINITY, 0, 1, NAN}) == 1);
}

TEST(bad_searches_are_refused) {
  array x = array_new(WEFT_F64, 6), z = array_new(WEFT_CF32, 6);
  int64_t position = 0;
  const weft_status wrong = WEFT_ERROR_ARGUMENT;
  CHECK_FAILS(weft_argmax(engine, WEFT_BY_VALUE, 0, x.vector, 1, NULL, &position), wrong, "no elements");
  CHECK_FAILS(weft_argmax(engine, WEFT_BY_VALUE, 7, x.vector, 1, NULL, &position), wrong, "needs 7");
  CHECK_FAILS(weft_argmax(engine, WEFT_BY_VALUE, 6, z.vector, 1, NULL, &position), wrong,
              "WEFT_BY_MAGNITUDE");
  CHECK_FAILS(weft_argmax_along(engine, WEFT_BY_VALUE, WEFT_ROW_MAJOR, 2, 3, x.vector, 3, 2, NULL, NULL),
              wrong, "axis");
  CHECK_FAILS(weft_argmax_along(engine, WEFT_BY_VALUE, WEFT_ROW_MAJOR, 2, 3, x.vector, 3, 0, NULL, z.vector),
              wrong, "not i64");
  CHECK_FAILS(weft_argmax_along(engine, WEFT_BY_VALUE, WEFT_ROW_MAJOR, 2, 3, x.vector, 3, 0, x.vector, NULL),
              wrong, "overlaps");
  CHECK_OK(weft_argmax_along(engine, WEFT_BY_VALUE, WEFT_ROW_MAJOR, 0, 3, x.vector, 3, 1, NULL, NULL));
  array_finish(&x);
  array_finish(&z);
}

TEST(positions_may_pass_32_bits) {
  if (gpu != REAL_GPU) SKIP("needs 17 GB on a real GPU");
  const int64_t last = (INT64_C(1) << 32) + 5;
  const float peak = 2;
  weft_vector *x = NULL, *index = NULL;
  int64_t position = 0;
  if (weft_vector_create(engine, WEFT_F32, last + 1, NULL, &x) == WEFT_ERROR_MEMORY) SKIP("needs 17 GB");
  array out = array_new(WEFT_F32, 1);
  CHECK_OK(weft_vector_set(engine, x, last, &peak));
  CHECK_OK(weft_scal(engine, last + 1, &peak, x, 1));
  CHECK_OK(weft_argmax(engine, WEFT_BY_VALUE, last + 1, x, 1, NULL, &position));
  CHECK(position == last);
  CHECK_OK(weft_vector_create(engine, WEFT_I64, 1, &last, &index));
  CHECK_OK(weft_take(engine, x, index, out.vector, NULL));
  out.expected[0] = 4;
  array_finish(&out);
  weft_vector_destroy(index);
  weft_vector_destroy(x);
}
