/* The multiply for segments and for panels. A lane sums its slots, a scan joins the lanes, and finished rows
 * pass through shared memory so that y is written coalesced. */
#include "kernels/codecs.cuh"
#include "kernels/finalize.cuh"
#include "kernels/segments.h"

/* A lane's part of a group, as loaded before x is needed. */
template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
struct lane_entries {
  static constexpr int INDEX_BYTES = SLOTS * index_bytes(FORM);
  static constexpr int VALUE_BYTES = SLOTS * RUN * decoder<CODEC>::BYTES;
  static constexpr unsigned LOW_BITS = (1U << SHORT_INDEX_BITS) - 1;

  unsigned column[SLOTS];
  unsigned ends = 0;
  words<VALUE_BYTES> values;
  unit_rows rows;

  DEVICE lane_entries(const segments_view &a, int group, uint64_t policy) {
    const auto stored = load_share<INDEX_BYTES>(a.indices, group, policy);
    int page = 0;
    if constexpr (FORM == INDEX_paged)
      page = __ldg(&a.pages[int64_t(group) * GROUP_PAGES + lane_id() % GROUP_PAGES]);
    values = load_share<VALUE_BYTES>(a.values.data, group, policy);
    rows = a.rows.units[group];

    constexpr int END_BIT = index_bytes(FORM) * 8 - 1;
#pragma unroll
    for (int k = 0; k < SLOTS; k++) {
      const unsigned index = stored.template field<index_bytes(FORM)>(k);
      ends |= index >> END_BIT << k;
      column[k] = index & ((1U << END_BIT) - 1);
    }
    if constexpr (FORM == INDEX_paged) widen(a, page, policy);
  }

  DEVICE void widen(const segments_view &a, int page, uint64_t policy) {
    if (page >= 0) {
#pragma unroll
      for (int k = 0; k < SLOTS; k++)
        column[k] = unsigned(from_lane(page, int(column[k] >> PAGE_BITS))) + column[k] % (1U << PAGE_BITS);
    } else {
      const auto high = load_share<INDEX_BYTES>(a.spills, ~page, policy);
#pragma unroll
      for (int k = 0; k < SLOTS; k++) column[k] |= high.template field<2>(k) << SHORT_INDEX_BITS;
    }
  }

  template <class Reader>
  DEVICE void gather(Reader x, scalar (&gathered)[SLOTS * RUN]) const {
    constexpr unsigned SKIP = FORM == INDEX_local ? LOW_BITS : unsigned(SKIP_COLUMN);
#pragma unroll
    for (int k = 0; k < SLOTS; k++)
#pragma unroll
      for (int j = 0; j < RUN; j++) gathered[k * RUN + j] = column[k] == SKIP ? scalar{} : x(column[k] + j);
  }

  static DEVICE void prefetch(const segments_view &a, int group) {
    prefetch_share<INDEX_BYTES>(a.indices, group);
    prefetch_share<VALUE_BYTES>(a.values.data, group);
  }
};

/* Writes the `count` rows that ended in a group, and passes on what crosses its two ends. */
DEVICE void finish_group(const product_view &product, const segments_view &a, int group, unit_rows rows,
                         const scalar *finished, int count, scalar tail) {
  if (a.rows.partials && lane_id() == WARP - 1) {
    if (a.relay)
      relay_give(a.rows, group, tail);
    else
      tail_of(a.rows, group) = tail;
  }
#pragma unroll 1
  for (int i = lane_id(); i < count; i += WARP)
    if (i || !rows.span) write_row(product, a.rows, rows.first_row + i, finished[i]);
  if (!rows.span) return;
  if (a.relay) {
    const scalar before = relay_take(a.rows, group, rows.span);
    if (lane_id() == 0) write_row(product, a.rows, rows.first_row, before + finished[0]);
  } else if (lane_id() == 0) {
    head_of(a.rows, group) = finished[0];
  }
}

