/* Encodes for SpMM: rows are stacked and cut into pieces, pieces are sorted, and their entries are laid side
 * by side. */
#include "kernels/csr/survey.h"
#include "kernels/layouts/decode.cuh"
#include "kernels/layouts/spmm.cuh"

/* Every thread of the block takes part. */
DEVICE void tally(unsigned long long *total, int64_t share) {
  const long long sum = block_sum((long long)share).total;
  if (thread_in_block() == 0 && sum) atomicAdd(total, (unsigned long long)sum);
}

/* Whether each lane's row, of `length` entries from `start` on, has the columns of the row before it. The
 * warp compares those that may, one after another. */
DEVICE bool repeats(const csr_matrix &csr, bool may, int64_t start, int length) {
  const auto differs = [&](int64_t position, int back) {
    return column_at(csr, position) != column_at(csr, position - back);
  };
  bool same = may && !differs(start, length) && !differs(start + length - 1, length);
  for (unsigned left = lanes_where(same && length > 2); left; left &= left - 1) {
    const int lane = first_lane(left), count = from_lane(length, lane);
    const int64_t from = from_lane((long long)start, lane);
    bool found = false;
    for (int i = lane_id(); i < count; i += WARP) found |= differs(from + i, count);
    if (lanes_where(found) && lane == lane_id()) same = false;
  }
  return same;
}

/* A thread a row. A block's run of like rows is cut into the fewest stacks, of nearly one height. */
KERNEL(stack_rows, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  __shared__ bool follows[ENCODER_THREADS + 1];
  const int64_t row = thread_in_grid(), length = row < a.csr.rows ? row_length(a.csr, row) : 0;
  const int own = thread_in_block();
  const bool may = own && length && length <= a.longest_stacked && length == row_length(a.csr, row - 1);
  follows[own] = repeats(a.csr, may, may ? row_start(a.csr, row) : 0, int(length));
  if (own == 0) follows[ENCODER_THREADS] = false;
  __syncthreads();
  int first = own, end = own + 1;
  while (follows[first]) first--;
  while (follows[end]) end++;
  const int run = end - first, stacks = int(divide_up(run, TALLEST_STACK)), low = run / stacks;
  const int in_taller = run % stacks * (low + 1), nth = own - first;
  const int height = nth < in_taller ? (nth % (low + 1) ? 0 : low + 1) : ((nth - in_taller) % low ? 0 : low);
  if (row < a.csr.rows) a.row_heights[row] = uint8_t(height);
  tally(&a.counts->followers, height ? 0 : length);
}

/* A thread a row. Which partials a row gets changes no result. */
KERNEL(count_pieces, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t row = thread_in_grid();
  int64_t pieces = 0;
  if (row < a.csr.rows) {
    if (a.counts->followers < a.least_followers) a.row_heights[row] = 1;
    const unsigned height = a.row_heights[row];
    if (height) pieces = larger<int64_t>(divide_up(row_length(a.csr, row), a.piece_length), 1);
    a.row_pieces[row] = pieces;
    if (pieces > 1) {
      a.first_partials[row] = int32_t(atomicAdd(&a.counts->partials, (unsigned long long)pieces * height));
      atomicAdd(pieces > FEW_PIECES ? &a.counts->many : &a.counts->few, height);
    }
  }
  tally(&a.counts->pieces, pieces);
}

/* A thread a row. */
KERNEL(list_long_rows, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t row = thread_in_grid();
  if (row >= a.csr.rows) return;
  const int32_t pieces = int32_t(a.row_pieces[row + 1] - a.row_pieces[row]), height = a.row_heights[row];
  for (int32_t nth = 0; nth < height && pieces > 1; nth++) {
    const int32_t first = a.first_partials[row] + nth;
    const int32_t place = pieces > FEW_PIECES ? a.long_count - 1 - int(atomicAdd(&a.counts->listed_many, 1U))
                                              : int(atomicAdd(&a.counts->listed_few, 1U));
    a.long_rows[place] = {int32_t(row) + nth, first, pieces, height};
    for (int32_t piece = 0; piece < pieces; piece++) a.owners[first + piece * height] = place;
  }
}

