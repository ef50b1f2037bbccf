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

/* A warp's rows go by way of shared memory, as far as they fit, so that it writes whole sectors. That also
 * writes over the rows between them that are not short, whose kernels come later. */
KERNEL(merge_short_rows, PRODUCT_THREADS, SCALAR_BYTES > 8 ? 3 : 5, const GRID_CONSTANT product_plan p) {
  const int places = staged_place(p.staged);
  scalar *values = dynamic_shared<scalar>() + warp_in_block() * places;
  int *columns =
      reinterpret_cast<int *>(dynamic_shared<scalar>() + block_warps() * places) + warp_in_block() * places;
  const int64_t row = thread_in_grid(), start = row_start(p.c, smaller(row, p.a.rows));
  const int64_t end = row_start(p.c, smaller(row + 1, p.a.rows)), first = from_lane(start, 0);
  short_row heads;
  const bool is_short = row < p.a.rows && end - start <= SHORT_TERMS && heads.open(p, row);
  const int64_t a_start = is_short ? row_start(p.a, row) : 0;
  const int length = is_short ? int(end - start) : 0, own = int(smaller<int64_t>(start - first, p.staged));
  scalar factors[SHORT_ENTRIES];
#pragma unroll
  for (int k = 0; k < SHORT_ENTRIES; k++)
    factors[k] = is_short && heads.column[k] != NO_COLUMN ? values_of(p.a)[a_start + k] : scalar{};

#pragma unroll 1
  for (int i = 0; i < length; i++) {
    const int column = p.is_new ? heads.least() : columns_of(p.c)[start + i];
    scalar loaded[SHORT_ENTRIES], sum = {};
    bool has[SHORT_ENTRIES];
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) {
      has[k] = heads.column[k] == column;
      if (has[k]) loaded[k] = values_of(p.b)[heads.next[k]];
      heads.advance(p, k, has[k]);
    }
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++)
      if (has[k]) sum = sum + term_of(factors[k], loaded[k]);
    if (own + i < p.staged) {
      columns[staged_place(own + i)] = column;
      values[staged_place(own + i)] = sum;
    } else {
      if (p.is_new) columns_of(p.c)[start + i] = column;
      values_of(p.c)[start + i] = sum;
    }
  }
  __syncwarp();
  const int count = int(smaller<int64_t>(from_lane(end, WARP - 1) - first, p.staged));
  for (int i = lane_id(); i < count; i += WARP) {
    if (p.is_new) columns_of(p.c)[first + i] = columns[staged_place(i)];
    values_of(p.c)[first + i] = values[staged_place(i)];
  }
  if (p.is_new) return;
  if (is_short && heads.least() != NO_COLUMN) note_first(&p.tally->outside, row);
  if (row < p.a.rows) p.tiers[row] = is_short ? TIER_SHORT : TIER_TABLE;
  add_to_tally(&p.tally->deferred[TIER_SHORT], row < p.a.rows && !is_short);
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

/* A group has so many steps' loads in flight. */
constexpr int STEPS = 4;

/* Places are kept as offsets, which the compiler knows to be shared memory's, and 32 bits wide. */
template <class T>
DEVICE T &shared_at(unsigned offset, int i = 0) {
  return reinterpret_cast<T *>(dynamic_shared<char>() + offset)[i];
}

/* Entries `first` to `first + length` of a row that has `row_length`. A bundle's next row follows it. */
struct row_part {
  int64_t first;
  int length, row_length;
};

/* Some consecutive entries of up to ROWS rows of C, in a group's shared memory. In a step, the group's lanes
 * take terms of one entry of A, which go to different places. The groups of a warp keep in step. */
template <int ROWS>
struct window {
  struct place_sums {
    scalar of[ROWS];
  };

  /* An entry of A, and its terms in B. */
  struct alignas(16) staged_entry {
    unsigned next;
    int left;
    place_sums factors;
  };

  unsigned staged, sums, columns;
  int searched = 1; /* a power of two, up to which the columns are padded */

  DEVICE explicit window(const product_plan &p)
      : staged(group_in_block(p) * window_bytes(p.window, p.group_bits, sizeof(place_sums))),
        sums(staged + (STAGED_A_LANE << p.group_bits) * unsigned(sizeof(staged_entry))),
        columns(sums + p.window * unsigned(sizeof(place_sums))) {}

  static DEVICE bool has_row(const product_plan &p, int row) { return row < 2 || row < p.bundle; }

