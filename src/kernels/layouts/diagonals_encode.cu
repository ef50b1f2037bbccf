/* Encodes and decodes diagonals. A sample only proposes them: each entry is then checked, bit for bit. */
#include "kernels/layouts/decode.cuh"
#include "kernels/layouts/diagonals.h"

DEVICE bool has_entry(const csr_matrix &csr, int64_t row, int64_t column, const value_bits &value) {
  if (row >= csr.rows || row_length(csr, row) > LONGEST_DIAGONAL_ROW) return false;
  for (int64_t i = row_start(csr, row); i < row_start(csr, row + 1); i++)
    if (column_at(csr, i) == column) return value_at(csr, i) == value;
  return false;
}

/* A thread an entry. One row comes from each equal share of the rows, at a place that follows no grid. */
KERNEL(sample_rows, ENCODER_THREADS, 1, const GRID_CONSTANT row_sampling a) {
  const int64_t sample = thread_in_grid() / SAMPLED_ENTRIES, k = thread_in_grid() % SAMPLED_ENTRIES;
  if (sample >= a.rows) return;
  const int64_t first = sample * a.csr.rows / a.rows, end = (sample + 1) * a.csr.rows / a.rows;
  const int64_t row = first + scramble(scramble(uint64_t(sample))) % (end - first),
                length = row_length(a.csr, row);
  sampled_entry entry = {};
  if (k < length && length <= LONGEST_DIAGONAL_ROW) {
    const int64_t i = row_start(a.csr, row) + k, column = column_at(a.csr, i);
    const value_bits value = value_at(a.csr, i);
    entry = {value, int32_t(column - row), true, has_entry(a.csr, column, row, value)};
  }
  a.entries[thread_in_grid()] = entry;
}

/* Rows are usually sorted, so the search starts after the last diagonal found. */
DEVICE int find_diagonal(const diagonal_set &set, int offset, int after) {
  for (int tried = 0, d = after; tried < set.count; tried++) {
    d = d + 1 < set.count ? d + 1 : 0;
    if (set.offset[d] == offset) return d;
  }
  return -1;
}

/* Puts an entry on diagonal d if it belongs there in this pass. */
DEVICE bool take(const diagonals_encoding &a, int d, int64_t row, int64_t position) {
  const int64_t array = a.set.start[d];
  if (a.mirrors != (a.set.shift[d] != 0)) return false;
  if (d >= a.set.stored_end) return value_at(a.csr, position) == a.set.constant[d];
  if (!a.mirrors) {
    put(a.sources, array + row, position);
    return true;
  }
  const int64_t image_row = row + a.set.offset[d];
  const int64_t image = image_row < a.csr.rows ? at(a.sources, array + image_row) : int64_t(NO_ENTRY);
  return image != NO_ENTRY && value_at(a.csr, image) == value_at(a.csr, position);
}

template <class Mask>
DEVICE void take_row(const diagonals_encoding &a, int64_t row, Mask &mask) {
  const int64_t start = row_start(a.csr, row), length = row_length(a.csr, row);
  uint64_t taken = a.mirrors ? a.taken[row] : 0;
  unsigned filled = a.mirrors ? mask : 0;
  for (int k = 0, d = -1; k < length && length <= LONGEST_DIAGONAL_ROW; k++) {
    if (taken >> k & 1) continue;
    d = find_diagonal(a.set, int(column_at(a.csr, start + k) - row), d);
    if (d < 0 || filled >> d & 1 || !take(a, d, row, start + k)) continue;
    filled |= 1U << d;
    taken |= uint64_t(1) << k;
  }
  mask = Mask(filled);
  a.taken[row] = taken;
  a.leftovers[row] = length - __popcll(taken);
}

/* A thread a row. */
KERNEL(take_diagonals, ENCODER_THREADS, 1, const GRID_CONSTANT diagonals_encoding a) {
  const int64_t row = thread_in_grid();
  if (row >= a.csr.rows) return;
  switch (mask_bytes(a.set.count)) {
  case 1: return take_row(a, row, static_cast<uint8_t *>(a.masks)[row]);
  case 2: return take_row(a, row, static_cast<uint16_t *>(a.masks)[row]);
  default: return take_row(a, row, static_cast<uint32_t *>(a.masks)[row]);
  }
}

/* A thread an entry of the remainder. */
KERNEL(order_leftovers, ENCODER_THREADS, 1, const GRID_CONSTANT diagonals_encoding a) {
  const int64_t i = thread_in_grid();
  if (i >= a.leftovers[a.csr.rows]) return;
  const int64_t row = last_at_most(0, a.csr.rows, i, [&](int64_t r) { return a.leftovers[r]; });
  int64_t k = i - a.leftovers[row];
  for (uint64_t taken = a.taken[row]; taken && __ffsll((long long)taken) - 1 <= k; taken &= taken - 1) k++;
  put(a.order, i, row_start(a.csr, row) + k);
}

DEVICE unsigned mask_of(const diagonals_view &view, int64_t row) {
  return unsigned(load_parts(view.masks, row, 1, view.mask_bytes).part[0]);
}

/* A block takes so many rows as it has threads, in both. */
KERNEL(count_diagonals, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT diagonals_view view) {
  if (thread_in_grid() < view.rows) a.starts[thread_in_grid()] = __popc(mask_of(view, thread_in_grid()));
}

/* Each row comes out sorted. Lanes read different diagonals, which from the parameters would take turns. */
KERNEL(decode_diagonals, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT diagonals_view view) {
  __shared__ struct {
    value_bits constant;
    int64_t start;
    int32_t offset;
    unsigned to_the_left; /* a bit for each such diagonal */
  } diagonals[MOST_DIAGONALS];
  __shared__ int64_t starts[ENCODER_THREADS];
  __shared__ unsigned masks[ENCODER_THREADS];
  const diagonal_set &set = view.set;
  const int own = thread_in_block();
  if (own < set.count) {
    unsigned to_the_left = 0;
    for (int d = 0; d < set.count; d++) to_the_left |= unsigned(set.offset[d] < set.offset[own]) << d;
    diagonals[own] = {set.constant[own], set.start[own] + set.shift[own], set.offset[own], to_the_left};
  }
  masks[own] = thread_in_grid() < view.rows ? mask_of(view, thread_in_grid()) : 0;
  starts[own] = a.starts[smaller<int64_t>(thread_in_grid(), view.rows)];
  __syncthreads();
  for (int i = own; i < set.count * ENCODER_THREADS; i += ENCODER_THREADS) {
    const int in_block = i / set.count, d = i % set.count;
    if (!(masks[in_block] >> d & 1)) continue;
    const int64_t row = thread_in_grid() - own + in_block,
                  place = starts[in_block] + __popc(masks[in_block] & diagonals[d].to_the_left);
    put_indices(a, place, row, row + diagonals[d].offset);
    if (d < set.stored_end)
      put_stored(a, place, view.values, diagonals[d].start + row);
    else
      put_value(a, place, diagonals[d].constant);
  }
}
