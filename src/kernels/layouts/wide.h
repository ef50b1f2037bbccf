/* Plain CSR times a wide row-major X. A warp takes a share of the items, as in plain.h, and a strip of X, of
 * which each lane has a few columns. It reads its entries' rows of X a batch at a time, whatever rows of A
 * they are in, so that short rows keep as many loads in flight as long ones.
 *
 * A row goes to the warp that has its end, unless it holds two or more multiples of `piece`. It is then cut
 * at each but the first, and has a partial sum for each multiple:
 *
 *   items    a a a * b b b b b b b b b b * c c *        piece = 4
 *   pieces   |-------|-------|-------|-----|-----       a and c are whole, and b is in three
 *
 * Partial sums are added in a tree, each node by the warp that finishes its last branch. No warp waits.
 * Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_WIDE_H
#define WEFT_KERNELS_LAYOUTS_WIDE_H

#include "kernels/layouts/plain.h"

enum {
  WIDE_THREADS = 128,
  BRANCH_BITS = 4,
  MOST_A_LOAD = 4 /* elements */,
  WIDE_STRIP_BYTES = 16 * WARP /* of sums, at most */
};

typedef struct {
  csr_matrix csr;
  int64_t share, units;
  int64_t y_stride, width; /* the second is that of the partial sums */
  uint32_t x_stride_bytes;
  int piece_bits; /* a piece is no smaller than a share, and both are powers of two */
  int columns;
  int strip, strips; /* its columns. The grid's y and z number them */
  bool streaming;
} wide_view;

/* X(name, elements a load, loads a lane). All but the last need X and Y aligned to their loads. */
#define WIDE_KERNELS(X, scalar_bytes)                                                                        \
  X(full, (scalar_bytes) > 8 ? 1 : (scalar_bytes) > 4 ? 2 : 4, 1)                                            \
  X(half, (scalar_bytes) > 4 ? 1 : 2, 1) X(elements, 1, 2)

#endif
