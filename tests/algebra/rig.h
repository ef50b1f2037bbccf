/* Operands and results through the public API, and references that round as Weft promises to. */
#ifndef WEFT_TESTS_ALGEBRA_RIG_H
#define WEFT_TESTS_ALGEBRA_RIG_H

#include "one_engine.h"
#include "trial.h"

/* Arrays that the engine uses in place. */
setting in_place(weft_type type);

/* Starts as {.setting = s}, and takes one result. */
typedef struct {
  setting setting;
  int calls;
  csr_arrays arrays;
} catcher;

weft_result result_in(catcher *c, int64_t rows, int64_t cols);

/* Checks the pattern and each value's bits, and frees the arrays. */
void check_caught(catcher *c, const sample *expected);
void check_arrays_hold(const csr_arrays *arrays, const sample *expected);
void check_matrix_holds(const weft_matrix *matrix, const sample *expected);
void check_values(const buffer *values, weft_type type, const number *expected, int64_t count);

/* Keeps an infinite part, and the sign of a zero. */
static inline number complex_of(double re, double im) { return __builtin_complex(re, im); }

/* As an array of `type` would hold it. */
number rounded(weft_type type, number value);

/* Each frees its sample, and gives one that is sorted, with duplicates added in their order. */
sample canonical(weft_type type, sample a);
sample transpose_of(weft_type type, sample a, bool conjugated);

/* For sample_of_lengths(). */
#define LENGTHS(...) (int64_t[]){__VA_ARGS__}, sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)

sample dense(int64_t rows, int64_t cols);
sample copy_of(const sample *a);

/* Of canonical samples. */
sample product_of(weft_type type, const sample *a, const sample *b);

buffer numbers_in(place where, weft_type type, const number *values, int64_t count);

#endif
