#include "kernels/csr/entries.h"
#include "kernels/csr/stored.cuh"

/* The indices that a block's entries can have on an axis that is compressed. */
struct index_range {
  int64_t first, end;
};

/* Entry k's index on an axis. One that is out of range is noted. */
DEVICE int32_t input_index(const entry_listing &a, int axis, index_range range, int64_t k) {
  if (a.compressed[axis])
    return int32_t(last_at_most(range.first, range.end, k, [&](int64_t i) { return at(a.input[axis], i); }));
  const int64_t index = at(a.input[axis], k);
  if (index < 0 || index >= a.list.size[axis]) note_first(&a.counts->bad_index[axis], k);
  return int32_t(index);
}

/* Every lane takes part, with neighbouring entries. */
DEVICE void list_entry(const entry_listing &a, index_range range, int64_t wanted) {
  const int64_t count = a.list.values.count, k = smaller(wanted, count - 1);
  const int32_t row = input_index(a, 0, range, k), column = input_index(a, 1, range, k);
  int32_t last_row = from_below(row, 1), last_column = from_below(column, 1);
  if (lane_id() == 0 && k > 0) {
    last_row = input_index(a, 0, range, k - 1);
    last_column = input_index(a, 1, range, k - 1);
  }
  const bool own = wanted < count;
  const bool mirrors = a.list.length > count;
  const int on_diagonal = __popc(lanes_where(own && row == column));
  if (!own) return;
  if ((row < last_row || (row == last_row && column < last_column)) && !a.counts->unsorted)
    atomicOr(&a.counts->unsorted, 1U);
  a.list.index[0][k] = row;
  a.list.index[1][k] = column;
  if (!mirrors) return;
  a.list.index[0][count + k] = row == column ? a.list.size[0] : column;
  a.list.index[1][count + k] = row == column ? a.list.size[1] : row;
  if (row != column) note_first(&a.counts->on_side[row > column], k);
  if (on_diagonal && lane_id() == 0) atomicAdd(&a.counts->on_diagonal, (unsigned long long)on_diagonal);
}

/* A block first finds where its entries begin and end, so that each one's own search is short. */
KERNEL(list_entries, ENCODER_THREADS, 1, const GRID_CONSTANT entry_listing a) {
  constexpr int STRETCH = LISTED_EACH * ENCODER_THREADS;
  __shared__ int32_t bounds[2];
  const int64_t first = int64_t(blockIdx.x) * STRETCH, end = smaller(first + STRETCH, a.list.values.count);
  const int axis = a.compressed[1];
  if (thread_in_block() < 2)
    bounds[thread_in_block()] = a.compressed[axis] ? input_index(a, axis, {0, a.list.size[axis]},
                                                                 thread_in_block() ? end - 1 : first - 1)
                                                   : 0;
  __syncthreads();
  for (int64_t k = first + thread_in_block(); k - lane_id() < end; k += ENCODER_THREADS)
    list_entry(a, {bounds[0], int64_t(bounds[1]) + 1}, k);
}

DEVICE int64_t place_of(const entry_gathering &a, int64_t i) { return a.order.data ? at(a.order, i) : i; }

/* A thread a row, and one more. */
KERNEL(gather_offsets, ENCODER_THREADS, 1, const GRID_CONSTANT entry_gathering a) {
  const int64_t row = thread_in_grid();
  if (row > a.csr.rows) return;
  const auto row_of = [&](int64_t i) { return a.list.index[a.row_axis][place_of(a, i)]; };
  put(a.csr.offsets, row,
      a.offsets.data ? at(a.offsets, row) : last_at_most(-1, a.csr.nnz, row - 1, row_of) + 1);
}

/* This thread's kth entry of a block's stretch. Past the end, the last one is repeated. */
DEVICE int64_t own_entry(int64_t stretch, int k, int64_t count) {
  return smaller((stretch * GATHERED_EACH + k) * ENCODER_THREADS + thread_in_block(), count - 1);
}

KERNEL(gather_entries, ENCODER_THREADS, 1, const GRID_CONSTANT entry_gathering a) {
  int64_t places[GATHERED_EACH];
  int32_t columns[GATHERED_EACH] = {};
  value_bits values[GATHERED_EACH];
#pragma unroll
  for (int k = 0; k < GATHERED_EACH; k++) places[k] = own_entry(blockIdx.x, k, a.csr.nnz);
  if (a.order.data) look_up(a.order, places);
  if (a.csr.columns.data) {
#pragma unroll
    for (int k = 0; k < GATHERED_EACH; k++) columns[k] = a.list.index[!a.row_axis][places[k]];
  }
  fetch_all(a.list.values, places, a.csr.part_bytes, values);
  if (a.list.origins.data) look_up(a.list.origins, places);
#pragma unroll
  for (int k = 0; k < GATHERED_EACH; k++) {
    const int64_t i = own_entry(blockIdx.x, k, INT64_MAX);
    if (i >= a.csr.nnz) return;
    if (a.csr.columns.data) put(a.csr.columns, i, columns[k]);
    if (a.csr.origins.data) put(a.csr.origins, i, places[k]);
    store_parts(a.csr.values, i, values[k], a.csr.parts, a.csr.part_bytes);
  }
}