/* The block multiplies groups [first, end). With local indices, `panel` is their part of x. */
template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
DEVICE void multiply_groups(const product_view &product, const segments_view &a, const decoder<CODEC> &decode,
                            int first, int end, const scalar *panel) {
  using entries = lane_entries<CODEC, FORM, SLOTS, RUN>;
  const int warp = uniform_warp();
  scalar *finished = dynamic_shared<scalar>() + warp * a.most_rows;
  const uint64_t policy = cache_policy(a.values.streaming);
#pragma unroll 1
  for (int turn = first + warp; turn < end; turn += block_warps()) {
    const int group = product.backwards ? first + (end - 1 - turn) : turn;
    const int ahead = product.backwards ? group - a.prefetch : group + a.prefetch;
    if (a.prefetch && unsigned(ahead) < unsigned(a.rows.count)) entries::prefetch(a, ahead);
    const entries lane(a, group, policy);
    const prefix<int> rank = warp_count<SLOTS>(__popc(lane.ends));
    const unsigned ending_lanes = lanes_where(lane.ends);

    scalar x[SLOTS * RUN];
    if constexpr (FORM == INDEX_local) {
      lane.gather([&](unsigned column) { return panel[column]; }, x);
    } else {
      wait_for_earlier_kernels();
      with_x(product, [&](auto reader) { lane.gather(reader, x); });
    }

    scalar sum = {};
    scalar *next = finished + rank.before;
#pragma unroll
    for (int k = 0; k < SLOTS; k++) {
#pragma unroll
      for (int j = k * RUN; j < (k + 1) * RUN; j++) sum = multiply_add(decode(lane.values, j), x[j], sum);
      if (lane.ends >> k & 1) {
        *next++ = sum;
        sum = {};
      }
    }
    const scalar open = warp_segmented_sum(sum, ending_lanes);
    const scalar carried = from_below(open, 1);
    if (lane.ends && lane_id()) finished[rank.before] = carried + finished[rank.before];
    __syncwarp();
    finish_group(product, a, group, lane.rows, finished, rank.total, open);
    __syncwarp();
  }
}

/* Copies a panel's part of x to shared memory, once every warp is done with the last. */
DEVICE void load_panel(const product_view &product, const segments_view &a, int index, scalar *panel) {
  const int first = index * a.panel_width, width = smaller(a.panel_width, a.cols - first);
  __syncthreads();
  with_x(product, [&](auto x) {
#pragma unroll 8
    for (int i = thread_in_block(); i < width; i += block_threads()) panel[i] = x(unsigned(first + i));
  });
  __syncthreads();
}

template <value_codec CODEC, index_form FORM, int SLOTS, int RUN>
DEVICE void multiply(const product_view &product, const segments_view &a) {
  let_next_kernel_start();
  const decoder<CODEC> decode(a.values);
  int first = int(product.backwards && FORM != INDEX_local ? gridDim.x - 1 - blockIdx.x : blockIdx.x) *
              a.block_groups;
  const int end = first + smaller(a.block_groups, a.rows.count - first);
  if constexpr (FORM == INDEX_local) {
    scalar *panel = dynamic_shared<scalar>() + block_warps() * a.most_rows;
    int index = int(last_at_most(0, a.panels, first, [&](int64_t i) { return a.panel_groups[i]; }));
    wait_for_earlier_kernels();
    for (; first < end; first = a.panel_groups[++index]) {
      load_panel(product, a, index, panel);
      multiply_groups<CODEC, FORM, SLOTS, RUN>(product, a, decode, first,
                                               smaller(end, a.panel_groups[index + 1]), panel);
    }
  } else {
    multiply_groups<CODEC, FORM, SLOTS, RUN>(product, a, decode, first, end, nullptr);
  }
}

#ifndef FINE_T
#define FINE_T 512
#define FINE_B 3
#define COARSE_T 1024
#define COARSE_B 1
#endif
#define BT(form, grain, run)                                                                                 \
  (run > 1 || INDEX_##form == INDEX_local ? 1024 : GRAIN_##grain == GRAIN_fine ? FINE_T : COARSE_T)
#define BB(form, grain, run)                                                                                 \
  (run > 1 || INDEX_##form == INDEX_local ? 1 : GRAIN_##grain == GRAIN_fine ? FINE_B : COARSE_B)
#define DEFINE_SEGMENTS(codec, form, grain, run)                                                             \
  KERNEL(segments_##codec##_##form##_##grain##_##run, BT(form, grain, run), BB(form, grain, run),            \
         const GRID_CONSTANT product_view product, const GRID_CONSTANT segments_view a) {                    \
    multiply<CODEC_##codec, INDEX_##form, lane_slots(GRAIN_##grain, SCALAR_BYTES), run>(product, a);         \
  }
SEGMENT_KERNELS(DEFINE_SEGMENTS)
