/* take and argmax. Elements are moved as plain words. */
#include "base/ranking.h"
#include "kernels/common/warp.cuh"
#include "kernels/dense/dense.h"

struct place {
  int64_t row, col;
};

/* Threads follow the output's order in memory. A matrix of no columns still has its indices checked. */
template <bool ONE_COLUMN>
DEVICE place place_of(const take_work &work, int64_t turn) {
  if (ONE_COLUMN) return {turn, 0};
  const int64_t cols = larger<int64_t>(work.cols, 1);
  if (work.out.col_stride == 1) return {turn / cols, turn % cols};
  return {turn < work.count * cols ? turn % work.count : work.count, turn / work.count};
}

/* All the indices are asked for first, and then all the elements, so that many loads are in flight. */
template <class Word, class Index, bool ONE_COLUMN>
DEVICE void take(const take_work &work) {
  constexpr int TURNS = takes_at_once(sizeof(Word));
  const int64_t first = int64_t(blockIdx.x) * (DENSE_THREADS * TURNS) + threadIdx.x;
  Index indices[TURNS] = {};
  Word taken[TURNS] = {};
  unsigned found = 0;
  const auto place_at = [&](int t) { return place_of<ONE_COLUMN>(work, first + t * DENSE_THREADS); };
#pragma unroll
  for (int t = 0; t < TURNS; t++)
    if (place_at(t).row < work.count) indices[t] = static_cast<const Index *>(work.indices)[place_at(t).row];
#pragma unroll
  for (int t = 0; t < TURNS; t++) {
    const place at = place_at(t);
    const int64_t row = indices[t] < 0 ? indices[t] + work.rows : indices[t];
    if (at.row >= work.count) continue;
    if (uint64_t(row) >= uint64_t(work.rows)) {
      atomicMin(reinterpret_cast<unsigned long long *>(work.bad_position), (unsigned long long)at.row);
    } else if (at.col < work.cols) {
      taken[t] = static_cast<const Word *>(
          work.source.data)[row * work.source.row_stride + at.col * work.source.col_stride];
      found |= 1U << t;
    }
  }
#pragma unroll
  for (int t = 0; t < TURNS; t++) {
    const place at = place_at(t);
    if (found >> t & 1)
      static_cast<Word *>(work.out.data)[at.row * work.out.row_stride + at.col * work.out.col_stride] =
          taken[t];
  }
}

#define TAKE(name, Word, ONE_COLUMN)                                                                         \
  KERNEL(name, DENSE_THREADS, DENSE_BLOCKS, const GRID_CONSTANT take_work work) {                            \
    work.indices_are_64 ? take<Word, int64_t, ONE_COLUMN>(work) : take<Word, int32_t, ONE_COLUMN>(work);     \
  }
TAKE(take_4, unsigned, true)
TAKE(take_8, uint2, true)
TAKE(take_16, uint4, true)
TAKE(take_rows_4, unsigned, false)
TAKE(take_rows_8, uint2, false)
TAKE(take_rows_16, uint4, false)

DEVICE candidate no_candidate() { return {0, INT64_MAX}; }

DEVICE candidate better(candidate a, candidate b) {
  return b.rank > a.rank || (b.rank == a.rank && b.position < a.position) ? b : a;
}

/* This thread's elements of its row are start, start + stride, and so on: `count` of them. */
struct share {
  int64_t row, piece, start, stride;
  int count;
};

DEVICE share share_of(const search_view &view) {
  const int64_t group = thread_in_grid() >> first_lane(view.lanes), piece = group / view.work.rows;
  const int64_t start = piece * view.lanes + (lane_id() & (view.lanes - 1)),
                stride = int64_t(view.pieces) * view.lanes;
  const bool idle = piece >= view.pieces || start >= view.length;
  return {group % view.work.rows, piece, start, stride,
          idle ? 0 : int(divide_up(view.length - start, stride))};
}

DEVICE int64_t offset_of(const dense_operand &a, int64_t row, int64_t col) {
  return a.first + row * a.row_stride + col * a.col_stride;
}

/* Joins the lanes of a piece, and leaves its candidate or the row's result. */
DEVICE void conclude(const search_view &view, const share &mine, candidate best) {
  const maxima_work &work = view.work;
  for (int bit = 1; bit < view.lanes; bit *= 2)
    best = better(best, {from_across(best.rank, bit), from_across(best.position, bit)});
  if (mine.piece >= view.pieces || lane_id() & (view.lanes - 1)) return;
  if (view.pieces > 1) {
    view.to[mine.row * view.pieces + mine.piece] = best;
    return;
  }
  const int words = view.element_bytes / 4;
  for (int i = 0; work.maxima && i < words; i++)
    static_cast<unsigned *>(work.maxima)[mine.row * words + i] =
        static_cast<const unsigned *>(work.a.data)[offset_of(work.a, mine.row, best.position) * words + i];
  if (work.positions) work.positions[mine.row] = best.position;
}

template <class Part, int PARTS, auto RANK>
DEVICE void search(const search_view &view) {
  struct alignas(sizeof(Part) * PARTS) element {
    Part part[PARTS];
  };
  constexpr int AT_ONCE = loads_at_once(sizeof(element));
  const share mine = share_of(view);
  const dense_operand &a = view.work.a;
  const int64_t stride = mine.stride * a.col_stride;
  const element *next =
      static_cast<const element *>(a.data) + (mine.count ? offset_of(a, mine.row, mine.start) : 0);
  decltype(RANK(nullptr, false)) best_rank = 0;
  int best_turn = 0, turn = 0;
  const auto look_at = [&](int count) {
    element seen[AT_ONCE] = {};
#pragma unroll
    for (int t = 0; t < AT_ONCE; t++)
      if (t < count) seen[t] = next[(turn + t) * stride];
#pragma unroll
    for (int t = 0; t < AT_ONCE; t++) {
      const auto rank = RANK(seen[t].part, view.work.by_magnitude);
      if (t < count && rank > best_rank) best_rank = rank, best_turn = turn + t;
    }
  };
  for (; turn + AT_ONCE <= mine.count; turn += AT_ONCE) look_at(AT_ONCE);
  look_at(mine.count - turn);
  conclude(view, mine,
           mine.count ? candidate{best_rank, mine.start + best_turn * mine.stride} : no_candidate());
}

#define SEARCH(name, type, Part, parts)                                                                      \
  KERNEL(search_##name, DENSE_THREADS, DENSE_BLOCKS, const GRID_CONSTANT search_view view) {                 \
    search<Part, parts, rank_##name>(view);                                                                  \
  }
SEARCH(i32, WEFT_I32, int32_t, 1)
SEARCH(i64, WEFT_I64, int64_t, 1)
PRECISIONS(SEARCH)

KERNEL(search_candidates, DENSE_THREADS, DENSE_BLOCKS, const GRID_CONSTANT search_view view) {
  const share mine = share_of(view);
  candidate best = no_candidate();
#pragma unroll 4
  for (int t = 0; t < mine.count; t++)
    best = better(best, view.from[mine.row * view.length + mine.start + t * mine.stride]);
  conclude(view, mine, best);
}
