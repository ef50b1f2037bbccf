/* What the kernels of a product share. */
#ifndef WEFT_KERNELS_ALGEBRA_TERMS_CUH
#define WEFT_KERNELS_ALGEBRA_TERMS_CUH

#include "kernels/algebra/product.h"
#include "kernels/csr/csr.cuh"

constexpr int NO_COLUMN = INT32_MAX;

DEVICE int *columns_of(const csr_matrix &csr) { return static_cast<int *>(csr.columns.data); }

/* B's offsets are 32 bits wide. */
DEVICE term_span span_of_row(const csr_matrix &b, int row) {
  const int *offsets = static_cast<const int *>(b.offsets.data) + row;
  return {offsets[0], offsets[1] - offsets[0]};
}

struct row_range {
  int64_t start;
  int length;
};

DEVICE row_range range_of(const csr_matrix &csr, int64_t row) {
  const int64_t *wide = static_cast<const int64_t *>(csr.offsets.data) + row;
  const int *narrow = static_cast<const int *>(csr.offsets.data) + row;
  return csr.offsets.is_64 ? row_range{wide[0], int(wide[1] - wide[0])}
                           : row_range{narrow[0], narrow[1] - narrow[0]};
}

/* Past the last row, an empty one. */
DEVICE row_range range_or_none(const csr_matrix &csr, int64_t row) {
  const row_range range = range_of(csr, smaller(row, csr.rows - 1));
  return row < csr.rows ? range : row_range{range.start + range.length, 0};
}

DEVICE bool is_long(const product_plan &p, row_range a, row_range c) {
  const int turns = (c.length >> (first_lane(p.window) + p.sharing_bits)) + 1;
  return c.length > LONG_WINDOWS * p.window || int64_t(a.length) * turns > LONG_ENTRIES;
}

/* Places in shared memory are kept as offsets. Pointers would be 64 bits wide, and worked out anew at each
 * use. */
template <class T>
DEVICE T &shared_at(unsigned offset, int i = 0) {
  return reinterpret_cast<T *>(dynamic_shared<char>() + offset)[i];
}

/* Every thread of the block takes part. */
DEVICE void add_to_tally(unsigned long long *total, unsigned long long own) {
  const unsigned long long sum = block_sum(own).total;
  if (sum && thread_in_block() == 0) atomicAdd(total, sum);
}

/* Writes the columns of the lanes' clusters, which are in order, and returns how many they are. A lane finds
 * the cluster of its column, and then the bit, each by halving. */
DEVICE int write_columns(column_cluster own, int *columns) {
  const int through = warp_inclusive_sum(__popc(own.bits)), total = from_lane(through, WARP - 1);
#pragma unroll 1
  for (int first = 0; first < total; first += WARP) {
    const int at = first + lane_id();
    int lane = 0, bit = 0;
#pragma unroll
    for (int half = WARP / 2; half; half /= 2)
      if (from_lane(through, lane + half - 1) <= at) lane += half;
    const unsigned bits = from_lane(own.bits, lane), index = from_lane(own.index, lane);
    const int from_here = from_lane(through, lane) - at;
#pragma unroll
    for (int half = CLUSTER_COLUMNS / 2; half; half /= 2)
      if (__popc(bits >> (bit + half)) >= from_here) bit += half;
    if (at < total) columns[at] = int(index * CLUSTER_COLUMNS) + bit;
  }
  return total;
}

/* A warp is cut into groups of lanes, each with a row of its own. */
DEVICE int group_lanes(const product_plan &p) { return 1 << p.group_bits; }
DEVICE int lane_in_group(const product_plan &p) { return lane_id() & (group_lanes(p) - 1); }
DEVICE int group_in_block(const product_plan &p) { return thread_in_block() >> p.group_bits; }

DEVICE bool is_in_tiers(const product_plan &p, int64_t row, int last_tier) {
  return row < p.a.rows && (p.every_row || (p.tiers[row] >= p.tier && p.tiers[row] <= last_tier));
}

/* Groups stride over the items. The whole warp visits if any of its groups has one that it wants. */
template <class Wants, class Visit>
DEVICE void each_item(const product_plan &p, int64_t items, Wants wants, Visit visit) {
  for (int64_t item = thread_in_grid() >> p.group_bits; lanes_where(item < items);
       item += grid_threads() >> p.group_bits) {
    const bool wanted = wants(item);
    if (lanes_where(wanted)) visit(item, wanted);
  }
}

#endif
