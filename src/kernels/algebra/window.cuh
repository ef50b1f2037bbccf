/* Adds up the values of a part of a row of C, in a group's shared memory. */
#ifndef WEFT_KERNELS_ALGEBRA_WINDOW_CUH
#define WEFT_KERNELS_ALGEBRA_WINDOW_CUH

#include "kernels/algebra/terms.cuh"
#include "kernels/common/scalar.cuh"

DEVICE scalar *values_of(const csr_matrix &csr) { return static_cast<scalar *>(csr.values); }

/* Nothing is fused, since not every CPU could do the same. */
DEVICE scalar term_of(scalar a, scalar b) {
  constexpr int IM = PARTS - 1;
  if constexpr (PARTS == 1) return {{a.part[0] * b.part[0]}};
  return from_parts([&](int i) {
    return i ? a.part[0] * b.part[IM] + a.part[IM] * b.part[0]
             : a.part[0] * b.part[0] - a.part[IM] * b.part[IM];
  });
}

/* The entries of the span whose columns are from `low` to below `high`. Both searches go on at once. */
DEVICE term_span part_of_span(const int *columns, term_span span, int low, int high) {
  int from = span.start, to = span.start;
  for (int left = span.count; left > 0; left /= 2) {
    const int half = (left + 1) / 2;
    if (columns[from + half - 1] < low) from += half;
    if (columns[to + half - 1] < high) to += half;
  }
  return {from, to - from};
}

/* So many entries of a row of C from `first` on, which take the terms whose columns are from `low` to below
 * `high`. */
struct part_of_row {
  int first, length, low, high;
};

/* The terms in B of an entry of A, and of the first of a run. */
struct entry_terms {
  static constexpr unsigned apart = 0;
  unsigned next;
  int left;
};

struct alignas(16) run_terms {
  unsigned next;
  int left;
  unsigned apart; /* are those of the run's other entries */
};

/* Some consecutive entries of up to ROWS rows of C, in a group's shared memory. In a step, the group's lanes
 * take terms of one entry of A, or of a run of up to RUN, which go to different places. The groups of a warp
 * keep in step. */
template <int ROWS, int RUN>
struct window {
  static constexpr int STEPS = RUN > 1 ? 3 : 4; /* whose loads are in flight */
  static constexpr int STAGED = staged_a_lane(RUN);

  struct place_sums {
    scalar of[ROWS];
  };

  struct run_factors {
    place_sums of[RUN];
  };

  struct alignas(16) staged_entry {
    std::conditional_t<(RUN > 1), run_terms, entry_terms> terms;
    run_factors factors;
  };
  static_assert(sizeof(staged_entry) == staged_bytes(sizeof(place_sums), RUN));

  unsigned staged, sums, columns;
  int searched = 1; /* a power of two, up to which the columns are padded */

  DEVICE explicit window(const product_plan &p)
      : staged(group_in_block(p) * window_bytes(p.window, p.group_bits, sizeof(place_sums), RUN)),
        sums(staged + (STAGED << p.group_bits) * unsigned(sizeof(staged_entry))),
        columns(sums + p.window * unsigned(sizeof(place_sums))) {}

  static DEVICE bool has_row(const product_plan &p, int row) { return row < 2 || row < p.bundle; }
  static DEVICE bool has_entry(const product_plan &p, int nth) { return nth < 2 || nth < p.run; }

  static DEVICE place_sums with_terms(const product_plan &p, place_sums sum, const run_factors &factors,
                                      const scalar (&of_b)[RUN]) {
#pragma unroll
    for (int nth = 0; nth < RUN; nth++)
#pragma unroll
      for (int row = 0; row < ROWS; row++)
        if (has_entry(p, nth)) sum.of[row] = sum.of[row] + term_of(factors.of[nth].of[row], of_b[nth]);
    return sum;
  }

  /* Adds the terms of the staged entries, and says whether each had a place. */
  DEVICE bool add_staged(const product_plan &p, int count) const {
    constexpr unsigned ENTRY_BYTES = sizeof(staged_entry), COLUMN_BYTES = sizeof(int);
    const unsigned last = staged + count * ENTRY_BYTES;
    const int lanes = group_lanes(p), lane = lane_in_group(p);
    staged_entry entry = {};
    int misplaced = 0;
    for (unsigned next = staged; lanes_where(next < last || entry.terms.left > 0);) {
      int column[STEPS];
      scalar loaded[STEPS][RUN];
      run_factors factors[STEPS];
      unsigned place[STEPS];
#pragma unroll
      for (int i = 0; i < STEPS; i++) {
        if (entry.terms.left <= 0 && next < last) {
          entry = shared_at<staged_entry>(next);
          next += ENTRY_BYTES;
        }
        const unsigned position = entry.terms.next + lane;
        column[i] = lane < entry.terms.left ? columns_of(p.b)[position] : -1;
#pragma unroll
        for (int nth = 0; nth < RUN; nth++)
          if (lane < entry.terms.left && has_entry(p, nth))
            loaded[i][nth] = values_of(p.b)[position + nth * entry.terms.apart];
        factors[i] = entry.factors;
        place[i] = columns;
        entry.terms.next += lanes;
        entry.terms.left -= lanes;
      }
#pragma unroll
      for (int half = WARP_PLACES / 2; half; half /= 2) {
        if (half >= searched) continue;
#pragma unroll
        for (int i = 0; i < STEPS; i++)
          if (shared_at<int>(place[i], half) <= column[i]) place[i] += half * COLUMN_BYTES;
      }
      if (!p.is_new) {
#pragma unroll
        for (int i = 0; i < STEPS; i++) misplaced |= column[i] >= 0 && shared_at<int>(place[i]) != column[i];
      }
#pragma unroll
      for (int i = 0; i < STEPS; i++) {
        auto &sum =
            shared_at<place_sums>(sums + (place[i] - columns) * unsigned(sizeof(place_sums) / COLUMN_BYTES));
        if (column[i] >= 0) sum = with_terms(p, sum, factors[i], loaded[i]);
        __syncwarp();
      }
    }
    return !misplaced;
  }

