/* Makes CSR, in host memory, of a matrix in any form. Each row is sorted by column, and duplicates keep their
 * order, so the result does not depend on the number of threads. The input has been checked, but for its
 * triangle. Free the result even after a failure. */
#ifndef WEFT_CPU_CSR_SORT_H
#define WEFT_CPU_CSR_SORT_H

#include "base/input.h"
#include "cpu/csr/host.h"

weft_status host_sort(const input_matrix *input, matrix_variant variant, bool with_origins,
                      csr_matrix *sorted);

/* The same for COO with 32-bit, 0-based indices, which frees its columns and values as soon as it can, or
 * takes them over, and leaves NULL in their place. The peak is twice the CSR. */
weft_status host_sort_using_up(const input_matrix *input, int32_t **columns, char **values,
                               csr_matrix *sorted, bool *has_duplicates);

/* Sorts the rows of an owner that has no origins. */
weft_status host_sort_in_place(const csr_matrix *a);

/* Whether checked input is COO in the order that sorting would give. */
bool host_is_sorted_list(const input_matrix *input);

#endif
