/* The multiply for slices. A small one is a chain of three loads and a store, so each link is issued whole.
 */
#include "kernels/layouts/codecs.cuh"
#include "kernels/layouts/relay.cuh"
#include "kernels/layouts/slices.cuh"

constexpr int BATCH = SCALAR_BYTES > 8 ? 4 : 8;

/* In one instruction, which the compiler does not find by itself. */
DEVICE const uint32_t *advanced(const uint32_t *from, unsigned words) {
#ifdef __CUDA_ARCH__
  asm("mad.wide.u32 %0, %1, 4, %0;" : "+l"(from) : "r"(words));
  return from;
#else
  return from + words;
#endif
}

/* A lane on its way through its entries. */
template <value_codec CODEC>
struct lane_walk {
  static constexpr int BYTES = decoder<CODEC>::BYTES;

  const slices_view &a;
  uint64_t policy;
  lane_list list;
  const char *values;
  int left;
  scalar sum = {};

  /* Padding reads some entry of x too, so that no load has a condition. */
  template <int SLOTS, class Reader>
  DEVICE void add(Reader x) {
    const decoder<CODEC> decode(a.values, false);
    unsigned codes[SLOTS];
    words<BYTES> stored[SLOTS];
    scalar gathered[SLOTS];
#pragma unroll
    for (int k = 0; k < SLOTS; k++, list.word = advanced(list.word, list.stride))
      load_briefly<4>(&codes[k], list.word, policy);
    if constexpr (BYTES > 0) {
#pragma unroll
      for (int k = 0; k < SLOTS; k++) load_once<BYTES>(stored[k].word, values + k * WARP * BYTES, policy);
    }
    wait_for_earlier_kernels();
#pragma unroll
    for (int k = 0; k < SLOTS; k++) gathered[k] = x(smaller(list.next_column(codes[k]), a.last_column));
#pragma unroll
    for (int k = 0; k < SLOTS; k++)
      if (k < left) sum = multiply_add(decode(stored[k], 0), gathered[k], sum);
    values += SLOTS * WARP * BYTES;
    left -= SLOTS;
  }

  /* From LEAST to MOST slots, each count by code of its own. */
  template <int LEAST, int MOST, class Reader>
  DEVICE void add_last(int slots, Reader x) {
    constexpr int MIDDLE = (LEAST + MOST) / 2;
    if constexpr (MOST == 0)
      wait_for_earlier_kernels();
    else if constexpr (LEAST == MOST)
      add<MOST>(x);
    else if (slots <= MIDDLE)
      add_last<LEAST, MIDDLE>(slots, x);
    else
      add_last<MIDDLE + 1, MOST>(slots, x);
  }

  template <class Reader>
  DEVICE void add_all(int width, Reader x) {
#pragma unroll 1
    for (; width >= BATCH; width -= BATCH) add<BATCH>(x);
    add_last<0, BATCH - 1>(width, x);
  }
};

DEVICE slice load_slice(const slice *from, uint64_t policy) {
  words<sizeof(slice)> loaded;
  slice s;
  load_once<16>(&loaded.word[0], from, policy);
  load_once<16>(&loaded.word[4], &from->base, policy);
  memcpy(&s, &loaded, sizeof s);
  return s;
}

/* Every warp that has a piece of a long row in this turn calls this, and the others end without one. */
DEVICE void join_pieces(const product_view &product, const slice &s, unsigned index, scalar sum) {
  __shared__ scalar pieces[WARP];
  const int bits = s.lane_bits - WARP_BITS, warps = 1 << bits, warp = uniform_warp();
  if (lane_id() == 0) pieces[warp] = sum;
  barrier();
  sum = pieces[(warp & -warps) + (lane_id() & (warps - 1))];
  barrier();
  if (warp & (warps - 1)) return;
  for (int bit = 1; bit < warps; bit *= 2) sum = sum + from_across(sum, bit);
  const unsigned first = index - s.piece;
  if (s.pieces > unsigned(warps))
    relay_across(product, {}, s.first_row, int(index >> bits), int(first >> bits),
                 int((first + s.pieces - 1) >> bits), sum);
  else if (lane_id() == 0)
    write_y(product, unsigned(s.first_row), sum);
}

template <value_codec CODEC, class Reader>
DEVICE void multiply_slice(const product_view &product, const slices_view &a, unsigned index, uint64_t policy,
                           Reader x) {
  unsigned mark;
  const slice s = load_slice(a.slices + index, policy);
  load_once<2>(&mark, a.marks + size_t(index) * WARP + lane_id(), policy);
  lane_walk<CODEC> lane = {a, policy, lane_list(s, a.codes, mark),
                           static_cast<const char *>(a.values.data) +
                               (size_t(s.first_slot) * WARP + lane_id()) * decoder<CODEC>::BYTES,
                           entries_of(mark)};
  lane.add_all(s.width, x);
  const int lanes = lanes_of(s);
#pragma unroll 1
  for (int bit = 1; bit < lanes; bit *= 2) lane.sum = lane.sum + from_across(lane.sum, bit);
  if (is_long(s))
    join_pieces(product, s, index, lane.sum);
  else if (mark && !(lane_id() & (lanes - 1)))
    write_y(product, row_of(s, mark), lane.sum);
}

template <value_codec CODEC>
DEVICE void multiply_in_turns(const product_view &product, const slices_view &a) {
  const int first = int(product.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x) * a.block_slices;
  const int end = smaller(first + a.block_slices, a.count);
  const uint64_t policy = cache_policy(a.values.streaming);
  with_x(product, [&](auto x) {
#pragma unroll 1
    for (int index = first + uniform_warp(); index < end; index += block_warps()) {
      if (index + block_warps() < end) {
        prefetch_to_l2(a.slices + index + block_warps());
        prefetch_to_l2(a.marks + size_t(index + block_warps()) * WARP + lane_id());
      }
      multiply_slice<CODEC>(product, a, unsigned(index), policy, x);
    }
  });
}

/* The first is for a matrix that stays in the L2 cache: it takes one turn, and no texture. */
#define DEFINE_SLICES(codec)                                                                                 \
  KERNEL(slices_##codec, SLICE_THREADS, 1, const GRID_CONSTANT product_view product,                         \
         const GRID_CONSTANT slices_view a) {                                                                \
    multiply_slice<CODEC_##codec>(product, a, blockIdx.x * block_warps() + warp_in_block(),                  \
                                  cache_policy(false), plain_reader{product});                               \
  }                                                                                                          \
  KERNEL(slices_##codec##_in_turns, SLICE_THREADS, 1, const GRID_CONSTANT product_view product,              \
         const GRID_CONSTANT slices_view a) {                                                                \
    multiply_in_turns<CODEC_##codec>(product, a);                                                            \
  }
CODECS(DEFINE_SLICES)
