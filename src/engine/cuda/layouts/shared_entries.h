/* Slices for SpMM give their entries up, and read those of plain CSR. The change is made in place, so engines
 * stay prepared, and other threads may be multiplying meanwhile. */
#ifndef WEFT_CUDA_LAYOUTS_SHARED_ENTRIES_H
#define WEFT_CUDA_LAYOUTS_SHARED_ENTRIES_H

#include "cuda/layouts/encoding.h"

/* The first gives the plain CSR that a call is to read, or NULL for the matrix's own entries. The second
 * takes that once the call has ended, so that a wait for the device covers its launches. */
cuda_matrix *entries_enter(cuda_matrix *matrix);
void entries_leave(cuda_matrix *matrix, const cuda_matrix *plain);

/* For the back end's table. */
void cuda_share_entries(backend_matrix *slices, backend_matrix *plain, weft_matrix_facts *facts);

#endif
