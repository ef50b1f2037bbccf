#include "base/half.h"
#include "kernels/common/memory.cuh"
#include "kernels/layouts/halves.h"

/* to[i] = convert(from[i]) for this block's part of a vector, with every load before the first store. */
template <class From, class To, class F>
DEVICE void copy(const From *from, To *to, int64_t length, F convert) {
  constexpr int EACH = HALVES_A_BLOCK / HALVES_THREADS;
  const int64_t first = int64_t(blockIdx.x) * HALVES_A_BLOCK + thread_in_block();
  From loaded[EACH] = {};
  wait_for_earlier_kernels();
#pragma unroll
  for (int64_t k = 0; k < EACH; k++)
    if (first + k * HALVES_THREADS < length) loaded[k] = from[first + k * HALVES_THREADS];
#pragma unroll
  for (int64_t k = 0; k < EACH; k++)
    if (first + k * HALVES_THREADS < length) to[first + k * HALVES_THREADS] = convert(loaded[k]);
}

KERNEL(widen_vectors, HALVES_THREADS, 8, const GRID_CONSTANT half_copies a) {
  const auto &v = a.vectors[blockIdx.y];
  copy(v.halves, v.floats, v.length, [&](uint16_t bits) { return from_half(a.type, bits); });
}

KERNEL(narrow_vectors, HALVES_THREADS, 8, const GRID_CONSTANT half_copies a) {
  const auto &v = a.vectors[blockIdx.y];
  copy(v.floats, v.halves, v.length, [&](float value) { return to_half(a.type, value); });
}
