/* The columns of a row of a b: the union of the clusters of the rows of b that a's row names. */
#ifndef WEFT_CPU_ALGEBRA_PATTERN_H
#define WEFT_CPU_ALGEBRA_PATTERN_H

#include "base/algebra.h"

/* A row's clusters begin where its entries do. */
typedef struct {
  const csr_matrix *b;
  column_cluster *clusters;
  int32_t *counts;
} clustered_rows;

/* One thread's. The first two are zero between rows. */
typedef struct {
  uint32_t *bits;   /* of each cluster */
  uint64_t *in_use; /* a bit for each cluster */
  uint32_t *met;    /* the row's clusters */
} row_union;

/* Free them even if this fails. */
weft_status row_union_create(const csr_matrix *b, row_union *made);
void row_union_free(row_union *self);

int32_t count_columns(row_union *self, const csr_matrix *a, const clustered_rows *b, int64_t row);
void list_columns(row_union *self, const csr_matrix *a, const clustered_rows *b, int64_t row,
                  int32_t *columns);

#endif
