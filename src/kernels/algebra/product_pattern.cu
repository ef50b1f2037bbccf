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

/* Visits the clusters of a row's terms until `visit` is false. A lane that has none is given no bits. If
 * several warps share the row, they take turns: by batches of A's entries, or if those are few, by steps. */
template <class Visit>
DEVICE bool each_cluster(const product_plan &p, int64_t row, int warp, int warps, Visit visit) {
  __shared__ unsigned shifts[BITMAP_THREADS];
  const int64_t start = row_start(p.a, row), end = row_start(p.a, row + 1);
  const bool by_batch = end - start > int64_t(warps) * WARP / 2;
  for (int64_t batch = start + (by_batch ? warp * WARP : 0); batch < end;
       batch += (by_batch ? warps : 1) * WARP) {
    const int64_t k = batch + lane_id();
    const joined_spans terms(k < end ? p.spans[columns_of(p.a)[k]] : term_span{},
                             shifts + warp_in_block() * WARP);
    __syncwarp();
    for (unsigned first = by_batch ? 0 : warp * STEPS * WARP; first < terms.total;
         first += (by_batch ? 1 : warps) * STEPS * WARP) {
      column_cluster loaded[STEPS] = {};
#pragma unroll
      for (int i = 0; i < STEPS; i++) {
        if (first + i * WARP >= terms.total) break;
        const auto term = terms.step(first + i * WARP);
        if (term.exists) loaded[i] = p.clusters[term.position];
      }
#pragma unroll
      for (int i = 0; i < STEPS; i++)
        if (first + i * WARP < terms.total && !visit(loaded[i])) return false;
    }
  }
  return true;
}

/* Writes the columns of the lanes' clusters, which are in order, and returns how many they are. */
DEVICE int write_columns(column_cluster own, int *columns) {
  const int through = warp_inclusive_sum(__popc(own.bits)), total = from_lane(through, WARP - 1);
  int at = through - __popc(own.bits);
  unsigned lanes = lanes_where(own.bits);
  if (total <= 2 * __popc(lanes)) {
    for (; own.bits; own.bits &= own.bits - 1)
      columns[at++] = int(own.index * CLUSTER_COLUMNS) + first_lane(own.bits);
    return total;
  }
  for (; lanes; lanes &= lanes - 1) {
    const int lane = first_lane(lanes), to = from_lane(at, lane);
    const unsigned bits = from_lane(own.bits, lane), index = from_lane(own.index, lane);
    if (bits >> lane_id() & 1)
      columns[to + __popc(bits & lanes_below())] = int(index * CLUSTER_COLUMNS) + lane_id();
  }
  return total;
}

/* A warp's set of clusters, by open addressing. */
struct cluster_table {
  static constexpr unsigned VACANT = ~0U;
  column_cluster *slots;
  int size, used = 0;
  int columns = 0; /* that this lane has added */

  DEVICE explicit cluster_table(const product_plan &p)
      : slots(dynamic_shared<column_cluster>() + (warp_in_block() << p.table_bits)), size(1 << p.table_bits) {
  }

  /* Says whether it took a vacant slot. Most clusters are there already, and need no atomic. */
  DEVICE bool add(column_cluster cluster, int table_bits) {
    for (unsigned at = cluster.index * 0x9e3779b1U >> (32 - table_bits);; at = (at + 1) & (size - 1)) {
      const volatile column_cluster &seen = slots[at];
      unsigned index = seen.index;
      if (index == VACANT) index = atomicCAS(&slots[at].index, VACANT, cluster.index);
      if (index != VACANT && index != cluster.index) continue;
      if (cluster.bits & ~seen.bits)
        columns += __popc(cluster.bits & ~atomicOr(&slots[at].bits, cluster.bits));
      return index == VACANT;
    }
  }

  /* Says whether the row fits. A quarter of the slots stay vacant, which is a step's worth at least. */
  DEVICE bool fill(const product_plan &p, int64_t row) {
    __syncwarp();
    for (int i = lane_id(); i < size; i += WARP) slots[i] = {0, VACANT};
    const bool fits = each_cluster(p, row, 0, 1, [&](column_cluster cluster) {
      used += __popc(lanes_where(cluster.bits && add(cluster, p.table_bits)));
      return used <= size / 4 * 3;
    });
    __syncwarp();
    return fits;
  }

  /* Moves the clusters to the front. */
  DEVICE void gather() {
    for (int first = 0, kept = 0; kept < used; first += WARP) {
      const column_cluster own = slots[first + lane_id()];
      const unsigned filled = lanes_where(own.bits);
      __syncwarp();
      if (own.bits) slots[kept + __popc(filled & lanes_below())] = own;
      kept += __popc(filled);
    }
    __syncwarp();
  }

