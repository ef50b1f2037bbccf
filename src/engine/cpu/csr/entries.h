/* Reads a checked csr_matrix in host memory, whether it has offsets or lists its entries' rows. */
#ifndef WEFT_CPU_CSR_ENTRIES_H
#define WEFT_CPU_CSR_ENTRIES_H

#include "base/csr.h"

/* Entries, by their positions. */
typedef struct {
  int64_t start, end;
} span;

static inline int32_t column_at(const csr_matrix *a, int64_t position) {
  return (int32_t)index_in(&a->columns, position);
}

/* The position of the row's first entry; for `rows`, nnz. */
static inline int64_t row_start(const csr_matrix *a, int64_t row) {
  if (a->lists_rows) return first_at_least(&a->offsets, 0, a->nnz, row);
  return a->offsets.data ? index_in(&a->offsets, row) : 0;
}

/* Of a matrix that lists its rows, the end of the first row in `rest`. It reads nothing outside that. */
static inline int64_t listed_row_end(const csr_matrix *a, span rest) {
  const int64_t row = index_in(&a->offsets, rest.start);
  int64_t step = 1;
  for (; rest.start + step < rest.end && index_in(&a->offsets, rest.start + step) == row; step *= 2)
    rest.start += step;
  if (rest.start + step < rest.end) rest.end = rest.start + step;
  return first_at_least(&a->offsets, rest.start + 1, rest.end, row + 1);
}

#endif
