#include "kernels/algebra/short_row.cuh"
#include "kernels/algebra/window.cuh"

/* A warp's rows go by way of shared memory, as far as they fit, so that it writes whole sectors. That also
 * writes over the rows between them that are not short, whose kernels come later. */
KERNEL(merge_short_rows, PRODUCT_THREADS, SCALAR_BYTES > 8 ? 3 : 4, const GRID_CONSTANT product_plan p) {
  const int places = staged_place(p.staged);
  const unsigned values = warp_in_block() * places * SCALAR_BYTES;
  const unsigned columns = (block_warps() * SCALAR_BYTES + warp_in_block() * unsigned(sizeof(int))) * places;
  const int64_t row = thread_in_grid();
  const row_range a = range_or_none(p.a, row), c = range_or_none(p.c, row);
  const int64_t start = c.start, first = from_lane(start, 0);
  scalar factors[SHORT_ENTRIES] = {}, values_of_heads[SHORT_ENTRIES] = {};
  short_row heads;
#pragma unroll
  for (int k = 0; k < SHORT_ENTRIES; k++) load_if(k < a.length, factors[k], values_of(p.a) + a.start + k);
  const bool is_short = heads.open(p, a) && c.length <= SHORT_TERMS;
  const int length = is_short ? c.length : 0, own = int(smaller<int64_t>(start - first, p.staged));
#pragma unroll
  for (int k = 0; k < SHORT_ENTRIES; k++)
    load_if(heads.next[k] < heads.end[k], values_of_heads[k], values_of(p.b) + heads.next[k]);
  const int count = int(smaller<int64_t>(from_lane(start + c.length, WARP - 1) - first, p.staged));
  if (!p.is_new) {
    for (int i = lane_id(); i < count; i += WARP)
      shared_at<int>(columns, staged_place(i)) = columns_of(p.c)[first + i];
    __syncwarp();
  }

#pragma unroll 1
  for (int i = 0; i < length; i++) {
    int column = heads.least();
    if (!p.is_new)
      column =
          own + i < p.staged ? shared_at<int>(columns, staged_place(own + i)) : columns_of(p.c)[start + i];
    scalar sum = {};
    heads.each([&](int k) {
      if (heads.column[k] == column) sum = sum + term_of(factors[k], values_of_heads[k]);
    });
    heads.each([&](int k) {
      const bool has_term = heads.pass(p, k, column);
      load_if(has_term, values_of_heads[k], values_of(p.b) + heads.next[k]);
    });
    if (own + i < p.staged) {
      shared_at<int>(columns, staged_place(own + i)) = column;
      shared_at<scalar>(values, staged_place(own + i)) = sum;
    } else {
      if (p.is_new) columns_of(p.c)[start + i] = column;
      values_of(p.c)[start + i] = sum;
    }
  }
  __syncwarp();
  for (int i = lane_id(); i < count; i += WARP) {
    if (p.is_new) columns_of(p.c)[first + i] = shared_at<int>(columns, staged_place(i));
    values_of(p.c)[first + i] = shared_at<scalar>(values, staged_place(i));
  }
  if (p.is_new) return;
  if (is_short && heads.least() != NO_COLUMN) note_first(&p.tally->outside, row);
  if (row < p.a.rows) p.tiers[row] = is_short ? TIER_SHORT : TIER_TABLE;
  add_to_tally(&p.tally->deferred[TIER_SHORT], !is_short);
}

KERNEL(add_in_windows, PRODUCT_THREADS, SCALAR_BYTES > 8 ? 4 : 6, const GRID_CONSTANT product_plan p) {
  fill_windows<1, 1>(p);
}

KERNEL(add_in_bundles, PRODUCT_THREADS, 4, const GRID_CONSTANT product_plan p) {
  if constexpr (PARTS == 1) fill_windows<MOST_BUNDLED, 1>(p);
}

KERNEL(add_in_blocks, PRODUCT_THREADS, 4, const GRID_CONSTANT product_plan p) {
  if constexpr (PARTS == 1) fill_windows<MOST_BUNDLED, MOST_BUNDLED>(p);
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
