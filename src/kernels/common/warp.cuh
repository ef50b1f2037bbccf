/* Positions in the grid, and the scans and sums that kernels are composed from. Every lane takes part. */
#ifndef WEFT_KERNELS_COMMON_WARP_CUH
#define WEFT_KERNELS_COMMON_WARP_CUH

#include "kernels/common/platform.cuh"
#include "kernels/common/views.h"

constexpr unsigned ALL_LANES = 0xffffffffU;

DEVICE int thread_in_block() { return int(threadIdx.x); }
DEVICE int block_threads() { return int(blockDim.x); }
DEVICE int lane_id() { return int(threadIdx.x % WARP); }
DEVICE int warp_in_block() { return int(threadIdx.x / WARP); }
DEVICE int block_warps() { return int(blockDim.x / WARP); }
DEVICE int64_t thread_in_grid() { return int64_t(blockIdx.x) * blockDim.x + threadIdx.x; }
DEVICE int64_t grid_threads() { return int64_t(gridDim.x) * blockDim.x; }
DEVICE int64_t warp_in_grid() { return thread_in_grid() / WARP; }

DEVICE unsigned lanes_where(bool condition) { return __ballot_sync(ALL_LANES, condition); }
DEVICE unsigned lanes_below() { return (1U << lane_id()) - 1; }
DEVICE int first_lane(unsigned lanes) { return __ffs(int(lanes)) - 1; }

template <class T>
DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

template <class T>
DEVICE T larger(T a, T b) {
  return a < b ? b : a;
}

/* scalar.cuh overloads these three for complex numbers. */
template <class T>
DEVICE T from_lane(T value, int lane) {
  return __shfl_sync(ALL_LANES, value, lane);
}

template <class T>
DEVICE T from_below(T value, int distance) {
  return __shfl_up_sync(ALL_LANES, value, unsigned(distance));
}

template <class T>
DEVICE T from_across(T value, int bits) {
  return __shfl_xor_sync(ALL_LANES, value, bits);
}

/* warp_in_block(), in a form that the compiler knows to be the same in every lane. */
DEVICE int uniform_warp() { return from_lane(warp_in_block(), 0); }

template <class T>
DEVICE T warp_sum(T value) {
  for (int bit = WARP / 2; bit; bit /= 2) value = value + from_across(value, bit);
  return value;
}

DEVICE int warp_least(int value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_min_sync(ALL_LANES, value);
#else
  for (int bit = WARP / 2; bit; bit /= 2) value = smaller(value, from_across(value, bit));
  return value;
#endif
}

DEVICE unsigned warp_union(unsigned bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_or_sync(ALL_LANES, bits);
#else
  for (int bit = WARP / 2; bit; bit /= 2) bits |= from_across(bits, bit);
  return bits;
#endif
}

template <class T>
DEVICE T warp_inclusive_sum(T value) {
  for (int distance = 1; distance < WARP; distance *= 2) {
    const T below = from_below(value, distance);
    if (lane_id() >= distance) value = value + below;
  }
  return value;
}

/* An inclusive sum that starts afresh at each lane in `starts`. */
template <class T>
DEVICE T warp_segmented_sum(T value, unsigned starts) {
  const int reach = __clz(int((starts | 1) << (WARP - 1 - lane_id())));
  unsigned stretches = ~(starts | 1); /* lanes that are at least `distance` past a start */
#pragma unroll
  for (int distance = 1; distance < WARP; distance *= 2) {
    if (!stretches) break;
    const T below = from_below(value, distance);
    if (distance <= reach) value = below + value;
    stretches &= stretches << distance;
  }
  return value;
}

/* Of BITS bits. A GPU's own match takes a step for each distinct key. */
template <int BITS>
DEVICE unsigned lanes_with(unsigned key) {
#ifdef __CUDA_ARCH__
  unsigned alike = ALL_LANES;
#pragma unroll
  for (int bit = 0; bit < BITS; bit++) {
    const unsigned set = lanes_where(key >> bit & 1);
    alike &= key >> bit & 1 ? set : ~set;
  }
  return alike;
#else
  return __match_any_sync(ALL_LANES, key);
#endif
}

/* counts[key]++, in the order of the lanes. The counts are the warp's own. */
template <int BITS, class Count>
DEVICE int take_turn(Count *counts, unsigned key) {
  const unsigned alike = lanes_with<BITS>(key);
  const int turn = counts[key] + __popc(alike & lanes_below());
  __syncwarp();
  if (lane_id() == first_lane(alike)) counts[key] += __popc(alike);
  __syncwarp();
  return turn;
}

template <class T>
struct prefix {
  T before, total;
};

/* Every thread of the block takes part. */
template <class T>
DEVICE prefix<T> block_sum(T value) {
  __shared__ T warp_totals[WARP];
  const T through = warp_inclusive_sum(value);
  const T below = from_below(through, 1);
  __syncthreads();
  if (lane_id() == WARP - 1) warp_totals[warp_in_block()] = through;
  __syncthreads();
  prefix<T> sums = {lane_id() ? below : T{}, T{}};
  for (int warp = 0; warp < block_warps(); warp++) {
    if (warp == warp_in_block()) sums.before = sums.before + sums.total;
    sums.total = sums.total + warp_totals[warp];
  }
  return sums;
}

/* The last i in [low, high) with key(i) <= target, or `low` if there is none. Keys do not fall. */
template <class Key>
DEVICE int64_t last_at_most(int64_t low, int64_t high, int64_t target, Key key) {
  while (high - low > 1) {
    const int64_t middle = low + (high - low) / 2;
    (key(middle) <= target ? low : high) = middle;
  }
  return low;
}

#endif
