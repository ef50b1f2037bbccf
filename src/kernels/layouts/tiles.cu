/* The multiply for tiles. Barriers keep the warps in step, so each warp loads two groups ahead and gathers
 * x one group ahead. */
#include "kernels/layouts/codecs.cuh"
#include "kernels/layouts/finalize.cuh"
#include "kernels/layouts/tiles.h"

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
  const uint64_t policy = cache_policy(a.values.streaming);
  int group = first + uniform_warp(), round = 0;
  wait_for_earlier_kernels();
  if (group >= end) return round;
  const auto load = [&](group_in_flight<CODEC> &stage, int turns) {
    stage.load(a, smaller(group + turns * WARPS, end - 1), policy);
  };
  const auto advance = [&](group_in_flight<CODEC> &now, group_in_flight<CODEC> &next) {
    next.gather(x);
#pragma unroll 1
    for (; round < int(now.header >> ROUND_SHIFT); round++) barrier();
    now.add(decode, sums);
    load(now, 3);
    group += WARPS;
    return group < end;
  };
  group_in_flight<CODEC> one, two, three;
  load(one, 0);
  load(two, 1);
  load(three, 2);
  one.gather(x);
  while (advance(one, two) && advance(two, three) && advance(three, one)) {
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
      if (row == last)
        tail_of(product, tile) = sum;
      else if (row == unsigned(start.row) && tile > 0)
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
  for (; round < a.rounds; round++) barrier();
  write_rows(product, a, tile, sums);
}

#define DEFINE_TILES(codec)                                                                                  \
  KERNEL(tiles_##codec, THREADS, 1, const GRID_CONSTANT product_view product,                                \
         const GRID_CONSTANT tiles_view a) {                                                                 \
    multiply<CODEC_##codec>(product, a);                                                                     \
  }
CODECS(DEFINE_TILES)
