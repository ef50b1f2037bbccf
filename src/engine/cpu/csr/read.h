/* Reads checked CSR arrays in host memory, counting from 0 whatever their types and base. */
#ifndef WEFT_CPU_CSR_READ_H
#define WEFT_CPU_CSR_READ_H

#include <weft/matrix.h>

#include "base/precision.h"

/* The position of the row's first entry; for `rows`, nnz. */
static inline int64_t csr_row_start(const weft_csr *csr, int64_t row) {
  return csr->row_offsets ? index_at(csr->row_offsets, csr->offset_type, row) - csr->index_base : 0;
}

static inline int32_t csr_column(const weft_csr *csr, int64_t position) {
  return (int32_t)(index_at(csr->columns, csr->column_type, position) - csr->index_base);
}

#endif