  /* Adds the terms of the staged entries, and says whether each had a place. */
  DEVICE bool add_staged(const product_plan &p, int count) const {
    constexpr unsigned ENTRY_BYTES = sizeof(staged_entry), COLUMN_BYTES = sizeof(int);
    const unsigned last = staged + count * ENTRY_BYTES;
    const int lanes = group_lanes(p), lane = lane_in_group(p);
    staged_entry entry = {};
    int misplaced = 0;
    for (unsigned next = staged; lanes_where(next < last || entry.left > 0);) {
      int column[STEPS];
      scalar loaded[STEPS];
      place_sums factors[STEPS];
      unsigned place[STEPS];
#pragma unroll
      for (int i = 0; i < STEPS; i++) {
        if (entry.left <= 0 && next < last) {
          entry = shared_at<staged_entry>(next);
          next += ENTRY_BYTES;
        }
        const unsigned position = entry.next + lane;
        column[i] = lane < entry.left ? columns_of(p.b)[position] : -1;
        if (lane < entry.left) loaded[i] = values_of(p.b)[position];
        factors[i] = entry.factors;
        place[i] = columns;
        entry.next += lanes;
        entry.left -= lanes;
      }
#pragma unroll
      for (int half = WARP_PLACES / 2; half; half /= 2) {
        if (half >= searched) continue;
#pragma unroll
        for (int i = 0; i < STEPS; i++)
          if (shared_at<int>(place[i], half) <= column[i]) place[i] += half * COLUMN_BYTES;
      }
      if (!p.is_new)
#pragma unroll
        for (int i = 0; i < STEPS; i++) misplaced |= column[i] >= 0 && shared_at<int>(place[i]) != column[i];
#pragma unroll
      for (int i = 0; i < STEPS; i++) {
        auto &sum =
            shared_at<place_sums>(sums + (place[i] - columns) * unsigned(sizeof(place_sums) / COLUMN_BYTES));
#pragma unroll
        for (int row = 0; row < ROWS; row++)
          if (column[i] >= 0) sum.of[row] = sum.of[row] + term_of(factors[i].of[row], loaded[i]);
        __syncwarp();
      }
    }
    return !misplaced;
  }

  /* From the terms whose columns are from `low` to below `high`. */
  DEVICE bool fill(const product_plan &p, row_part a, row_part c, int low, int high) {
    const int lanes = group_lanes(p), lane = lane_in_group(p), longest = -warp_least(-c.length);
    const int *pattern = columns_of(p.c) + c.first, *named = columns_of(p.a) + a.first;
    bool placed = true;
    searched = longest > 1 ? 1 << (WARP - __clz(longest - 1)) : 1;
#pragma unroll 4
    for (int i = lane; i < searched; i += lanes) {
      shared_at<int>(columns, i) = i < c.length ? pattern[i] : NO_COLUMN;
      shared_at<place_sums>(sums, i) = {};
    }
    for (int done = 0; lanes_where(done < a.length); done += STAGED_A_LANE * lanes) {
      term_span spans[STAGED_A_LANE] = {};
      place_sums factors[STAGED_A_LANE] = {};
#pragma unroll
      for (int i = 0; i < STAGED_A_LANE; i++) {
        const int k = done + i * lanes + lane;
#pragma unroll
        for (int row = 0; row < ROWS; row++)
          if (k < a.length && has_row(p, row))
            factors[i].of[row] = values_of(p.a)[a.first + (row * a.row_length + k)];
        if (k < a.length) spans[i] = span_of_row(p.b, named[k]);
      }
#pragma unroll
      for (int i = 0; i < STAGED_A_LANE; i++) {
        if (low || high != NO_COLUMN) spans[i] = part_of_span(columns_of(p.b), spans[i], low, high);
        shared_at<staged_entry>(staged, i * lanes + lane) = {unsigned(spans[i].start), spans[i].count,
                                                             factors[i]};
      }
      __syncwarp();
      placed &= add_staged(p, smaller(larger(a.length - done, 0), STAGED_A_LANE * lanes));
    }
#pragma unroll 2
    for (int i = lane; i < c.length; i += lanes)
#pragma unroll
      for (int row = 0; row < ROWS; row++)
        if (has_row(p, row))
          values_of(p.c)[c.first + (row * c.row_length + i)] = shared_at<place_sums>(sums, i).of[row];
    __syncwarp();
    return placed;
  }
};

/* A window looks at the terms from its first column up to the next one's, or to the row's ends, so that no
 * term escapes. A long row is only cleared. */
