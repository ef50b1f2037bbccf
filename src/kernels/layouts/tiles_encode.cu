/* Encodes and decodes tiles: rows are dealt to accumulators, accumulators cut into tiles, and entries put in
 * buckets. */
#include "kernels/layouts/decode.cuh"
#include "kernels/layouts/tiles.h"

KERNEL(count_accumulators, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  const int64_t row = thread_in_grid();
  if (row < a.csr.rows) a.row_counts[row] = a.undivided ? 1 : divide_up(row_length(a.csr, row), a.rounds / 2);
}

KERNEL(keep_accumulators, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  const int64_t row = thread_in_grid();
  if (row <= a.csr.rows + 1) a.row_accumulators[row] = int32_t(a.row_counts[smaller(row, a.csr.rows)]);
}

/* A thread a cut. Tiles get equal work, in which an accumulator counts as a few entries and a row as one. */
KERNEL(cut_tiles, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  constexpr int ACCUMULATOR_WORK = 2;
  const int64_t cut = thread_in_grid();
  if (cut > a.tiles) return;
  const auto work_before = [&](int64_t row) {
    return row_start(a.csr, row) + ACCUMULATOR_WORK * a.row_counts[row] + row;
  };
  const int64_t total = work_before(a.csr.rows),
                target = total / a.tiles * cut + total % a.tiles * cut / a.tiles;
  const int64_t row = last_at_most(0, a.csr.rows + 1, target, work_before);
  int64_t accumulator = a.row_counts[row];
  if (row < a.csr.rows && !a.whole_rows) {
    const double share = double(target - work_before(row)) / double(work_before(row + 1) - work_before(row));
    accumulator += int64_t(share * double(a.row_counts[row + 1] - accumulator));
  }
  a.starts[cut] = {int32_t(row), int32_t(accumulator), 0};
}

/* A thread a tile. Every tile after the first leaves its first row to the finalize kernel. */
KERNEL(link_tiles, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  const int64_t tile = thread_in_grid();
  if (tile >= a.tiles) return;
  const tile_start start = a.starts[tile], next = a.starts[tile + 1];
  const int64_t opening = last_at_most(0, tile, start.row - 1, [&](int64_t t) { return a.starts[t].row; });
  a.units[tile] = {start.row, start.row < next.row ? int32_t(tile - opening) : 0};
  atomicMax(a.largest, next.accumulator - start.accumulator);
}

/* Where a bucket's i-th entry goes: a warp's lanes take consecutive entries together. */
DEVICE int64_t slot_of(int64_t first_group, unsigned i) {
  return (first_group + i / TILE_GROUP) * TILE_GROUP + i % WARP * TILE_SLOTS + i / WARP % TILE_SLOTS;
}

/* Of the entries from `first` to `end`, `stride` apart, the next by column after the one at `last`, or
 * NO_ENTRY. */
DEVICE int64_t next_by_column(const csr_matrix &csr, int64_t first, int64_t end, int64_t stride,
                              int64_t last) {
  const int floor = last == NO_ENTRY ? -1 : column_at(csr, last);
  int64_t found = NO_ENTRY;
  int least = INT32_MAX;
  for (int64_t position = first; position < end; position += stride) {
    const int column = column_at(csr, position);
    if (column >= least || column < floor + (position <= last)) continue;
    least = column;
    found = position;
  }
  return found;
}

/* A thread an accumulator, which has every so-manyth entry of its row. Counts them, or with PLACE stores
 * them. */
