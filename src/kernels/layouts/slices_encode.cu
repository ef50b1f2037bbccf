/* Encodes and decodes slices: rows are given seats, then each slice is measured, and then it is filled. */
#include "kernels/layouts/decode.cuh"
#include "kernels/layouts/slices.cuh"
#include "kernels/layouts/values.cuh"

/* The fewest doublings of `room` that make it `length`. */
DEVICE int doublings(int64_t length, int64_t room) {
  int bits = 0;
  while (room << bits < length) bits++;
  return bits;
}

DEVICE bool is_long(const slices_encoding &a, int64_t length) { return length > int64_t(a.width) * WARP; }

struct long_cut {
  int kind, pieces;
};

/* The entries that a long row has in each of its slices, but for the last few. */
DEVICE int64_t piece_entries(const slice &s, int64_t length) {
  return divide_up(length, int64_t(s.pieces) * WARP) * WARP;
}

/* A block takes wider slices before a row is left to a relay. */
DEVICE long_cut cut_of(const slices_encoding &a, int64_t length) {
  const int bits = smaller(doublings(length, int64_t(a.width) * WARP), a.warp_bits);
  const int64_t block = int64_t(WARP) << a.warp_bits;
  const int64_t blocks = length <= a.long_width * block ? 1 : divide_up(length, a.width * block);
  return {bits - 1, int(blocks) << bits};
}

/* A short row's seat is | slice in the window | first lane: 5 | lane bits: 3 |, and a long row's is its first
 * slice among those of its kind. A block a window, and a thread a row. */
KERNEL(seat_rows, TALLEST_WINDOW, 1, const GRID_CONSTANT slices_encoding a) {
  __shared__ uint4 keys[TALLEST_WINDOW / 4];
  const int64_t row = thread_in_grid(), length = row < a.csr.rows ? row_length(a.csr, row) : 0;
  const bool seated = row < a.csr.rows && !is_long(a, length);
  const int bits = seated ? doublings(length, a.width) : -1;
  const int width = seated ? (int(length) + (1 << bits) - 1) >> bits : 0;
  const unsigned key =
      unsigned(((bits + 1) << LENGTH_BITS | width) * TALLEST_WINDOW + TALLEST_WINDOW - 1 - thread_in_block());
  unsigned *own_key = &keys[0].x + thread_in_block();
  *own_key = key;
  if (is_long(a, length)) {
    slice_counts *counts = reinterpret_cast<slice_counts *>(a.window_slices + gridDim.x);
    const long_cut cut = cut_of(a, length);
    a.seats[row] = uint32_t(atomicAdd(&counts->long_slices[cut.kind], (unsigned long long)cut.pieces));
  }
  __syncthreads();
  int rank = thread_in_block();
  if (__syncthreads_or(rank && own_key[-1] < key)) {
    rank = 0;
#pragma unroll 4
    for (int i = 0; i < block_threads() / 4; i++) {
      const uint4 four = keys[i];
      rank += (four.x > key) + (four.y > key) + (four.z > key) + (four.w > key);
    }
  }
  int placed = 0, slices = 0; /* shorter rows fill up the last slice of longer ones */
  for (int level = WARP_BITS; level >= 0; level--) {
    const int each = WARP_BITS - level, waiting = larger(__syncthreads_count(bits >= level) - placed, 0);
    const int more = (waiting + (1 << each) - 1) >> each, own = rank - placed;
    if (seated && own >= 0 && own < more << each)
      a.seats[row] = unsigned((slices * WARP + (own << level)) << 3 | level);
    placed += more << each;
    slices += more;
  }
  if (thread_in_block() == 0) a.window_slices[blockIdx.x] = slices;
}

DEVICE uint16_t mark_of(int row_in_window, int64_t length, int lane, int lane_bits) {
  const int entries = int((length - lane + (1 << lane_bits) - 1) >> lane_bits);
  return uint16_t(row_in_window << LENGTH_BITS | (entries + 1));
}

/* Every lane takes part. */
DEVICE void mark_long_row(const slices_encoding &a, int64_t row) {
  const long_cut cut = cut_of(a, row_length(a.csr, row));
  const int first = a.first_long[cut.kind] + int(a.seats[row]);
  for (int piece = lane_id(); piece < cut.pieces; piece += WARP) {
    slice &s = a.slices[first + piece];
    s.spread = uint8_t((WARP << (cut.kind + 1)) - 1);
    s.first_row = int32_t(row);
    s.piece = uint32_t(piece);
    s.pieces = uint32_t(cut.pieces);
  }
}

/* Where the short rows' i-th slice goes. The first strands have a block more than the others. */
DEVICE int64_t short_place(const slices_encoding &a, unsigned i) {
  const unsigned blocks = unsigned(a.count - a.first_short) >> a.warp_bits, strands = unsigned(a.strands);
  const unsigned block = i >> a.warp_bits, length = blocks / strands, longer = blocks % strands;
  const unsigned strand = block < longer * (length + 1) ? block / (length + 1) : (block - longer) / length;
  const unsigned turn = block - strand * length - smaller(strand, longer);
  return a.first_short + ((turn * strands + strand) << a.warp_bits) + (i - (block << a.warp_bits));
}

