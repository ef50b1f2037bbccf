/* The whole operator, checked: a matrix in any form, any call on it, and its way back to CSR. What is
 * expected is worked out from the sample, so that the library's own transposing and converting are no part of
 * it. */
#ifndef WEFT_TESTS_CALLS_H
#define WEFT_TESTS_CALLS_H

#include "trial.h"

typedef enum { AS_CSR, AS_CSC, AS_COO, INPUT_FORMS } input_form;

/* A matrix, with its entries in the order that its arrays gave them. */
typedef struct {
  setting setting;
  sample given;
  weft_matrix *matrix;
} subject;

/* The sample's entries may be in any order, which COO keeps. With `ones` no values are given. If the matrix
 * cannot be made the test fails, and later calls on the subject do too. */
subject subject_open(const setting *s, const sample *a, input_form form, bool ones);
void subject_close(subject *m);

/* The given values, in the matrix's type and where the setting has its arrays. */
buffer subject_values(const subject *m);

/* Draws other values, and hands them to the matrix. */
void subject_update(subject *m, uint64_t seed);

/* Checks that weft_matrix_to_csr gives every entry back, bit for bit, in the setting's types and place. */
void check_round_trip(const setting *s, const weft_matrix *matrix, const sample *given);

/* Any field may be left zero. */
typedef struct {
  weft_op op;
  weft_type vector_type;
  int64_t columns, gap; /* the gap is between rows or columns */
  weft_order order;
  uint64_t seed;              /* of x */
  bool separate;              /* z is not y */
  bool scalars_in_place;      /* where the vectors are, and not in host memory */
  bool zero_alpha, zero_beta; /* and what it scales is NaN */
  bool off_by_a_part;         /* a complex array is aligned only like its parts */
} call_form;

/* The steps of check_call, for tests that make the call in their own way. */
typedef struct {
  call_form form;
  weft_product product;
  int64_t rows, cols; /* of op(A) */
  number alpha, beta, *x, *y;
  buffer buffers[5];
} prepared_call;

prepared_call call_new(const subject *m, call_form form);
void call_free(prepared_call *c);

/* Checks z and its gaps without waiting for any stream, puts the old z back, and returns a digest of the
 * bits. */
uint64_t call_check(const subject *m, const prepared_call *c);

/* weft_multiply on random operands, checked. */
uint64_t check_call(const subject *m, call_form form);

/* The same on a float matrix, with vectors of a 16-bit type. It must give the float result, rounded. */
void check_half_call(const subject *m, call_form form, weft_type type);

#endif
