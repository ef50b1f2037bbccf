/* The diagonal of CSR, on either back end. */
#ifndef WEFT_MATRIX_DIAGONAL_H
#define WEFT_MATRIX_DIAGONAL_H

#include "base/engine.h"

/* Queues the writing of an entry for each row that has a place on the diagonal, in the engine's memory.
 * Duplicates add, and a missing entry is zero. `a` is an owner, and must last until that is done. */
weft_status csr_diagonal(weft_engine *engine, const csr_matrix *a, void *diagonal);

#endif