/* Says whether this thread's entries have mirrors. Their searches go on together. */
DEVICE bool mirror_stretch(const entry_mirroring &a, int64_t stretch) {
  const int32_t *rows = a.list.index[0], *columns = a.list.index[1];
  int64_t places[GATHERED_EACH], ends[GATHERED_EACH];
  int32_t wanted[GATHERED_EACH];
  unsigned left[GATHERED_EACH];
  bool fails = false;
#pragma unroll
  for (int k = 0; k < GATHERED_EACH; k++) {
    const int64_t i = own_entry(stretch, k, a.list.length), before = larger<int64_t>(i - 1, 0);
    wanted[k] = rows[i];
    places[k] = columns[i];
    ends[k] = places[k] + 1;
    fails |= (i > 0) & (rows[before] == wanted[k]) & (columns[before] == places[k]);
  }
  look_up(a.offsets, places);
  look_up(a.offsets, ends);
#pragma unroll
  for (int k = 0; k < GATHERED_EACH; k++) {
    left[k] = unsigned(ends[k] - places[k]);
    fails |= !left[k];
  }
  for (unsigned any = 1; any && !fails;) {
    any = 0;
#pragma unroll
    for (int k = 0; k < GATHERED_EACH; k++) {
      const unsigned half = left[k] / 2;
      places[k] += columns[places[k] + half] <= wanted[k] ? half : 0;
      left[k] -= half;
      any |= left[k] / 2;
    }
  }
  if (!fails) {
#pragma unroll
    for (int k = 0; k < GATHERED_EACH; k++) fails |= columns[places[k]] != wanted[k];
  }
#pragma unroll
  for (int k = 0; k < GATHERED_EACH; k++) put(a.order, own_entry(stretch, k, a.list.length), places[k]);
  return !fails;
}

/* Most patterns that are not symmetric fail at once. */
KERNEL(find_mirrors, ENCODER_THREADS, 1, const GRID_CONSTANT entry_mirroring a) {
  volatile unsigned *fails = a.fails;
  const int64_t stretches = divide_up(a.list.length, GATHERED_EACH * ENCODER_THREADS);
  for (int64_t stretch = blockIdx.x; stretch < stretches && !*fails; stretch += gridDim.x)
    if (!mirror_stretch(a, stretch)) *fails = 1;
}

KERNEL(convert_indices, ENCODER_THREADS, 1, const GRID_CONSTANT index_conversion a) {
  if (thread_in_grid() < a.count) put(a.to, thread_in_grid(), at(a.from, thread_in_grid()) + a.to.base);
}

/* A thread an entry. */
KERNEL(mark_new_columns, ENCODER_THREADS, 1, const GRID_CONSTANT entry_merging a) {
  const int64_t i = thread_in_grid();
  if (i < a.from.nnz) a.firsts[i] = i == 0 || column_at(a.from, i) != column_at(a.from, i - 1);
}

/* A thread a row. */
KERNEL(mark_new_rows, ENCODER_THREADS, 1, const GRID_CONSTANT entry_merging a) {
  const int64_t row = thread_in_grid();
  if (row < a.from.rows && row_length(a.from, row)) a.firsts[row_start(a.from, row)] = 1;
}

/* A thread an entry, and a row. */
KERNEL(merge_entries, ENCODER_THREADS, 1, const GRID_CONSTANT entry_merging a) {
  const int64_t i = thread_in_grid();
  if (i <= a.from.rows) put(a.to.offsets, i, a.firsts[row_start(a.from, i)]);
  if (i == 0 && a.starts.data) put(a.starts, a.to.nnz, a.from.nnz);
  if (i >= a.from.nnz || a.firsts[i + 1] == a.firsts[i]) return;
  const int bytes = a.from.part_bytes;
  value_bits sum = value_at(a.from, i);
  for (int64_t k = i + 1; k < a.from.nnz && a.firsts[k + 1] == a.firsts[k]; k++)
    sum = sum_of(sum, value_at(a.from, k), bytes);
  if (a.starts.data) put(a.starts, a.firsts[i], i);
  put(a.to.columns, a.firsts[i], column_at(a.from, i));
  store_parts(a.to.values, a.firsts[i], sum, a.to.parts, bytes);
}

/* Padding has no origin, and stays zero. */
KERNEL(refresh_values, ENCODER_THREADS, 1, const GRID_CONSTANT value_refresh a) {
  const update_map &map = a.map;
  int64_t places[REFRESHED_EACH], origins[REFRESHED_EACH];
  value_bits values[REFRESHED_EACH];
#pragma unroll
  for (int k = 0; k < REFRESHED_EACH; k++) {
    const int item = k * ENCODER_THREADS + thread_in_block(), plane = item >> a.stretch_bits;
    const int64_t along = ((int64_t(blockIdx.x) - plane) * (1 << a.stretch_bits)) + item;
    places[k] = plane * a.plane_length + along;
    origins[k] =
        plane < map.planes && along < a.plane_length ? at(map.origins, places[k]) : int64_t(NO_ENTRY);
  }
#pragma unroll
  for (int k = 0; k < REFRESHED_EACH; k++)
    if (origins[k] != NO_ENTRY) values[k] = fetch(a.values, origins[k], map.part_bytes);
#pragma unroll
  for (int k = 0; k < REFRESHED_EACH; k++)
    if (origins[k] != NO_ENTRY) store_parts(map.stored, places[k], values[k], map.parts, map.part_bytes);
}

/* A multiply may start early and load its matrix while the kernel before it still runs. After new values that
 * kernel is this one, which itself starts only when they are all in place. */
KERNEL(fence, WARP, 1, const int) {}
