/* Jones and Plassmann's colouring: a row takes the least colour that none of its betters has, once they all
 * have one. Rank is a hash of the row's number, so the rounds are few and the result is always the same. */
#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

typedef struct {
  unsigned long long last_open_round, highest_color;
} progress;

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  int32_t *before, *after; /* colours, from 1; 0 is none yet */
  unsigned long long round;
  progress *so_far;
  int32_t *order, *positions;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION int32_t free_color(const arguments *v, int64_t row) {
  const uint32_t rank = scrambled((uint32_t)row);
  for (int32_t first = 1;; first += 64) {
    uint64_t taken = 0;
    EACH_ENTRY (k, &v->a, row) {
      const int32_t other = column_at(&v->a, k);
      if (scrambled((uint32_t)other) <= rank) continue;
      const int32_t color = v->before[other];
      if (!color) return 0;
      if (color >= first && color - first < 64) taken |= (uint64_t)1 << (color - first);
    }
    for (int bit = 0; bit < 64; bit++)
      if (!(taken >> bit & 1)) return first + bit;
  }
}

SWEEP_FUNCTION void choose(const arguments *v, int64_t row) {
  const int32_t color = v->after[row] = v->before[row] ? v->before[row] : free_color(v, row);
  if (!color)
    keep_most(&v->so_far->last_open_round, v->round);
  else if (!v->before[row])
    keep_most(&v->so_far->highest_color, (unsigned long long)color);
}

SWEEP_FUNCTION void place(const arguments *v, int64_t position) {
  v->positions[v->order[position]] = (int32_t)position;
}
#endif

ROW_SWEEP(coloring, coloring_choose, choose)
ROW_SWEEP(coloring, coloring_place, place)

#ifndef PRECISION
#include "factors/coloring.h"

#include "base/vector.h"

enum { ROUNDS_A_LOOK = 4 };

weft_status order_by_color(arena *scratch, const csr_matrix *a, int32_t *order, int32_t *positions) {
  weft_engine *engine = scratch->engine;
  arguments v = {.a = *a, .order = order, .positions = positions};
  progress seen = {0};
  TRY(TAKE_FILLED(scratch, v.before, a->rows, 0));
  TRY(TAKE(scratch, v.after, a->rows));
  TRY(TAKE_FILLED(scratch, v.so_far, 1, 0));
  while (seen.last_open_round == v.round) {
    for (int i = 0; i < ROUNDS_A_LOOK; i++) {
      int32_t *spare = v.before;
      v.round++;
      TRY(sweep_rows(engine, &coloring_choose, WEFT_F64, a->rows, &v.frame));
      v.before = v.after;
      v.after = spare;
    }
    TRY(engine_transfer(engine, &seen, v.so_far, sizeof seen));
  }
  TRY(engine_sort(engine, v.before, (int32_t)a->rows, (int64_t)seen.highest_color + 1, order));
  return sweep_rows(engine, &coloring_place, WEFT_F64, a->rows, &v.frame);
}
#endif
