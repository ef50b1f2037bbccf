/* Arithmetic on sums and on packs, in what C and CUDA C++ have in common. A back end includes this having
 * defined:
 *
 *   SWEEP_FUNCTION  what a function is declared with
 *   NOT_UNROLLED    what goes before a loop that should stay one
 *   real, PARTS     the type of a value's parts, and how many it has
 *   pack            a struct of `real part[PACK_BYTES / sizeof(real)]`
 *   load(vector, i), store(vector, i, pack)   which may share out a sheet among its packs in any way
 *   load_cold, store_cold                     the same for what is not worth keeping in a cache
 *   prefetch(vector, i)
 *   keep_least, keep_most, count_up (address, value)   atomics; the last returns what was there */
#ifndef WEFT_BASE_SWEEP_ARITHMETIC_H
#define WEFT_BASE_SWEEP_ARITHMETIC_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/sweep.h"

enum { PACK_PARTS = PACK_BYTES / sizeof(real), IS_COMPLEX = PARTS == 2, IMAGINARY = PARTS - 1 };

#define REAL_EPSILON (sizeof(real) == sizeof(float) ? (double)FLT_EPSILON : DBL_EPSILON)

/* In a real precision the compiler then drops every imaginary part. */
SWEEP_FUNCTION number64 number_of(double re, double im) {
  const number64 made = {re, IS_COMPLEX ? im : 0};
  return made;
}

SWEEP_FUNCTION number64 plus(number64 a, number64 b) { return number_of(a.re + b.re, a.im + b.im); }
SWEEP_FUNCTION number64 negated(number64 a) { return number_of(-a.re, -a.im); }
SWEEP_FUNCTION number64 conjugated(number64 a) { return number_of(a.re, -a.im); }
SWEEP_FUNCTION number64 divided(number64 a, double by) { return number_of(a.re / by, a.im / by); }
SWEEP_FUNCTION double magnitude(number64 a) { return IS_COMPLEX ? hypot(a.re, a.im) : fabs(a.re); }
SWEEP_FUNCTION bool is_finite(double a) { return fabs(a) <= DBL_MAX; }

SWEEP_FUNCTION number64 times(number64 a, number64 b) {
  return number_of(IS_COMPLEX ? a.re * b.re - a.im * b.im : a.re * b.re, a.re * b.im + a.im * b.re);
}

SWEEP_FUNCTION number64 quotient(number64 a, number64 b) {
  if (!IS_COMPLEX) return divided(a, b.re);
  const double size = magnitude(b);
  return divided(times(a, divided(conjugated(b), size)), size);
}

SWEEP_FUNCTION number64 element(const void *vector, int64_t row) {
  return number_of(((const real *)vector)[row * PARTS], ((const real *)vector)[row * PARTS + IMAGINARY]);
}

SWEEP_FUNCTION void set_element(void *vector, int64_t row, number64 value) {
  ((real *)vector)[row * PARTS + IMAGINARY] = (real)value.im;
  ((real *)vector)[row * PARTS] = (real)value.re;
}

/* Of an owner of CSR. */
SWEEP_FUNCTION int64_t row_start(const csr_matrix *a, int64_t row) { return index_in(&a->offsets, row); }
SWEEP_FUNCTION int32_t column_at(const csr_matrix *a, int64_t k) {
  return ((const int32_t *)a->columns.data)[k];
}

SWEEP_FUNCTION void set_row_start(const csr_matrix *a, int64_t row, int64_t k) {
  set_index(&a->offsets, row, k);
}

