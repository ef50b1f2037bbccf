/* Sums and functions of sparse matrices, entry by entry, on either back end. Operands and results are
 * canonical, as base/algebra.h says. Each call is queued, and gives `c` the arrays of `to`. Free c even if it
 * fails. */
#ifndef WEFT_ALGEBRA_ENTRYWISE_H
#define WEFT_ALGEBRA_ENTRYWISE_H

#include <weft/algebra.h>

#include "base/algebra.h"
#include "base/arena.h"
#include "base/sweep.h"

/* c = alpha a + beta b, all of one type. It keeps the entries that add up to zero. */
weft_status csr_sum(arena *scratch, number64 alpha, const csr_matrix *a, number64 beta, const csr_matrix *b,
                    const csr_destination *to, csr_matrix *c);

/* Entry (i, j) becomes function(alpha left[i] a[i, j] right[j]), rounded to `type`. */
typedef struct {
  number64 alpha;
  const void *left, *right; /* of a's type, in the engine's memory; NULL for ones */
  weft_map function;
  weft_type type;
} entry_change;

weft_status csr_change(weft_engine *engine, const csr_matrix *a, const entry_change *change,
                       const csr_destination *to, csr_matrix *c);

#endif
