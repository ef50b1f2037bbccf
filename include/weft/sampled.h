/* A product of dense matrices, at the entries of a sparse pattern alone (SDDMM). */
#ifndef WEFT_SAMPLED_H
#define WEFT_SAMPLED_H

#include <weft/matrix.h>

#ifdef __cplusplus
extern "C" {
#endif

/* values[e] = alpha (X Y^T)(i, j) + beta values[e], where the pattern's entry e is at (i, j). */
typedef struct {
  /* One of these is the pattern, and the others are NULL. Its `values` and `value_type` are ignored. The
   * arrays that a matrix was made from give the order that weft_matrix_update takes. */
  const weft_csr *csr;
  const weft_csc *csc;
  const weft_coo *coo;

  /* Row-major, with a row for each of the pattern's rows, and for each of its columns. */
  const void *x, *y;
  int64_t width;    /* their columns */
  int64_t ldx, ldy; /* by default there are no gaps */
  void *values;

  weft_type vector_type; /* of X and Y: a precision, or WEFT_F16 or WEFT_BF16, which are summed as floats */
  weft_type value_type;  /* by default the same. For 16-bit X and Y it may be WEFT_F32 */
  const void *alpha, *beta; /* in host memory, and of the sums' type. By default 1 and 0 */
  int conjugate;            /* if not 0, X Y^H */

  /* If not 0, you vouch for the pattern's indices, as you can once a matrix has been made from them. With
   * device arrays the call is then asynchronous on the engine's stream, and can be captured. */
  int unchecked;
  int64_t reserved[8];
} weft_sampling;

/* Each array may be in host or device memory. beta = 0 never reads the values, and alpha = 0 never reads X or
 * Y. */
WEFT_API weft_status weft_sddmm(weft_engine *engine, const weft_sampling *sampling);

#ifdef __cplusplus
}
#endif

#endif
