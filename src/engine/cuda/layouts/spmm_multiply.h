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
  bool scattered;     /* neighbouring rows share little of X */
} stored_slices;

/* For the layout's row. */
weft_status spmm_load(weft_type vectors, kernel *loaded);
size_t spmm_scratch_bytes(const cuda_matrix *matrix, const product *work);
weft_status spmm_multiply(const multiply_call *call);

#endif
