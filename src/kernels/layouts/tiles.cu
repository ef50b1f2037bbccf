/* The multiply for tiles. Barriers keep the warps in step, so each must hide its own loads. But a warp that
 * waits for one load in a loop waits for all that it has issued. So it takes a batch of groups at a time, and
 * waits only between batches: while it adds one, the next one's x and values and the indices of the one after
 * are on their way. */
#include "kernels/layouts/codecs.cuh"
#include "kernels/layouts/finalize.cuh"
#include "kernels/layouts/tiles.h"

constexpr int THREADS = tile_threads(SCALAR_BYTES), WARPS = THREADS / WARP;

struct group_indices {
  unsigned header;
  words<TILE_SLOTS * 4> index;

  DEVICE void load(const tiles_view &a, int group, uint64_t policy) {
    index = load_share<TILE_SLOTS * 4>(a.indices, group, policy);
    header = __ldg(&a.headers[group]);
  }

  DEVICE unsigned column(int k) const {
    const unsigned window = header % (1U << ROUND_SHIFT) << WINDOW_BITS;
    return window + (index.word[k] == ~0U ? 0 : index.word[k] % (1U << WINDOW_BITS));
  }
};

/* Where and when a group's products are added. It is no mere copy of what was loaded, which the assembler
 * would make, and so wait for, too early. */
struct group_targets {
  static_assert(TILE_SLOTS == 2 && WINDOW_BITS >= 16);
  int round;
  unsigned accumulators; /* the high halves of both indices */

  group_targets() = default;
  DEVICE explicit group_targets(const group_indices &group)
      : round(int(group.header >> ROUND_SHIFT)),
        accumulators(__byte_perm(group.index.word[0], group.index.word[1], 0x7632)) {}

  DEVICE void add(const scalar (&products)[TILE_SLOTS], scalar *sums) const {
    const unsigned own[] = {accumulators << 16 >> WINDOW_BITS, accumulators >> WINDOW_BITS};
    scalar old[TILE_SLOTS] = {};
#pragma unroll
    for (int k = 0; k < TILE_SLOTS; k++)
      if (own[k] != MOST_ACCUMULATORS) old[k] = sums[own[k]];
#pragma unroll
    for (int k = 0; k < TILE_SLOTS; k++)
      if (own[k] != MOST_ACCUMULATORS) sums[own[k]] = old[k] + products[k];
  }
};

/* Adds this warp's share of groups [first, end) to the sums, and returns the round it has reached. */
template <value_codec CODEC, class Reader>
DEVICE int add_groups(const tiles_view &a, const decoder<CODEC> &decode, Reader x, int first, int end,
                      scalar *sums) {
  constexpr int VALUE_BYTES = TILE_SLOTS * decoder<CODEC>::BYTES;
  constexpr int BATCH = 2;
  const uint64_t policy = cache_policy(a.values.streaming);
  int group = first + uniform_warp(), round = 0;
  wait_for_earlier_kernels();
  if (group >= end) return round;
  group_indices later[BATCH];
  group_targets now[BATCH], next[BATCH];
  words<VALUE_BYTES> values[BATCH];
  scalar gathered[BATCH][TILE_SLOTS], products[BATCH][TILE_SLOTS];
  const auto own = [&](int turns) { return smaller(group + turns * WARPS, end - 1); };
  const auto fetch = [&](int turns) {
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      next[b] = group_targets(later[b]);
#pragma unroll
      for (int k = 0; k < TILE_SLOTS; k++) gathered[b][k] = x(later[b].column(k));
    }
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      values[b] = load_share<VALUE_BYTES>(a.values.data, own(turns + b), policy);
      later[b].load(a, own(turns + BATCH + b), policy);
    }
  };
#pragma unroll
  for (int b = 0; b < BATCH; b++) later[b].load(a, own(b), policy);
  fetch(0);
#pragma unroll 1
  while (group < end) {
#pragma unroll
    for (int b = 0; b < BATCH; b++) {
      now[b] = next[b];
#pragma unroll
      for (int k = 0; k < TILE_SLOTS; k++) products[b][k] = decode(values[b], k) * gathered[b][k];
    }
    fetch(BATCH);
#pragma unroll
    for (int b = 0; b < BATCH; b++, group += WARPS) {
      if (b && group >= end) return round;
#pragma unroll 1
      for (; round < now[b].round; round++) barrier();
      now[b].add(products[b], sums);
    }
  }
  return round;
}

/* Rows [start.row, next.row) end in this tile, and row next.row may begin in it. */
DEVICE void write_rows(const product_view &product, const tiles_view &a, int tile, const scalar *sums) {
  constexpr int BATCH = 8;
  const tile_start start = a.starts[tile], next = a.starts[tile + 1];
  const unsigned last = unsigned(next.row);
  const auto place = [&](unsigned row) {
    return smaller(larger(a.row_accumulators[smaller(row, last + 1)], start.accumulator), next.accumulator) -
           start.accumulator;
  };
  for (unsigned first = unsigned(start.row) + uniform_warp() * WARP; first <= last;
       first += BATCH * THREADS) {
    int from[BATCH], to[BATCH];
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      from[k] = place(first + k * THREADS + lane_id());
      to[k] = place(first + k * THREADS + lane_id() + 1);
    }
#pragma unroll
    for (int k = 0; k < BATCH; k++) {
      const unsigned row = first + k * THREADS + lane_id();
      const scalar sum = sum_range<WARP / 2>(sums, from[k], to[k]);
      if (a.finalized && row == last)
        tail_of(product, tile) = sum;
      else if (a.finalized && row == unsigned(start.row) && tile > 0)
        head_of(product, tile) = sum;
      else if (row < last)
        write_y(product, row, sum);
    }
  }
}

template <value_codec CODEC>
DEVICE void multiply(const product_view &product, const tiles_view &a) {
  const decoder<CODEC> decode(a.values);
  const int tile = int(blockIdx.x);
  const tile_start start = a.starts[tile], next = a.starts[tile + 1];
  scalar *sums = dynamic_shared<scalar>();
#pragma unroll 1
  for (int i = thread_in_block(); i < next.accumulator - start.accumulator; i += THREADS) sums[i] = {};
  __syncthreads();
  int round = 0;
  with_x(product, [&](auto x) { round = add_groups(a, decode, x, start.group, next.group, sums); });
#pragma unroll 1
  for (; round < a.rounds; round++) barrier();
  if (a.row_accumulators) return write_rows(product, a, tile, sums);
  for (int i = thread_in_block(); i < next.row - start.row; i += THREADS)
    write_y(product, unsigned(start.row + i), sums[i]);
}

#define DEFINE_TILES(codec)                                                                                  \
  KERNEL(tiles_##codec, THREADS, 1, const GRID_CONSTANT product_view product,                                \
         const GRID_CONSTANT tiles_view a) {                                                                 \
    multiply<CODEC_##codec>(product, a);                                                                     \
  }
CODECS(DEFINE_TILES)
