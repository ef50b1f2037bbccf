/* The solvers' passes, all in one kernel. */
#include "kernels/passes.h"

#include "kernels/common/memory.cuh"
#include "kernels/common/scalar.cuh"

constexpr int HALF_BYTES = PACK_BYTES / 2, HALF_PARTS = HALF_BYTES / sizeof(real);

struct pack {
  real part[2 * HALF_PARTS];
};

/* A pack has a half in each half of its tile, so that a warp's loads are 16 bytes wide and coalesced. */
DEVICE int64_t half_offset(int64_t i, int half) {
  return (2 * i - (i & (TILE_PACKS - 1)) + half * TILE_PACKS) * HALF_BYTES;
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

#define PASS_FUNCTION DEVICE
#define NOT_UNROLLED _Pragma("unroll 1")
#include "base/pass_arithmetic.inc"
#include "base/pass_decisions.inc"
#include "base/pass_sweeps.inc"

DEVICE wide warp_total(wide value) {
  return wide_of(warp_sum(value.re), IS_COMPLEX ? warp_sum(value.im) : 0);
}

/* A warp for each total. */
DEVICE void add_up(const solver_pass &pass, wide *totals) {
  constexpr int AT_ONCE = 5; /* enough for a piece on each multiprocessor of most GPUs */
  for (int k = warp_in_block(); k < pass.from.sum_count; k += block_warps()) {
    const wide *shares = pass.from.sums + k * pass.pieces;
    wide total = {};
#pragma unroll 1
    for (int first = lane_id(); first < pass.pieces; first += AT_ONCE * WARP) {
      wide loaded[AT_ONCE] = {};
      for (int i = 0; i < AT_ONCE; i++)
        if (first + i * WARP < pass.pieces) loaded[i] = shares[first + i * WARP];
      for (const wide &term : loaded) total = plus(total, term);
    }
    total = warp_total(total);
    if (lane_id() == 0) totals[k] = total;
  }
}

/* The word of the state that this thread moves, or -1. The last warp does that while the first ones add. */
DEVICE int state_word() {
  const int word = block_threads() - 1 - thread_in_block();
  return word < int(sizeof(round_state) / sizeof(uint2)) ? word : -1;
}

DEVICE uint2 &word_of(round_state *state, int word) { return reinterpret_cast<uint2 *>(state)[word]; }

/* A small pass is bound by latencies, which these two overlap: those of the parameters' cache with the wait
 * for the last kernel, and those of CG's vectors with the decision. */
DEVICE void touch_parameters([[maybe_unused]] const solver_pass &pass) {
#ifdef __CUDA_ARCH__
  constexpr int LINE_WORDS = 64 / sizeof(unsigned), WORDS = sizeof pass / sizeof(unsigned);
  unsigned mixed = pass.pieces;
#pragma unroll
  for (int word = 0; word < WORDS; word += LINE_WORDS)
    mixed |= reinterpret_cast<const unsigned *>(&pass)[word];
  if (!mixed) __trap(); /* never, as there are pieces; but the loads must stay */
#endif
}

DEVICE void prefetch([[maybe_unused]] const char *vector, [[maybe_unused]] int64_t i) {
#ifdef __CUDA_ARCH__
  for (int half = 0; half < 2; half++)
    asm volatile("prefetch.global.L1 [%0];" ::"l"(vector + half_offset(i, half)));
#endif
}

DEVICE share share_of_thread(const solver_pass &pass) {
  const auto length = unsigned(sweep_length(&pass)), first = unsigned(thread_in_grid());
  const int step = int(grid_threads());
  const int count = first < length ? int((length - first - 1) / unsigned(step)) + 1 : 0;
  if (pass.backwards) return {int64_t(length) - 1 - first, -step, count, int(blockIdx.y)};
  return {first, step, count, int(blockIdx.y)};
}

DEVICE void hand_on(const solver_pass &pass, const wide (&sums)[MOST_SUMS]) {
  __shared__ wide of_warps[MOST_SUMS][PASS_MOST_THREADS / WARP];
  constexpr int AT_ONCE = 4 / PARTS; /* whose shuffles overlap */
  const int group = int(blockIdx.y), count = sums_of_group(&pass, group);
#pragma unroll
  for (int first = 0; first < MOST_SUMS; first += AT_ONCE) {
    if (first >= count) break;
    wide totals[AT_ONCE];
    for (int k = 0; k < AT_ONCE; k++) totals[k] = warp_total(sums[first + k]);
    for (int k = 0; k < AT_ONCE; k++)
      if (lane_id() == 0) of_warps[first + k][warp_in_block()] = totals[k];
  }
  __syncthreads();
  const int k = thread_in_block();
  if (k >= count) return;
  wide total = {};
  for (int warp = 0; warp < block_warps(); warp++) total = plus(total, of_warps[k][warp]);
  pass.to.sums[(group * GROUP_SUMS + k) * pass.pieces + int(blockIdx.x)] = total;
}

KERNEL(run_pass, PASS_MOST_THREADS, PASS_BLOCKS, const GRID_CONSTANT solver_pass pass) {
  __shared__ round_state state;
  __shared__ bool sweeps;
  wide *totals = dynamic_shared<wide>();
  const share mine = share_of_thread(pass);
  const bool keeper = blockIdx.x == 0 && blockIdx.y == 0;
  const bool decides = pass.kind != PASS_DOTS && pass.kind != PASS_CG_DOTS;
  const int word = state_word();
  touch_parameters(pass);
  wait_for_earlier_kernels();
  const uint2 carried = word >= 0 ? word_of(pass.from.state, word) : uint2{};
  if (decides) {
    if (pass.kind == PASS_CG_UPDATE && mine.count) {
      const char *const vectors[] = {pass.vectors.p, pass.vectors.q, pass.vectors.r, pass.vectors.e};
      for (const char *vector : vectors) prefetch(vector, mine.first);
    }
    add_up(pass, totals);
    if (word >= 0) word_of(&state, word) = carried;
    __syncthreads();
    if (thread_in_block() == 0) sweeps = decide(&pass, &state, totals, keeper);
    __syncthreads();
    if (keeper && word >= 0) word_of(pass.to.state, word) = word_of(&state, word);
    if (!sweeps) return;
  }
  wide sums[MOST_SUMS] = {};
  sweep(&pass, &state, totals, mine, sums);
  if (!decides && keeper && word >= 0) word_of(pass.to.state, word) = carried;
  if (pass.to.sum_count) hand_on(pass, sums);
}
