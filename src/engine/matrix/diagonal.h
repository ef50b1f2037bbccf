/* The diagonal of CSR, on either back end. */
#ifndef WEFT_MATRIX_DIAGONAL_H
#define WEFT_MATRIX_DIAGONAL_H

#include "base/engine.h"

/* How many places (i, i + offset) lie within `a`. */
int64_t diagonal_length(const csr_matrix *a, int64_t offset);

/* Queues the writing of an entry for each of those, in the engine's memory. Duplicates add, and a missing
 * entry is zero. `a` has values and 32-bit columns from 0, and must last until that is done. */
weft_status csr_offset_diagonal(weft_engine *engine, const csr_matrix *a, int64_t offset, void *diagonal);

static inline weft_status csr_diagonal(weft_engine *engine, const csr_matrix *a, void *diagonal) {
  return csr_offset_diagonal(engine, a, 0, diagonal);
}

#endif
