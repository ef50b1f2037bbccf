/* The multiply for segments and for panels. A lane sums its slots, a scan joins the lanes, and finished rows
 * pass through shared memory so that y is written coalesced. */
#include "kernels/layouts/codecs.cuh"
#include "kernels/layouts/finalize.cuh"
#include "kernels/layouts/segments.h"

/* A lane's columns, but for their low halves. */
template <int SLOTS>
struct high_bytes {
  words<SLOTS> third, fourth;

  DEVICE void load(const segments_view &a, unsigned share, uint64_t policy) {
    third = load_share<SLOTS>(a.highs[0], share, policy);
    fourth = a.highs[1] ? load_share<SLOTS>(a.highs[1], share, policy) : words<SLOTS>{};
  }

  DEVICE unsigned column(int k, unsigned low) const {
    return __byte_perm(low, __byte_perm(third.word[k / 4], fourth.word[k / 4], 0x40 + 0x11 * (k % 4)),
                       0x5410);
  }
};

/* A lane's part of a group, as loaded before x is needed. */
template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
struct lane_entries {
  static constexpr int INDEX_BYTES = SLOTS * 2;
  static constexpr int VALUE_BYTES = SLOTS * RUN * decoder<CODEC>::BYTES;

  words<INDEX_BYTES> indices;
  high_bytes<SLOTS> highs;
  words<VALUE_BYTES> values;
  unsigned page = 0, marks, empties = 0;
  unit_rows rows;

  DEVICE void load_indices(const segments_view &a, unsigned group, uint64_t policy) {
    indices = load_share<INDEX_BYTES>(a.indices, group, policy);
    if constexpr (FORM == INDEX_full) highs.load(a, group, policy);
    if constexpr (FORM == INDEX_paged)
      load_once<2>(&page, a.pages + (group * GROUP_PAGES + lane_id() % GROUP_PAGES), policy);
  }

  DEVICE void load_rest(const segments_view &a, unsigned group, uint64_t policy) {
    marks = load_share<2>(a.marks, group, policy).word[0];
    values = load_share<VALUE_BYTES>(a.values.data, group, policy);
    words<sizeof rows> unit;
    load_once<sizeof rows>(unit.word, a.rows.units + group, policy);
    rows = {int32_t(unit.word[0]), int32_t(unit.word[1])};
    if (a.empties) empties = load_share<1>(a.empties, group, policy).word[0];
  }

  DEVICE void load(const segments_view &a, unsigned group, uint64_t policy) {
    load_indices(a, group, policy);
    load_rest(a, group, policy);
  }

  DEVICE unsigned index(int k) const { return indices.template field<2>(k); }

  /* Lanes 16 to 31 hold the pages again, so the low five bits of an index name a lane that has its page. */
  DEVICE void find_columns(const segments_view &a, uint64_t policy, unsigned (&column)[SLOTS]) const {
#pragma unroll
    for (int k = 0; k < SLOTS; k++)
      column[k] = FORM == INDEX_paged
                      ? from_lane(page, int(index(k))) * PAGE_COLUMNS + (index(k) >> PAGE_BITS)
                      : highs.column(k, index(k));
    if (FORM != INDEX_paged || !lanes_where(page == SPILLED)) return;
    high_bytes<SLOTS> spilled;
    spilled.load(a, from_lane(page, 0) | from_lane(page, 1) << 16, policy);
#pragma unroll
    for (int k = 0; k < SLOTS; k++) column[k] = spilled.column(k, index(k));
  }

  template <class Reader>
  DEVICE void gather(const segments_view &a, uint64_t policy, Reader x,
                     scalar (&gathered)[SLOTS * RUN]) const {
    unsigned column[SLOTS];
    find_columns(a, policy, column);
    wait_for_earlier_kernels();
#pragma unroll
    for (int i = 0; i < SLOTS * RUN; i++) gathered[i] = x(column[i / RUN], i % RUN);
  }

  DEVICE unsigned ends() const { return marks % (1U << RANK_SHIFT); }
  DEVICE int rank() const { return int(marks >> RANK_SHIFT); }
};

DEVICE void pass_on_tail(const product_view &product, const segments_view &a, int group, scalar tail) {
  if (a.finalized && lane_id() == WARP - 1) tail_of(product, group) = tail;
}

/* Writes the `count` rows that ended in a group, but for the first if it began in an earlier one. */
DEVICE void write_rows(const product_view &product, const segments_view &a, unit_rows rows,
                       const scalar *finished, int count, unsigned empties) {
  int i = lane_id();
  if (rows.span && i == 0) {
    i = WARP;
    empties >>= 1;
  }
#pragma unroll 1
  for (; i < count; i += WARP, empties >>= 1)
    write_row(product, a.rows, rows.first_row + i, empties & 1 ? scalar{} : finished[i]);
}

/* `finished` is the warp's shared memory. */
template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
DEVICE void sum_group(const product_view &product, const segments_view &a, int group,
                      const lane_entries<CODEC, FORM, SLOTS, RUN> &lane, const scalar *value, const scalar *x,
                      scalar *finished) {
  const unsigned ending_lanes = lanes_where(lane.ends());
  scalar sum = {};
  if (!ending_lanes && !lane.rows.span) { /* the second follows, but keeps its load with the others */
#pragma unroll
    for (int i = 0; i < SLOTS * RUN; i++) sum = multiply_add(value[i], x[i], sum);
    pass_on_tail(product, a, group, warp_sum(sum));
  } else {
    scalar *const own = finished + lane.rank(), *next = own;
#pragma unroll
    for (int i = 0; i < SLOTS * RUN; i++) {
      sum = multiply_add(value[i], x[i], sum);
      if (i % RUN == RUN - 1 && lane.marks >> i / RUN & 1) {
        *next++ = sum;
        sum = {};
      }
    }
    const int count = from_lane(lane.rank() + __popc(lane.ends()), WARP - 1);
    sum = warp_segmented_sum(sum, ending_lanes);
    pass_on_tail(product, a, group, sum);
    sum = from_below(sum, 1);
    if (lane.ends() && lane_id()) *own = sum + *own;
    __syncwarp();
    write_rows(product, a, lane.rows, finished, count, lane.empties);
    if (lane.rows.span && lane_id() == 0) head_of(product, group) = finished[0];
    __syncwarp();
  }
}

