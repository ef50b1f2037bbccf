/* An owner of CSR in device memory. These are called between cuda_engine_begin() and cuda_engine_end(). */
#ifndef WEFT_CUDA_CSR_OWNER_H
#define WEFT_CUDA_CSR_OWNER_H

#include "cuda/engine.h"

/* Gives a csr_shape() its arrays, which are not initialised, and origins up to `last_origin` unless that is
 * negative. Free it even if this fails. */
weft_status allocate_csr(cuda_engine *engine, int64_t last_origin, csr_matrix *a);

/* Returns an owner's arrays in the stream's order. It is still to be freed. */
void give_back_csr(cuda_engine *engine, csr_matrix *a);

/* Copies an owner to the user's arrays. */
weft_status write_csr(cuda_engine *engine, const csr_matrix *a, const weft_csr_arrays *to);

#endif
