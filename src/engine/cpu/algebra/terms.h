/* The values of rows of a b, added up in an array that has a place for each column. */
#ifndef WEFT_CPU_ALGEBRA_TERMS_H
#define WEFT_CPU_ALGEBRA_TERMS_H

#include "cpu/algebra/pattern.h"

/* One thread's, and zero between rows. */
typedef struct {
  void *sums;
  bool *has_place; /* NULL in a new product, whose terms all have one */
  bool takes_bundles, prefetches;
} row_sums;

/* Free its arrays even if this fails. */
weft_status row_sums_create(const product_work *work, row_sums *made);

/* Returns the first row with a term that has no place in c, or else INT64_MAX. */
int64_t add_rows(const row_sums *self, const product_work *work, row_range rows);

#endif
