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

/* A thread merges a few entries at a time into shared memory, and its warp writes them out together. */
KERNEL(merge_short_rows, PRODUCT_THREADS, PARTS * sizeof(real) > 8 ? 3 : 5,
       const GRID_CONSTANT product_plan p) {
  constexpr int RUN = 8;
  __shared__ int columns[PRODUCT_THREADS][RUN + 1];
  __shared__ scalar values[PRODUCT_THREADS][RUN + 1];
  const int64_t row = thread_in_grid();
  short_row heads;
  const bool is_short = row < p.a.rows && row_length(p.c, row) <= SHORT_TERMS && heads.open(p, row);
  const int64_t start = is_short ? row_start(p.c, row) : 0, a_start = is_short ? row_start(p.a, row) : 0;
  const int length = is_short ? int(row_length(p.c, row)) : 0;
  scalar factors[SHORT_ENTRIES];
#pragma unroll
  for (int k = 0; k < SHORT_ENTRIES; k++)
    factors[k] = is_short && heads.column[k] != NO_COLUMN ? values_of(p.a)[a_start + k] : scalar{};

  for (int done = 0; lanes_where(done < length); done += RUN) {
#pragma unroll 1
    for (int i = 0; i < smaller(RUN, length - done); i++) {
      const int column = p.is_new ? heads.least() : columns_of(p.c)[start + done + i];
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
      columns[thread_in_block()][i] = column;
      values[thread_in_block()][i] = sum;
    }
    __syncwarp();
#pragma unroll
    for (int first = 0; first < WARP; first += WARP / RUN) {
      const int lane = first + lane_id() / RUN, i = lane_id() % RUN, maker = warp_in_block() * WARP + lane;
      const int64_t to = from_lane(start, lane) + done + i;
      if (done + i >= from_lane(length, lane)) continue;
      if (p.is_new) columns_of(p.c)[to] = columns[maker][i];
      values_of(p.c)[to] = values[maker][i];
    }
    __syncwarp();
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

/* Some consecutive entries of a row of C, in a warp's shared memory. */
struct window {
  scalar *sums, *factors;
  int *columns;
  unsigned *shifts;
  int length = 0;

  DEVICE explicit window(const product_plan &p)
      : sums(reinterpret_cast<scalar *>(dynamic_shared<char>() +
                                        warp_in_block() * window_bytes(p.window, SCALAR_BYTES))),
        factors(sums + p.window), columns(reinterpret_cast<int *>(factors + WARP)),
        shifts(reinterpret_cast<unsigned *>(columns + p.window)) {}

  /* Adds STEPS steps' terms, and says whether each had a place. The terms of one span go to different places,
   * so a step takes a round for each span. */
  DEVICE bool add(const product_plan &p, const joined_spans &terms, unsigned first) const {
    joined_spans::term found[STEPS] = {};
    scalar loaded[STEPS] = {};
    int column[STEPS] = {}, place[STEPS] = {};
    bool placed = true;
#pragma unroll
    for (int i = 0; i < STEPS; i++) {
      if (first + i * WARP >= terms.total) break;
      found[i] = terms.step(first + i * WARP);
      if (!found[i].exists) continue;
      column[i] = columns_of(p.b)[found[i].position];
      loaded[i] = values_of(p.b)[found[i].position];
    }
    for (int left = length; left > 1; left -= left / 2)
#pragma unroll
      for (int i = 0; i < STEPS; i++)
        if (columns[place[i] + left / 2] <= column[i]) place[i] += left / 2;
#pragma unroll
    for (int i = 0; i < STEPS; i++) {
      if (first + i * WARP >= terms.total) break;
      const scalar term = term_of(factors[found[i].rank], loaded[i]);
      const unsigned heads = found[i].heads | 1;
      const int own = found[i].exists ? __popc(heads << (WARP - 1 - lane_id())) : 0;
      if (!p.is_new && own) placed &= length && columns[place[i]] == column[i];
#pragma unroll 1
      for (int round = 1; round <= __popc(heads); round++) {
        if (round == own) sums[place[i]] = sums[place[i]] + term;
        __syncwarp();
      }
    }
    return placed;
  }

  /* Of the entries from `first` to below `end`. It looks at the terms from its first column up to the next
   * window's, or to the row's ends, so no term escapes. */
  DEVICE void fill(const product_plan &p, int64_t row, int64_t first, int64_t end) {
    const int *pattern = columns_of(p.c);
    const int low = first > row_start(p.c, row) ? pattern[first] : 0;
    const int high = end < row_start(p.c, row + 1) ? pattern[end] : NO_COLUMN;
    const int64_t a_end = row_start(p.a, row + 1);
    bool placed = true;
    length = int(end - first);
    __syncwarp();
    for (int i = lane_id(); i < length; i += WARP) {
      columns[i] = pattern[first + i];
      sums[i] = {};
    }
    for (int64_t k = row_start(p.a, row) + lane_id(); k - lane_id() < a_end; k += WARP) {
      const scalar factor = k < a_end ? values_of(p.a)[k] : scalar{};
      term_span span = k < a_end ? span_of_row(p.b, columns_of(p.a)[k]) : term_span{};
      if (low || high != NO_COLUMN) span = part_of_span(columns_of(p.b), span, low, high);
      const joined_spans terms(span, shifts);
      if (span.count) factors[terms.rank] = factor;
      __syncwarp();
      for (unsigned term = 0; term < terms.total; term += STEPS * WARP) placed &= add(p, terms, term);
    }
    for (int i = lane_id(); i < length; i += WARP) values_of(p.c)[first + i] = sums[i];
    if (!placed) note_first(&p.tally->outside, row);
  }
};

/* The warps of a row take its windows in turn. A long row is only cleared. */
KERNEL(add_in_windows, PRODUCT_THREADS, PARTS == 1 ? 8 : 5, const GRID_CONSTANT product_plan p) {
  constexpr int NARROWEST = 8;
  each_item(p, TIER_BITMAP, p.warps_a_row, unsigned(warp_in_grid()), grid_warps(), [&](unsigned item) {
    const unsigned row = p.warps_a_row == 1 ? item : item / p.warps_a_row;
    const int turn = int(item - row * p.warps_a_row);
    const int64_t start = row_start(p.c, row), end = row_start(p.c, row + 1);
    if (is_long(p, row)) {
      for (int64_t k = start + turn * WARP + lane_id(); k < end; k += p.warps_a_row * WARP)
        values_of(p.c)[k] = {};
      if (!turn && !lane_id()) atomicAdd(&p.tally->long_rows, 1ULL);
      return;
    }
    const int length = int(end - start);
    const int width = p.warps_a_row == 1 ? p.window : smaller(p.window, length / p.warps_a_row + NARROWEST);
    for (int first = turn * width; first < larger(length, 1); first += p.warps_a_row * width)
      window(p).fill(p, row, start + first, start + smaller(first + width, length));
  });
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
