/* Brings entries in any order to CSR on the device. Everything here is borrowed from the engine. */
#ifndef WEFT_CUDA_CSR_ENTRIES_H
#define WEFT_CUDA_CSR_ENTRIES_H

#include "cuda/layouts/matrix.h"

typedef struct {
  csr_view csr;
  index_array origins; /* of each entry in the user's values; without them, its own position */
} arranged_csr;

/* Without its arrays, and with the narrowest types that serve. */
csr_view csr_shape(int64_t rows, int64_t cols, int64_t nnz, weft_type type);
weft_status borrow_csr(cuda_engine *engine, csr_view *csr);
input_matrix input_of_view(const csr_view *csr, weft_type type);

/* `values` are on the device, or NULL. */
value_source source_of(const input_matrix *input, const void *values);

weft_status borrow_ones(cuda_engine *engine, const input_matrix *input, const void **values);

/* Checks and sorts the user's entries, and says whether they were in that order. */
weft_status arrange_input(cuda_engine *engine, const input_matrix *input, bool with_origins,
                          arranged_csr *result, bool *was_sorted);

/* Fills arrays that are there already with op(original). Unless it is `sorted`, a row of a matrix without a
 * pattern is in the order that it was given in. */
weft_status arrange_decoded(cuda_engine *engine, const cuda_matrix *original, matrix_variant variant,
                            bool sorted, const arranged_csr *result);

/* Gives the matrix new values, which are on the device. No multiply may follow until fence_values() has. */
weft_status refresh_values(cuda_engine *engine, const cuda_matrix *matrix, const void *values);
weft_status fence_values(cuda_engine *engine);

/* Loads the kernels of those two, which may wait for the device. */
weft_status load_refresh(void);

#endif