template <bool PLACE>
DEVICE void deal_entries(const tiles_encoding &a) {
  const int64_t accumulator = thread_in_grid();
  if (accumulator >= a.accumulators) return;
  const int64_t row =
      a.undivided ? accumulator
                  : last_at_most(0, a.csr.rows, accumulator, [&](int64_t r) { return a.row_counts[r]; });
  const int64_t tile =
      last_at_most(0, a.tiles, accumulator, [&](int64_t t) { return a.starts[t].accumulator; });
  const int64_t stride = a.row_counts[row + 1] - a.row_counts[row], end = row_start(a.csr, row + 1);
  const double rounds_a_column = double(a.rounds) / double(a.csr.cols);
  const int64_t first = row_start(a.csr, row) + accumulator - a.row_counts[row];
  int64_t position = a.sorted ? first - stride : int64_t(NO_ENTRY);
  for (int left = int(divide_up(end - first, stride)), round = -1; left; left--) {
    position = a.sorted ? position + stride : next_by_column(a.csr, first, end, stride, position);
    const int column = column_at(a.csr, position);
    round = smaller(larger(int(column * rounds_a_column), round + 1), a.rounds - left);
    const int64_t bucket = (tile * a.rounds + round) * a.windows + (column >> WINDOW_BITS);
    const unsigned i = atomicAdd(&a.bucket_entries[bucket], 1U);
    if (!PLACE) continue;
    const int64_t slot = slot_of(a.bucket_groups[bucket], i);
    a.indices[slot] = unsigned(accumulator - a.starts[tile].accumulator) << WINDOW_BITS |
                      unsigned(column) % (1U << WINDOW_BITS);
    put(a.sources, slot, position);
  }
}

KERNEL(count_buckets, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) { deal_entries<false>(a); }
KERNEL(fill_buckets, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) { deal_entries<true>(a); }

/* A thread a bucket. Leaves the counts at zero for fill_buckets. */
KERNEL(size_buckets, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  const int64_t bucket = thread_in_grid();
  if (bucket >= int64_t(a.tiles) * a.rounds * a.windows) return;
  a.bucket_groups[bucket] = divide_up(a.bucket_entries[bucket], TILE_GROUP);
  a.bucket_entries[bucket] = 0;
}

constexpr int SORTED_EACH = 16, SORTED_PIECE = SORTED_EACH * TILE_SORT_THREADS;

/* A counting sort of up to SORTED_PIECE entries, in place, by the top bits of their columns. */
DEVICE void sort_piece(const tiles_encoding &a, int64_t first_group, unsigned count) {
  constexpr unsigned BIN_COLUMNS = (1U << WINDOW_BITS) / SORTED_PIECE;
  __shared__ unsigned bins[SORTED_EACH][TILE_SORT_THREADS];
  const auto bin_of = [&](unsigned index) -> unsigned & {
    const unsigned bin = index % (1U << WINDOW_BITS) / BIN_COLUMNS;
    return bins[bin % SORTED_EACH][bin / SORTED_EACH];
  };
  unsigned index[SORTED_EACH];
  int64_t source[SORTED_EACH];
  __syncthreads();
  for (auto &bin : bins) bin[threadIdx.x] = 0;
  __syncthreads();
#pragma unroll
  for (unsigned k = 0, i = threadIdx.x; k < SORTED_EACH; k++, i += TILE_SORT_THREADS) {
    index[k] = i < count ? a.indices[slot_of(first_group, i)] : 0;
    source[k] = i < count ? at(a.sources, slot_of(first_group, i)) : int64_t(NO_ENTRY);
  }
#pragma unroll
  for (int k = 0; k < SORTED_EACH; k++)
    if (source[k] != NO_ENTRY) atomicAdd(&bin_of(index[k]), 1U);
  __syncthreads();
  unsigned before = 0;
  for (auto &bin : bins) before += bin[threadIdx.x];
  before = block_sum(before).before;
  for (auto &bin : bins) {
    const unsigned entries = bin[threadIdx.x];
    bin[threadIdx.x] = before;
    before += entries;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < SORTED_EACH; k++) {
    if (source[k] == NO_ENTRY) continue;
    const int64_t slot = slot_of(first_group, atomicAdd(&bin_of(index[k]), 1U));
    a.indices[slot] = index[k];
    put(a.sources, slot, source[k]);
  }
}

