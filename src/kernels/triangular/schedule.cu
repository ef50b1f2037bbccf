/* The analysis of a triangle. */
#include "kernels/triangular/schedule.h"
#include "kernels/triangular/waiting.cuh"

constexpr int AT_ONCE = 8;

/* A pass over a row's entries, towards the diagonal, that finds their highest level. */
struct row_walk {
  const int32_t *next;
  int64_t left;
  int direction;

  DEVICE void skip(int entries) { next += entries * direction, left -= entries; }
};

DEVICE int32_t level_of(const level_search &v, int32_t row) {
  return static_cast<const volatile int32_t *>(v.levels)[row];
}

DEVICE int warp_most(int value) { return -warp_least(-value); }

/* The warp goes through a stretch of one long row together, if all of that stretch has levels. */
DEVICE void walk_together(const level_search &v, int leader, row_walk &walk, int32_t &highest) {
  const auto *next = reinterpret_cast<const int32_t *>(from_lane(uintptr_t(walk.next), leader));
  int32_t least = INT32_MAX, most = 0;
#pragma unroll
  for (int k = 0; k < AT_ONCE; k++) {
    const int32_t level = level_of(v, next[(k * WARP + lane_id()) * walk.direction]);
    least = smaller(least, level), most = larger(most, level);
  }
  const bool is_known = warp_least(least) > 0;
  most = warp_most(most);
  if (!is_known || lane_id() != leader) return;
  highest = larger(highest, most);
  walk.skip(AT_ONCE * WARP);
}

/* Of this lane and those below it, down to `first`. */
DEVICE int32_t highest_since(int first, int32_t value) {
  for (int distance = 1; distance < WARP; distance *= 2) {
    const int32_t below = from_below(value, distance);
    if (lane_id() - distance >= first) value = larger(value, below);
  }
  return value;
}

/* A thread for each row, which waits for the levels of its entries. Lanes that each need the one below form a
 * run: they wait only for rows outside it, and one scan gives all their levels. */
KERNEL(find_levels, ENCODER_THREADS, 4, const GRID_CONSTANT level_search v) {
  const triangle &t = v.t;
  const int64_t step = int64_t(take_ticket(&v.counts->ticket)) * ENCODER_THREADS + thread_in_block();
  const bool is_row = step < t.a.rows;
  const int32_t row = is_row ? int32_t(row_at_step(&t, step)) : 0;
  const int64_t first = first_entry(&t, row), length = is_row ? end_of_entries(&t, row) - first : 0;
  const auto *columns = static_cast<const int32_t *>(t.a.columns.data) + first;
  row_walk walk = {t.upper ? columns + length - 1 : columns, length, t.upper ? -1 : 1};
  const bool follows =
      lane_id() && length && walk.next[(length - 1) * walk.direction] == row - walk.direction;
  const unsigned through_me = lanes_below() | 1U << lane_id();
  const int run = last_lane(lanes_where(!follows) & through_me);
  int32_t highest = 0, level = 0, awaited[AT_ONCE];
  unsigned missing = 0; /* of those */
  for (unsigned open = lanes_where(is_row); open;) {
    for (unsigned lanes = lanes_where(walk.left >= AT_ONCE * WARP); lanes; lanes &= lanes - 1)
      walk_together(v, first_lane(lanes), walk, highest);
    if (!missing) {
      const int count = int(smaller<int64_t>(walk.left, AT_ONCE));
#pragma unroll
      for (int k = 0; k < AT_ONCE; k++) {
        awaited[k] = k < count ? walk.next[k * walk.direction] : row;
        missing |= unsigned((row - awaited[k]) * walk.direction > lane_id() - run) << k;
      }
      walk.skip(count);
    }
    int32_t found[AT_ONCE];
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) found[k] = missing >> k & 1 ? level_of(v, awaited[k]) : 0;
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
      highest = larger(highest, found[k]);
      missing &= ~(unsigned(found[k] > 0) << k);
    }
    const unsigned waiting = lanes_where(missing || walk.left);
    const unsigned ready = open & lanes_where(!((waiting & through_me) >> run));
    if (!ready) {
      let_others_run();
      continue;
    }
    const int32_t scanned = highest_since(run, highest - lane_id()) + lane_id() + 1;
    if (ready >> lane_id() & 1) static_cast<volatile int32_t *>(v.levels)[row] = level = scanned;
    open &= ~ready;
  }
  const auto entries = static_cast<unsigned long long>(warp_sum(length));
  level = warp_most(level);
  if (lane_id() == 0) atomicAdd(&v.counts->entries, entries), atomicMax(&v.counts->levels, level);
}

