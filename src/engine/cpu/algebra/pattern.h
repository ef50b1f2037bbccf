/* The columns of a row of a b: the union of the clusters of the rows of b that a's row names. With several
 * unknowns a node, or on a grid, most rows only repeat the one before, in place or one column on. */
#ifndef WEFT_CPU_ALGEBRA_PATTERN_H
#define WEFT_CPU_ALGEBRA_PATTERN_H

#include "base/algebra.h"
#include "cpu/csr/host.h"

typedef struct {
  int64_t first, end;
} row_range;

/* For qsort(). */
int compare_columns(const void *a, const void *b);

enum { UNLIKE = -1 };

/* Whether the row has the columns of the one before it, plus `shift`. */
bool row_is_shifted(const csr_matrix *a, int64_t row, int shift);

/* The shift, 0 or 1, that its length and its first entry allow, or else UNLIKE, as for an empty row. This
 * takes no branch that short rows would mispredict. */
static inline int possible_shift(const csr_matrix *a, int64_t row) {
  if (!row || !a->nnz) return UNLIKE;
  const int64_t before = index_in(&a->offsets, row - 1), start = index_in(&a->offsets, row);
  const int64_t length = index_in(&a->offsets, row + 1) - start, has_entries = -(int64_t)(length > 0);
  const int32_t shift = host_columns(a)[start & has_entries] - host_columns(a)[before & has_entries];
  return (length ^ (start - before)) | ~has_entries | (shift & ~1) ? UNLIKE : shift;
}

/* Whether a names b's rows in an order that the processor cannot foresee, and they are too short to hide
 * that. They are then prefetched in stages, each ROWS_AHEAD entries of a before the next. */
enum { ROWS_AHEAD = 8 };
bool names_scattered_rows(const csr_matrix *a, const csr_matrix *b);

typedef struct {
  int64_t start;
  int32_t count;
  bool is_shifted; /* by 1 */
} clustered_row;

typedef struct {
  column_cluster *clusters;
  clustered_row *rows;
  int64_t longest; /* in entries */
} clustered_rows;

/* One thread's. The first two are zero between rows. */
typedef struct {
  uint32_t *bits;   /* of each cluster */
  uint64_t *in_use; /* a bit for each cluster */
  uint32_t *met;    /* the row's clusters */
} row_union;

/* Free what these make even if they fail. */
weft_status cluster_rows(const csr_matrix *b, int threads, clustered_rows *made);
weft_status row_union_create(const csr_matrix *b, row_union *made);
void row_union_free(row_union *self);

typedef struct {
  int32_t length;
  int8_t shift;   /* by which it repeats the row before, or UNLIKE */
  bool was_saved; /* its clusters, in order */
} counted_row;

/* What counting leaves for listing. A range of rows saves as many clusters as it has entries in a, in their
 * place. */
typedef struct {
  const csr_matrix *a;
  clustered_rows b;
  bool prefetches;
  counted_row *rows;
  column_cluster *saved;
} product_pattern;

/* Both take the same ranges. The first returns the sum of the lengths. */
int64_t count_rows(const row_union *self, const product_pattern *pattern, row_range rows);
void list_rows(const row_union *self, const product_pattern *pattern, row_range rows, int32_t *columns);

#endif
