/* Makes a kernel of each sweep that sweeps/define.h describes. */
#ifndef WEFT_KERNELS_KRYLOV_SWEEP_CUH
#define WEFT_KERNELS_KRYLOV_SWEEP_CUH

#include "kernels/common/memory.cuh"
#include "kernels/common/scalar.cuh"
#include "kernels/krylov/sweep.h"

constexpr int HALF_BYTES = PACK_BYTES / 2, HALF_PARTS = HALF_BYTES / sizeof(real);

struct pack {
  real part[2 * HALF_PARTS];
};

/* A pack has a half in each half of its sheet, so that a warp's loads are 16 bytes wide and coalesced. */
DEVICE int64_t half_offset(int64_t i, int half) {
  return (2 * i - (i & (SHEET_PACKS - 1)) + half * SHEET_PACKS) * HALF_BYTES;
}

DEVICE pack load(const char *vector, int64_t i, bool cold = false) {
  words<PACK_BYTES> loaded;
  pack made;
  for (int half = 0; half < 2; half++) {
    unsigned *to = &loaded.word[half * HALF_BYTES / 4];
    if (cold)
      load_once<HALF_BYTES>(to, vector + half_offset(i, half), cache_policy(true));
    else
      load_coherent<HALF_BYTES>(to, vector + half_offset(i, half), 0);
  }
  for (int k = 0; k < 2 * HALF_PARTS; k++) made.part[k] = real_from(loaded.field<sizeof(real)>(k));
  return made;
}

DEVICE void store(char *vector, int64_t i, pack value, bool cold = false) {
  for (int half = 0; half < 2; half++) {
    auto *to = reinterpret_cast<uint4 *>(vector + half_offset(i, half));
    uint4 bits;
    memcpy(&bits, &value.part[half * HALF_PARTS], sizeof bits);
    if (cold)
      __stcs(to, bits);
    else
      *to = bits;
  }
}

DEVICE pack load_cold(const char *vector, int64_t i) { return load(vector, i, true); }
DEVICE void store_cold(char *vector, int64_t i, pack value) { store(vector, i, value, true); }

DEVICE void prefetch([[maybe_unused]] const char *vector, [[maybe_unused]] int64_t i) {
#ifdef __CUDA_ARCH__
  for (int half = 0; half < 2; half++)
    asm volatile("prefetch.global.L1 [%0];" ::"l"(vector + half_offset(i, half)));
#endif
}

DEVICE void keep_least(unsigned long long *least, unsigned long long value) { atomicMin(least, value); }

/* Most threads of a reduction find that they have nothing to add. */
DEVICE void keep_most(unsigned long long *most, unsigned long long value) {
  if (value > *static_cast<volatile unsigned long long *>(most)) atomicMax(most, value);
}

DEVICE int64_t count_up(int64_t *count, int64_t by) {
  return int64_t(
      atomicAdd(reinterpret_cast<unsigned long long *>(count), static_cast<unsigned long long>(by)));
}

#define SWEEP_FUNCTION DEVICE
#define NOT_UNROLLED _Pragma("unroll 1")
#include "base/sweep_arithmetic.h"

DEVICE number64 warp_total(number64 value) {
  return number_of(warp_sum(value.re), IS_COMPLEX ? warp_sum(value.im) : 0);
}

/* A warp for each total. */
DEVICE void add_up(const sweep_frame &frame, number64 *totals) {
  constexpr int AT_ONCE = 5; /* enough for a piece on each multiprocessor of most GPUs */
  for (int k = warp_in_block(); k < frame.from.sum_count; k += block_warps()) {
    const number64 *shares = frame.from.sums + k * frame.pieces;
    number64 total = {};
#pragma unroll 1
    for (int first = lane_id(); first < frame.pieces; first += AT_ONCE * WARP) {
      number64 loaded[AT_ONCE] = {};
      for (int i = 0; i < AT_ONCE; i++)
        if (first + i * WARP < frame.pieces) loaded[i] = shares[first + i * WARP];
      for (const number64 &term : loaded) total = plus(total, term);
    }
    total = warp_total(total);
    if (lane_id() == 0) totals[k] = total;
  }
}

/* The word of the state that this thread moves, or -1. The last warp does that while the first ones add. */
template <class State>
DEVICE int state_word() {
  const int word = block_threads() - 1 - thread_in_block();
  return word < int(sizeof(State) / sizeof(uint2)) ? word : -1;
}

DEVICE uint2 &word_of(void *state, int word) { return static_cast<uint2 *>(state)[word]; }

/* A small sweep is bound by latencies. This overlaps those of the parameters' cache with the wait for the
 * last kernel. */
