/* The multiply, and its check against a plain reference. */
#ifndef WEFT_MULTIPLY_H
#define WEFT_MULTIPLY_H

#include <weft/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* y = alpha op(A) x + beta y. The vectors and scalars have the matrix's value type, and the scalars are in
 * host memory. With device vectors the call is asynchronous on the engine's stream; with host vectors it
 * is complete on return. beta = 0 never reads y, and alpha = 0 never reads x. */
WEFT_API weft_status weft_spmv(weft_engine *engine, weft_op op, const void *alpha, const weft_matrix *a,
                               const void *x, const void *beta, void *y);

typedef struct {
  int64_t wrong_rows;            /* 0 if the result is right */
  int64_t worst_row;             /* 0-based; -1 if there are no rows */
  double worst_error;            /* that row's error over its bound: wrong above 1 */
  double expected[2], actual[2]; /* that row's real and imaginary parts */
  int64_t reserved[8];
} weft_validation;

/* Compares `y`, row by row, with alpha op(A) x + beta y_before summed in higher precision. Everything is in
 * host memory, and `y_before` may be NULL if beta = 0. A mismatch is a finding, not a failure: the status
 * is WEFT_OK and `wrong_rows` counts. */
WEFT_API weft_status weft_spmv_validate(weft_op op, const void *alpha, const weft_csr *a, const void *x,
                                        const void *beta, const void *y_before, const void *y,
                                        weft_validation *validation);

#ifdef __cplusplus
}
#endif

#endif