#define EACH_ENTRY(k, a, row)                                                                                \
  for (int64_t k = row_start(a, row), k##_end = row_start(a, (row) + 1); (k) < k##_end; (k)++)

/* The position in a sorted row of the first column that is not below `column`, or else its end. */
SWEEP_FUNCTION int64_t first_from(const csr_matrix *a, int64_t row, int64_t column) {
  const index_array columns = {a->columns.data, false, 0};
  return first_at_least(&columns, row_start(a, row), row_start(a, row + 1), column);
}

SWEEP_FUNCTION int64_t row_of_entry(const csr_matrix *a, int64_t k) {
  return first_at_least(&a->offsets, 1, a->rows, k + 1) - 1;
}

/* Of sorted rows without duplicates. A missing entry is zero. */
SWEEP_FUNCTION number64 entry_at(const csr_matrix *a, int64_t row, int64_t column) {
  const int64_t k = first_from(a, row, column);
  return k < row_start(a, row + 1) && column_at(a, k) == column ? element(a->values, k) : number_of(0, 0);
}

/* For a number that is not negative these are in its order, and a NaN's are above all. */
SWEEP_FUNCTION unsigned long long bits_of_double(double number) {
  unsigned long long bits = 0;
  memcpy(&bits, &number, sizeof bits);
  return bits;
}

SWEEP_FUNCTION uint32_t scrambled(uint32_t index) {
  uint32_t bits = (index + 1) * 0x9e3779b1U;
  bits = (bits ^ bits >> 15) * 0x85ebca6bU;
  return bits ^ bits >> 13;
}

/* From -1 to 1, in no pattern. */
SWEEP_FUNCTION real noise_at(int64_t index) {
  return (real)(int32_t)scrambled((uint32_t)index) * (real)0x1p-31;
}

SWEEP_FUNCTION pack zeros() {
  const pack made = {{0}};
  return made;
}

/* Entry by entry. */
SWEEP_FUNCTION pack product_of(pack a, pack b) {
  pack made;
  for (int k = 0; k < PACK_PARTS; k += PARTS) {
    made.part[k] = a.part[k] * b.part[k];
    if (IS_COMPLEX) {
      made.part[k] -= a.part[k + IMAGINARY] * b.part[k + IMAGINARY];
      made.part[k + IMAGINARY] = a.part[k] * b.part[k + IMAGINARY] + a.part[k + IMAGINARY] * b.part[k];
    }
  }
  return made;
}

SWEEP_FUNCTION pack scaled(double factor, pack x) {
  for (int k = 0; k < PACK_PARTS; k++) x.part[k] *= (real)factor;
  return x;
}

/* y + factor x */
SWEEP_FUNCTION pack plus_times(pack y, number64 factor, pack x) {
  pack spread;
  for (int k = 0; k < PACK_PARTS; k++) spread.part[k] = (real)(k % PARTS ? factor.im : factor.re);
  const pack term = product_of(spread, x);
  for (int k = 0; k < PACK_PARTS; k++) y.part[k] += term.part[k];
  return y;
}

/* Adds the sum of conj(a) b. */
SWEEP_FUNCTION void add_dot(number64 *sum, pack a, pack b) {
  number64 terms[PACK_PARTS / PARTS];
  for (int k = 0; k < PACK_PARTS; k += PARTS)
    terms[k / PARTS] =
        times(number_of(a.part[k], -a.part[k + IMAGINARY]), number_of(b.part[k], b.part[k + IMAGINARY]));
  for (int k = 1; k < PACK_PARTS / PARTS; k++) terms[0] = plus(terms[0], terms[k]);
  *sum = plus(*sum, terms[0]);
}

/* One thread's part of a sweep: `count` packs, from `first` on and `stride` apart. */
typedef struct {
  int64_t first;
  int stride, count;
  int group; /* of the sums */
} share;

#define EACH(i, mine)                                                                                        \
  NOT_UNROLLED for (int64_t i = (mine).first, left = (mine).count; left > 0; left--, (i) += (mine).stride)

/* How many of a sweep's sums that group makes. */
SWEEP_FUNCTION int sums_of_group(const sweep_frame *frame, int at_a_time, int group) {
  const int left = frame->to.sum_count - group * at_a_time;
  return left < at_a_time ? left : at_a_time;
}

#endif
