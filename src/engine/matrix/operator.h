/* op(A) as an operator. */
#ifndef WEFT_MATRIX_OPERATOR_H
#define WEFT_MATRIX_OPERATOR_H

#include "base/operator.h"
#include "matrix/matrix.h"

typedef struct {
  weft_operator common;
  weft_matrix *matrix;
  matrix_variant variant;
} matrix_operator;

/* For the length of a call: it owns nothing, and cannot be kept. */
matrix_operator matrix_as_operator(const weft_matrix *a, weft_op op, weft_type type);

weft_status matrix_operator_create(const weft_matrix *a, weft_op op, weft_type type, weft_operator **made);

/* Queues z = alpha A x + y, in the matrix's type. y may be NULL for zero, or z. */
weft_status matrix_multiply(weft_engine *engine, const weft_matrix *a, double alpha, const void *x,
                            const void *y, void *z);

/* Does what a first matrix_multiply() on that engine would. NULL needs nothing. */
weft_status matrix_prepare(weft_engine *engine, const weft_matrix *a);

#endif