template <int ROWS>
DEVICE void fill_windows(const product_plan &p) {
  const int sharers = 1 << p.sharing_bits, bundle = ROWS > 1 ? p.bundle : 1;
  const auto wants = [&](int64_t item) {
    return is_in_tiers(p, (item >> p.sharing_bits) * bundle, TIER_BITMAP);
  };
  each_item(p, int64_t(unsigned(p.a.rows) / bundle) * sharers, wants, [&](int64_t item, bool wanted) {
    const int64_t row = wanted ? (item >> p.sharing_bits) * bundle : 0, start = row_start(p.c, row),
                  a_start = row_start(p.a, row);
    const int length = int(row_length(p.c, row)), a_length = int(row_length(p.a, row));
    const int turn = int(item) & (sharers - 1);
    if (wanted && is_long(p, row)) {
#pragma unroll 1
      for (int64_t k = (turn << p.group_bits) + lane_in_group(p); k < int64_t(length) * bundle;
           k += sharers << p.group_bits)
        values_of(p.c)[start + k] = {};
      if (!turn && !lane_in_group(p)) atomicAdd(&p.tally->long_rows, 1ULL);
      wanted = false;
    }
    const int *pattern = columns_of(p.c) + start;
    const int width = smaller(p.window - p.narrowest, length >> p.sharing_bits) + p.narrowest;
#pragma unroll 1
    for (int first = turn * width;; first += sharers * width) {
      wanted &= first < larger(length, 1);
      if (!lanes_where(wanted)) break;
      const int low = wanted && first ? pattern[first] : 0;
      const int high = wanted && first + width < length ? pattern[first + width] : NO_COLUMN;
      const row_part a = {a_start, wanted ? a_length : 0, a_length};
      const row_part c = {start + first, wanted ? smaller(width, length - first) : 0, length};
      if (!window<ROWS>(p).fill(p, a, c, low, high)) note_first(&p.tally->outside, row);
    }
  });
}

KERNEL(add_in_windows, PRODUCT_THREADS, SCALAR_BYTES > 8 ? 4 : 6, const GRID_CONSTANT product_plan p) {
  fill_windows<1>(p);
}

KERNEL(add_in_bundles, PRODUCT_THREADS, 4, const GRID_CONSTANT product_plan p) {
  if constexpr (PARTS == 1) fill_windows<MOST_BUNDLED>(p);
}

/* A thread a term. */
KERNEL(list_long_terms, ENCODER_THREADS, 1, const GRID_CONSTANT term_list t) {
  const product_plan &p = t.plan;
  const int64_t i = thread_in_grid(), term = t.first + i;
  if (i >= t.count) return;
  const int64_t k = last_at_most(0, p.a.nnz, term, [&](int64_t entry) { return t.first_terms[entry]; });
  const int64_t position = row_start(p.b, columns_of(p.a)[k]) + term - t.first_terms[k];
  t.rows[i] = t.entry_rows[k];
  t.columns[i] = columns_of(p.b)[position];
  static_cast<scalar *>(t.values)[i] = term_of(values_of(p.a)[k], values_of(p.b)[position]);
}

/* A stable sort by column has put each entry's terms side by side, in order. The first one's thread adds them
 * to what earlier batches left. */
KERNEL(add_long_terms, ENCODER_THREADS, 1, const GRID_CONSTANT term_list t) {
  const product_plan &p = t.plan;
  const int64_t first = thread_in_grid();
  if (first >= t.count) return;
  const int row = t.rows[t.order[first]], column = t.columns[t.order[first]];
  const auto differs = [&](int64_t i) {
    return t.columns[t.order[i]] != column || t.rows[t.order[i]] != row;
  };
  if (first && !differs(first - 1)) return;
  int64_t reach = 1;
  while (first + reach < t.count && !differs(first + reach)) reach *= 2;
  const int64_t last = last_at_most(first + reach / 2, smaller<int64_t>(first + reach, t.count), 0, differs);
  const int64_t end = row_start(p.c, int64_t(row) + 1);
  const int64_t to =
      last_at_most(row_start(p.c, row), end, column, [&](int64_t k) { return columns_of(p.c)[k]; });
  if (to == end || columns_of(p.c)[to] != column) return note_first(&p.tally->outside, row);
  scalar sum = values_of(p.c)[to];
#pragma unroll 8
  for (int64_t i = first; i <= last; i++) sum = sum + static_cast<const scalar *>(t.values)[t.order[i]];
  values_of(p.c)[to] = sum;
}
