/* Checks what a matrix's index arrays hold. Default types have been replaced by real ones. */
#ifndef WEFT_CPU_CSR_CHECK_H
#define WEFT_CPU_CSR_CHECK_H

#include "base/input.h"

/* Both take host arrays and report the first fault, in the order of the list below. Until the offsets have
 * passed, `nnz` may be wrong, and so neither indices nor values may be read. */
weft_status input_check(const input_matrix *input);
weft_status csr_check(const weft_csr *csr);

/* Each words one fault and returns its status, without reading the arrays. A position counts from 0; an
 * offset or an index is as the array holds it. */
weft_status fault_first_offset(const input_matrix *input, int axis, int64_t offset);
weft_status fault_falling_offset(const input_matrix *input, int axis, int64_t position, int64_t previous,
                                 int64_t offset);
weft_status fault_last_offset(const input_matrix *input, int axis, int64_t offset);
weft_status fault_index(const input_matrix *input, int axis, int64_t position, int64_t index);

/* The positions are the first on each side of the diagonal. It is found while a triangle is mirrored. */
weft_status fault_both_triangles(int64_t above, int64_t below);

#endif