  /* A bundle's other rows follow the first, in A and in C. */
  DEVICE bool fill(const product_plan &p, row_range a, row_range c, part_of_row part) {
    const int lanes = group_lanes(p), lane = lane_in_group(p), longest = -warp_least(-part.length);
    const int *pattern = columns_of(p.c) + c.start + part.first, *named = columns_of(p.a) + a.start;
    bool placed = true;
    searched = longest > 1 ? 1 << (WARP - __clz(longest - 1)) : 1;
#pragma unroll 4
    for (int i = lane; i < searched; i += lanes) {
      shared_at<int>(columns, i) = i < part.length ? pattern[i] : NO_COLUMN;
      shared_at<place_sums>(sums, i) = {};
    }
    const int run = RUN > 1 ? p.run : 1, runs = a.length / run;
    for (int done = 0; lanes_where(done < runs); done += STAGED * lanes) {
      int rows_of_b[STAGED] = {};
      term_span spans[STAGED];
      staged_entry entries[STAGED] = {};
#pragma unroll
      for (int i = 0; i < STAGED; i++) {
        const int k = (done + i * lanes + lane) * run;
#pragma unroll
        for (int nth = 0; nth < RUN; nth++)
#pragma unroll
          for (int row = 0; row < ROWS; row++)
            if (k < a.length && has_entry(p, nth) && has_row(p, row))
              entries[i].factors.of[nth].of[row] = values_of(p.a)[a.start + (row * a.length + k + nth)];
        load_if(k < a.length, rows_of_b[i], named + k);
      }
#pragma unroll
      for (int i = 0; i < STAGED; i++) spans[i] = span_of_row(p.b, rows_of_b[i]);
#pragma unroll
      for (int i = 0; i < STAGED; i++) {
        if constexpr (RUN > 1) entries[i].terms.apart = unsigned(spans[i].count);
        if (part.low || part.high != NO_COLUMN)
          spans[i] = part_of_span(columns_of(p.b), spans[i], part.low, part.high);
        entries[i].terms.next = unsigned(spans[i].start);
        entries[i].terms.left = spans[i].count;
        shared_at<staged_entry>(staged, i * lanes + lane) = entries[i];
      }
      __syncwarp();
      placed &= add_staged(p, smaller(larger(runs - done, 0), STAGED * lanes));
    }
#pragma unroll 2
    for (int i = lane; i < part.length; i += lanes)
#pragma unroll
      for (int row = 0; row < ROWS; row++)
        if (has_row(p, row))
          values_of(p.c)[c.start + (part.first + row * c.length + i)] =
              shared_at<place_sums>(sums, i).of[row];
    __syncwarp();
    return placed;
  }
};

/* A window looks at the terms from its first column up to the next one's, or to the row's ends, so that no
 * term escapes. A long row is only cleared. */
template <int ROWS, int RUN>
DEVICE void fill_windows(const product_plan &p) {
  const int sharers = 1 << p.sharing_bits, bundle = ROWS > 1 ? p.bundle : 1;
  const auto wants = [&](int64_t item) {
    return is_in_tiers(p, (item >> p.sharing_bits) * bundle, TIER_BITMAP);
  };
  each_item(p, int64_t(unsigned(p.a.rows) / bundle) * sharers, wants, [&](int64_t item, bool wanted) {
    const int64_t row = wanted ? (item >> p.sharing_bits) * bundle : 0;
    const row_range a = range_of(p.a, row), c = range_of(p.c, row);
    const int turn = int(item) & (sharers - 1);
    if (wanted && is_long(p, a, c)) {
#pragma unroll 1
      for (int64_t k = (turn << p.group_bits) + lane_in_group(p); k < int64_t(c.length) * bundle;
           k += sharers << p.group_bits)
        values_of(p.c)[c.start + k] = {};
      if (!turn && !lane_in_group(p)) atomicAdd(&p.tally->long_rows, 1ULL);
      wanted = false;
    }
    const int *pattern = columns_of(p.c) + c.start;
    const int width = smaller(p.window - p.narrowest, c.length >> p.sharing_bits) + p.narrowest;
#pragma unroll 1
    for (int first = turn * width;; first += sharers * width) {
      wanted &= first < larger(c.length, 1);
      if (!lanes_where(wanted)) break;
      const int low = wanted && first ? pattern[first] : 0;
      const int high = wanted && first + width < c.length ? pattern[first + width] : NO_COLUMN;
      const part_of_row part = {first, wanted ? smaller(width, c.length - first) : 0, low, high};
      if (!window<ROWS, RUN>(p).fill(p, {a.start, wanted ? a.length : 0}, c, part))
        note_first(&p.tally->outside, row);
    }
  });
}

#endif
