/* The multiply for slices. A small one is a chain of three loads and a store, so each link is issued whole.
 * Ten instructions between two links cost it over 1 %. */
#include "kernels/layouts/codecs.cuh"
#include "kernels/layouts/relay.cuh"
#include "kernels/layouts/slices.cuh"

constexpr unsigned NO_ROW = ~0U;

/* A lane on its way through its entries, up to BATCH at a time. */
template <value_codec CODEC, int BATCH, class Reader>
struct lane_walk {
  static constexpr int BYTES = decoder<CODEC>::BYTES;
  static constexpr int LOOPED = BATCH - (BATCH == WIDE_BATCH); /* a loop needs more registers */

  const slices_view &a;
  Reader x;
  uint64_t policy;
  lane_list list;
  const char *values;
  int entries; /* that are left */
  scalar sum = {};

  /* Padding reads some entry of x too, so that no load has a condition. */
  template <int SLOTS>
  DEVICE void add() {
    const decoder<CODEC> decode(a.values, false);
    unsigned codes[SLOTS];
    words<BYTES> stored[SLOTS];
    scalar gathered[SLOTS];
#pragma unroll
    for (int k = 0; k < SLOTS; k++) load_briefly<4>(&codes[k], list.word + k * list.stride, policy);
    if constexpr (BYTES > 0) {
#pragma unroll
      for (int k = 0; k < SLOTS; k++) load_once<BYTES>(stored[k].word, values + k * WARP * BYTES, policy);
    }
    keep_in_order();
    wait_if_early(x.product);
#pragma unroll
    for (int k = 0; k < SLOTS; k++) gathered[k] = x(smaller(list.next_column(codes[k]), a.last_column));
    if constexpr (SLOTS == LOOPED)
      keep_in_order();
    else
      __syncwarp(); /* weaker, and quicker where registers are not short */
#pragma unroll
    for (int k = 0; k < SLOTS; k++)
      if (k < entries) sum = multiply_add(decode(stored[k], 0), gathered[k], sum);
    list.word += SLOTS * list.stride;
    values += SLOTS * WARP * BYTES;
    entries -= SLOTS;
  }

  /* From LEAST to MOST slots, each count by code of its own. */
  template <int LEAST, int MOST>
  DEVICE void add_last(int slots) {
    constexpr int MIDDLE = (LEAST + MOST) / 2;
    if constexpr (MOST == 0)
      wait_if_early(x.product);
    else if constexpr (LEAST == MOST)
      add<MOST>();
    else if (slots <= MIDDLE)
      add_last<LEAST, MIDDLE>(slots);
    else
      add_last<MIDDLE + 1, MOST>(slots);
  }

  DEVICE void add_all(int width) {
#pragma unroll 1
    for (; width > BATCH; width -= LOOPED) add<LOOPED>();
    add_last<0, BATCH>(width);
  }
};

DEVICE slice load_slice(const slice *from, uint64_t policy) {
  words<sizeof(slice)> loaded;
  slice s;
  load_briefly<16>(&loaded.word[0], from, policy);
  load_briefly<16>(&loaded.word[4], &from->base, policy);
  memcpy(&s, &loaded, sizeof s);
  return s;
}

DEVICE unsigned own_slice(const product_view &product, const slices_view &a) {
  const unsigned before = blockIdx.x * a.block_slices;
  return (product.backwards ? a.count - a.block_slices - before : before) + uniform_warp();
}

