#include "kernels/algebra/bitmap.cuh"
#include "kernels/algebra/short_row.cuh"
#include "kernels/algebra/tables.cuh"

/* A stall is a column that is no greater than the one before it. Those that begin rows are taken back. */
KERNEL(inspect_csr, ENCODER_THREADS, 1, const GRID_CONSTANT inspection a) {
  const int *columns = columns_of(a.csr);
  unsigned long long stalls = 0;
  bool faulty = row_start(a.csr, 0) != 0 || row_start(a.csr, a.csr.rows) != a.csr.nnz;
#pragma unroll 4
  for (int64_t k = thread_in_grid(); k < a.csr.nnz; k += grid_threads()) {
    faulty |= unsigned(columns[k]) >= a.csr.cols;
    stalls += columns[k] <= (k ? columns[k - 1] : -1);
  }
  for (int64_t row = thread_in_grid(); row < a.csr.rows; row += grid_threads()) {
    const int64_t start = row_start(a.csr, row), end = row_start(a.csr, row + 1);
    if (start < 0 || end < start || end > a.csr.nnz)
      faulty = true;
    else if (start && start < end)
      stalls -= columns[start] <= columns[start - 1];
  }
  if (faulty) a.counts->faults = 1;
  add_to_tally(&a.counts->stalls, stalls);
}

DEVICE bool is_like_the_last(const csr_matrix &csr, int64_t row) {
  const row_range own = range_of(csr, row);
  const int *columns = columns_of(csr) + own.start;
  if (range_of(csr, row - 1).length != own.length) return false;
  int differences = 0;
#pragma unroll 4
  for (int64_t k = lane_id() % COMPARING_LANES; k < own.length; k += COMPARING_LANES)
    differences |= columns[k] ^ columns[k - own.length];
  return !differences;
}

DEVICE unsigned sizes_across(unsigned at) { return runs_across<MOST_BUNDLED>(at); }

/* Rules out sizes_of(row), for which neighbouring lanes take the same rows. A warp leaves as soon as no size
 * is left. Atomics would take longer than all the rest. */
template <class F>
DEVICE void rule_out(bool *ruled_out, int64_t rows, F sizes_of) {
  unsigned sizes = 0;
  for (int64_t row = thread_in_grid() / COMPARING_LANES; lanes_where(row < rows) && sizes != sizes_across(1);
       row += grid_threads() / COMPARING_LANES)
    sizes |= warp_union(row < rows ? sizes_of(row) : 0);
  if (sizes >> lane_id() & 1 && !ruled_out[lane_id()]) ruled_out[lane_id()] = true;
}

KERNEL(find_bundles, ENCODER_THREADS, 8, const GRID_CONSTANT product_plan p) {
  rule_out(p.tally->unbundled, p.a.rows, [&](int64_t row) {
    const bool follows = row && is_like_the_last(p.a, row) && (p.is_new || is_like_the_last(p.c, row));
    return follows ? 0 : sizes_across(unsigned(row));
  });
}

/* A has bundles. */
KERNEL(find_runs, ENCODER_THREADS, 8, const GRID_CONSTANT product_plan p) {
  rule_out(p.tally->broken_runs, p.b.rows,
           [&](int64_t row) { return row && is_like_the_last(p.b, row) ? 0 : sizes_across(unsigned(row)); });
  rule_out(p.tally->broken_runs, p.a.rows / p.bundle, [&](int64_t bundle) {
    const row_range own = range_of(p.a, bundle * p.bundle);
    const int *columns = columns_of(p.a) + own.start;
    unsigned sizes = sizes_across(own.length);
#pragma unroll 4
    for (int k = lane_id() % COMPARING_LANES; k < own.length; k += COMPARING_LANES)
      if (columns[k] != columns[larger(k - 1, 0)] + 1) sizes |= sizes_across(k) | sizes_across(columns[k]);
    return sizes;
  });
}

KERNEL(count_short_rows, PRODUCT_THREADS, 8, const GRID_CONSTANT product_plan p) {
  const int64_t row = thread_in_grid();
  short_row heads;
  const bool is_short = heads.open(p, range_or_none(p.a, row));
  int length = 0;
  for (int least; is_short && (least = heads.least()) != NO_COLUMN; length++)
    heads.each([&](int k) { heads.pass(p, k, least); });
  if (row < p.a.rows) {
    p.lengths[row] = length;
    p.tiers[row] = is_short ? TIER_SHORT : TIER_TABLE;
  }
  add_to_tally(&p.tally->entries, length);
  add_to_tally(&p.tally->deferred[TIER_SHORT], !is_short);
}

