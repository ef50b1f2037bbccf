/* Each group's hash table of the clusters of a row of C, in shared memory. */
#ifndef WEFT_KERNELS_ALGEBRA_TABLES_CUH
#define WEFT_KERNELS_ALGEBRA_TABLES_CUH

#include "kernels/algebra/terms.cuh"

constexpr unsigned VACANT = ~0U;

DEVICE column_cluster *table_of(const product_plan &p, int group) {
  return dynamic_shared<column_cluster>() + (group << p.table_bits);
}

/* Says whether the cluster belongs in the slot, and if so counts the columns that it adds. Most are there
 * already, and need no atomic. */
DEVICE bool try_slot(column_cluster *slot, column_cluster cluster, int &columns) {
  const unsigned long long seen = *reinterpret_cast<volatile unsigned long long *>(slot);
  auto index = unsigned(seen >> 32);
  if (index == VACANT) index = atomicCAS(&slot->index, VACANT, cluster.index);
  if (index != VACANT && index != cluster.index) return false;
  if (cluster.bits & ~unsigned(seen)) columns += __popc(cluster.bits & ~atomicOr(&slot->bits, cluster.bits));
  return true;
}

/* Each lane takes some of a row's entries in A, and makes one probe a turn, wherever it is in them. Returns
 * how many columns it added, or -1 if so many probes found a cluster no slot. */
DEVICE int add_clusters(const product_plan &p, row_range a, int probes) {
  const unsigned table = group_in_block(p) * unsigned(sizeof(column_cluster)) << p.table_bits;
  column_cluster cluster = {};
  const int *named = columns_of(p.a) + a.start;
  const unsigned length = a.length, lanes = group_lanes(p);
  unsigned k = lane_in_group(p), at = 0;
  term_span span = {}, ahead = k < length ? p.spans[named[k]] : term_span{};
  int row_ahead = k + lanes < length ? named[k + lanes] : 0, columns = 0, probes_left = 0;
  while (lanes_where(probes_left || span.count || k < length)) {
    const bool moves = !probes_left && !span.count && k < length;
    if (moves) span = ahead, k += lanes;
    load_if(moves && k < length, ahead, p.spans + row_ahead);
    load_if(moves && k + lanes < length, row_ahead, named + k + lanes);
    if (!probes_left && span.count) {
      cluster = p.clusters[span.start++];
      span.count--;
      at = cluster.index * p.spread >> (32 - p.table_bits);
      probes_left = probes;
    }
    if (!probes_left) continue;
    if (try_slot(&shared_at<column_cluster>(table, int(at)), cluster, columns)) {
      probes_left = 0;
    } else if (--probes_left) {
      at = (at + 1) & ((1U << p.table_bits) - 1);
    } else {
      columns = -1;
      span.count = 0;
      k = length;
    }
  }
  return columns;
}

DEVICE int fill_tables(const product_plan &p, int64_t row, bool wanted, int probes) {
  const int groups = WARP >> p.group_bits;
  const row_range a = wanted ? range_of(p.a, row) : row_range{};
  auto *pairs = reinterpret_cast<uint4 *>(table_of(p, warp_in_block() * groups));
  __syncwarp();
#pragma unroll 1
  for (int i = lane_id(); i < groups << (p.table_bits - 1); i += WARP) pairs[i] = {0, VACANT, 0, VACANT};
  __syncwarp();
  const int columns = add_clusters(p, a, probes);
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
    if (!p.is_in_order) count <= WARP ? sort_by_rank(slots, count) : sort_by_network(slots, count);
    visit(leader, slots, count);
  }
}

#endif
