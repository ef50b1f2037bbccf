/* Transposes a matrix whose rows come in order, a stretch at a time. Each row of the result is then sorted by
 * column, with duplicates in their order, whatever the number of threads. */
#ifndef WEFT_CPU_CSR_TRANSPOSE_H
#define WEFT_CPU_CSR_TRANSPOSE_H

#include "cpu/csr/feed.h"
#include "cpu/csr/host.h"

/* One share's pass over its rows. */
typedef struct {
  bool counts;     /* the first pass does, and a source may do that in `next` by itself */
  csr_matrix room; /* the share's own arrays, for a source that has to make each stretch */
  int64_t *next;   /* for each column: its entries so far, or where its next one goes */
  int32_t mask;    /* columns that agree in these bits count as one */
  int low_bits;    /* and if those are not all, their number */
  uint16_t *highs; /* and then the other bits, for each entry that is placed */
  const csr_matrix *result;
  const value_feed *feed; /* NULL if the values need no change */
} transposing;

typedef struct {
  csr_matrix shape;
  int64_t room_rows, room_entries;

  /* Calls transpose_rows() for each stretch of one share. The shares follow each other, and cover all rows.
   */
  void (*give)(const void *data, int share, int shares, const transposing *pass);
  const void *data;
} row_source;

static inline void transpose_count(const transposing *pass, int32_t column) {
  pass->next[column & pass->mask]++;
}

/* `rows` has values, and 32-bit columns that count from 0. Its row 0 and position 0 are the matrix's
 * `first_row` and `first_entry`. */
void transpose_rows(const transposing *pass, const csr_matrix *rows, int64_t first_row, int64_t first_entry);

/* Gives the variant's type and conjugation. A very wide matrix that is to be encoded for one column gives a
 * result that lists its rows. Free the result even after a failure. */
weft_status host_transpose(const row_source *source, matrix_variant variant, bool with_origins,
                           csr_matrix *result);

/* A source for a whole matrix that transpose_rows() can take as it is. */
row_source rows_of(const csr_matrix *a);

#endif
