/* The kernels for several columns, which are part of kernels.c. A lane is a column, and adds a row's terms in
 * their order. */
#ifndef WEFT_CPU_LAYOUTS_KERNELS_COLUMNS_H
#define WEFT_CPU_LAYOUTS_KERNELS_COLUMNS_H

#include "base/backend.h"
#include "cpu/csr/host.h"
#include "cpu/layouts/kernels/vector.h"

enum { MOST_SUMS = 8, PREFETCH_ENTRIES = 32 };

/* Some columns of some rows: whole vectors, and then one of `last_parts` parts. */
typedef struct {
  const int64_t *offsets;
  const int32_t *columns;
  const value *values, *x;
  value *y;
  int64_t rows, ldx, ldy;
  int64_t prefetch_end; /* the entries before it prefetch a row of X */
  int last_parts;
  bool reads_y;
  vector alpha, beta;
} strip;

INLINE vector load_of_strip(const strip *s, const value *row, int v, int vectors) {
  return v < vectors - 1 ? load(row, v) : load_first((const part *)row + v * WIDTH, s->last_parts);
}

INLINE void multiply_strip(const strip *s, int vectors) {
  value *y = s->y;
  for (int64_t row = 0; row < s->rows; row++, y += s->ldy) {
    vector sums[MOST_SUMS] = {0};
    const int64_t start = s->offsets[row], end = s->offsets[row + 1];
    UNROLL for (int i = 0; i < vectors * VECTOR_BYTES; i += CACHE_LINE) {
      __builtin_prefetch((const char *)(y + PREFETCH_ENTRIES / vectors * s->ldy) + i, 1);
    }
    if (s->x && start < end) {
      for (int64_t k = start; k < end; k++) {
        if (k < s->prefetch_end) {
          const char *soon = (const char *)(s->x + s->columns[k + PREFETCH_ENTRIES] * s->ldx);
          UNROLL for (int i = 0; i <= vectors * VECTOR_BYTES; i += CACHE_LINE) {
            __builtin_prefetch(soon + i - (i == vectors * VECTOR_BYTES));
          }
        }
        const vector a = broadcast(s->values + k);
        const value *x = s->x + s->columns[k] * s->ldx;
        UNROLL for (int v = 0; v < vectors; v++) { sums[v] += times(a, load_of_strip(s, x, v, vectors)); }
      }
      UNROLL for (int v = 0; v < vectors; v++) { sums[v] = times(s->alpha, sums[v]); }
    }
    if (s->reads_y) {
      UNROLL for (int v = 0; v < vectors; v++) { sums[v] += times(s->beta, load_of_strip(s, y, v, vectors)); }
    }
    UNROLL for (int v = 0; v < vectors - 1; v++) { store(y, v, sums[v]); }
    store_first((part *)y + (vectors - 1) * WIDTH, s->last_parts, sums[vectors - 1]);
  }
}

static void multiply_rows(const csr_matrix *a, int64_t first, int64_t end, const product *work,
                          bool prefetches) {
  const vector beta = broadcast(work->beta);
  const int64_t parts = work->columns * PARTS;
  for (int64_t done = 0, left = (parts - 1) / WIDTH + 1, vectors; left > 0; left -= vectors) {
    vectors = left <= MOST_SUMS ? left : left < 2 * MOST_SUMS ? left / 2 : MOST_SUMS;
    const strip s = {.offsets = host_offsets(a) + first,
                     .columns = host_columns(a),
                     .values = a->values,
                     .x = work->x ? (const value *)work->x + done / PARTS : NULL,
                     .y = (value *)work->y + done / PARTS,
                     .rows = end - first,
                     .ldx = work->ldx,
                     .ldy = work->ldy,
                     .prefetch_end = prefetches ? a->nnz - PREFETCH_ENTRIES : 0,
                     .last_parts = vectors < left ? WIDTH : (int)((parts - 1) % WIDTH + 1),
                     .reads_y = beta[0] != 0 || beta[1] != 0,
                     .alpha = broadcast(work->alpha),
                     .beta = beta};
    switch (vectors) {
    case 1: multiply_strip(&s, 1); break;
    case 2: multiply_strip(&s, 2); break;
    case 3: multiply_strip(&s, 3); break;
    case 4: multiply_strip(&s, 4); break;
    case 5: multiply_strip(&s, 5); break;
    case 6: multiply_strip(&s, 6); break;
    case 7: multiply_strip(&s, 7); break;
    default: multiply_strip(&s, MOST_SUMS);
    }
    done += vectors * WIDTH;
  }
}

static void transpose(void *to, int64_t to_stride, const void *from, dense_runs runs) {
  for (int64_t j = 0; j < runs.length; j++) {
    const value *column = (const value *)from + j;
    value *row = (value *)to + j * to_stride;
    int64_t i = 0;
    for (; i + LANES <= runs.count; i += LANES) {
      UNROLL for (int v = 0; v < VECTORS; v++) {
        store(row + i, v, load_apart(column + i * runs.stride, runs.stride, v));
      }
    }
    for (; i < runs.count; i++) row[i] = column[i * runs.stride];
  }
}

#endif