/* The lanes below `lane`, which may be any number. */
DEVICE unsigned lanes_before(int lane) { return lane <= 0 ? 0 : lane >= WARP ? ALL_LANES : (1U << lane) - 1; }

/* A warp packs the entries of a few rows, a lane each, where those entries begin. A cluster that straddles
 * two steps becomes two. */
KERNEL(cluster_rows, PRODUCT_THREADS, 8, const GRID_CONSTANT product_plan p) {
  const int64_t first_row = warp_in_grid() * p.rows_a_warp, row = first_row + lane_id();
  if (first_row >= p.b.rows) return;
  const int64_t end_row = smaller(first_row + p.rows_a_warp, p.b.rows);
  const int begin = int(row_start(p.b, first_row)), end = int(row_start(p.b, end_row));
  const term_span entries = row < end_row ? span_of_row(p.b, int(row)) : term_span{};
  const auto load = [&](int64_t first) {
    return first + lane_id() < end ? columns_of(p.b)[first + lane_id()] : 0;
  };
  term_span own = {begin, 0};
  int packed = begin, ahead = load(begin);
  for (int64_t first = begin; first < end; first += WARP) {
    const auto column = unsigned(ahead);
    ahead = load(first + WARP);
    const unsigned index = column / CLUSTER_COLUMNS, present = lanes_before(int(end - first));
    const int from = entries.start - int(first);
    const unsigned rows = warp_union(entries.count && unsigned(from) < WARP ? 1U << from : 0);
    const unsigned heads = (lanes_where(index != from_below(index, 1)) | rows | 1) & present;
    const unsigned tails = (heads >> 1 | ~(present >> 1)) & present;
    const unsigned bits = warp_segmented_sum(1U << column % CLUSTER_COLUMNS, heads | ~present);
    if (tails >> lane_id() & 1) p.clusters[packed + __popc(tails & lanes_below())] = {bits, index};
    packed += __popc(heads);
    own.start += __popc(heads & lanes_before(from));
    own.count += __popc(heads & lanes_before(from + entries.count) & ~lanes_before(from));
  }
  if (row < end_row) p.spans[row] = own;
}

DEVICE void write_row(const column_cluster *clusters, int count, int *columns) {
#pragma unroll 1
  for (int first = 0; first < count; first += WARP)
    columns +=
        write_columns(first + lane_id() < count ? clusters[first + lane_id()] : column_cluster{}, columns);
}

DEVICE column_cluster *saved_clusters(const product_plan &p, int bundle) {
  return p.saved + (int64_t(bundle) << (p.table_bits - 1));
}

/* Which rows are deferred depends on the order of the atomics. The product does not. */
KERNEL(count_by_table, PRODUCT_THREADS, 10, const GRID_CONSTANT product_plan p) {
  constexpr int PROBES = 16, OVERFLOWED = -(1 << 24);
  unsigned long long entries = 0, deferred = 0;
  const auto wants = [&](int64_t bundle) { return is_in_tiers(p, bundle * p.bundle, p.tier); };
  each_item(p, unsigned(p.a.rows) / p.bundle, wants, [&](int64_t bundle, bool wanted) {
    int length = fill_tables(p, bundle * p.bundle, wanted, PROBES);
    if (length < 0) length = OVERFLOWED;
    for (int bit = 1; bit < group_lanes(p); bit *= 2) length += from_across(length, bit);
    each_table(p, p.saved && wanted && length >= 0,
               [&](int leader, const column_cluster *clusters, int count) {
                 column_cluster *saved = saved_clusters(p, from_lane(int(bundle), leader));
                 const bool fits = 2 * count <= 1 << p.table_bits;
#pragma unroll 1
                 for (int i = lane_id(); fits && i < count; i += WARP) saved[i] = clusters[i];
                 if (lane_id() != leader) return;
                 p.saved_counts[bundle] = uint8_t(count);
                 if (!fits) length = OVERFLOWED;
               });
    if (!wanted || lane_in_group(p)) return;
#pragma unroll 1
    for (int64_t row = bundle * p.bundle; row < (bundle + 1) * p.bundle; row++) {
      p.lengths[row] = length;
      p.tiers[row] = uint8_t(p.tier + (length < 0));
      entries += larger(length, 0);
      deferred += length < 0;
    }
  });
  add_to_tally(&p.tally->entries, entries);
  add_to_tally(&p.tally->deferred[p.tier], deferred);
}

