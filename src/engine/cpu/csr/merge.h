/* Adds duplicates. */
#ifndef WEFT_CPU_CSR_MERGE_H
#define WEFT_CPU_CSR_MERGE_H

#include "cpu/csr/host.h"

/* For a sorted owner. The arrays keep their size. `starts`, unless NULL, gets the old place of each sum's
 * first term, and then the old count. If finite values add up to an infinity, `overflow` gets the row and the
 * column of the first such sum; otherwise it is left alone. */
void host_merge(csr_matrix *a, int64_t *starts, int64_t overflow[2]);

#endif
