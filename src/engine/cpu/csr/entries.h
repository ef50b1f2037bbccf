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

/* The first position whose index is at least `wanted`. Where they are not sorted, it is some position that
 * never moves back as `wanted` rises. */
static inline int64_t first_from(const index_array *indices, span among, int64_t wanted) {
  while (among.start < among.end) {
    const int64_t middle = among.start + (among.end - among.start) / 2;
    if (index_in(indices, middle) < wanted)
      among.start = middle + 1;
    else
      among.end = middle;
  }
  return among.start;
}

/* The position of the row's first entry; for `rows`, nnz. */
static inline int64_t row_start(const csr_matrix *a, int64_t row) {
  if (a->lists_rows) return first_from(&a->offsets, (span){0, a->nnz}, row);
  return a->offsets.data ? index_in(&a->offsets, row) : 0;
}

/* Of a matrix that lists its rows, the end of the first row in `rest`. It reads nothing outside that. */
static inline int64_t listed_row_end(const csr_matrix *a, span rest) {
  const int64_t row = index_in(&a->offsets, rest.start);
  int64_t step = 1;
  for (; rest.start + step < rest.end && index_in(&a->offsets, rest.start + step) == row; step *= 2)
    rest.start += step;
  if (rest.start + step < rest.end) rest.end = rest.start + step;
  return first_from(&a->offsets, (span){rest.start + 1, rest.end}, row + 1);
}

#endif
