/* What the dense tests share. Their numbers are small integers, so that every sum is exact in any order and
 * any precision, and a result can be compared with a plain loop's for equality. */
#ifndef WEFT_TESTS_ARRAYS_H
#define WEFT_TESTS_ARRAYS_H

#include <stdlib.h>

#include "buffer.h"
#include "one_engine.h"

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define EACH_TYPE(type) for (weft_type type = WEFT_I32; (type) <= WEFT_CF64; (type)++)
#define EACH_ORDER(order) for (weft_order order = WEFT_ROW_MAJOR; (order) <= WEFT_COLUMN_MAJOR; (order)++)

#define NEEDS_CUBLAS()                                                                                       \
  if (gpu == EMULATED_GPU) SKIP("cuBLAS cannot run on the emulator")

/* A vector, and what it should hold. */
typedef struct {
  weft_vector *vector;
  weft_type type;
  int64_t size;
  number *expected;
} array;

/* Random parts from -4 to 4, different at each call. */
array array_new(weft_type type, int64_t size);
void array_fill(array *a, number value);
void array_upload(const array *a);

/* Checks that the vector holds what is expected, NaN for NaN, and frees the array. */
bool array_finish(array *a);

/* One element of any type. A real type drops the imaginary part. */
typedef union {
  int32_t i32;
  int64_t i64;
  float f32[2];
  double f64[2];
} scalar;
scalar scalar_of(weft_type type, number value);
number number_of(weft_type type, scalar value);
number rounded(weft_type type, number value);
bool same(number a, number b);

/* Where element i of n is, and how many elements that takes. */
int64_t strided(int64_t i, int64_t n, int64_t increment);
int64_t strided_size(int64_t n, int64_t increment);

/* The same for a matrix, whose lines have `gap` elements between them. */
typedef struct {
  weft_order order;
  int64_t rows, cols, ld, size;
} shape;
shape shape_of(weft_order order, int64_t rows, int64_t cols, int64_t gap);
int64_t at(const shape *s, int64_t i, int64_t j);

#endif
