/* Work is cut into stretches of equal length, wherever rows begin, so one long row is no slower than many
 * short ones. */
#include <weft/algebra.h>

#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a, b, c;
  number64 alpha, beta;
  const void *left, *right;
  weft_map function;
  int stretch;
  int64_t *starts; /* of each stretch of a sum, in c */
} arguments;

#ifdef PRECISION
/* A real factor multiplies each part alone, so 1 and -1 keep an infinite part from spoiling the other. */
SWEEP_FUNCTION number64 weighted(number64 factor, number64 value) {
  return IS_COMPLEX && factor.im != 0 ? times(factor, value)
                                      : number_of(factor.re * value.re, factor.re * value.im);
}

SWEEP_FUNCTION void set_entry(const csr_matrix *c, int64_t k, int32_t column, number64 value) {
  ((int32_t *)c->columns.data)[k] = column;
  for (int i = 0; i < c->parts; i++)
    if (c->part_bytes == sizeof(float))
      ((float *)c->values)[k * c->parts + i] = (float)(i ? value.im : value.re);
    else
      ((double *)c->values)[k * c->parts + i] = i ? value.im : value.re;
}

/* A row's steps are its entries of a, and of b if there is one, and then its end. */
SWEEP_FUNCTION int64_t steps_before(const arguments *v, int64_t row) {
  return row + row_start(&v->a, row) + (v->b.offsets.data ? row_start(&v->b, row) : 0);
}

SWEEP_FUNCTION int64_t row_of_step(const arguments *v, int64_t step) {
  int64_t low = 0, high = v->a.rows + 1;
  while (high - low > 1) {
    const int64_t middle = (low + high) / 2;
    if (steps_before(v, middle) <= step)
      low = middle;
    else
      high = middle;
  }
  return low;
}

SWEEP_FUNCTION number64 changed(const arguments *v, int64_t row, int64_t k) {
  number64 value = element(v->a.values, k);
  if (v->left) value = weighted(element(v->left, row), value);
  if (v->right) value = weighted(element(v->right, column_at(&v->a, k)), value);
  value = weighted(v->alpha, value);
  switch (v->function) {
  case WEFT_MAP_ABS: return number_of(magnitude(value), 0);
  case WEFT_MAP_REAL: return number_of(value.re, 0);
  case WEFT_MAP_IMAGINARY: return number_of(value.im, 0);
  default: return value;
  }
}

SWEEP_FUNCTION void change_stretch(const arguments *v, int64_t stretch) {
  int64_t row = row_of_step(v, stretch * v->stretch), k = stretch * v->stretch - row;
  if (!stretch) set_row_start(&v->c, 0, 0);
  for (int step = 0; step < v->stretch && row < v->a.rows; step++)
    if (k == row_start(&v->a, row + 1)) {
      set_row_start(&v->c, ++row, k);
    } else {
      set_entry(&v->c, k, column_at(&v->a, k), changed(v, row, k));
      k++;
    }
}

/* Where a's entries are after so many steps of a row's merge. Of equal columns, a's comes first. */
SWEEP_FUNCTION int64_t split_row(const arguments *v, int64_t row, int64_t steps) {
  const int64_t start = row_start(&v->a, row), both = start + row_start(&v->b, row) + steps;
  int64_t low = both - row_start(&v->b, row + 1), high = row_start(&v->a, row + 1);
  if (low < start) low = start;
  if (high > start + steps) high = start + steps;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (column_at(&v->a, middle) <= column_at(&v->b, both - middle - 1))
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

SWEEP_FUNCTION int32_t column_in_row(const csr_matrix *a, int64_t k, int64_t end) {
  return k < end ? column_at(a, k) : INT32_MAX;
}

/* Until c has arrays, it counts. An entry that both have is made at a's step. */
SWEEP_FUNCTION void add_stretch(const arguments *v, int64_t stretch) {
  const csr_matrix *a = &v->a, *b = &v->b, *c = &v->c;
  const bool writes = c->offsets.data;
  const int64_t first = stretch * v->stretch;
  int64_t row = row_of_step(v, first), to = writes ? v->starts[stretch] : 0;
  int64_t i = row < a->rows ? split_row(v, row, first - steps_before(v, row)) : 0, j = first - row - i;
  int32_t last = row < a->rows && i > row_start(a, row) ? column_at(a, i - 1) : -1;
  if (writes && !stretch) set_row_start(c, 0, 0);
  for (int step = 0; step < v->stretch && row < a->rows; step++) {
    const int32_t of_a = column_in_row(a, i, row_start(a, row + 1));
    const int32_t of_b = column_in_row(b, j, row_start(b, row + 1));
    if (of_b < of_a) {
      if (writes && of_b != last) set_entry(c, to, of_b, weighted(v->beta, element(b->values, j)));
      to += of_b != last;
      j++;
    } else if (of_a != INT32_MAX) {
      if (writes) {
        const number64 own = weighted(v->alpha, element(a->values, i));
        set_entry(c, to, of_a, of_a == of_b ? plus(own, weighted(v->beta, element(b->values, j))) : own);
      }
      last = of_a;
      to++;
      i++;
    } else {
      last = -1;
      row++;
      if (writes) set_row_start(c, row, to);
    }
  }
  if (!writes) v->starts[stretch] = to;
}
#endif

ROW_SWEEP(entrywise, change_entries, change_stretch)
ROW_SWEEP(entrywise, add_entries, add_stretch)

#ifndef PRECISION
#include "algebra/entrywise.h"

static int64_t cut(const weft_engine *engine, arguments *v) {
  v->stretch = stretch_length(engine);
  return (v->a.rows + v->a.nnz + v->b.nnz) / v->stretch + 1;
}

weft_status csr_sum(arena *scratch, number64 alpha, const csr_matrix *a, number64 beta, const csr_matrix *b,
                    const csr_destination *to, csr_matrix *c) {
  weft_engine *engine = scratch->engine;
  arguments v = {.a = *a, .b = *b, .alpha = alpha, .beta = beta};
  const int64_t stretches = cut(engine, &v);
  int64_t nnz = 0;
  *c = (csr_matrix){0};
  TRY(TAKE(scratch, v.starts, stretches + 1));
  TRY(sweep_rows(engine, &add_entries, a->type, stretches, &v.frame));
  TRY(engine_scan(engine, v.starts, stretches, &nnz));
  *c = csr_shape(a->rows, a->cols, nnz, a->type);
  TRY(to->allocate(to->context, c));
  v.c = *c;
  return sweep_rows(engine, &add_entries, a->type, stretches, &v.frame);
}

weft_status csr_change(weft_engine *engine, const csr_matrix *a, const entry_change *change,
                       const csr_destination *to, csr_matrix *c) {
  *c = csr_shape(a->rows, a->cols, a->nnz, change->type);
  TRY(to->allocate(to->context, c));
  arguments v = {.a = *a,
                 .c = *c,
                 .alpha = change->alpha,
                 .left = change->left,
                 .right = change->right,
                 .function = change->function};
  return sweep_rows(engine, &change_entries, a->type, cut(engine, &v), &v.frame);
}
#endif
