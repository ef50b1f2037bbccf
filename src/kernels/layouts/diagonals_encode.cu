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

KERNEL(decode_diagonals, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT diagonals_view view) {
  if (thread_in_grid() >= a.count) return;
  const int64_t row = thread_in_grid() / view.set.count;
  const int d = int(thread_in_grid() % view.set.count);
  if (!(load_parts(view.masks, row, 1, view.mask_bytes).part[0] >> d & 1))
    return put_nothing(a, thread_in_grid());
  put_indices(a, thread_in_grid(), row, row + view.set.offset[d]);
  if (d < view.set.stored_end)
    put_stored(a, thread_in_grid(), view.values, view.set.start[d] + row + view.set.shift[d]);
  else
    put_value(a, thread_in_grid(), view.set.constant[d]);
}
