/* Plain CSR times several columns: which calls it suits, and their kernels, strips and shares. */
#ifndef WEFT_CUDA_LAYOUTS_WIDE_H
#define WEFT_CUDA_LAYOUTS_WIDE_H

#include "cuda/layouts/layout.h"
#include "kernels/layouts/plain.h"

typedef enum { WIDE_CANNOT, WIDE_IF_IT_MUST, WIDE_UNLESS_ENCODED, WIDE_IS_BEST } wide_fitness;

/* For a matrix with entries, and a call that sums in `type`. */
wide_fitness wide_fitness_for(const weft_matrix_facts *matrix, weft_type type, const product *work);

static inline const plain_view *plain_of(const cuda_matrix *matrix) {
  return (const plain_view *)matrix->launches[0].view;
}

extern const columns_multiply wide_multiply;

#endif