template <class Arguments>
DEVICE void touch_parameters([[maybe_unused]] const Arguments &a) {
#ifdef __CUDA_ARCH__
  constexpr int LINE_WORDS = 64 / sizeof(unsigned), WORDS = sizeof a / sizeof(unsigned);
  unsigned mixed = a.frame.pieces | reinterpret_cast<const unsigned *>(&a)[WORDS - 1];
#pragma unroll
  for (int word = 0; word < WORDS; word += LINE_WORDS) mixed |= reinterpret_cast<const unsigned *>(&a)[word];
  if (!mixed) __trap(); /* never, as there are pieces; but the loads must stay */
#endif
}

DEVICE share share_of_thread(const sweep_frame &frame) {
  const auto length = unsigned(frame.length), first = unsigned(thread_in_grid());
  const int stride = int(grid_threads());
  const int count = first < length ? int((length - first - 1) / unsigned(stride)) + 1 : 0;
  if (frame.backwards) return {int64_t(length) - 1 - first, -stride, count, int(blockIdx.y)};
  return {first, stride, count, int(blockIdx.y)};
}

template <int SUMS>
DEVICE void hand_on(const sweep_frame &frame, const number64 *sums) {
  if constexpr (SUMS > 0) {
    __shared__ number64 of_warps[SUMS][SWEEP_MOST_THREADS / WARP];
    number64 totals[SUMS];
    const int group = int(blockIdx.y), k = thread_in_block();
#pragma unroll
    for (int i = 0; i < SUMS; i++) totals[i] = warp_total(sums[i]);
#pragma unroll
    for (int i = 0; i < SUMS; i++)
      if (lane_id() == 0) of_warps[i][warp_in_block()] = totals[i];
    __syncthreads();
    if (k >= sums_of_group(&frame, SUMS, group)) return;
    number64 total = {};
    for (int warp = 0; warp < block_warps(); warp++) total = plus(total, of_warps[k][warp]);
    frame.to.sums[(group * SUMS + k) * frame.pieces + int(blockIdx.x)] = total;
  }
}

DEVICE bool is_keeper() { return blockIdx.x == 0 && blockIdx.y == 0; }

template <int SUMS, class State, class Arguments, class Sweep>
DEVICE void sweep_plainly(const Arguments &a, Sweep sweep) {
  const share mine = share_of_thread(a.frame);
  const int word = state_word<State>();
  number64 sums[SUMS + 1] = {};
  touch_parameters(a);
  wait_for_earlier_kernels();
  const uint2 carried = word >= 0 ? word_of(a.frame.from.state, word) : uint2{};
  sweep(mine, sums);
  if (is_keeper() && word >= 0) word_of(a.frame.to.state, word) = carried;
  hand_on<SUMS>(a.frame, sums);
}

template <int SUMS, class State, class Arguments, class Prefetch, class Decide, class Sweep>
DEVICE void decide_and_sweep(const Arguments &a, Prefetch prefetch_pack, Decide decide, Sweep sweep) {
  __shared__ State state;
  __shared__ bool sweeps;
  number64 *totals = dynamic_shared<number64>(), sums[SUMS + 1] = {};
  const share mine = share_of_thread(a.frame);
  const int word = state_word<State>();
  touch_parameters(a);
  wait_for_earlier_kernels();
  const uint2 carried = word >= 0 ? word_of(a.frame.from.state, word) : uint2{};
  if (mine.count) prefetch_pack(mine.first);
  add_up(a.frame, totals);
  if (word >= 0) word_of(&state, word) = carried;
  __syncthreads();
  if (thread_in_block() == 0) sweeps = decide(&state, totals);
  __syncthreads();
  if (is_keeper() && word >= 0) word_of(a.frame.to.state, word) = word_of(&state, word);
  if (!sweeps) return;
  sweep(&state, totals, mine, sums);
  hand_on<SUMS>(a.frame, sums);
}

#define SWEEP_KERNEL(name) KERNEL(name, SWEEP_MOST_THREADS, SWEEP_BLOCKS, const GRID_CONSTANT arguments a)

#define ROW_SWEEP(file, name, row)                                                                           \
  SWEEP_KERNEL(name) {                                                                                       \
    wait_for_earlier_kernels();                                                                              \
    NOT_UNROLLED for (int64_t i = thread_in_grid(); i < a.frame.length; i += grid_threads()) row(&a, i);     \
  }

#define PLAIN_SWEEP(file, name, most_sums, state_type, sweep)                                                \
  SWEEP_KERNEL(name) {                                                                                       \
    sweep_plainly<most_sums, state_type>(                                                                    \
        a, [&](share mine, number64 *sums) { sweep(&a, nullptr, nullptr, mine, sums); });                    \
  }

#define PREFETCHING_SWEEP(file, name, most_sums, state_type, prefetch_pack, decide, sweep)                   \
  SWEEP_KERNEL(name) {                                                                                       \
    decide_and_sweep<most_sums, state_type>(                                                                 \
        a, [&]([[maybe_unused]] int64_t i) { prefetch_pack(&a, i); },                                        \
        [&](auto state, auto totals) { return decide(&a, state, totals, is_keeper()); },                     \
        [&](auto... rest) { sweep(&a, rest...); });                                                          \
  }

#endif
