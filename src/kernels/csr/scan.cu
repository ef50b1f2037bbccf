#include "kernels/csr/csr.cuh"
#include "kernels/csr/scan.h"

KERNEL(scan_totals, ENCODER_THREADS, 1, const GRID_CONSTANT scan_view a) {
  const int64_t first = blockIdx.x * a.block_length, end = smaller(first + a.block_length, a.length);
  int64_t sum = 0;
#pragma unroll 4
  for (int64_t i = first + thread_in_block(); i < end; i += ENCODER_THREADS) sum += a.counts[i];
  sum = block_sum(sum).total;
  if (thread_in_block() == 0) a.block_totals[blockIdx.x] = sum;
}

KERNEL(scan_spread, ENCODER_THREADS, 1, const GRID_CONSTANT scan_view a) {
  constexpr int EACH = 4;
  int64_t before = 0;
  for (unsigned block = threadIdx.x; block < blockIdx.x; block += ENCODER_THREADS)
    before += a.block_totals[block];
  before = block_sum(before).total;
  const int64_t begin = blockIdx.x * a.block_length, end = smaller(begin + a.block_length, a.length + 1);
  for (int64_t first = begin; first < end; first += int64_t(EACH) * ENCODER_THREADS) {
    const int64_t own = first + int64_t(EACH) * thread_in_block();
    int64_t counts[EACH], sum = 0;
    for (int k = 0; k < EACH; k++) {
      counts[k] = own + k < smaller(end, a.length) ? a.counts[own + k] : 0;
      sum += counts[k];
    }
    const prefix<int64_t> sums = block_sum(sum);
    sum = before + sums.before;
    for (int k = 0; k < EACH; k++) {
      if (own + k < end) a.counts[own + k] = sum;
      sum += counts[k];
    }
    before += sums.total;
  }
}

/* Counts a stretch's digits, or with PLACE moves its positions to where the summed counts say. */
template <bool PLACE>
DEVICE void sort_stretch(const sort_pass &a) {
  __shared__ int64_t block_cursors[ENCODER_THREADS / WARP][DIGITS];
  int64_t *cursors = block_cursors[warp_in_block()];
  const int64_t stretch = warp_in_grid(), end = smaller((stretch + 1) * SORT_STRETCH, a.length);
  if (stretch >= a.stretches) return;
  for (int digit = lane_id(); digit < DIGITS; digit += WARP)
    cursors[digit] = PLACE ? a.counts[digit * a.stretches + stretch] : 0;
  for (int64_t first = stretch * SORT_STRETCH; first < end; first += WARP) {
    const int64_t i = first + lane_id(), position = i < end && a.from.data ? at(a.from, i) : i;
    const unsigned digit =
        i < end ? (unsigned(at(a.keys, position)) / a.divisor >> a.shift) % DIGITS : unsigned(DIGITS);
    const unsigned alike = __match_any_sync(ALL_LANES, digit);
    __syncwarp();
    if (PLACE && i < end) put(a.to, cursors[digit] + __popc(alike & lanes_below()), position);
    __syncwarp();
    if (i < end && lane_id() == first_lane(alike)) cursors[digit] += __popc(alike);
  }
  __syncwarp();
  if (!PLACE)
    for (int digit = lane_id(); digit < DIGITS; digit += WARP)
      a.counts[digit * a.stretches + stretch] = cursors[digit];
}

KERNEL(sort_count, ENCODER_THREADS, 1, const GRID_CONSTANT sort_pass a) { sort_stretch<false>(a); }
KERNEL(sort_place, ENCODER_THREADS, 1, const GRID_CONSTANT sort_pass a) { sort_stretch<true>(a); }
