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

#endif
