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
  int last_parts;
  bool reads_y, prefetches;
  vector alpha, beta;
} strip;

/* All but `last_parts` are constants in each copy of the loops. */
typedef struct {
  int vectors, last_parts;
  bool is_whole, prefetches;
} strip_shape;

INLINE vector load_of_strip(const value *row, int v, strip_shape shape) {
  return v < shape.vectors - 1 || shape.is_whole
             ? load(row, v)
             : load_first((const part *)row + v * WIDTH, shape.last_parts);
}

INLINE void add_terms(const strip *s, strip_shape shape, int64_t start, int64_t end, vector *sums) {
  const int bytes = shape.vectors * VECTOR_BYTES;
  for (int64_t k = start; k < end; k++) {
    if (shape.prefetches) {
      const char *soon = (const char *)(s->x + s->columns[k + PREFETCH_ENTRIES] * s->ldx);
      UNROLL for (int i = 0; i <= bytes; i += CACHE_LINE) { __builtin_prefetch(soon + i - (i == bytes)); }
    }
    const vector a = broadcast(s->values + k);
    const value *x = s->x + s->columns[k] * s->ldx;
    UNROLL for (int v = 0; v < shape.vectors; v++) { sums[v] += times(a, load_of_strip(x, v, shape)); }
  }
}

INLINE void multiply_strip_as(const strip *s, strip_shape shape) {
  const int vectors = shape.vectors;
  value *y = s->y;
  int64_t end = s->offsets[0];
  for (int64_t row = 0; row < s->rows; row++, y += s->ldy) {
    vector sums[MOST_SUMS] = {0};
    const int64_t start = end;
    end = s->offsets[row + 1];
    UNROLL for (int i = 0; i < vectors * VECTOR_BYTES; i += CACHE_LINE) {
      if (shape.prefetches || vectors * VECTOR_BYTES > CACHE_LINE)
        __builtin_prefetch((const char *)(y + PREFETCH_ENTRIES / vectors * s->ldy) + i, 1);
    }
    if (s->x && start < end) {
      add_terms(s, shape, start, end, sums);
      UNROLL for (int v = 0; v < vectors; v++) { sums[v] = times(s->alpha, sums[v]); }
    }
    if (s->reads_y) {
      UNROLL for (int v = 0; v < vectors; v++) { sums[v] += times(s->beta, load_of_strip(y, v, shape)); }
    }
    UNROLL for (int v = 0; v < vectors - !shape.is_whole; v++) { store(y, v, sums[v]); }
    if (!shape.is_whole) store_first((part *)y + (vectors - 1) * WIDTH, shape.last_parts, sums[vectors - 1]);
  }
}

INLINE void multiply_strip(const strip *s, int vectors, bool is_whole) {
  if (s->prefetches)
    multiply_strip_as(s, (strip_shape){vectors, s->last_parts, is_whole, true});
  else
    multiply_strip_as(s, (strip_shape){vectors, s->last_parts, is_whole, false});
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
                     .prefetches = prefetches && host_offsets(a)[end] + PREFETCH_ENTRIES <= a->nnz,
                     .last_parts = vectors < left ? WIDTH : (int)((parts - 1) % WIDTH + 1),
                     .reads_y = beta[0] != 0 || beta[1] != 0,
                     .alpha = broadcast(work->alpha),
                     .beta = beta};
    switch (vectors == VECTORS && s.last_parts == WIDTH ? 0 : vectors) {
    case 0: multiply_strip(&s, VECTORS, true); break;
    case 1: multiply_strip(&s, 1, false); break;
    case 2: multiply_strip(&s, 2, false); break;
    case 3: multiply_strip(&s, 3, false); break;
    case 4: multiply_strip(&s, 4, false); break;
    case 5: multiply_strip(&s, 5, false); break;
    case 6: multiply_strip(&s, 6, false); break;
    case 7: multiply_strip(&s, 7, false); break;
    default: multiply_strip(&s, MOST_SUMS, false);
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