/* A long row has whole slices. */
DEVICE int64_t lanes_of(const slicing &v, int64_t row) {
  const int64_t lanes = divide_up(end_of_entries(&v.from, row) - first_entry(&v.from, row), v.to.slots);
  return lanes > WARP ? divide_up(lanes, WARP) * WARP : larger<int64_t>(lanes, 1);
}

KERNEL(make_keys, ENCODER_THREADS, 1, const GRID_CONSTANT slicing v) {
  const int64_t row = thread_in_grid();
  if (row >= v.to.rows) return;
  v.turns[row] = int32_t(2 * unsigned(v.levels[row]) + (lanes_of(v, row) > WARP));
  v.chunks[row] = int32_t(row / v.to.chunk_rows);
}

/* A warp for each bundle. A row that does not fit what is left of a slice begins the next. */
KERNEL(fill_bundles, ENCODER_THREADS, 1, const GRID_CONSTANT slicing v) {
  const int64_t bundle = warp_in_grid(), end = smaller<int64_t>((bundle + 1) * BUNDLE_ROWS, v.to.rows);
  int64_t used = 0;
  for (int64_t first = bundle * BUNDLE_ROWS; first < end; first += WARP) {
    const int64_t position = first + lane_id(), lanes = position < end ? lanes_of(v, v.order[position]) : 0;
    int64_t start = used + warp_inclusive_sum(lanes) - lanes;
    while (const unsigned astride = lanes_where(start % WARP && start % WARP + lanes > WARP)) {
      const int64_t gap = WARP - from_lane(start, first_lane(astride)) % WARP;
      if (lane_id() >= first_lane(astride)) start += gap;
    }
    if (position < end) v.lanes[position] = uint32_t(start);
    used = from_lane(start + lanes, WARP - 1);
  }
  if (used && lane_id() == 0) v.to.bundle_starts[bundle] = divide_up(used, WARP);
}

DEVICE int64_t first_lane_at(const slicing &v, int64_t position) {
  if (position == v.to.rows) return v.to.bundle_starts[divide_up(position, BUNDLE_ROWS)] * WARP;
  return v.to.bundle_starts[position / BUNDLE_ROWS] * WARP + v.lanes[position];
}

/* A thread for each row, which also has the idle lanes that follow it. */
KERNEL(give_jobs, ENCODER_THREADS, 1, const GRID_CONSTANT slicing v) {
  const int64_t position = thread_in_grid();
  if (position >= v.to.rows) return;
  const int32_t row = v.order[position], turn = v.turns[row], chunk_first = row - row % v.to.chunk_rows;
  const int64_t lanes = lanes_of(v, row), first = first_lane_at(v, position);
  const int64_t span = first_lane_at(v, position + 1) - first;
  const auto is_as_late = [&](int64_t other) { return v.turns[v.order[other]] >= turn; };
  const int64_t leader = lanes > WARP ? position : last_at_most(chunk_first - 1, position, 0, is_as_late) + 1;
  const int64_t need = first_lane_at(v, leader) - first_lane_at(v, chunk_first);
  v.to.positions[row] = int32_t(position);
  for (int64_t piece = 0; piece < span; piece++) {
    const bool begins = piece % WARP == 0 || piece >= lanes, ends_row = piece == lanes - 1;
    const int flags = begins * BEGINS_SUM |
                      (ends_row || (piece % WARP == WARP - 1 && piece < lanes)) * ENDS_SUM |
                      ends_row * ENDS_ROW;
    const int64_t lane = first + piece;
    reinterpret_cast<lane_job *>(v.to.data + lane / WARP * v.to.slice_bytes + v.to.jobs_at)[lane % WARP] = {
        uint32_t(need + piece / WARP * WARP), uint16_t(position - chunk_first), uint16_t(flags)};
    v.pieces[lane] = {row, int32_t(piece)};
  }
}
