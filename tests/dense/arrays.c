#include <math.h>
#include <string.h>

#include "arrays.h"

scalar scalar_of(weft_type type, number value) {
  const double re = creal(value), im = cimag(value);
  switch (type) {
  case WEFT_I32: return (scalar){.i32 = (int32_t)re};
  case WEFT_I64: return (scalar){.i64 = (int64_t)re};
  case WEFT_F32:
  case WEFT_CF32: return (scalar){.f32 = {(float)re, (float)im}};
  default: return (scalar){.f64 = {re, im}};
  }
}

number number_of(weft_type type, scalar value) {
  const union {
    double parts[2];
    number whole;
  } wide = {
      {type == WEFT_CF32 ? value.f32[0] : value.f64[0], type == WEFT_CF32 ? value.f32[1] : value.f64[1]}};
  switch (type) {
  case WEFT_I32: return value.i32;
  case WEFT_I64: return (double)value.i64;
  case WEFT_F32: return value.f32[0];
  case WEFT_F64: return value.f64[0];
  default: return wide.whole;
  }
}

number rounded(weft_type type, number value) { return number_of(type, scalar_of(type, value)); }

static bool has_nan(number a) { return isnan(creal(a)) || isnan(cimag(a)); }

bool same(number a, number b) { return a == b || (has_nan(a) && has_nan(b)); }

void array_upload(const array *a) {
  const size_t size = weft_type_size(a->type);
  char *bytes = test_allocate(a->size, size);
  for (int64_t i = 0; i < a->size; i++) {
    const scalar value = scalar_of(a->type, a->expected[i]);
    memcpy(bytes + (size_t)i * size, &value, size);
  }
  CHECK_OK(weft_vector_upload(engine, a->vector, 0, a->size, bytes));
  free(bytes);
}

array array_new(weft_type type, int64_t size) {
  static uint64_t seed = 1;
  array a = {.type = type, .size = size, .expected = test_allocate(size, sizeof(number))};
  for (int64_t i = 0; i < size; i++) {
    const double re = (double)random_below(&seed, 9) - 4, im = (double)random_below(&seed, 9) - 4;
    a.expected[i] = rounded(type, re + im * I);
  }
  CHECK_OK(weft_vector_create(engine, type, size, NULL, &a.vector));
  array_upload(&a);
  return a;
}

void array_fill(array *a, number value) {
  for (int64_t i = 0; i < a->size; i++) a->expected[i] = rounded(a->type, value);
  array_upload(a);
}

bool array_finish(array *a) {
  const size_t size = weft_type_size(a->type);
  char *bytes = test_allocate(a->size, size);
  bool right = CHECK_OK(weft_vector_download(engine, a->vector, 0, a->size, bytes));
  for (int64_t i = 0; right && i < a->size; i++) {
    scalar value = {0};
    memcpy(&value, bytes + (size_t)i * size, size);
    const number got = number_of(a->type, value), want = a->expected[i];
    right = CHECK_THAT(same(got, want), "%s element %ld is %g%+gi, not %g%+gi", weft_type_name(a->type),
                       (long)i, creal(got), cimag(got), creal(want), cimag(want));
  }
  free(bytes);
  free(a->expected);
  weft_vector_destroy(a->vector);
  return right;
}

int64_t strided(int64_t i, int64_t n, int64_t increment) {
  return increment > 0 ? i * increment : (i + 1 - n) * increment;
}

int64_t strided_size(int64_t n, int64_t increment) { return n ? (n - 1) * labs(increment) + 1 : 0; }

shape shape_of(weft_order order, int64_t rows, int64_t cols, int64_t gap) {
  shape s = {order, rows, cols, (order == WEFT_ROW_MAJOR ? cols : rows) + gap, 0};
  if (rows && cols) s.size = at(&s, rows - 1, cols - 1) + 1;
  return s;
}

int64_t at(const shape *s, int64_t i, int64_t j) {
  return s->order == WEFT_ROW_MAJOR ? i * s->ld + j : i + j * s->ld;
}
