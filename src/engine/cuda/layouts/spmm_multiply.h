/* Chooses the kernels and the strips of a multiply for several columns. */
#ifndef WEFT_CUDA_LAYOUTS_SPMM_MULTIPLY_H
#define WEFT_CUDA_LAYOUTS_SPMM_MULTIPLY_H

#include "cuda/layouts/layout.h"
#include "kernels/layouts/spmm.h"

/* The view of the matrix's one launch. */
typedef struct {
  spmm_view slices;
  int64_t partials;
  int turned_columns; /* of a column-major X that may be copied to row-major scratch at a time, or 0 */
} stored_slices;

extern const columns_multiply spmm_multiply;

#endif
