/* Adds duplicates, between cuda_engine_begin() and cuda_engine_end(). */
#ifndef WEFT_CUDA_CSR_MERGE_H
#define WEFT_CUDA_CSR_MERGE_H

#include "cuda/engine.h"

/* Makes a new owner of the sums, unless `sorted` has no duplicates. Free it even if this fails. */
weft_status merge_duplicates(cuda_engine *engine, csr_matrix *sorted, csr_matrix *merged, csr_matrix *terms);

#endif
