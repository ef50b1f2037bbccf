/* Multiplies a sample through the public API and checks each result against the reference. */
#ifndef WEFT_TESTS_TRIAL_H
#define WEFT_TESTS_TRIAL_H

#include "buffer.h"
#include "check.h"

/* How a sample is handed to Weft. All but the engine and `type` may be left zero. */
typedef struct {
  weft_engine *engine;
  weft_matrix_options options;
  weft_type type, offset_type, column_type;
  int index_base;
  place arrays, vectors;
  int shift; /* elements by which each device array misses an aligned address */
} setting;

typedef struct {
  weft_csr csr;
  buffer offsets, columns, values;
} csr_arrays;

/* The sample as CSR, with the setting's types and base. */
csr_arrays csr_arrays_new(const setting *s, const sample *a, place where);
void csr_arrays_free(csr_arrays *arrays);

typedef struct {
  setting setting;
  csr_arrays host; /* for the reference */
  weft_matrix *matrix;
  weft_matrix_facts facts;
} trial;

/* Makes the matrix from arrays that are freed at once. If that fails, so does the test, and later calls on
 * the trial do nothing. */
trial trial_open(const setting *s, const sample *a);
void trial_close(trial *t);

/* y = alpha A x + beta y, checked. x may be NULL. Returns a digest of the result's bits. */
uint64_t trial_multiply(const trial *t, number alpha, const number *x, number beta, number *y);

/* Checks y = A x over NaN and y = alpha A x + beta y, with random vectors. Returns a digest of both. */
uint64_t trial_exercise(const trial *t);

/* Opens, exercises and closes. */
uint64_t trial_run(const setting *s, const sample *a);

/* The steps of trial_multiply, for tests that make the call in their own way. */
typedef struct {
  const trial *trial;
  buffer alpha, beta, x, y;
  buffer host_x, y_before;
} operands;

operands operands_new(const trial *t, number alpha, const number *x, number beta, const number *y);
operands operands_random(const trial *t, uint64_t seed);
weft_status operands_multiply(const operands *v, weft_engine *engine);
void operands_free(operands *v);

/* Checks y without waiting for any stream, copies it to `result` unless that is NULL, puts the old y back,
 * and returns a digest of the bits. */
uint64_t operands_check(const operands *v, number *result);

/* Whether y still has the bits that it was made with. */
bool operands_untouched(const operands *v);

#endif
