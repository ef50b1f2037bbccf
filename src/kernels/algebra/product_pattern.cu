#include "kernels/algebra/terms.cuh"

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
  const int64_t start = row_start(csr, row), length = row_length(csr, row);
  bool alike = start - row_start(csr, row - 1) == length;
  for (int64_t k = start + lane_id() % COMPARING_LANES; alike && k < start + length; k += COMPARING_LANES)
    alike = columns_of(csr)[k] == columns_of(csr)[k - length];
  return alike;
}

KERNEL(find_bundles, PRODUCT_THREADS, 16, const GRID_CONSTANT product_plan p) {
  const int64_t row = thread_in_grid() / COMPARING_LANES;
  unsigned long long across = 0;
  for (int size = 2; size <= MOST_BUNDLED; size++) across |= unsigned(unsigned(row) % size != 0) << size;
  if (row >= p.a.rows || !(across & ~p.tally->broken)) return;
  if (!is_like_the_last(p.a, row) || (!p.is_new && !is_like_the_last(p.c, row)))
    atomicOr(&p.tally->broken, across);
}

KERNEL(count_short_rows, PRODUCT_THREADS, 8, const GRID_CONSTANT product_plan p) {
  const int64_t row = thread_in_grid();
  short_row heads;
  const bool is_short = row < p.a.rows && heads.open(p, row);
  int length = 0;
  for (int least; is_short && (least = heads.least()) != NO_COLUMN; length++)
#pragma unroll
    for (int k = 0; k < SHORT_ENTRIES; k++) heads.advance(p, k, heads.column[k] == least);
  if (row < p.a.rows) {
    p.lengths[row] = length;
    p.tiers[row] = is_short ? TIER_SHORT : TIER_TABLE;
  }
  add_to_tally(&p.tally->entries, length);
  add_to_tally(&p.tally->deferred[TIER_SHORT], row < p.a.rows && !is_short);
}

DEVICE unsigned warp_union(unsigned bits) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  return __reduce_or_sync(ALL_LANES, bits);
#else
  for (int bit = WARP / 2; bit; bit /= 2) bits |= from_across(bits, bit);
  return bits;
#endif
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

/* Writes the columns of the lanes' clusters, which are in order, and returns how many they are. A lane finds
 * the cluster of its column, and then the bit, each by halving. */
DEVICE int write_columns(column_cluster own, int *columns) {
  const int through = warp_inclusive_sum(__popc(own.bits)), total = from_lane(through, WARP - 1);
#pragma unroll 1
  for (int first = 0; first < total; first += WARP) {
    const int at = first + lane_id();
    int lane = 0, bit = 0;
#pragma unroll
    for (int half = WARP / 2; half; half /= 2)
      if (from_lane(through, lane + half - 1) <= at) lane += half;
    const unsigned bits = from_lane(own.bits, lane), index = from_lane(own.index, lane);
    const int from_here = from_lane(through, lane) - at;
#pragma unroll
    for (int half = CLUSTER_COLUMNS / 2; half; half /= 2)
      if (__popc(bits >> (bit + half)) >= from_here) bit += half;
    if (at < total) columns[at] = int(index * CLUSTER_COLUMNS) + bit;
  }
  return total;
}

DEVICE void write_row(const column_cluster *clusters, int count, int *columns) {
#pragma unroll 1
  for (int first = 0; first < count; first += WARP)
    columns +=
        write_columns(first + lane_id() < count ? clusters[first + lane_id()] : column_cluster{}, columns);
}

constexpr unsigned VACANT = ~0U;

DEVICE column_cluster *table_of(const product_plan &p, int group) {
  return dynamic_shared<column_cluster>() + (group << p.table_bits);
}

/* A table with a slot for every cluster needs no hash, and is in order. */
DEVICE bool is_direct(const product_plan &p) { return p.b.cols <= CLUSTER_COLUMNS << p.table_bits; }

/* By open addressing. Returns how many of the columns are new, or -1 if the probes found no slot. Most
 * clusters are there already, and need no atomic. */
