/* A block's bitmap of the columns of a row of C. */
#ifndef WEFT_KERNELS_ALGEBRA_BITMAP_CUH
#define WEFT_KERNELS_ALGEBRA_BITMAP_CUH

#include "kernels/algebra/terms.cuh"

/* A thread takes an entry of A, and its warp helps if that has many clusters. Neighbouring entries go to
 * different warps. */
DEVICE void mark_clusters(const product_plan &p, int64_t row, uint32_t *words, uint32_t *marks) {
  constexpr int FEW = 8;
  const auto mark = [&](column_cluster cluster) {
    atomicOr(&words[cluster.index], cluster.bits);
    atomicOr(&marks[cluster.index / WARP], 1U << cluster.index % WARP);
  };
  const int64_t end = row_start(p.a, row + 1);
  for (int64_t first = row_start(p.a, row) + warp_in_block(); first < end; first += block_threads()) {
    const int64_t k = first + int64_t(lane_id()) * block_warps();
    const term_span own = k < end ? p.spans[columns_of(p.a)[k]] : term_span{};
    for (int i = 0; i < smaller(own.count, FEW); i++) mark(p.clusters[own.start + i]);
    for (unsigned lanes = lanes_where(own.count > FEW); lanes; lanes &= lanes - 1) {
      const column_cluster *clusters = p.clusters + from_lane(own.start, first_lane(lanes));
      const int count = from_lane(own.count, first_lane(lanes));
      for (int i = FEW + lane_id(); i < count; i += WARP) mark(clusters[i]);
    }
  }
}

/* Returns the row's length, having listed its columns unless that array is NULL. Atomics pass the L1 cache
 * by, so the bitmap is read as volatile. */
DEVICE int64_t unite_in_bitmap(const product_plan &p, int64_t row, uint32_t *bitmap, int *columns) {
  const int64_t mark_count = bitmap_marks(p.b.cols);
  volatile uint32_t *words = bitmap, *marks = bitmap + mark_count * WARP;
  int64_t length = 0;
  mark_clusters(p, row, bitmap, bitmap + mark_count * WARP);
  __syncthreads();
  for (int64_t own = thread_in_block(); own - thread_in_block() < mark_count; own += block_threads()) {
    const unsigned mark = own < mark_count ? marks[own] : 0;
    if (!__syncthreads_or(mark != 0)) continue;
    int count = 0;
    for (unsigned left = mark; left; left &= left - 1) {
      count += __popc(words[own * WARP + first_lane(left)]);
      if (!columns) words[own * WARP + first_lane(left)] = 0;
    }
    if (mark) marks[own] = 0;
    const prefix<int> sums = block_sum(count);
    for (unsigned lanes = lanes_where(columns && mark); lanes; lanes &= lanes - 1) {
      const auto index = unsigned((own - lane_id() + first_lane(lanes)) * WARP + lane_id());
      const unsigned bits = words[index];
      if (bits) words[index] = 0;
      write_columns({bits, index}, columns + length + from_lane(sums.before, first_lane(lanes)));
    }
    length += sums.total;
  }
  return length;
}

#endif
