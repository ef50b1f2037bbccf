/* Encodes and decodes segments: rows are placed, then slots are filled with their sources, then indices are
 * written. */
#include "kernels/layouts/decode.cuh"
#include "kernels/layouts/segments.h"

/* With LIST, writes out the rows that are not empty; without, counts them. */
template <bool LIST>
DEVICE void visit_filled_rows(const row_listing &a) {
  const int64_t row = thread_in_grid();
  if (row - lane_id() > a.csr.rows) return;
  const bool filled = row < a.csr.rows && row_length(a.csr, row) > 0;
  const unsigned lanes = lanes_where(filled);
  if (!LIST) {
    if (lane_id() == 0) a.counts[row / WARP] = __popc(lanes);
    return;
  }
  const int64_t place = a.counts[row / WARP] + __popc(lanes & lanes_below());
  if (filled) a.list[place] = int32_t(row);
  if (filled || row == a.csr.rows) put(a.offsets, place, row_start(a.csr, row));
}

KERNEL(count_filled_rows, ENCODER_THREADS, 1, const GRID_CONSTANT row_listing a) {
  visit_filled_rows<false>(a);
}
KERNEL(list_filled_rows, ENCODER_THREADS, 1, const GRID_CONSTANT row_listing a) {
  visit_filled_rows<true>(a);
}

KERNEL(cut_panels, ENCODER_THREADS, 1, const GRID_CONSTANT panel_cutting a) {
  const int64_t row = thread_in_grid();
  if (row > a.cut.rows) return;
  const auto key = [&](int64_t panel, int64_t position) { return panel * (a.whole.nnz + 1) + position; };
  const int64_t last_before = last_at_most(
      -1, a.cut.nnz, key(row / a.whole.rows, row_start(a.whole, row % a.whole.rows)) - 1, [&](int64_t i) {
        const int64_t position = at(a.cut.order, i);
        return key(column_at(a.cut, position) / a.panel_width, position);
      });
  put(a.cut.offsets, row, last_before + 1);
}

struct row_range {
  int64_t first, end;
};

DEVICE row_range rows_of(const segments_encoding &a, int64_t chunk) {
  const int64_t panel_first = chunk / a.panel_chunks * a.panel_rows;
  const int64_t first = panel_first + chunk % a.panel_chunks * CHUNK_ROWS;
  return {first, smaller(first + CHUNK_ROWS, panel_first + a.panel_rows)};
}

/* An empty row takes a slot too. */
DEVICE int64_t row_slots(const segments_encoding &a, int64_t length) {
  return length ? (a.run == 1 ? length : length / a.run) : 1;
}

/* A warp a chunk. */
KERNEL(place_rows, ENCODER_THREADS, 1, const GRID_CONSTANT segments_encoding a) {
  const int64_t chunk = warp_in_grid(), group_slots = int64_t(a.slots) * WARP;
  if (chunk >= a.chunks) return;
  const row_range rows = rows_of(a, chunk);
  const auto slots_of = [&](int64_t row) {
    return row < rows.end ? row_slots(a, row_length(a.csr, row)) : 0;
  };
  const auto room_at = [&](int64_t slot) { return group_slots - (slot & (group_slots - 1)); };
  int64_t cursor = 0, next_slots = slots_of(rows.first + lane_id());
  bool crosses = false, has_empty = false;
  for (int64_t row = rows.first + lane_id(); row - lane_id() < rows.end; row += WARP) {
    const int64_t slots = next_slots;
    next_slots = slots_of(row + WARP);
    int64_t start = cursor + warp_inclusive_sum(slots) - slots;
    while (const unsigned movers =
               lanes_where(a.whole_rows && slots > room_at(start) && slots <= group_slots)) {
      const int gap = from_lane(int(room_at(start)), first_lane(movers));
      if (lane_id() >= first_lane(movers)) start += gap;
    }
    crosses |= slots > room_at(start);
    has_empty |= row < rows.end && slots == 1 && !row_length(a.csr, row);
    if (row < rows.end) put(a.starts, row, start);
    cursor = from_lane(start + slots, WARP - 1);
  }
  if (has_empty) atomicOr(&a.counts->empty_rows, 1U);
  if (crosses) atomicOr(&a.counts->crossing_rows, 1U);
  if (lane_id() == 0) a.chunk_groups[chunk] = divide_up(cursor, group_slots);
}

