#include "kernels/csr/stored.cuh"
#include "kernels/layouts/decode.h"

DEVICE int value_size(const decoding &a) { return a.list.values.parts * a.list.values.part_bytes; }

/* The inverse of values_store. */
DEVICE value_bits stored_value(const decoding &a, const value_store &store, int64_t i) {
  const int parts = a.list.values.parts, part_bytes = a.list.values.part_bytes;
  if (a.codec == CODEC_constant) return load_parts(store.table, 0, parts, part_bytes);
  const int code_parts = stored_parts(a.codec, parts);
  value_bits code = load_parts(store.data, i, code_parts, stored_bytes(a.codec, value_size(a)) / code_parts);
  if (a.codec == CODEC_dictionary) return load_parts(store.table, int64_t(code.part[0]), parts, part_bytes);
  if (a.codec == CODEC_integer) return {{part_bits(int16_t(code.part[0]), part_bytes)}};
  if (a.codec == CODEC_halved)
    for (uint64_t &bits : code.part) bits = part_bytes == 8 ? part_bits(part_value(bits, 4), 8) : bits << 16;
  return code;
}

DEVICE void put_indices(const decoding &a, int64_t row, int64_t column) {
  a.list.index[0][a.first + thread_in_grid()] = int32_t(row);
  a.list.index[1][a.first + thread_in_grid()] = int32_t(column);
}

DEVICE void put_nothing(const decoding &a) { put_indices(a, a.list.size[0], a.list.size[1]); }

DEVICE void put_value(const decoding &a, const value_bits &value) {
  const value_source &values = a.list.values;
  store_parts(const_cast<void *>(values.values), a.first + thread_in_grid(), value, values.parts,
              values.part_bytes);
}

DEVICE void put_stored(const decoding &a, const value_store &store, int64_t i) {
  put_value(a, stored_value(a, store, i));
  if (a.origins.data) put(a.list.origins, a.first + thread_in_grid(), at(a.origins, i));
}

/* For a layout in shares, where threads are in the order lane, value. */
DEVICE void put_from_share(const decoding &a, const value_store &store, int count) {
  const int bytes = larger(stored_bytes(a.codec, value_size(a)), 1);
  put_stored(a, store,
             place_in_shares(thread_in_grid() / count, int(thread_in_grid() % count), count, bytes));
}

DEVICE unsigned slot_column(const decoding &a, int64_t lane, int k) {
  const segments_view &view = a.view.segments;
  const auto index_in = [&](const void *array, int64_t of_lane) {
    const int bytes = index_bytes(a.shape.form);
    return unsigned(load_parts(array, place_in_shares(of_lane, k, a.shape.slots, bytes), 1, bytes).part[0]);
  };
  const unsigned index = index_in(view.indices, lane);
  if (a.shape.form != INDEX_paged) return index;
  const unsigned page = view.pages[lane / WARP * GROUP_PAGES + index % GROUP_PAGES];
  if (!(page & SPILLED)) return page + (index >> PAGE_BITS);
  return index_in(view.spills, int64_t(page - SPILLED) * WARP + lane % WARP) << 16 | index;
}

KERNEL(decode_segments, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a) {
  if (thread_in_grid() >= a.count) return;
  const segments_view &view = a.view.segments;
  const int64_t slot = thread_in_grid() / a.shape.run, lane = slot / a.shape.slots, group = lane / WARP;
  const int k = int(slot % a.shape.slots);
  const int rank = (view.marks[lane] >> RANK_SHIFT) + __popc(view.marks[lane] & ((1U << k) - 1));
  if (slot - group * WARP * a.shape.slots >= a.shape.used_slots[group] ||
      (view.empties && view.empties[group * WARP + rank % WARP] >> rank / WARP & 1))
    return put_nothing(a);
  const int64_t stored_row = int64_t(view.rows.units[group].first_row) + rank,
                row = stored_row % a.shape.panel_rows;
  put_indices(a, view.rows.row_list ? view.rows.row_list[row] : row,
              stored_row / a.shape.panel_rows * view.panel_width + slot_column(a, lane, k) +
                  thread_in_grid() % a.shape.run);
  put_from_share(a, view.values, a.shape.slots * a.shape.run);
}

/* The order within a round is left to chance, but no two of its entries have one accumulator. */
KERNEL(decode_tiles, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a) {
  if (thread_in_grid() >= a.count) return;
  const tiles_view &view = a.view.tiles;
  const int64_t group = thread_in_grid() / TILE_GROUP;
  const unsigned index = view.indices[thread_in_grid()];
  a.list.ties[thread_in_grid()] = int32_t(index >> WINDOW_BITS);
  if (index == ~0U) return put_nothing(a);
  const int64_t tile =
      last_at_most(0, view.rows.count, group, [&](int64_t t) { return view.starts[t].group; });
  const tile_start start = view.starts[tile];
  const int64_t row = last_at_most(start.row, int64_t(view.starts[tile + 1].row) + 1,
                                   start.accumulator + int64_t(index >> WINDOW_BITS),
                                   [&](int64_t r) { return view.row_accumulators[r]; });
  put_indices(a, row, view.headers[group] % (1U << ROUND_SHIFT) << WINDOW_BITS | index % (1U << WINDOW_BITS));
  put_from_share(a, view.values, TILE_SLOTS);
}

KERNEL(decode_diagonals, ENCODER_THREADS, 1, const GRID_CONSTANT decoding a) {
  if (thread_in_grid() >= a.count) return;
  const diagonals_view &view = a.view.diagonals;
  const int64_t row = thread_in_grid() / view.set.count;
  const int d = int(thread_in_grid() % view.set.count);
  if (!(load_parts(view.masks, row, 1, view.mask_bytes).part[0] >> d & 1)) return put_nothing(a);
  put_indices(a, row, row + view.set.offset[d]);
  if (d < view.set.stored_end)
    put_stored(a, view.values, view.set.start[d] + row + view.set.shift[d]);
  else
    put_value(a, view.set.constant[d]);
}
