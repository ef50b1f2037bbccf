/* Encodes for SpMM: rows are cut into pieces, pieces are sorted, and their entries are laid side by side. */
#include "kernels/csr/csr.cuh"
#include "kernels/csr/survey.h"
#include "kernels/layouts/spmm.h"

/* A thread a row. Which partials a row gets changes no result. */
KERNEL(count_pieces, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t row = thread_in_grid();
  if (row >= a.csr.rows) return;
  const int64_t pieces = larger<int64_t>(divide_up(row_length(a.csr, row), a.piece_length), 1);
  a.row_pieces[row] = pieces;
  if (pieces == 1) return;
  a.first_partials[row] = int32_t(atomicAdd(&a.counts->partials, (unsigned long long)pieces));
  atomicAdd(pieces > FEW_PIECES ? &a.counts->many : &a.counts->few, 1U);
}

/* A thread a row. The counts start at zero again. */
KERNEL(list_long_rows, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t row = thread_in_grid();
  if (row >= a.csr.rows) return;
  const int32_t pieces = int32_t(a.row_pieces[row + 1] - a.row_pieces[row]);
  if (pieces == 1) return;
  const unsigned place =
      pieces > FEW_PIECES ? a.long_count - 1 - atomicAdd(&a.counts->many, 1U) : atomicAdd(&a.counts->few, 1U);
  a.long_rows[place] = {int32_t(row), a.first_partials[row], pieces};
}

/* A block a window, and a thread a piece. A row's pieces are of nearly one length. */
KERNEL(sort_pieces, WINDOW_PIECES, 1, const GRID_CONSTANT spmm_encoding a) {
  __shared__ int lengths[WINDOW_PIECES];
  const int64_t piece = smaller(thread_in_grid(), a.pieces - 1);
  const int64_t row = last_at_most(0, a.csr.rows, piece, [&](int64_t r) { return a.row_pieces[r]; });
  const int64_t nth = piece - a.row_pieces[row], pieces = a.row_pieces[row + 1] - a.row_pieces[row];
  const int64_t each = row_length(a.csr, row) / pieces, longer = row_length(a.csr, row) % pieces;
  const int length = piece == thread_in_grid() ? int(each + (nth < longer)) : -1;
  lengths[thread_in_block()] = length;
  __syncthreads();
  if (length < 0) return;
  int64_t place = piece - thread_in_block();
  for (int other = 0; other < block_threads(); other++)
    place += lengths[other] > length || (lengths[other] == length && other < thread_in_block());
  a.targets[place] = pieces == 1 ? int32_t(row) : ~int32_t(a.first_partials[row] + nth);
  a.lengths[place] = uint8_t(length);
  put(a.firsts, place, row_start(a.csr, row) + nth * each + smaller(nth, longer));
  if (place % WARP == 0) a.starts[place / WARP] = length;
}

/* A warp a slice. */
KERNEL(fill_slices, ENCODER_THREADS, 1, const GRID_CONSTANT spmm_encoding a) {
  const int64_t piece = thread_in_grid(), slice = warp_in_grid();
  if (slice * WARP >= a.pieces) return;
  const int length = piece < a.pieces ? a.lengths[piece] : 0;
  const int64_t start = a.starts[slice], first = length ? at(a.firsts, piece) : 0;
  unsigned lines = 0;
  for (int64_t depth = 0; depth < a.starts[slice + 1] - start; depth++) {
    const int64_t slot = (start + depth) * WARP + lane_id();
    const int column = depth < length ? column_at(a.csr, first + depth) : -1;
    const unsigned alike =
        __match_any_sync(ALL_LANES, unsigned(column) / unsigned(LINE_BYTES / sizeof(double)));
    lines += __popc(lanes_where(depth < length && lane_id() == first_lane(alike)));
    a.columns[slot] = column;
    put(a.sources, slot, depth < length ? first + depth : int64_t(NO_ENTRY));
  }
  if (lane_id() == 0) atomicAdd(&a.counts->lines, (unsigned long long)lines);
}