DEVICE int add_cluster(const product_plan &p, int probes, column_cluster cluster) {
  column_cluster *slots = table_of(p, group_in_block(p));
  unsigned at =
      cluster.index * (is_direct(p) ? 1U << (32 - p.table_bits) : 0x9e3779b1U) >> (32 - p.table_bits);
#pragma unroll 1
  for (; probes; probes--, at = (at + 1) & ((1U << p.table_bits) - 1)) {
    const unsigned long long seen = *reinterpret_cast<volatile unsigned long long *>(&slots[at]);
    auto index = unsigned(seen >> 32);
    if (index == VACANT) index = atomicCAS(&slots[at].index, VACANT, cluster.index);
    if (index != VACANT && index != cluster.index) continue;
    return cluster.bits & ~unsigned(seen) ? __popc(cluster.bits & ~atomicOr(&slots[at].bits, cluster.bits))
                                          : 0;
  }
  return -1;
}

/* Each lane takes some of the row's entries in A. Returns how many columns it added, or -1 as above. */
DEVICE int add_clusters(const product_plan &p, int64_t row, int probes) {
  const int64_t start = row_start(p.a, row);
  const int *named = columns_of(p.a) + start;
  const auto length = unsigned(row_start(p.a, row + 1) - start);
  int columns = 0;
#pragma unroll 1
  for (unsigned k = lane_in_group(p); k < length; k += group_lanes(p)) {
    term_span span = p.spans[named[k]];
    if (span.count > 2 << p.table_bits) return -1;
    column_cluster ahead = span.count ? p.clusters[span.start] : column_cluster{};
#pragma unroll 1
    while (span.count--) {
      const column_cluster cluster = ahead;
      if (span.count) ahead = p.clusters[++span.start];
      const int added = add_cluster(p, probes, cluster);
      if (added < 0) return -1;
      columns += added;
    }
  }
  return columns;
}

DEVICE int fill_tables(const product_plan &p, int64_t row, bool wanted, int probes) {
  const int groups = WARP >> p.group_bits;
  auto *pairs = reinterpret_cast<uint4 *>(table_of(p, warp_in_block() * groups));
  __syncwarp();
#pragma unroll 1
  for (int i = lane_id(); i < groups << (p.table_bits - 1); i += WARP) pairs[i] = {0, VACANT, 0, VACANT};
  __syncwarp();
  const int columns = wanted ? add_clusters(p, row, probes) : 0;
  __syncwarp();
  return columns;
}

/* Moves a table's clusters to its front, and counts them. */
DEVICE int gather_clusters(column_cluster *slots, int size) {
  int count = 0;
#pragma unroll 2
  for (int first = 0; first < size; first += WARP) {
    const column_cluster own = slots[first + lane_id()];
    const unsigned filled = lanes_where(own.bits);
    __syncwarp();
    if (own.bits) slots[count + __popc(filled & lanes_below())] = own;
    count += __popc(filled);
  }
  __syncwarp();
  return count;
}

DEVICE void sort_by_rank(column_cluster *clusters, int count) {
  const column_cluster own = clusters[lane_id()];
  int rank = 0;
  for (int i = 0; i < count; i++) rank += clusters[i].index < own.index;
  __syncwarp();
  if (lane_id() < count) clusters[rank] = own;
  __syncwarp();
}

/* Bitonic, with every exchange rising, so that places past the end count as the greatest. */
DEVICE void sort_by_network(column_cluster *clusters, int count) {
  for (int run = 2; run / 2 < count; run *= 2)
    for (int gap = run / 2; gap; gap /= 2) {
      for (int i = lane_id(), low; (low = 2 * i - (i & (gap - 1))) < count; i += WARP) {
        const int high = low ^ (gap == run / 2 ? run - 1 : gap);
        if (high >= count) continue;
        const column_cluster a = clusters[low], b = clusters[high];
        if (a.index < b.index) continue;
        clusters[low] = b;
        clusters[high] = a;
      }
      __syncwarp();
    }
}

/* The whole warp sorts the tables of the groups that are ready, one after another, and visits each with the
 * group's first lane. */