KERNEL(list_by_table, PRODUCT_THREADS, 10, const GRID_CONSTANT product_plan p) {
  const auto wants = [&](int64_t row) { return is_in_tiers(p, row, p.tier); };
  each_item(p, p.a.rows, wants, [&](int64_t row, bool wanted) {
    const int64_t start = wanted ? row_start(p.c, row) : 0;
    fill_tables(p, row, wanted, 1 << p.table_bits);
    each_table(p, wanted, [&](int leader, const column_cluster *clusters, int count) {
      write_row(clusters, count, columns_of(p.c) + from_lane(start, leader));
    });
  });
}

/* The groups only find the rows, so that several rows' first loads are in flight. */
KERNEL(list_saved, PRODUCT_THREADS, 16, const GRID_CONSTANT product_plan p) {
  const int64_t row = thread_in_grid() >> p.group_bits;
  const bool wanted = is_in_tiers(p, row, p.tier);
  const int64_t start = wanted ? row_start(p.c, row) : 0;
  const int bundle = int(unsigned(row) / p.bundle), count = wanted ? p.saved_counts[bundle] : 0;
  for (unsigned leaders = lanes_where(count && !lane_in_group(p)); leaders; leaders &= leaders - 1) {
    const int leader = first_lane(leaders);
    write_row(saved_clusters(p, from_lane(bundle, leader)), from_lane(count, leader),
              columns_of(p.c) + from_lane(start, leader));
  }
}

/* A row of C is no shorter than any row of B that goes into it. */
KERNEL(bound_rows, PRODUCT_THREADS, 1, const GRID_CONSTANT product_plan p) {
  int longest = 0;
  const int64_t row = warp_in_grid();
  if (is_in_tiers(p, row, p.tier))
    for (int64_t k = row_start(p.a, row) + lane_id(); k < row_start(p.a, row + 1); k += WARP)
      longest = larger(longest, span_of_row(p.b, columns_of(p.a)[k]).count);
  longest = -warp_least(-longest);
  add_to_tally(&p.tally->least_entries, lane_id() ? 0 : longest);
}

/* Counts until C has arrays, and then lists. */
KERNEL(unite_by_bitmap, BITMAP_THREADS, 3, const GRID_CONSTANT product_plan p) {
  const int64_t words = bitmap_words(p.b.cols);
  const bool lists = p.c.offsets.data;
  uint32_t *bitmap = p.bitmaps ? p.bitmaps + blockIdx.x * words : dynamic_shared<uint32_t>();
  bool is_hopeless = false;
  for (int64_t i = thread_in_block(); !p.bitmaps && i < words; i += block_threads()) bitmap[i] = 0;
  for (int64_t first = blockIdx.x; first < p.a.rows; first += int64_t(WARP) * gridDim.x)
    for (unsigned ahead = lanes_where(is_in_tiers(p, first + int64_t(lane_id()) * gridDim.x, p.tier)); ahead;
         ahead &= ahead - 1) {
      if (__syncthreads_or(is_hopeless)) return;
      const int64_t row = first + int64_t(first_lane(ahead)) * gridDim.x;
      const int64_t length =
          unite_in_bitmap(p, row, bitmap, lists ? columns_of(p.c) + row_start(p.c, row) : nullptr);
      if (lists || thread_in_block()) continue;
      p.lengths[row] = length;
      is_hopeless =
          int64_t(atomicAdd(&p.tally->entries, (unsigned long long)length)) + length > p.most_entries;
    }
}

/* A thread an entry of A. */
KERNEL(count_long_terms, ENCODER_THREADS, 1, const GRID_CONSTANT term_list t) {
  const product_plan &p = t.plan;
  const int64_t k = thread_in_grid();
  if (k >= p.a.nnz) return;
  const int64_t row = last_at_most(0, p.a.rows, k, [&](int64_t i) { return row_start(p.a, i); });
  t.entry_rows[k] = int32_t(row);
  t.first_terms[k] =
      is_long(p, range_of(p.a, row), range_of(p.c, row)) ? span_of_row(p.b, columns_of(p.a)[k]).count : 0;
}
