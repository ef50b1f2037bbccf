/* Checks what a matrix's index arrays hold. Default types have been replaced by real ones. */
#ifndef WEFT_CPU_CSR_CHECK_H
#define WEFT_CPU_CSR_CHECK_H

#include "base/input.h"

/* Both take host arrays and report the first fault. Until the offsets have
 * passed, `nnz` may be wrong, and so neither indices nor values may be read. */
weft_status input_check(const input_matrix *input);
weft_status csr_check(const weft_csr *csr);

/* Of arrays that have passed. Duplicates are in order. */
bool rows_are_sorted(const csr_matrix *a);

#endif
