/* Where a piece of the layout for SpMM is stored. */
#ifndef WEFT_KERNELS_LAYOUTS_SPMM_CUH
#define WEFT_KERNELS_LAYOUTS_SPMM_CUH

#include "kernels/common/warp.cuh"
#include "kernels/layouts/spmm.h"

struct piece_place {
  int64_t columns, values; /* its first of each. The next depth's are SLICE_PIECES on */
  int plane = 0;           /* to the next row's values */

  /* `a` is the view or the encoding. */
  template <class Layout>
  DEVICE piece_place(const Layout &a, uint64_t piece, bool stacked) {
    const int64_t slice = int64_t(piece / SLICE_PIECES), start = a.starts[slice];
    values = columns = start + int64_t(piece % SLICE_PIECES);
    if (!stacked) return;
    values += a.value_starts[slice] - start;
    plane = int(a.starts[slice + 1] - start);
  }
};

template <class Layout>
DEVICE int height_of(const Layout &a, int64_t piece) {
  return a.heights ? a.heights[piece] : 1;
}

#endif