DEVICE uint8_t empty_rows_among(const segments_encoding &a, int64_t first_row, int count) {
  unsigned empties = 0;
  for (int i = lane_id(); i < count; i += WARP)
    empties |= unsigned(!row_length(a.csr, first_row + i)) << i / WARP;
  return uint8_t(empties);
}

/* A warp a group. */
KERNEL(fill_slots, ENCODER_THREADS, 1, const GRID_CONSTANT segments_encoding a) {
  const int64_t group = warp_in_grid(), group_slots = int64_t(a.slots) * WARP;
  if (group >= a.groups) return;
  const auto start_of = [&](int64_t row) { return at(a.starts, row); };
  const int64_t chunk = last_at_most(0, a.chunks, group, [&](int64_t i) { return a.chunk_groups[i]; });
  const int64_t in_chunk = group - a.chunk_groups[chunk];
  const row_range rows = rows_of(a, chunk);

  int64_t slot = in_chunk * group_slots + int64_t(lane_id()) * a.slots;
  int64_t row = last_at_most(rows.first, rows.end, slot, start_of);
  const int64_t first_row = row;
  unsigned ends = 0;
  int used = 0;
  for (int k = 0; k < a.slots; k++, slot++) {
    if (row + 1 < rows.end && start_of(row + 1) == slot) row++;
    const int64_t i = slot - start_of(row), length = row_length(a.csr, row);
    const bool filled = i * a.run < length;
    put(a.sources, thread_in_grid() * a.slots + k,
        filled ? position_of(a.csr, row_start(a.csr, row) + i * a.run) : int64_t(NO_ENTRY));
    used += filled || i == 0;
    if (length ? (i + 1) * a.run == length : i == 0) ends |= 1U << k;
  }

  const int through = warp_inclusive_sum(__popc(ends)), ended = from_lane(through, WARP - 1);
  a.marks[thread_in_grid()] = uint16_t(ends | (through - __popc(ends)) << RANK_SHIFT);
  if (a.empties) a.empties[thread_in_grid()] = empty_rows_among(a, from_lane(first_row, 0), ended);
  used = warp_sum(used);
  if (lane_id()) return;
  a.used_slots[group] = uint16_t(used);
  a.units[group] = {int32_t(first_row), ended ? int32_t(in_chunk - start_of(first_row) / group_slots) : 0};
  if (ended > a.counts->most_rows) atomicMax(&a.counts->most_rows, ended);
  if (a.form != INDEX_local) return;
  if (in_chunk == 0 && chunk % a.panel_chunks == 0) a.panel_groups[chunk / a.panel_chunks] = int32_t(group);
  if (group == 0) a.panel_groups[a.chunks / a.panel_chunks] = int32_t(a.groups);
}

/* A warp a group. Shared memory serves a warp in phases of a line, and a bank's nth entry goes to the nth
 * phase. Those that are left over fill the holes, and so crowd only the last few. */
KERNEL(spread_groups, ENCODER_THREADS, 1, const GRID_CONSTANT segments_encoding a) {
  __shared__ int block_counts[ENCODER_THREADS / WARP][WARP];
  __shared__ uint8_t block_holes[ENCODER_THREADS / WARP][GRAIN_coarse * WARP];
  if (warp_in_grid() >= a.groups) return;
  const int64_t first = warp_in_grid() * WARP * a.slots;
  if (lanes_where(a.marks[thread_in_grid()] % (1U << RANK_SHIFT))) {
    for (int slot = lane_id(); slot < a.slots * WARP; slot += WARP) a.moves[first + slot] = uint8_t(slot);
    return;
  }
  int *counts = block_counts[warp_in_block()], bank[GRAIN_coarse], nth[GRAIN_coarse];
  uint8_t *holes = block_holes[warp_in_block()];
  const int banks = LINE_BYTES / (a.csr.parts * a.csr.part_bytes), phases = a.slots * WARP / banks;
  int64_t source[GRAIN_coarse];
#pragma unroll
  for (int k = 0; k < GRAIN_coarse; k++) source[k] = first + smaller(k, a.slots - 1) * WARP + lane_id();
  look_up(a.sources, source);
#pragma unroll
  for (int k = 0; k < GRAIN_coarse; k++)
    bank[k] = int(*low_word(a.csr.columns, source[k]) - a.csr.columns.base) & (banks - 1);
  counts[lane_id()] = lane_id() < banks ? 0 : phases;
  __syncwarp();
#pragma unroll
  for (int k = 0; k < GRAIN_coarse; k++)
    if (k < a.slots) nth[k] = take_turn<WARP_BITS>(counts, unsigned(bank[k]));
  const int own = counts[lane_id()], spare = larger(phases - own, 0), excess = larger(own - phases, 0);
  const int first_hole = warp_inclusive_sum(spare) - spare,
            first_excess = warp_inclusive_sum(excess) - excess;
  for (int i = 0; i < spare; i++) holes[first_hole + i] = uint8_t((own + i) * banks + lane_id());
  __syncwarp();
#pragma unroll
  for (int k = 0; k < GRAIN_coarse; k++) {
    if (k >= a.slots) break;
    const int hole = from_lane(first_excess, bank[k]) + nth[k] - phases,
              place = nth[k] < phases ? nth[k] * banks + bank[k] : holes[hole],
              slot = place % WARP * a.slots + place / WARP;
    a.moves[first + (k * WARP + lane_id())] = uint8_t(slot);
    put(a.sources, first + slot, source[k]);
  }
}