/* A block a round of a tile: writes its groups' headers, and sorts what is more than a group. */
KERNEL(finish_buckets, TILE_SORT_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  const unsigned tile = blockIdx.x / a.rounds, round = blockIdx.x % a.rounds;
  const int64_t first_bucket = int64_t(blockIdx.x) * a.windows;
  if (thread_in_block() == 0 && int(round) == a.rounds - 1)
    a.starts[tile + 1].group = int32_t(a.bucket_groups[first_bucket + a.windows]);
  for (int window = 0; window < a.windows; window++) {
    const unsigned count = a.bucket_entries[first_bucket + window];
    if (!count) continue;
    const int64_t first_group = a.bucket_groups[first_bucket + window];
    for (unsigned group = threadIdx.x; group * TILE_GROUP < count; group += TILE_SORT_THREADS)
      a.headers[first_group + group] = round << ROUND_SHIFT | unsigned(window);
    for (unsigned done = 0; done + TILE_GROUP < count; done += SORTED_PIECE)
      sort_piece(a, first_group + done / TILE_GROUP, smaller<unsigned>(count - done, SORTED_PIECE));
  }
}

/* A warp a group. Shared memory serves a warp's sums in phases of 128 bytes, so entries whose sums lie in the
 * same banks are dealt out to different phases. */
KERNEL(spread_banks, ENCODER_THREADS, 1, const GRID_CONSTANT tiles_encoding a) {
  __shared__ int block_counts[ENCODER_THREADS / WARP][WARP];
  if (warp_in_grid() >= a.starts[a.tiles].group) return;
  int *counts = block_counts[warp_in_block()];
  const unsigned phases = unsigned(a.csr.parts * a.csr.part_bytes) / 4, banks = WARP / phases;
  const int64_t first = thread_in_grid() * TILE_SLOTS;
  unsigned index[TILE_SLOTS], bank[TILE_SLOTS];
  int64_t source[TILE_SLOTS];
  int rank[TILE_SLOTS];
  counts[lane_id()] = 0;
  __syncwarp();
#pragma unroll
  for (int k = 0; k < TILE_SLOTS; k++) {
    index[k] = a.indices[first + k];
    source[k] = at(a.sources, first + k);
    bank[k] = (index[k] >> WINDOW_BITS) % banks + k * banks;
    rank[k] = atomicAdd(&counts[bank[k]], 1);
  }
  __syncwarp();
  const int before = warp_inclusive_sum(counts[lane_id()]) - counts[lane_id()];
#pragma unroll
  for (int k = 0; k < TILE_SLOTS; k++) {
    const unsigned place = from_lane(before, int(bank[k])) + rank[k];
    const int64_t slot = slot_of(warp_in_grid(), k * WARP + place % phases * banks + place % WARP / phases);
    a.indices[slot] = index[k];
    put(a.sources, slot, source[k]);
  }
}

/* The order within a round is left to chance, but no two of its entries have one accumulator. */
KERNEL(decode_tiles, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT tiles_view view) {
  if (thread_in_grid() >= a.count) return;
  const int64_t group = thread_in_grid() / TILE_GROUP;
  const unsigned index = view.indices[thread_in_grid()];
  if (a.list.ties) a.list.ties[thread_in_grid()] = int32_t(index >> WINDOW_BITS);
  if (index == ~0U) return put_indices(a, thread_in_grid(), a.list.size[0], a.list.size[1]);
  const int64_t tile =
      last_at_most(0, view.rows.count, group, [&](int64_t t) { return view.starts[t].group; });
  const tile_start start = view.starts[tile];
  const int64_t accumulator = start.accumulator + int64_t(index >> WINDOW_BITS);
  const int64_t row = !view.row_accumulators
                          ? accumulator
                          : last_at_most(start.row, int64_t(view.starts[tile + 1].row) + 1, accumulator,
                                         [&](int64_t r) { return view.row_accumulators[r]; });
  put_indices(a, thread_in_grid(), row,
              view.headers[group] % (1U << ROUND_SHIFT) << WINDOW_BITS | index % (1U << WINDOW_BITS));
  put_from_share(a, thread_in_grid(), view.values, thread_in_grid() / TILE_SLOTS,
                 int(threadIdx.x % TILE_SLOTS), TILE_SLOTS);
}
