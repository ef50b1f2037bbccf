/* What the kernels of a product share. */
#ifndef WEFT_KERNELS_ALGEBRA_TERMS_CUH
#define WEFT_KERNELS_ALGEBRA_TERMS_CUH

#include "kernels/algebra/product.h"
#include "kernels/csr/csr.cuh"

constexpr int NO_COLUMN = INT32_MAX;

DEVICE int *columns_of(const csr_matrix &csr) { return static_cast<int *>(csr.columns.data); }

DEVICE term_span span_of_row(const csr_matrix &b, int row) {
  const int start = int(row_start(b, row));
  return {start, int(row_start(b, int64_t(row) + 1)) - start};
}

DEVICE bool is_long(const product_plan &p, int64_t row) {
  const auto places = unsigned(row_length(p.c, row));
  const unsigned turns = (places >> (first_lane(p.window) + p.sharing_bits)) + 1;
  return places > unsigned(LONG_WINDOWS * p.window) || row_length(p.a, row) * turns > LONG_ENTRIES;
}

/* Every thread of the block takes part. */
DEVICE void add_to_tally(unsigned long long *total, unsigned long long own) {
  const unsigned long long sum = block_sum(own).total;
  if (sum && thread_in_block() == 0) atomicAdd(total, sum);
}

/* The heads of the rows of B that a thread merges. */
struct short_row {
  int next[SHORT_ENTRIES], end[SHORT_ENTRIES], column[SHORT_ENTRIES];

  /* Says whether the row is short. */
  DEVICE bool open(const product_plan &p, int64_t row) {
    const int64_t start = row_start(p.a, row), length = row_length(p.a, row);
    int named[SHORT_ENTRIES], terms = 0;
    if (length > SHORT_ENTRIES) return false;
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) named[k] = k < length ? columns_of(p.a)[start + k] : -1;
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      const term_span span = named[k] < 0 ? term_span{} : span_of_row(p.b, named[k]);
      next[k] = span.start;
      end[k] = span.start + span.count;
    }
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      terms += end[k] - next[k];
      load(p, k);
    }
    return terms <= SHORT_TERMS;
  }

  DEVICE void load(const product_plan &p, int k) {
    column[k] = next[k] < end[k] ? columns_of(p.b)[next[k]] : NO_COLUMN;
  }

  DEVICE void advance(const product_plan &p, int k, bool moves) {
    next[k] += moves;
    if (moves) column[k] = NO_COLUMN;
    if (moves && next[k] < end[k]) column[k] = columns_of(p.b)[next[k]];
  }

  DEVICE int least() const {
    int found = column[0];
#pragma unroll
    for (int k = 1; k < SHORT_ENTRIES; k++) found = smaller(found, column[k]);
    return found;
  }
};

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
