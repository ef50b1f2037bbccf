/* Where a unit of work leaves its sums. */
#ifndef WEFT_KERNELS_LAYOUTS_FINALIZE_CUH
#define WEFT_KERNELS_LAYOUTS_FINALIZE_CUH

#include "kernels/layouts/finalize.h"
#include "kernels/layouts/product.cuh"

DEVICE scalar &head_of(const product_view &product, int unit) {
  return static_cast<scalar *>(product.partials)[2 * int64_t(unit)];
}

DEVICE scalar &tail_of(const product_view &product, int unit) { return (&head_of(product, unit))[1]; }

DEVICE unit_rows *noted_units(const product_view &product, int count) {
  return reinterpret_cast<unit_rows *>(&head_of(product, count));
}

/* The sum of sums[from, to), where each lane has a range of its own. The warp shares the long ones. */
template <int SERIAL>
DEVICE scalar sum_range(const scalar *sums, int from, int to) {
  scalar own = {};
  if (to - from <= SERIAL)
#pragma unroll(SERIAL < WARP ? 1 : 4)
    for (int i = from; i < to; i++) own = own + sums[i];
  for (unsigned lanes = lanes_where(to - from > SERIAL); lanes; lanes &= lanes - 1) {
    const int owner = first_lane(lanes), end = from_lane(to, owner);
    scalar share = {};
#pragma unroll 1
    for (int i = from_lane(from, owner) + lane_id(); i < end; i += WARP) share = share + sums[i];
    share = warp_sum(share);
    if (lane_id() == owner) own = share;
  }
  return own;
}

DEVICE void write_row(const product_view &product, const crossings_view &rows, int row, scalar sum) {
  write_y(product, unsigned(rows.row_list ? rows.row_list[row] : row), sum);
}

#endif