/* Every warp that has a piece of a long row calls this, and the others end without it. */
DEVICE void join_pieces(const product_view &product, const slices_view &a, scalar sum) {
  const unsigned index = own_slice(product, a);
  const slice s = load_slice(a.slices + index, cache_policy(false));
  __shared__ scalar pieces[WARP];
  const int bits = __popc(s.spread) - WARP_BITS, warps = 1 << bits, warp = uniform_warp();
  if (lane_id() == 0) pieces[warp] = sum;
  barrier();
  sum = pieces[(warp & -warps) + (lane_id() & (warps - 1))];
  if (warp & (warps - 1)) return;
  for (int bit = 1; bit < warps; bit *= 2) sum = sum + from_across(sum, bit);
  const unsigned first = index - s.piece;
  if (s.pieces > unsigned(warps))
    relay_across(product, unsigned(s.first_row), int(index >> bits), int(first >> bits),
                 int((first + s.pieces - 1) >> bits), sum);
  else if (lane_id() == 0)
    write_y(product, unsigned(s.first_row), sum);
}

template <value_codec CODEC, int BATCH, class Reader>
DEVICE void multiply(const product_view &product, const slices_view &a, Reader x) {
  constexpr int BYTES = decoder<CODEC>::BYTES;
  const unsigned index = own_slice(product, a);
  const uint64_t policy = cache_policy(a.values.streaming);
  const slice s = load_slice(a.slices + index, policy);
  unsigned mark = 0;
  load_once<2>(&mark, a.marks + size_t(index) * WARP + lane_id(), policy);
  const char *values = static_cast<const char *>(a.values.data) + lane_id() * BYTES;
  __syncwarp();
  const unsigned row = mark && !lane_in_row(s) ? row_of(s, mark) : NO_ROW;
  lane_walk<CODEC, BATCH, Reader> lane = {a,
                                          x,
                                          policy,
                                          lane_list(s, a.codes, mark),
                                          values + size_t(s.first_slot) * (WARP * BYTES),
                                          entries_of(mark)};
  lane.add_all(s.width);
#pragma unroll
  for (int bit = 1; bit < WARP; bit *= 2) {
    if (!(s.spread & bit)) break;
    lane.sum = lane.sum + from_across(lane.sum, bit);
  }
  if (is_long(s))
    join_pieces(product, a, lane.sum);
  else if (row != NO_ROW)
    write_y(product, row, lane.sum);
}

/* As many as leave a thread the registers for its batch: each entry has a value and an x, or only an x. */
constexpr int resident_blocks(value_codec codec, int batch) {
  constexpr int REGISTERS = 64 << 10, OTHER_REGISTERS = SCALAR_BYTES > 8 ? 32 : 22;
  const int each = (codec == CODEC_constant ? 1 : 2) * SCALAR_BYTES / 4 + (SCALAR_BYTES == 4);
  const int blocks = REGISTERS / SLICE_THREADS / (OTHER_REGISTERS + batch * each);
  return blocks < 4 ? 4 : blocks;
}

constexpr int NARROW = SCALAR_BYTES > 8 ? NARROW_BATCH / 2 : NARROW_BATCH,
              WIDE = SCALAR_BYTES > 8 ? WIDE_BATCH / 2 - 1 : WIDE_BATCH;

template <value_codec CODEC>
DEVICE void multiply_wide(const product_view &product, const slices_view &a) {
  if (is_aligned(product.x))
    multiply<CODEC, WIDE>(product, a, aligned_reader{product});
  else if constexpr (PARTS == 2)
    multiply<CODEC, 2>(product, a, plain_reader{product});
}

#define DEFINE_SLICES(codec)                                                                                 \
  KERNEL(slices_##codec##_narrow, SLICE_THREADS, resident_blocks(CODEC_##codec, NARROW),                     \
         const GRID_CONSTANT product_view product, const GRID_CONSTANT slices_view a) {                      \
    with_x(product, [&](auto x) { multiply<CODEC_##codec, NARROW>(product, a, x); });                        \
  }                                                                                                          \
  KERNEL(slices_##codec##_wide, SLICE_THREADS, resident_blocks(CODEC_##codec, WIDE),                         \
         const GRID_CONSTANT product_view product, const GRID_CONSTANT slices_view a) {                      \
    multiply_wide<CODEC_##codec>(product, a);                                                                \
  }
CODECS(DEFINE_SLICES)
