/* The solvers' passes, all in one kernel. */
#include "kernels/passes.h"

#include "kernels/memory.cuh"
#include "kernels/scalar.cuh"

constexpr int HALF_BYTES = PACK_BYTES / 2, HALF_PARTS = HALF_BYTES / sizeof(real);
using half_pack = number<real, HALF_PARTS>;

struct pack {
  real part[2 * HALF_PARTS];
};

/* A pack has a half in each half of its tile, so that a warp's loads are 16 bytes wide and coalesced. */
DEVICE int64_t half_offset(int64_t i, int half) {
  return (2 * i - (i & (TILE_PACKS - 1)) + half * TILE_PACKS) * HALF_BYTES;
}

DEVICE pack load(const char *vector, int64_t i) {
  words<PACK_BYTES> loaded;
  pack made;
  for (int half = 0; half < 2; half++)
    load_coherent<HALF_BYTES>(&loaded.word[half * HALF_BYTES / 4], vector + half_offset(i, half), 0);
  for (int k = 0; k < 2 * HALF_PARTS; k++) made.part[k] = real_from(loaded.field<sizeof(real)>(k));
  return made;
}

DEVICE void store(char *vector, int64_t i, pack value) {
  for (int half = 0; half < 2; half++) {
    half_pack piece;
    for (int k = 0; k < HALF_PARTS; k++) piece.part[k] = value.part[half * HALF_PARTS + k];
    *reinterpret_cast<half_pack *>(vector + half_offset(i, half)) = piece;
  }
}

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

/* The last warp reads the state while the first ones add. */
DEVICE void read_state(const round_state *from, round_state *to) {
  const int word = block_threads() - 1 - thread_in_block();
  if (word < int(sizeof(round_state) / sizeof(uint4)))
    reinterpret_cast<uint4 *>(to)[word] = reinterpret_cast<const uint4 *>(from)[word];
}

DEVICE share share_of_thread(const solver_pass &pass) {
  const auto length = unsigned(sweep_length(&pass)), first = unsigned(thread_in_grid());
  const int step = int(grid_threads());
  const int count = first < length ? int((length - first - 1) / unsigned(step)) + 1 : 0;
  if (pass.backwards) return {int64_t(length) - 1 - first, -step, count, int(blockIdx.y)};
  return {first, step, count, int(blockIdx.y)};
}

DEVICE void hand_on(const solver_pass &pass, const wide (&sums)[GROUP_SUMS]) {
  __shared__ wide of_warps[GROUP_SUMS][PASS_MOST_THREADS / WARP];
  const int first = int(blockIdx.y) * GROUP_SUMS, count = smaller<int>(pass.to.sum_count - first, GROUP_SUMS);
  wide totals[GROUP_SUMS];
  for (int k = 0; k < GROUP_SUMS; k += 2) /* in pairs, whose shuffles overlap */
    if (k < count) {
      totals[k] = warp_total(sums[k]);
      totals[k + 1] = warp_total(sums[k + 1]);
      if (lane_id() == 0) of_warps[k][warp_in_block()] = totals[k];
      if (lane_id() == 0) of_warps[k + 1][warp_in_block()] = totals[k + 1];
    }
  __syncthreads();
  const int k = thread_in_block();
  if (k >= count) return;
  wide total = {};
  for (int warp = 0; warp < block_warps(); warp++) total = plus(total, of_warps[k][warp]);
  pass.to.sums[(first + k) * pass.pieces + int(blockIdx.x)] = total;
}

KERNEL(run_pass, PASS_MOST_THREADS, PASS_BLOCKS, const GRID_CONSTANT solver_pass pass) {
  __shared__ round_state state;
  __shared__ bool sweeps;
  wide *totals = dynamic_shared<wide>();
  const share mine = share_of_thread(pass);
  wait_for_earlier_kernels();
  read_state(pass.from.state, &state);
  add_up(pass, totals);
  __syncthreads();
  if (thread_in_block() == 0) {
    const bool keeper = blockIdx.x == 0 && blockIdx.y == 0;
    sweeps = decide(&pass, &state, totals, keeper);
    if (keeper) *pass.to.state = state;
  }
  __syncthreads();
  if (!sweeps) return;
  wide sums[GROUP_SUMS] = {};
  sweep(&pass, &state, totals, mine, sums);
  if (pass.to.sum_count) hand_on(pass, sums);
}
