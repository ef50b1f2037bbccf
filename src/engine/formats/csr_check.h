/* Checks what CSR arrays hold. Default types have been replaced by real ones. */
#ifndef WEFT_FORMATS_CSR_CHECK_H
#define WEFT_FORMATS_CSR_CHECK_H

#include <weft/matrix.h>

/* Both take host arrays and report the first fault, in the order of the list below. Until the offsets have
 * passed, `nnz` may be wrong, and so neither columns nor values may be read. */
weft_status csr_check_offsets(const weft_csr *csr);
weft_status csr_check(const weft_csr *csr); /* the offsets, then the columns */

/* Each words one fault and returns its status, without reading the arrays. A position counts from 0; an
 * offset or a column is as the array holds it. */
weft_status csr_fault_first_offset(const weft_csr *csr, int64_t offset);
weft_status csr_fault_falling_offset(int64_t position, int64_t previous, int64_t offset);
weft_status csr_fault_last_offset(const weft_csr *csr, int64_t offset);
weft_status csr_fault_column(const weft_csr *csr, int64_t position, int64_t column);

#endif