/* A block a window, and a thread a row. The slices and the marks are zero. */
KERNEL(mark_rows, TALLEST_WINDOW, 1, const GRID_CONSTANT slices_encoding a) {
  const int64_t row = thread_in_grid(), length = row < a.csr.rows ? row_length(a.csr, row) : 0;
  for (unsigned lanes = lanes_where(is_long(a, length)); lanes; lanes &= lanes - 1)
    mark_long_row(a, row - lane_id() + first_lane(lanes));
  if (row >= a.csr.rows || is_long(a, length)) return;
  const unsigned seat = a.seats[row] / 8;
  const int bits = int(a.seats[row] % 8);
  const int64_t first =
      short_place(a, unsigned(a.window_slices[blockIdx.x]) + seat / WARP) * WARP + seat % WARP;
  for (int lane = 0; lane < 1 << bits; lane++)
    a.marks[first + lane] = mark_of(thread_in_block(), length, lane, bits);
  if (first % WARP) return;
  a.slices[first / WARP].spread = uint8_t((1 << bits) - 1);
  a.slices[first / WARP].first_row = int32_t(row - thread_in_block());
}

/* A lane's entries in the CSR. */
struct lane_source {
  unsigned mark;
  int64_t first = 0;
  int stride, entries;

  DEVICE lane_source(const slices_encoding &a, const slice &s)
      : mark(a.marks[thread_in_grid()]), stride(lanes_of(s)) {
    if (is_long(s)) {
      const int64_t length = row_length(a.csr, s.first_row), most = piece_entries(s, length);
      first = s.piece * most;
      mark = mark_of(0, larger<int64_t>(smaller(length - first, most), 0), lane_id(), WARP_BITS);
    }
    if (mark) first += row_start(a.csr, row_of(s, mark)) + lane_in_row(s);
    entries = entries_of(mark);
  }

  DEVICE int64_t position(int k) const { return first + int64_t(k) * stride; }
};

struct range {
  int least = INT32_MAX, most = INT32_MIN;

  DEVICE void take(int value) {
    least = smaller(least, value);
    most = larger(most, value);
  }

  DEVICE void join_lanes() {
    least = warp_least(least);
    most = ~warp_least(~most);
  }

  DEVICE unsigned span() const { return least < most ? unsigned(most) - unsigned(least) : 0; }
};

/* The lanes of the rows in which some lane differs. */
DEVICE unsigned whole_rows(bool differs, int lanes) {
  const unsigned row = ALL_LANES >> (WARP - lanes) << (lane_id() & -lanes);
  return lanes_where(lanes_where(differs) & row);
}

/* A warp a slice. */
KERNEL(measure_slices, ENCODER_THREADS, 1, const GRID_CONSTANT slices_encoding a) {
  const int64_t index = warp_in_grid();
  if (index >= a.count) return;
  slice s = a.slices[index];
  const lane_source lane(a, s);
  const int width = larger(~warp_least(~lane.entries), 0), row = int(lane.mark >> LENGTH_BITS);
  const int rows_on = row - from_below(row, lane.stride % WARP);
  const bool leads = lane.entries > from_below(lane.entries, lane.stride % WARP) || lane_id() < lane.stride;
  bool differs[2] = {leads, leads}; /* unanchored, and anchored */
  range steps, firsts[2];
  int before = 0;
#pragma unroll 4
  for (int k = 0; k < width; k++) {
    const int column = k < lane.entries ? column_at(a.csr, lane.position(k)) : 0;
    const int moved = column - from_below(column, lane.stride % WARP);
    if (k >= lane.entries) continue;
    for (int anchored = 0; anchored < 2; anchored++) {
      differs[anchored] |= moved != anchored * rows_on;
      if (!k) firsts[anchored].take(column - anchored * row);
    }
    if (k) steps.take(column - before);
    before = column;
  }
  const unsigned own[2] = {whole_rows(differs[0], lane.stride), whole_rows(differs[1], lane.stride)};
  const bool anchored = __popc(own[1]) < __popc(own[0]);
  const unsigned own_lists = anchored ? own[1] : own[0];
  range first = anchored ? firsts[1] : firsts[0];
  first.join_lanes();
  steps.join_lanes();
  const unsigned span = larger(first.span(), steps.span());
  if (!is_long(s)) {
    s.list_ends = unsigned(uint64_t(own_lists) >> lane.stride);
    s.anchored = anchored;
  }
  s.width = uint8_t(width);
  s.code_bytes = uint8_t(span <= UINT8_MAX ? 1 : span <= UINT16_MAX ? 2 : 4);
  s.slot_bytes = uint8_t(divide_up(__popc(own_lists) * s.code_bytes, 4) * 4);
  s.bias = unsigned(steps.least);
  s.base = unsigned(first.least) - s.bias;
  a.marks[thread_in_grid()] = uint16_t(lane.mark);
  if (lane_id()) return;
  a.slices[index] = s;
  a.sizes[index] = int64_t(width) << 32 | divide_up(width * s.slot_bytes / 4, SECTOR_WORDS);
}

