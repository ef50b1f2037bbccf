/* The multiplies, and a check against a plain reference. */
#ifndef WEFT_MULTIPLY_H
#define WEFT_MULTIPLY_H

#include <weft/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* y = alpha op(A) x + beta y. The vectors and scalars have the matrix's value type, but a 16-bit
 * matrix's scalars are floats. They are in host memory. With device vectors the call is asynchronous on the
 * engine's stream; with host vectors it is complete on return. beta = 0 never reads y, and alpha = 0 never
 * reads x. */
WEFT_API weft_status weft_spmv(weft_engine *engine, weft_op op, const void *alpha, const weft_matrix *a,
                               const void *x, const void *beta, void *y);

/* Y = alpha op(A) X + beta Y for dense X and Y of `columns` columns, in the matrix's value type. alpha and
 * beta may be in host or device memory. */
WEFT_API weft_status weft_spmm(weft_engine *engine, weft_order order, weft_op op, int64_t columns,
                               const void *alpha, const weft_matrix *a, const void *x, int64_t ldx,
                               const void *beta, void *y, int64_t ldy);

/* Z = alpha op(A) X + beta Y, in general. */
typedef struct {
  weft_op op;
  /* Of the vectors, the scalars and the sums. It is the matrix's by default, and may be any that holds the
   * matrix's values exactly: double for float, complex for real. If floats hold them, it may also be
   * WEFT_F16 or WEFT_BF16: the scalars and the sums are then floats, and each result is rounded once. */
  weft_type vector_type;
  const void *alpha, *beta; /* each in host or device memory; there, it is read in the stream's order */
  const void *x, *y;        /* y may be z, and is by default */
  void *z;
  int64_t columns; /* of X, Y and Z; by default 1 */
  weft_order order;
  int64_t ldx, ldy; /* Z has Y's. By default there are no gaps */
  int64_t reserved[8];
} weft_product;

WEFT_API weft_status weft_multiply(weft_engine *engine, const weft_matrix *a, const weft_product *given);

/* As weft_matrix_prepare, for weft_multiply and weft_spmm. It looks at none of the product's pointers.
 * `facts`, unless it is NULL, gets those of the encoding that will serve. */
WEFT_API weft_status weft_multiply_prepare(weft_engine *engine, const weft_matrix *a,
                                           const weft_product *given, weft_matrix_facts *facts);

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
