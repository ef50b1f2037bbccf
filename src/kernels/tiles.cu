/* The multiply for tiles. Barriers keep the warps in step, so each warp loads two groups ahead and gathers x
 * one group ahead. */
#include "kernels/codecs.cuh"
#include "kernels/finalize.cuh"
#include "kernels/tiles.h"

constexpr int THREADS = tile_threads(SCALAR_BYTES), WARPS = THREADS / WARP;

template <value_codec CODEC>
struct group_in_flight {
  static constexpr int VALUE_BYTES = TILE_SLOTS * decoder<CODEC>::BYTES;
  static constexpr unsigned PADDING = ~0U;

  unsigned header;
  words<TILE_SLOTS * 4> index;
  words<VALUE_BYTES> values;
  scalar x[TILE_SLOTS];

  DEVICE void load(const tiles_view &a, int group, uint64_t policy) {
    index = load_share<TILE_SLOTS * 4>(a.indices, group, policy);
    header = __ldg(&a.headers[group]);
    values = load_share<VALUE_BYTES>(a.values.data, group, policy);
  }

  template <class Reader>
  DEVICE void gather(Reader read) {
    const unsigned window = header % (1U << ROUND_SHIFT) << WINDOW_BITS;
#pragma unroll
    for (int k = 0; k < TILE_SLOTS; k++) {
      const unsigned word = index.word[k];
      x[k] = read(window + (word == PADDING ? 0 : word % (1U << WINDOW_BITS)));
    }
  }

  DEVICE void add(const decoder<CODEC> &decode, scalar *sums) const {
    scalar old[TILE_SLOTS] = {};
#pragma unroll
    for (int k = 0; k < TILE_SLOTS; k++)
      if (index.word[k] != PADDING) old[k] = sums[index.word[k] >> WINDOW_BITS];
#pragma unroll
    for (int k = 0; k < TILE_SLOTS; k++)
      if (index.word[k] != PADDING)
        sums[index.word[k] >> WINDOW_BITS] = multiply_add(decode(values, k), x[k], old[k]);
  }
};

/* Adds this warp's share of groups [first, end) to the sums, and returns the round it has reached. */
template <value_codec CODEC, class Reader>
DEVICE int add_groups(const tiles_view &a, const decoder<CODEC> &decode, Reader x, int first, int end,
                      scalar *sums) {
  constexpr int STAGES = 3;
  const uint64_t policy = cache_policy(a.values.streaming);
  group_in_flight<CODEC> stage[STAGES];
  int group = first + uniform_warp(), round = 0;
  if (group >= end) return round;
#pragma unroll
  for (int s = 0; s < STAGES; s++) stage[s].load(a, smaller(group + s * WARPS, end - 1), policy);
  stage[0].gather(x);
  for (;;) {
#pragma unroll
    for (int s = 0; s < STAGES; s++) {
      stage[(s + 1) % STAGES].gather(x);
#pragma unroll 1
      for (; round < int(stage[s].header >> ROUND_SHIFT); round++) barrier();
      stage[s].add(decode, sums);
      stage[s].load(a, smaller(group + STAGES * WARPS, end - 1), policy);
      group += WARPS;
      if (group >= end) return round;
    }
  }
}

/* The sum of sums[from, to), where each lane has a range of its own. The warp shares the long ones. */
DEVICE scalar sum_range(const scalar *sums, int from, int to) {
  constexpr int SERIAL = 16;
  scalar own = {};
  if (to - from <= SERIAL)
    for (int i = from; i < to; i++) own = own + sums[i];
  for (unsigned lanes = lanes_where(to - from > SERIAL); lanes; lanes &= lanes - 1) {
    const int owner = first_lane(lanes), end = from_lane(to, owner);
    scalar share = {};
    for (int i = from_lane(from, owner) + lane_id(); i < end; i += WARP) share = share + sums[i];
    share = warp_sum(share);
    if (lane_id() == owner) own = share;
  }
  return own;
}

/* Rows [start.row, next.row) end in this tile, and row next.row may begin in it. */
DEVICE void write_rows(const product_view &product, const tiles_view &a, int tile, const scalar *sums) {
  const tile_start start = a.starts[tile], next = a.starts[tile + 1];
  const auto place = [&](unsigned row) {
    return smaller(larger(a.row_accumulators[row], start.accumulator), next.accumulator) - start.accumulator;
  };
  const unsigned last = unsigned(next.row);
  for (unsigned first = unsigned(start.row) + warp_in_block() * WARP; first <= last; first += THREADS) {
    const unsigned row = first + lane_id();
    const scalar sum = sum_range(sums, row <= last ? place(row) : 0, row <= last ? place(row + 1) : 0);
    if (row == last)
      tail_of(a.rows, tile) = sum;
    else if (row == unsigned(start.row) && tile > 0)
      head_of(a.rows, tile) = sum;
    else if (row < last)
      write_y(product, row, sum);
  }
}

template <value_codec CODEC>
DEVICE void multiply(const product_view &product, const tiles_view &a) {
  let_next_kernel_start();
  const decoder<CODEC> decode(a.values);
  const int tile = int(blockIdx.x);
  const tile_start start = a.starts[tile], next = a.starts[tile + 1];
  scalar *sums = dynamic_shared<scalar>();
  for (int i = thread_in_block(); i < next.accumulator - start.accumulator; i += THREADS) sums[i] = {};
  __syncthreads();
  wait_for_earlier_kernels();
  int round = 0;
  with_x(product, [&](auto x) { round = add_groups(a, decode, x, start.group, next.group, sums); });
  for (; round < a.rounds; round++) barrier();
  write_rows(product, a, tile, sums);
}

#define DEFINE_TILES(codec)                                                                                  \
  KERNEL(tiles_##codec, THREADS, 1, const GRID_CONSTANT product_view product,                                \
         const GRID_CONSTANT tiles_view a) {                                                                 \
    multiply<CODEC_##codec>(product, a);                                                                     \
  }
CODECS(DEFINE_TILES)
