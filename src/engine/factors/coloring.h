/* An order with few levels. */
#ifndef WEFT_FACTORS_COLORING_H
#define WEFT_FACTORS_COLORING_H

#include "base/arena.h"

/* Colours the rows of a square owner so that two rows differ if each has an entry in the other's column.
 * `order` gets the rows by colour, and `positions` each row's place in that. */
weft_status order_by_color(arena *scratch, const csr_matrix *a, int32_t *order, int32_t *positions);

#endif
