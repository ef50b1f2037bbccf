/* Finds a warp's share of plain CSR. */
#ifndef WEFT_KERNELS_LAYOUTS_PLAIN_CUH
#define WEFT_KERNELS_LAYOUTS_PLAIN_CUH

#include "kernels/common/arrays.cuh"
#include "kernels/csr/csr.cuh"
#include "kernels/layouts/plain.h"

DEVICE int64_t first_item(const csr_matrix &csr, int64_t row) { return row_start(csr, row) + row; }

/* A search for the row that an item is in, of which each lane tries one place. */
struct row_search {
  int64_t item;
  unsigned low, count;

  DEVICE unsigned stride() const { return (count + WARP - 1) / WARP; }

  DEVICE bool tries(const csr_matrix &csr) const {
    return first_item(csr, low + smaller(lane_id() * stride(), count - 1)) <= item &&
           lane_id() * stride() < count;
  }

  DEVICE void narrow(bool below) {
    const unsigned skipped = (__popc(lanes_where(below)) - 1) * stride();
    low += skipped;
    count = smaller(stride(), count - skipped);
  }
};

/* A unit's first item and the one after its last, with their rows in `low`. */
struct unit_bounds {
  row_search start, end;

  DEVICE unit_bounds(const csr_matrix &csr, int64_t unit, int64_t share)
      : start{unit * share, 0, unsigned(csr.rows) + 1}, end{smaller((unit + 1) * share, csr.nnz + csr.rows),
                                                            0, start.count} {
    while (start.count > 1 || end.count > 1) {
      const bool below[2] = {start.tries(csr), end.tries(csr)};
      start.narrow(below[0]);
      end.narrow(below[1]);
    }
  }
};

DEVICE scalar load_value(const csr_matrix &csr, int64_t i, uint64_t policy) {
  if constexpr (PARTS == 2) return load_scalar(csr.values, size_t(i));
  words<SCALAR_BYTES> loaded;
  load_once<SCALAR_BYTES>(loaded.word, static_cast<const scalar *>(csr.values) + i, policy);
  return scalar_in(loaded, 0);
}

#endif
