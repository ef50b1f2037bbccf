/* Whether a matrix is its own transpose. */
#ifndef WEFT_CPU_CSR_SYMMETRIC_H
#define WEFT_CPU_CSR_SYMMETRIC_H

#include "cpu/csr/host.h"

/* For a square, sorted owner: bit for bit, and duplicate for duplicate. */
weft_status host_is_symmetric(const csr_matrix *a, bool *is_symmetric);

#endif
