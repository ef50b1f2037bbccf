/* Ways through the terms of a row of A B. */
#ifndef WEFT_KERNELS_ALGEBRA_TERMS_CUH
#define WEFT_KERNELS_ALGEBRA_TERMS_CUH

#include "kernels/algebra/product.h"
#include "kernels/csr/csr.cuh"

constexpr int NO_COLUMN = INT32_MAX;

/* A warp has so many steps' loads in flight. */
constexpr int STEPS = 4;

DEVICE int *columns_of(const csr_matrix &csr) { return static_cast<int *>(csr.columns.data); }

DEVICE term_span span_of_row(const csr_matrix &b, int row) {
  const int start = int(row_start(b, row));
  return {start, int(row_start(b, int64_t(row) + 1)) - start};
}

DEVICE bool is_long(const product_plan &p, int64_t row) {
  return row_length(p.a, row) > LONG_ENTRIES || row_length(p.c, row) > int64_t(LONG_WINDOWS) * p.window;
}

/* Every thread of the block takes part. */
DEVICE void add_to_tally(unsigned long long *total, unsigned long long own) {
  const unsigned long long sum = block_sum(own).total;
  if (sum && thread_in_block() == 0) atomicAdd(total, sum);
}

/* The heads of the rows of B that a thread merges. */
struct short_row {
  int next[SHORT_ENTRIES], end[SHORT_ENTRIES], column[SHORT_ENTRIES];

  /* Says whether the row is short. */
  DEVICE bool open(const product_plan &p, int64_t row) {
    const int64_t start = row_start(p.a, row), length = row_length(p.a, row);
    int named[SHORT_ENTRIES], terms = 0;
    if (length > SHORT_ENTRIES) return false;
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) named[k] = k < length ? columns_of(p.a)[start + k] : -1;
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      const term_span span = named[k] < 0 ? term_span{} : span_of_row(p.b, named[k]);
      next[k] = span.start;
      end[k] = span.start + span.count;
    }
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      terms += end[k] - next[k];
      load(p, k);
    }
    return terms <= SHORT_TERMS;
  }

  DEVICE void load(const product_plan &p, int k) {
    column[k] = next[k] < end[k] ? columns_of(p.b)[next[k]] : NO_COLUMN;
  }

  DEVICE void advance(const product_plan &p, int k, bool moves) {
    next[k] += moves;
    if (moves) column[k] = NO_COLUMN;
    if (moves && next[k] < end[k]) column[k] = columns_of(p.b)[next[k]];
  }

  DEVICE int least() const {
    int found = column[0];
#pragma unroll
    for (int k = 1; k < SHORT_ENTRIES; k++) found = smaller(found, column[k]);
    return found;
  }
};

DEVICE unsigned warp_union(unsigned bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_or_sync(ALL_LANES, bits);
#else
  for (int bit = WARP / 2; bit; bit /= 2) bits |= from_across(bits, bit);
  return bits;
#endif
}

/* The lanes' spans end to end, so that each step of a warp has a term for every lane, however long the spans
 * are. Spans that are not empty are numbered by rank. */
struct joined_spans {
  unsigned total, before;
  int rank; /* -1 if this lane's is empty */
  unsigned *shifts;

  /* The warp synchronises between this and a step. `shared` has a word for each lane. */
  DEVICE joined_spans(term_span span, unsigned *shared) : shifts(shared) {
    const auto through = unsigned(warp_inclusive_sum(span.count));
    const unsigned filled = lanes_where(span.count);
    total = from_lane(through, WARP - 1);
    before = through - unsigned(span.count);
    rank = span.count ? __popc(filled & lanes_below()) : -1;
    __syncwarp();
    if (span.count) shifts[rank] = unsigned(span.start) - before;
  }

  struct term {
    bool exists;
    unsigned position;
    int rank;
    unsigned heads; /* the lanes at which a span begins */
  };

  /* Term `first` + lane. */
  DEVICE term step(unsigned first) const {
    const unsigned heads = warp_union(rank >= 0 && before - first < WARP ? 1U << (before - first) : 0);
    const int passed = __popc(lanes_where(rank >= 0 && before < first));
    const int own = passed + __popc(heads << (WARP - 1 - lane_id())) - 1;
    return {first + lane_id() < total, shifts[own] + first + lane_id(), own, heads};
  }
};

/* Visits items `first`, `first + stride` and so on, of which a row has `each`, if the row's tier is from the
 * plan's up to `last_tier`. A warp looks at a tier a lane, and then visits together. */
template <class Visit>
DEVICE void each_item(const product_plan &p, int last_tier, unsigned each, unsigned first, unsigned stride,
                      Visit visit) {
  const int64_t items = p.a.rows * each;
  for (int64_t ahead = first; ahead < items; ahead += int64_t(WARP) * stride) {
    const int64_t item = ahead + int64_t(lane_id()) * stride;
    const int tier = item >= items ? -1 : p.every_row ? p.tier : p.tiers[unsigned(item) / each];
    for (unsigned left = lanes_where(tier >= p.tier && tier <= last_tier); left; left &= left - 1)
      visit(unsigned(ahead) + unsigned(first_lane(left)) * stride);
  }
}

DEVICE unsigned grid_warps() { return unsigned(grid_threads() / WARP); }

#endif