struct lane_columns {
  unsigned column[GRAIN_coarse];
  unsigned unused = 0; /* a bit for each slot without an entry, whose index is 0 in every form */

  DEVICE explicit lane_columns(const segments_encoding &a) {
#pragma unroll
    for (int k = 0; k < GRAIN_coarse; k++) {
      const int64_t source = k < a.slots ? at(a.sources, thread_in_grid() * a.slots + k) : int64_t(NO_ENTRY);
      column[k] = source == NO_ENTRY ? 0 : column_at(a.csr, source);
      unused |= unsigned(source == NO_ENTRY) << k;
    }
  }

  /* Gives each slot its paged index and lane p the number of page p, or returns false. */
  DEVICE bool paginate(unsigned (&index)[GRAIN_coarse], unsigned &own_page) const {
    unsigned done = unused;
    own_page = 0;
    for (unsigned &each : index) each = 0;
    for (unsigned page = 0; const unsigned lanes = lanes_where(done != (1U << GRAIN_coarse) - 1); page++) {
      if (page == GROUP_PAGES) return false;
      unsigned wanted = 0;
#pragma unroll
      for (int k = 0; k < GRAIN_coarse; k++)
        if (!(done >> k & 1)) wanted = column[k];
      wanted = from_lane(wanted, first_lane(lanes)) / PAGE_COLUMNS * PAGE_COLUMNS;
      if (wanted / PAGE_COLUMNS >= SPILLED) return false;
      if (lane_id() == int(page)) own_page = wanted / PAGE_COLUMNS;
#pragma unroll
      for (int k = 0; k < GRAIN_coarse; k++)
        if (!(done >> k & 1) && column[k] - wanted < PAGE_COLUMNS) {
          index[k] = (column[k] - wanted) << PAGE_BITS | page;
          done |= 1U << k;
        }
    }
    return true;
  }
};

KERNEL(count_spills, ENCODER_THREADS, 1, const GRID_CONSTANT segments_encoding a) {
  if (warp_in_grid() >= a.groups) return;
  unsigned index[GRAIN_coarse];
  unsigned page = 0;
  if (!lane_columns(a).paginate(index, page) && lane_id() == 0) atomicAdd(&a.counts->spilled_groups, 1U);
}

/* Stores this lane's part of a share as load_share() reads it. Slot k holds the low bits of index(k). */
template <class Index, class F>
DEVICE void store_share(void *array, int64_t share, int slots, F index) {
  const int piece = piece_bytes(slots * int(sizeof(Index))) / int(sizeof(Index));
  Index *first = static_cast<Index *>(array) + share * WARP * slots + int64_t(lane_id()) * piece;
#pragma unroll
  for (int k = 0; k < GRAIN_coarse; k++)
    if (k < slots) first[(k & -piece) * WARP + (k & (piece - 1))] = Index(index(k));
}