/* The block multiplies groups [first, end). With local indices, `panel` is their part of x. */
template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
DEVICE void multiply_groups(const product_view &product, const segments_view &a, const decoder<CODEC> &decode,
                            int first, int end, const scalar *panel) {
  const int warp = uniform_warp(), stride = product.backwards ? -block_warps() : block_warps();
  scalar *finished = dynamic_shared<scalar>() + warp * a.most_rows;
  const uint64_t policy = cache_policy(a.values.streaming);
  const auto in_range = [&](int group) { return unsigned(group - first) < unsigned(end - first); };
  int group = product.backwards ? end - 1 - warp : first + warp;
  if (!in_range(group)) return;

  /* Where registers allow, the next group is on its way while this one is summed: all of it if x is at hand,
   * and otherwise its indices, so that x is then fetched together with the values. */
  using entries = lane_entries<CODEC, FORM, SLOTS, RUN>;
  constexpr bool ALL_AHEAD = FORM == INDEX_local && entries::VALUE_BYTES + SLOTS * SCALAR_BYTES <= 96;
  constexpr bool INDICES_AHEAD =
      FORM != INDEX_local && (SCALAR_BYTES == 4 || (SCALAR_BYTES == 8 && CODEC == CODEC_plain));
  entries lane, ahead;
  if (ALL_AHEAD) ahead.load(a, group, policy);
  if (INDICES_AHEAD) lane.load_indices(a, group, policy);
#pragma unroll 1
  for (; in_range(group); group += stride) {
    if (ALL_AHEAD) {
      lane = ahead;
      if (in_range(group + stride)) ahead.load(a, group + stride, policy);
    } else if (INDICES_AHEAD) {
      lane.load_rest(a, group, policy);
    } else {
      lane.load(a, group, policy);
    }
    scalar x[SLOTS * RUN], value[SLOTS * RUN];
    if constexpr (FORM == INDEX_local) {
#pragma unroll
      for (int k = 0; k < SLOTS; k++) x[k] = panel[lane.index(k)];
    } else {
      with_x(product, [&](auto reader) { lane.gather(a, policy, reader, x); });
    }
    if (INDICES_AHEAD && in_range(group + stride)) lane.load_indices(a, group + stride, policy);
#pragma unroll
    for (int i = 0; i < SLOTS * RUN; i++) value[i] = decode(lane.values, i);

    sum_group(product, a, group, lane, value, x, finished);
  }
}

/* Copies a panel's part of x to shared memory, once every warp is done with the last. */
DEVICE void load_panel(const product_view &product, const segments_view &a, int index, scalar *panel) {
  constexpr int BATCH = 96 / (SCALAR_BYTES < 8 ? 8 : SCALAR_BYTES);
  const int first = index * a.panel_width, width = smaller(a.panel_width, a.cols - first);
  __syncthreads();
  with_x(product, [&](auto x) {
    wait_for_earlier_kernels();
#pragma unroll 1
    for (int own = thread_in_block(); own < width; own += BATCH * block_threads()) {
      scalar loaded[BATCH];
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        loaded[k] = x(unsigned(first + smaller(own + k * block_threads(), width - 1)));
#pragma unroll
      for (int k = 0; k < BATCH; k++)
        if (own + k * block_threads() < width) panel[own + k * block_threads()] = loaded[k];
    }
  });
  __syncthreads();
}

template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
DEVICE void multiply(const product_view &product, const segments_view &a) {
  const decoder<CODEC> decode(a.values, FORM == INDEX_local);
  int first = int(product.backwards && FORM != INDEX_local ? gridDim.x - 1 - blockIdx.x : blockIdx.x) *
              a.block_groups;
  const int end = first + smaller(a.block_groups, a.rows.count - first);
  if constexpr (FORM == INDEX_local) {
    scalar *panel = dynamic_shared<scalar>() + block_warps() * a.most_rows;
    int index = int(last_at_most(0, a.panels, first, [&](int64_t i) { return a.panel_groups[i]; }));
    for (; first < end; first = a.panel_groups[++index]) {
      load_panel(product, a, index, panel);
      multiply_groups<CODEC, FORM, SLOTS, RUN>(product, a, decode, first,
                                               smaller(end, a.panel_groups[index + 1]), panel);
    }
  } else {
    multiply_groups<CODEC, FORM, SLOTS, RUN>(product, a, decode, first, end, nullptr);
  }
}

#define DEFINE_SEGMENTS(codec, form, grain, run)                                                             \
  KERNEL(segments_##codec##_##form##_##grain##_##run, SEGMENT_THREADS, 1,                                    \
         const GRID_CONSTANT product_view product, const GRID_CONSTANT segments_view a) {                    \
    multiply<CODEC_##codec, INDEX_##form, lane_slots(GRAIN_##grain, SCALAR_BYTES), run>(product, a);         \
  }
SEGMENT_KERNELS(DEFINE_SEGMENTS)
