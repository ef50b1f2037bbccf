/* The kernel for SDDMM, which is part of kernels.c. A dot product has a sum in each of LANES lanes, and a
 * tree adds those. */
#ifndef WEFT_CPU_LAYOUTS_KERNELS_PAIRS_H
#define WEFT_CPU_LAYOUTS_KERNELS_PAIRS_H

#include "base/half.h"
#include "cpu/layouts/kernels/row_pairs.h"
#include "cpu/layouts/kernels/vector.h"

/* Pairs that are summed at once, to hide the latency of an add; and how much of a row is prefetched, after
 * which the processor goes on by itself. */
enum { PAIRS = VECTORS < 4 ? 4 / VECTORS : 1, PREFETCHED_ROW_BYTES = 1024 };

/* `half` is the rows' 16-bit type, or else WEFT_TYPE_DEFAULT. */
INLINE vector load_of_row(weft_type half, const char *row, int64_t at, int v) {
  if (!half) return load((const value *)row + at, v);
  const uint16_t *halves = (const uint16_t *)row + at;
  return half == WEFT_BF16 ? load_short(halves, v) : load_f16(halves, v);
}

INLINE vector pair_terms(const row_pairs *p, weft_type half, int pair, int64_t at, int v) {
  const vector y = load_of_row(half, p->rows[AXIS_COLUMN][pair], at, v);
  return times(load_of_row(half, p->rows[AXIS_ROW][pair], at, v),
               PARTS == 2 ? y * broadcast((const part[]){1, p->conjugate ? -1 : 1}) : y);
}

INLINE void prefetch_rows(const char *const *rows, int64_t bytes) {
  for (int i = 0; i < PAIRS; i++) {
    for (int64_t at = 0; at < bytes; at += CACHE_LINE) __builtin_prefetch(rows[i] + at);
    __builtin_prefetch(rows[i] + bytes - 1);
  }
}

/* The first load is whole too, and keeps only the lanes that the later ones leave over. */
INLINE void dot_wide_pairs(const row_pairs *p, weft_type half, value *totals) {
  const int head = (int)((p->width - 1) % LANES) + 1;
  const int64_t bytes = p->width * (int64_t)(half ? sizeof(uint16_t) : sizeof(value));
  for (int first = 0; first < p->count; first += PAIRS) {
    vector sums[PAIRS][VECTORS];
    for (int axis = 0; axis < AXES; axis++)
      if (p->prefetches[axis])
        prefetch_rows(p->rows[axis] + first + PAIRS_AHEAD - PAIRS,
                      bytes < PREFETCHED_ROW_BYTES ? bytes : PREFETCHED_ROW_BYTES);
    UNROLL for (int i = 0; i < PAIRS * VECTORS; i++) {
      sums[i / VECTORS][i % VECTORS] =
          keep_lanes(pair_terms(p, half, first + i / VECTORS, 0, i % VECTORS), head, i % VECTORS);
    }
    for (int64_t at = head; at < p->width; at += LANES) {
      UNROLL for (int i = 0; i < PAIRS * VECTORS; i++) {
        sums[i / VECTORS][i % VECTORS] += pair_terms(p, half, first + i / VECTORS, at, i % VECTORS);
      }
    }
    UNROLL for (int i = 0; i < PAIRS; i++) { store_total(totals + first + i, sums[i]); }
  }
}

INLINE part part_of_row(weft_type half, const char *row, int64_t at) {
  if (!half) return ((const part *)row)[at];
  return from_half(half, ((const uint16_t *)row)[at]);
}

/* Each part of X times each part of Y has a sum of its own. GCC would fuse the usual complex product,
 * whatever it is told. */
INLINE void dot_narrow_pairs(const row_pairs *p, weft_type half, value *totals) {
  const part sign = p->conjugate ? -1 : 1;
  for (int pair = 0; pair < p->count; pair++) {
    part sums[4] = {0};
    for (int64_t at = 0; at < p->width * PARTS && at < LANES * PARTS; at += PARTS) {
      UNROLL for (int i = 0; i < PARTS * PARTS; i++) {
        sums[i] += part_of_row(half, p->rows[AXIS_ROW][pair], at + i / 2) *
                   part_of_row(half, p->rows[AXIS_COLUMN][pair], at + i % 2);
      }
    }
    totals[pair].parts[PARTS - 1] = sums[2] + sign * sums[1];
    totals[pair].parts[0] = PARTS == 1 ? sums[0] : sums[0] - sign * sums[3];
  }
}

INLINE void dot_pairs_of(const row_pairs *p, weft_type half, value *totals) {
  if (p->width < LANES)
    dot_narrow_pairs(p, half, totals);
  else
    dot_wide_pairs(p, half, totals);
}

static void dot_pairs(const row_pairs *pairs, void *totals) {
  const row_pairs p = *pairs;
  if (sizeof(value) == sizeof(float) && p.type == WEFT_F16)
    dot_pairs_of(&p, WEFT_F16, totals);
  else if (sizeof(value) == sizeof(float) && p.type == WEFT_BF16)
    dot_pairs_of(&p, WEFT_BF16, totals);
  else
    dot_pairs_of(&p, WEFT_TYPE_DEFAULT, totals);
}

#endif