/* Spilled groups take their shares in the order they come, which changes no result. */
KERNEL(write_indices, ENCODER_THREADS, 1, const GRID_CONSTANT segments_encoding a) {
  const int64_t group = warp_in_grid();
  if (group >= a.groups) return;
  const lane_columns lane(a);
  const auto column = [&](int k) { return lane.column[k]; };
  const auto store_whole = [&](int64_t share) {
    store_share<uint16_t>(a.indices, group, a.slots, column);
    for (int byte = 0; byte < HIGH_BYTES && a.highs[byte]; byte++)
      store_share<uint8_t>(a.highs[byte], share, a.slots,
                           [&](int k) { return column(k) >> (16 + 8 * byte); });
  };
  if (a.form == INDEX_full) return store_whole(group);
  if (a.form == INDEX_local)
    return store_share<uint16_t>(a.indices, group, a.slots, [&](int k) { return column(k) % a.panel_width; });
  unsigned index[GRAIN_coarse];
  unsigned page = 0;
  if (lane.paginate(index, page)) {
    store_share<uint16_t>(a.indices, group, a.slots, [&](int k) { return index[k]; });
  } else {
    const unsigned share = from_lane(lane_id() ? 0 : atomicSub(&a.counts->spilled_groups, 1U) - 1, 0);
    store_whole(share);
    page = lane_id() < 2 ? share >> 16 * lane_id() : unsigned(SPILLED);
  }
  if (lane_id() < GROUP_PAGES) a.pages[group * GROUP_PAGES + lane_id()] = uint16_t(page);
}

DEVICE unsigned slot_column(const segments_view &view, const segments_shape &shape, int64_t lane, int k) {
  const auto index_from = [&](const void *array, int64_t of_lane, int bytes) {
    return unsigned(load_parts(array, place_in_shares(of_lane, k, shape.slots, bytes), 1, bytes).part[0]);
  };
  unsigned index = index_from(view.indices, lane, 2);
  if (shape.form == INDEX_local) return index;
  if (shape.form == INDEX_paged) {
    const uint16_t *pages = view.pages + lane / WARP * GROUP_PAGES;
    if (pages[GROUP_PAGES - 1] != SPILLED)
      return pages[index % GROUP_PAGES] * unsigned(PAGE_COLUMNS) + (index >> PAGE_BITS);
    lane = (pages[0] | int64_t(pages[1]) << 16) * WARP + lane % WARP;
  }
  for (int byte = 0; byte < HIGH_BYTES && view.highs[byte]; byte++)
    index |= index_from(view.highs[byte], lane, 1) << (16 + 8 * byte);
  return index;
}

/* A warp a group, in both. */
KERNEL(count_segments, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT stored_segments stored) {
  const int64_t group = warp_in_grid();
  if (group >= stored.view.rows.count) return;
  const int empty = stored.view.empties ? warp_sum(__popc(stored.view.empties[thread_in_grid()])) : 0;
  if (lane_id() == 0) a.starts[group] = int64_t(stored.shape.used_slots[group] - empty) * stored.shape.run;
}

KERNEL(decode_segments, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a,
       const GRID_CONSTANT stored_segments stored) {
  const segments_view &view = stored.view;
  const segments_shape &shape = stored.shape;
  const int64_t group = warp_in_grid();
  if (group >= view.rows.count) return;
  const unsigned own_marks = view.marks[thread_in_grid()],
                 own_empties = view.empties ? view.empties[thread_in_grid()] : 0;
  const int used = shape.used_slots[group], slot_bits = __ffs(shape.slots) - 1;
  const unsigned first_row = unsigned(view.rows.units[group].first_row);
  int64_t next = a.starts[group];
  for (int slot = lane_id(); slot - lane_id() < used; slot += WARP) {
    const int moved = shape.moves ? shape.moves[(group * WARP << slot_bits) + slot] : slot,
              k = moved & (shape.slots - 1);
    const unsigned marks = from_lane(own_marks, slot >> slot_bits),
                   rank = (marks >> RANK_SHIFT) + __popc(marks & ((1U << k) - 1));
    const bool filled = !(from_lane(own_empties, int(rank % WARP)) >> rank / WARP & 1) && slot < used;
    const unsigned lanes = lanes_where(filled);
    const int64_t place = next + int64_t(__popc(lanes & lanes_below())) * shape.run,
                  lane = group * WARP + (moved >> slot_bits);
    next += int64_t(__popc(lanes)) * shape.run;
    if (!filled) continue;
    const unsigned panel = view.panels > 1 ? (first_row + rank) / shape.panel_rows : 0,
                   row = first_row + rank - panel * shape.panel_rows;
    const int64_t column = int64_t(panel) * view.panel_width + slot_column(view, shape, lane, k);
    for (int j = 0; j < shape.run; j++) {
      put_from_share(a, place + j, view.values, lane, k * shape.run + j, shape.slots * shape.run);
      put_indices(a, place + j, view.rows.row_list ? view.rows.row_list[row] : int64_t(row), column + j);
    }
  }
}