  DEVICE void sort_by_rank() {
    const column_cluster own = slots[lane_id()];
    int rank = 0;
    for (int i = 0; i < used; i++) rank += slots[i].index < own.index;
    __syncwarp();
    if (lane_id() < used) slots[rank] = own;
  }

  /* Bitonic, with every exchange rising, so that places past the end count as the greatest. */
  DEVICE void sort_by_network() {
    for (int run = 2; run / 2 < used; run *= 2)
      for (int gap = run / 2; gap; gap /= 2) {
        for (int i = lane_id(), low; (low = 2 * i - (i & (gap - 1))) < used; i += WARP) {
          const int high = low ^ (gap == run / 2 ? run - 1 : gap);
          if (high >= used) continue;
          const column_cluster a = slots[low], b = slots[high];
          if (a.index < b.index) continue;
          slots[low] = b;
          slots[high] = a;
        }
        __syncwarp();
      }
  }
};

KERNEL(count_by_table, PRODUCT_THREADS, 12, const GRID_CONSTANT product_plan p) {
  unsigned long long entries = 0, deferred = 0;
  each_item(p, p.tier, 1, unsigned(warp_in_grid()), grid_warps(), [&](unsigned row) {
    cluster_table table(p);
    const bool fits = table.fill(p, row);
    const int length = fits ? warp_sum(table.columns) : 0;
    if (lane_id()) return;
    p.lengths[row] = length;
    p.tiers[row] = uint8_t(p.tier + !fits);
    entries += length;
    deferred += !fits;
  });
  add_to_tally(&p.tally->entries, entries);
  add_to_tally(&p.tally->deferred[p.tier], deferred);
}

KERNEL(list_by_table, PRODUCT_THREADS, 12, const GRID_CONSTANT product_plan p) {
  each_item(p, p.tier, 1, unsigned(warp_in_grid()), grid_warps(), [&](unsigned row) {
    int *columns = columns_of(p.c) + row_start(p.c, row);
    cluster_table table(p);
    table.fill(p, row);
    table.gather();
    if (table.used <= WARP)
      table.sort_by_rank();
    else
      table.sort_by_network();
    __syncwarp();
    for (int i = lane_id(); i - lane_id() < table.used; i += WARP)
      columns += write_columns(i < table.used ? table.slots[i] : column_cluster{}, columns);
  });
}

/* A row of C is no shorter than any row of B that goes into it. */
KERNEL(bound_rows, PRODUCT_THREADS, 1, const GRID_CONSTANT product_plan p) {
  unsigned long long entries = 0;
  each_item(p, p.tier, 1, unsigned(warp_in_grid()), grid_warps(), [&](unsigned row) {
    int longest = 0;
    for (int64_t k = row_start(p.a, row) + lane_id(); k < row_start(p.a, row + 1); k += WARP)
      longest = larger(longest, span_of_row(p.b, columns_of(p.a)[k]).count);
    longest = -warp_least(-longest);
    if (lane_id() == 0) entries += longest;
  });
  add_to_tally(&p.tally->least_entries, entries);
}

/* Returns the row's length, having listed its columns unless that array is NULL. Atomics pass the L1 cache
 * by, so the bitmap is read as volatile. */
DEVICE int64_t unite_in_bitmap(const product_plan &p, int64_t row, uint32_t *bitmap, int *columns) {
  const int64_t mark_count = bitmap_marks(p.b.cols);
  volatile uint32_t *words = bitmap, *marks = bitmap + mark_count * WARP;
  int64_t length = 0;
  __syncthreads();
  each_cluster(p, row, warp_in_block(), block_warps(), [&](column_cluster cluster) {
    if (!cluster.bits) return true;
    atomicOr(&bitmap[cluster.index], cluster.bits);
    atomicOr(&bitmap[mark_count * WARP + cluster.index / WARP], 1U << cluster.index % WARP);
    return true;
  });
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
  each_item(p, p.tier, 1, blockIdx.x, gridDim.x, [&](unsigned row) {
    if (__syncthreads_or(is_hopeless)) return;
    const int64_t length =
        unite_in_bitmap(p, row, bitmap, lists ? columns_of(p.c) + row_start(p.c, row) : nullptr);
    if (lists || thread_in_block()) return;
    p.lengths[row] = length;
    is_hopeless = int64_t(atomicAdd(&p.tally->entries, (unsigned long long)length)) + length > p.most_entries;
  });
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
