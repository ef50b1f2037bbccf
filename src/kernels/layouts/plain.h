/* Plain CSR, multiplied as it stands. Each row's entries and then its end are items, and a warp takes an
 * equal share of them, which it finds by a search. A finalize kernel joins the rows that cross shares.
 *
 *   items   a a * b | b b b b | b * * d | d *        * ends a row; c is empty
 *
 * Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_PLAIN_H
#define WEFT_KERNELS_LAYOUTS_PLAIN_H

#include "kernels/layouts/finalize.h"

enum { PLAIN_THREADS = 128, PLAIN_CHUNK = 8 * WARP };

typedef struct {
  csr_matrix csr;
  int64_t share;
  int32_t units;     /* warps */
  int32_t streaming; /* the arrays are too large for the L2 cache, and so must not push x out of it */
} plain_view;

#endif
