/* Makes CSR, in host memory, of a matrix in any form. Unlike a file's, its duplicates stay apart. */
#ifndef WEFT_CPU_CSR_SORT_H
#define WEFT_CPU_CSR_SORT_H

#include "base/input.h"

/* 0-based, and each array for free(). */
typedef struct {
  int64_t rows, cols, nnz;
  int64_t *offsets;
  int32_t *columns;
  char *values;
  weft_type type;
  int64_t *origins; /* NULL, or each entry's, as in cpu/csr/feed.h */
} host_csr;

/* Makes the arrays for the sizes and the type that `a` has. Free it even if this fails. */
weft_status host_csr_allocate(host_csr *a);
void host_csr_free(host_csr *a);
weft_csr host_csr_view(const host_csr *a);

/* `input` has been checked, but for its triangle. Each row is sorted by column, and duplicates keep their
 * order. Free the result even if this fails. */
weft_status rearrange(const input_matrix *input, matrix_variant variant, bool with_origins, host_csr *result);

#endif
