/* Rows that cross from one unit of work (a group or a tile) into the next.
 *
 *   unit       0           1           2
 *   rows     | 0 0 1 1 1 | 1 1 1 1 1 | 1 1 2 2 3 |
 *   partials       tail    tail        head    tail       row 1 = tail 0 + tail 1 + head 2; unit 2 has span 2
 *
 * The product's partials have a head and a tail for each unit, and are added in a fixed order. Shared with
 * the host. */
#ifndef WEFT_KERNELS_LAYOUTS_FINALIZE_H
#define WEFT_KERNELS_LAYOUTS_FINALIZE_H

#include "kernels/common/views.h"

typedef struct __attribute__((aligned(8))) {
  int32_t first_row; /* the first that ends in this unit */
  int32_t span;      /* how many units before this one hold a part of that row; 0 if no row ends here */
} unit_rows;

typedef struct {
  const unit_rows *units;  /* or NULL, if each multiply notes them after its partials */
  const int32_t *row_list; /* where only some rows are stored, their numbers; else NULL */
  int32_t count;           /* of units */
} crossings_view;

/* Row r is the sum over panels p of partials[sums_at + p * rows + r]. */
typedef struct {
  size_t sums_at;
  int32_t rows, panels;
  int32_t sharing; /* warps that share a row's panels: a power of two */
} combine_view;

enum { FINALIZE_THREADS = 256, COMBINE_THREADS = 512 };

#endif