template <class Visit>
DEVICE void each_table(const product_plan &p, bool is_ready, Visit visit) {
  for (unsigned leaders = lanes_where(is_ready && !lane_in_group(p)); leaders; leaders &= leaders - 1) {
    const int leader = first_lane(leaders);
    column_cluster *slots = table_of(p, (warp_in_block() * WARP + leader) >> p.group_bits);
    const int count = gather_clusters(slots, 1 << p.table_bits);
    if (!is_direct(p)) count <= WARP ? sort_by_rank(slots, count) : sort_by_network(slots, count);
    visit(leader, slots, count);
  }
}

DEVICE column_cluster *saved_clusters(const product_plan &p, int bundle) {
  return p.saved + (int64_t(bundle) << (p.table_bits - 1));
}

/* Which rows are deferred depends on the order of the atomics. The product does not. */
KERNEL(count_by_table, PRODUCT_THREADS, 12, const GRID_CONSTANT product_plan p) {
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

KERNEL(list_by_table, PRODUCT_THREADS, 12, const GRID_CONSTANT product_plan p) {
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

/* A thread takes an entry of A, and its warp helps if that has many clusters. Neighbouring entries go to
 * different warps. */
DEVICE void mark_clusters(const product_plan &p, int64_t row, uint32_t *words, uint32_t *marks) {
  constexpr int FEW = 8;
  const auto mark = [&](column_cluster cluster) {
    atomicOr(&words[cluster.index], cluster.bits);
    atomicOr(&marks[cluster.index / WARP], 1U << cluster.index % WARP);
  };
  const int64_t end = row_start(p.a, row + 1);
  for (int64_t first = row_start(p.a, row) + warp_in_block(); first < end; first += block_threads()) {
    const int64_t k = first + int64_t(lane_id()) * block_warps();
    const term_span own = k < end ? p.spans[columns_of(p.a)[k]] : term_span{};
    for (int i = 0; i < smaller(own.count, FEW); i++) mark(p.clusters[own.start + i]);
    for (unsigned lanes = lanes_where(own.count > FEW); lanes; lanes &= lanes - 1) {
      const column_cluster *clusters = p.clusters + from_lane(own.start, first_lane(lanes));
      const int count = from_lane(own.count, first_lane(lanes));
      for (int i = FEW + lane_id(); i < count; i += WARP) mark(clusters[i]);
    }
  }
}

/* Returns the row's length, having listed its columns unless that array is NULL. Atomics pass the L1 cache
 * by, so the bitmap is read as volatile. */
DEVICE int64_t unite_in_bitmap(const product_plan &p, int64_t row, uint32_t *bitmap, int *columns) {
  const int64_t mark_count = bitmap_marks(p.b.cols);
  volatile uint32_t *words = bitmap, *marks = bitmap + mark_count * WARP;
  int64_t length = 0;
  mark_clusters(p, row, bitmap, bitmap + mark_count * WARP);
  __syncthreads();
  for (int64_t own = thread_in_block(); own - thread_in_block() < mark_count; own += block_threads()) {
    const unsigned mark = own < mark_count ? marks[own] : 0;
    if (!__syncthreads_or(mark != 0)) continue;
    int count = 0;
    for (unsigned left = mark; left; left &= left - 1) {
      count += __popc(words[own * WARP + first_lane(left)]);
      if (!columns) words[own * WARP + first_lane(left)] = 0;
    }
    if (mark) marks[own] = 0;
    const prefix<int> sums = block_sum(count);
    for (unsigned lanes = lanes_where(columns && mark); lanes; lanes &= lanes - 1) {
      const auto index = unsigned((own - lane_id() + first_lane(lanes)) * WARP + lane_id());
      const unsigned bits = words[index];
      if (bits) words[index] = 0;
      write_columns({bits, index}, columns + length + from_lane(sums.before, first_lane(lanes)));
    }
    length += sums.total;
  }
  return length;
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
  t.first_terms[k] = is_long(p, row) ? span_of_row(p.b, columns_of(p.a)[k]).count : 0;
}
