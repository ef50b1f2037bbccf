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

static_assert(int(DIGITS) == int(ENCODER_THREADS), "a thread looks after a digit");

DEVICE unsigned digit_of(const sort_pass &a, unsigned key) { return (key >> a.shift) % DIGITS; }
DEVICE int64_t stretch_start() { return int64_t(blockIdx.x) * SORT_STRETCH; }
DEVICE int stretch_length(const sort_pass &a) {
  return int(smaller<int64_t>(a.length - stretch_start(), SORT_STRETCH));
}
DEVICE int64_t &own_count(const sort_pass &a) {
  return a.counts[int64_t(threadIdx.x) * gridDim.x + blockIdx.x];
}

constexpr int SORTED_EACH = SORT_STRETCH / ENCODER_THREADS, SORT_BATCH = 8;

/* The keys at `first`, `first + stride` ... of the stretch. Past its end, the last one is repeated. */
DEVICE void load_keys(const sort_pass &a, int first, int stride, unsigned (&keys)[SORTED_EACH]) {
  const auto place = [&](int k) {
    return stretch_start() + smaller(first + k * stride, stretch_length(a) - 1);
  };
  if (a.from_keys) {
#pragma unroll
    for (int k = 0; k < SORTED_EACH; k++) keys[k] = a.from_keys[place(k)];
    return;
  }
#pragma unroll
  for (int done = 0; done < SORTED_EACH; done += SORT_BATCH) {
    int64_t found[SORT_BATCH];
#pragma unroll
    for (int k = 0; k < SORT_BATCH; k++) found[k] = place(done + k);
    if (a.from.data) look_up(a.from, found);
    look_up(a.keys, found);
#pragma unroll
    for (int k = 0; k < SORT_BATCH; k++) keys[done + k] = unsigned(found[k]);
  }
  if (a.divisor == 1) return;
#pragma unroll
  for (unsigned &key : keys) key /= a.divisor;
}

KERNEL(sort_count, ENCODER_THREADS, 1, const GRID_CONSTANT sort_pass a) {
  __shared__ int counts[DIGITS];
  unsigned key[SORTED_EACH];
  load_keys(a, thread_in_block(), ENCODER_THREADS, key);
  counts[thread_in_block()] = 0;
  __syncthreads();
#pragma unroll
  for (int k = 0; k < SORTED_EACH; k++)
    if (thread_in_block() + k * ENCODER_THREADS < stretch_length(a))
      atomicAdd(&counts[digit_of(a, key[k])], 1);
  __syncthreads();
  own_count(a) = counts[thread_in_block()];
}

/* The stretch is first sorted in shared memory, so that each digit's share is written in one piece. */
KERNEL(sort_place, ENCODER_THREADS, 3, const GRID_CONSTANT sort_pass a) {
  constexpr int WARPS = ENCODER_THREADS / WARP, EACH = SORTED_EACH;
  __shared__ uint16_t cursors[WARPS][DIGITS], sources[SORT_STRETCH];
  __shared__ unsigned keys[SORT_STRETCH];
  __shared__ int64_t places[DIGITS];
  const int length = stretch_length(a), first = warp_in_block() * EACH * WARP + lane_id();
  uint16_t *cursor = cursors[warp_in_block()];
  unsigned key[EACH];
  int rank[EACH];
  for (auto &each : cursors) each[thread_in_block()] = 0;
  const int64_t before = own_count(a);
  load_keys(a, first, WARP, key);
  __syncthreads();
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    if (first - lane_id() + k * WARP >= length) break;
    rank[k] = take_turn<DIGIT_BITS>(cursor, first + k * WARP < length ? digit_of(a, key[k]) : DIGITS - 1);
  }
  __syncthreads();
  int count = 0;
  for (auto &each : cursors) count += each[thread_in_block()];
  int start = block_sum(count).before;
  places[thread_in_block()] = before - start;
  for (auto &each : cursors) {
    count = each[thread_in_block()];
    each[thread_in_block()] = uint16_t(start);
    start += count;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < EACH; k++) {
    if (first + k * WARP >= length) break;
    const int to = cursor[digit_of(a, key[k])] + rank[k];
    keys[to] = key[k];
    sources[to] = uint16_t(first + k * WARP);
  }
  __syncthreads();
  for (int own = thread_in_block(); own < length; own += SORT_BATCH * ENCODER_THREADS) {
    int64_t positions[SORT_BATCH];
#pragma unroll
    for (int k = 0; k < SORT_BATCH; k++)
      positions[k] = stretch_start() + sources[smaller(own + k * ENCODER_THREADS, length - 1)];
    if (a.from.data) look_up(a.from, positions);
#pragma unroll
    for (int k = 0; k < SORT_BATCH; k++) {
      const int i = own + k * ENCODER_THREADS;
      if (i >= length) break;
      const int64_t to = places[digit_of(a, keys[i])] + i;
      put(a.to, to, positions[k]);
      if (a.to_keys) a.to_keys[to] = keys[i];
    }
  }
}
