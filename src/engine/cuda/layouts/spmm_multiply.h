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

  /* For reading plain CSR instead. Its first blocks, of so many bytes, are then all that it needs. */
  int piece_length, lasting_blocks;
  int64_t lasting_bytes;
} stored_slices;

#define TURNED_WORDS ", X turned to row-major"

static inline const stored_slices *slices_of(const cuda_matrix *matrix) {
  return (const stored_slices *)matrix->launches[0].view;
}

extern const columns_multiply spmm_multiply;

#endif
