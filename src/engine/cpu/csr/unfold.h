/* The second pass of a radix sort of entries by row. */
#ifndef WEFT_CPU_CSR_UNFOLD_H
#define WEFT_CPU_CSR_UNFOLD_H

#include "cpu/csr/host.h"

/* `a` is an owner whose entries truly lie in row highs[k] * a->rows + their own, of `rows`. It becomes that
 * matrix, and lists its rows. Entries of one row keep their order. Free it even after a failure. */
weft_status host_unfold(csr_matrix *a, const uint16_t *highs, int64_t rows);

#endif