/* A block a window, and a thread a piece. */
KERNEL(sort_pieces, WINDOW_PIECES, 1, const GRID_CONSTANT spmm_encoding a) {
  __shared__ int keys[WINDOW_PIECES];
  const int64_t piece = smaller(thread_in_grid(), a.pieces - 1);
  const int64_t row = last_at_most(0, a.csr.rows, piece, [&](int64_t r) { return a.row_pieces[r]; });
  const int64_t nth = piece - a.row_pieces[row], pieces = a.row_pieces[row + 1] - a.row_pieces[row];
  const int length = int(divide_up(row_length(a.csr, row) - nth, pieces)), height = a.row_heights[row],
            key = piece == thread_in_grid() ? height << 16 | length : -1;
  keys[thread_in_block()] = key;
  __syncthreads();
  if (key < 0) return;
  int64_t place = piece - thread_in_block();
  for (int other = 0; other < block_threads(); other++)
    place += keys[other] > key || (keys[other] == key && other < thread_in_block());
  a.targets[place] = pieces == 1 ? int32_t(row) : ~int32_t(a.first_partials[row] + nth * height);
  a.lengths[place] = uint8_t(length);
  if (a.heights) a.heights[place] = uint8_t(height);
  a.piece_rows[place] = int32_t(row);
  put(a.firsts, place, row_start(a.csr, row) + nth);
}

/* A thread a piece. It counts the slots of each slice. */
KERNEL(measure_slices, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t piece = thread_in_grid(), slice = piece / SLICE_PIECES;
  int depth = piece < a.pieces ? a.lengths[piece] : 0, height = piece < a.pieces ? height_of(a, piece) : 0;
  for (int bit = 1; bit < SLICE_PIECES; bit *= 2) {
    depth = larger(depth, from_across(depth, bit));
    height = larger(height, from_across(height, bit));
  }
  if (piece >= a.pieces || piece % SLICE_PIECES) return;
  a.starts[slice] = int64_t(depth) * SLICE_PIECES;
  if (a.heights) a.value_starts[slice] = int64_t(depth) * height * SLICE_PIECES;
}

/* A thread a piece, and one for each that the last slice lacks. */
KERNEL(fill_slices, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t piece = thread_in_grid(), slice = piece / SLICE_PIECES;
  const bool is_piece = piece < a.pieces, has_slots = slice * SLICE_PIECES < a.pieces;
  const piece_place place(a, has_slots ? piece : 0, a.heights);
  const int length = is_piece ? a.lengths[piece] : 0, height = is_piece ? height_of(a, piece) : 0;
  const int depths = has_slots ? int((a.starts[slice + 1] - a.starts[slice]) / SLICE_PIECES) : 0;
  const int planes =
      a.heights && depths ? int(a.value_starts[slice + 1] - a.value_starts[slice]) / place.plane : 1;
  const int64_t first = length ? at(a.firsts, piece) : 0, row = length ? a.piece_rows[piece] : 0,
                below = row_length(a.csr, row), step = a.row_pieces[row + 1] - a.row_pieces[row];
  unsigned lines = 0;
  for (int64_t depth = 0, deepest = -warp_least(-depths); depth < deepest; depth++) {
    const int column = depth < length ? column_at(a.csr, first + depth * step) : -1;
    const unsigned alike =
        __match_any_sync(ALL_LANES, unsigned(column) / unsigned(LINE_BYTES / sizeof(double)));
    lines += __popc(lanes_where(depth < length && lane_id() == first_lane(alike)));
    if (depth >= depths) continue;
    a.columns[place.columns + depth * SLICE_PIECES] = column;
    for (int64_t h = 0; h < planes; h++)
      put(a.sources, place.values + depth * SLICE_PIECES + h * place.plane,
          depth < length && h < height ? first + depth * step + h * below : int64_t(NO_ENTRY));
  }
  tally(&a.counts->lines, lane_id() ? 0 : lines);
}

/* Calls use(row, which of its pieces this is, how many it has, which of the stack it is) for each row of this
 * thread's piece. */
template <class F>
DEVICE void for_rows(const spmm_view &a, F use) {
  const int64_t piece = thread_in_grid();
  for (int h = 0; piece < a.pieces && h < height_of(a, piece); h++) {
    const int32_t target = a.targets[piece];
    const long_row row = target < 0 ? a.long_rows[a.owners[~target + h]] : long_row{target + h, 0, 1, 1};
    use(row.row, target < 0 ? (~target + h - row.first_partial) / row.apart : 0, row.pieces, h);
  }
}

KERNEL(count_spmm_rows, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT spmm_view view) {
  for_rows(view, [&](int32_t row, int, int, int) {
    atomicAdd(reinterpret_cast<unsigned long long *>(&a.starts[row]),
              (unsigned long long)view.lengths[thread_in_grid()]);
  });
}

KERNEL(decode_spmm, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a, const GRID_CONSTANT spmm_view view) {
  for_rows(view, [&](int32_t row, int nth, int pieces, int64_t h) {
    const piece_place place(view, thread_in_grid(), view.heights);
    int64_t to = a.starts[row] + nth;
    for (int64_t depth = 0; depth < view.lengths[thread_in_grid()]; depth++, to += pieces) {
      put_indices(a, to, row, view.columns[place.columns + depth * SLICE_PIECES]);
      put_stored(a, to, {view.values, view.values, 0, false},
                 place.values + depth * SLICE_PIECES + h * place.plane);
    }
  });
}