/* A warp a slice. */
KERNEL(fill_slices, ENCODER_THREADS, 1, const GRID_CONSTANT slices_encoding a) {
  const int64_t index = warp_in_grid();
  if (index >= a.count) return;
  slice s = a.slices[index];
  s.first_slot = uint32_t(a.sizes[index] >> 32);
  s.first_sector = uint32_t(a.sizes[index]);
  const lane_source lane(a, s);
  if (lane_id() < lane.stride || s.list_ends >> (lane_id() - lane.stride) & 1) {
    lane_list list(s, a.codes, lane.mark);
    for (int k = 0; k < s.width; k++, list.word += list.stride) {
      const unsigned column =
          k < lane.entries ? unsigned(column_at(a.csr, lane.position(k))) : list.column + list.bias;
      store_bits(const_cast<char *>(list.word) + list.byte, column - list.column - list.bias, s.code_bytes);
      list.column = column;
    }
  }
  for (int k = 0; k < s.width && a.values.stored; k++)
    store_value(a.values, (int64_t(s.first_slot) + k) * WARP + lane_id(),
                k < lane.entries ? lane.position(k) : int64_t(NO_ENTRY));
  __syncwarp();
  if (lane_id() == 0) a.slices[index] = s;
}

/* A warp a slice, in both. */
KERNEL(count_slices, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT slices_view view) {
  if (warp_in_grid() >= view.count) return;
  const slice s = view.slices[warp_in_grid()];
  const unsigned mark = view.marks[thread_in_grid()];
  int entries = larger(entries_of(mark), 0);
  for (int bit = 1; bit < lanes_of(s); bit *= 2) entries += from_across(entries, bit);
  if (entries && !lane_in_row(s))
    atomicAdd(reinterpret_cast<unsigned long long *>(&a.starts[row_of(s, mark)]),
              (unsigned long long)entries);
}

/* A few slots' columns pass through shared memory, so that neighbouring lanes write a row's neighbouring
 * entries. */
KERNEL(decode_slices, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT slices_view view) {
  constexpr int SLOTS = 16, BATCH = 4;
  __shared__ unsigned block_columns[ENCODER_THREADS / WARP][SLOTS][WARP + 1];
  if (warp_in_grid() >= view.count) return;
  auto &columns = block_columns[warp_in_block()];
  const slice s = view.slices[warp_in_grid()];
  const unsigned mark = view.marks[thread_in_grid()], lanes = lanes_of(s);
  const int64_t *start = &a.starts[row_of(s, mark)];
  const int64_t first = *start + (is_long(s) ? s.piece * piece_entries(s, start[1] - *start) : 0);
  const int lane_bits = first_lane(lanes);
  lane_list list(s, view.codes, mark);
  for (int done = 0; done < s.width; done += SLOTS) {
    const unsigned slots = smaller(s.width - done, SLOTS), inverse = (1U << 16) / slots + 1;
    unsigned codes[SLOTS] = {};
#pragma unroll
    for (unsigned k = 0; k < SLOTS; k++, list.word += list.stride)
      load_if(k < slots, codes[k], reinterpret_cast<const unsigned *>(list.word));
    __syncwarp();
#pragma unroll
    for (unsigned k = 0; k < SLOTS; k++) columns[k][lane_id()] = list.next_column(codes[k]);
    __syncwarp();
    for (unsigned turn = 0; turn < slots; turn += BATCH) {
      unsigned slot[BATCH] = {}, lane[BATCH] = {};
      value_bits values[BATCH];
      const auto stored = [&](int b) { return (int64_t(s.first_slot) + done + slot[b]) * WARP + lane[b]; };
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        const unsigned i = smaller(turn + b, slots - 1) * WARP + lane_id(),
                       row = (i >> lane_bits) * inverse >> 16;
        slot[b] = (i >> lane_bits) - row * slots;
        lane[b] = (row << lane_bits) + (i & (lanes - 1));
        values[b] = stored_value(a, view.values, stored(b));
      }
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        const unsigned its_mark = from_lane(mark, int(lane[b]));
        const int64_t place =
            from_lane(first, int(lane[b])) + (((done + slot[b]) << lane_bits) + (lane[b] & (lanes - 1)));
        if (turn + b >= slots || done + int(slot[b]) >= entries_of(its_mark)) continue;
        put_indices(a, place, row_of(s, its_mark), columns[slot[b]][lane[b]]);
        put_value(a, place, values[b]);
        put_origin(a, place, stored(b));
      }
    }
  }
}
