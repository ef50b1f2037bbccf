/* What the API asks of a back end for SDDMM. */
#ifndef WEFT_BASE_SAMPLED_H
#define WEFT_BASE_SAMPLED_H

#include "base/dense.h"

/* values = alpha X Y^T + beta values at the pattern's entries. */
typedef struct sampled_work {
  input_matrix pattern; /* without values */
  bool unchecked;

  /* X and Y, each at the axis whose indices pick its rows. If alpha is zero so is the width, and the other
   * way round. */
  const void *factor[AXES];
  int64_t ld[AXES], width;
  bool conjugate; /* Y */

  weft_type type, value_type; /* of the factors, and of the values */
  blas_scalar alpha, beta;
  bool reads_values;
  void *values;
} sampled_work;

static inline size_t factor_bytes(const sampled_work *work, int axis) {
  return (size_t)runs_span((dense_runs){work->pattern.size[axis], work->width, work->ld[axis]}) *
         weft_type_size(work->type);
}

#endif
