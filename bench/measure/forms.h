/* A loaded matrix in cuSPARSE's other formats, in host memory. */
#ifndef WEFT_BENCH_FORMS_H
#define WEFT_BENCH_FORMS_H

#include "support/failure.h"

typedef struct {
  int size; /* of a slice or a block; 0 if the matrix would need too much padding */
  int64_t offset_count, column_count, value_count;
  int32_t *offsets, *columns;
  char *values;
} form;

/* Slices of 32 rows, each stored column by column and padded with column -1, up to 2.5 slots a non-zero. */
bool form_sliced_ell(const weft_csr *a, form *f);

/* Row-major blocks: the largest of 6, 4, 3 and 2 that needs at most 1.4 slots a non-zero. */
bool form_blocks(const weft_csr *a, form *f);

/* Also after a failure. */
void form_free(form *f);

#endif
