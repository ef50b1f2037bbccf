/* BLAS on vectors, single and batched.
 *
 * The arguments are BLAS's, with 64-bit sizes, and each array is a vector that is checked to be long enough.
 * Vectors and scalars all have one of the four precisions. A negative increment walks from the far end.
 * Scalars are in host memory unless a call says otherwise. Calls are asynchronous on the engine's stream. */
#ifndef WEFT_BLAS_H
#define WEFT_BLAS_H

#include <weft/matrix.h>
#include <weft/vector.h>

#ifdef __cplusplus
extern "C" {
#endif

/* y = x, for integers too. */
WEFT_API weft_status weft_copy(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx,
                               weft_vector *y, int64_t incy);

/* x = alpha x, and y = alpha x + y. alpha may also be in the device's memory. */
WEFT_API weft_status weft_scal(weft_engine *engine, int64_t n, const void *alpha, weft_vector *x,
                               int64_t incx);
WEFT_API weft_status weft_axpy(weft_engine *engine, int64_t n, const void *alpha, const weft_vector *x,
                               int64_t incx, weft_vector *y, int64_t incy);

/* The sum of x[i] y[i]; the sum of conj(x[i]) y[i]; and the Euclidean norm, which is real, and overflows only
 * if its value does. A result in host memory is waited for; one in the device's memory is not. */
WEFT_API weft_status weft_dot(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx,
                              const weft_vector *y, int64_t incy, void *result);
WEFT_API weft_status weft_dotc(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx,
                               const weft_vector *y, int64_t incy, void *result);
WEFT_API weft_status weft_nrm2(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx,
                               void *result);

/* In the rest, beta = 0 never reads the output, alpha = 0 never reads the inputs, and an empty sum is 0. */

/* y = alpha op(A) x + beta y, where A is m x n. */
WEFT_API weft_status weft_gemv(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                               const void *alpha, const weft_vector *a, int64_t lda, const weft_vector *x,
                               int64_t incx, const void *beta, weft_vector *y, int64_t incy);

/* A = alpha x op(y) + A, where A is m x n and op is WEFT_OP_TRANSPOSE or WEFT_OP_ADJOINT. */
WEFT_API weft_status weft_ger(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                              const void *alpha, const weft_vector *x, int64_t incx, const weft_vector *y,
                              int64_t incy, weft_vector *a, int64_t lda);

/* C = alpha op(A) op(B) + beta C, where C is m x n and op(A) is m x k. There is no WEFT_OP_CONJUGATE. */
WEFT_API weft_status weft_gemm(weft_engine *engine, weft_order order, weft_op op_a, weft_op op_b, int64_t m,
                               int64_t n, int64_t k, const void *alpha, const weft_vector *a, int64_t lda,
                               const weft_vector *b, int64_t ldb, const void *beta, weft_vector *c,
                               int64_t ldc);

/* Many vectors or matrices of one shape. A call's three batches are all strided, or all pointer arrays. */
typedef struct {
  const weft_vector *vector;
  /* Item i begins at element i * stride. An input with a stride of 0 is the same for every item. */
  int64_t stride;
  /* If this is set, `vector` is a pointer array: WEFT_I64 addresses, in the device's memory, of items of this
   * type. The addresses are not checked. */
  weft_type pointee;
  int64_t reserved[4];
} weft_batch;

/* The same three for `count` items. Outputs must not overlap. */
WEFT_API weft_status weft_gemv_batched(weft_engine *engine, weft_order order, weft_op op, int64_t m,
                                       int64_t n, const void *alpha, const weft_batch *a, int64_t lda,
                                       const weft_batch *x, int64_t incx, const void *beta,
                                       const weft_batch *y, int64_t incy, int64_t count);
WEFT_API weft_status weft_ger_batched(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                                      const void *alpha, const weft_batch *x, int64_t incx,
                                      const weft_batch *y, int64_t incy, const weft_batch *a, int64_t lda,
                                      int64_t count);
WEFT_API weft_status weft_gemm_batched(weft_engine *engine, weft_order order, weft_op op_a, weft_op op_b,
                                       int64_t m, int64_t n, int64_t k, const void *alpha,
                                       const weft_batch *a, int64_t lda, const weft_batch *b, int64_t ldb,
                                       const void *beta, const weft_batch *c, int64_t ldc, int64_t count);

#ifdef __cplusplus
}
#endif

#endif
