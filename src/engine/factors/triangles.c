#include "base/triangular.h"
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  triangle t;
  unsigned long long *first_zero;
  int64_t *counts;
  csr_matrix made;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void split(const arguments *v, int64_t row) {
  v->t.splits[row] = first_from(&v->t.a, row, row + v->t.upper);
}

SWEEP_FUNCTION number64 pivot_of(const triangle *t, int64_t row) {
  number64 sum = number_of(t->unit_diagonal, 0);
  if (t->unit_diagonal) return sum;
  const int64_t end = row_start(&t->a, row + 1);
  for (int64_t k = t->upper ? first_from(&t->a, row, row) : t->splits[row];
       k < end && column_at(&t->a, k) == row; k++)
    sum = plus(sum, element(t->a.values, k));
  return sum;
}

/* A pivot of NaN is no error: it reaches x, as any other entry would. */
SWEEP_FUNCTION void invert(const arguments *v, int64_t row) {
  const number64 pivot = pivot_of(&v->t, row);
  set_element(v->t.inverses, row, quotient(number_of(1, 0), pivot));
  if (magnitude(pivot) == 0 || magnitude(element(v->t.inverses, row)) > DBL_MAX)
    keep_least(v->first_zero, (unsigned long long)row);
}

SWEEP_FUNCTION void count(const arguments *v, int64_t row) {
  v->counts[row] = end_of_entries(&v->t, row) - first_entry(&v->t, row) + 1;
}

SWEEP_FUNCTION void put(const csr_matrix *a, int64_t k, int64_t column, number64 value) {
  ((int32_t *)a->columns.data)[k] = (int32_t)column;
  set_element(a->values, k, value);
}

/* Runs for one row more than there are. */
SWEEP_FUNCTION void extract(const arguments *v, int64_t row) {
  int64_t to = v->counts[row];
  set_row_start(&v->made, row, to);
  if (row == v->made.rows) return;
  put(&v->made, v->t.upper ? to++ : v->counts[row + 1] - 1, row, pivot_of(&v->t, row));
  for (int64_t k = first_entry(&v->t, row), end = end_of_entries(&v->t, row); k < end; k++)
    put(&v->made, to++, column_at(&v->t.a, k), element(v->t.a.values, k));
}
#endif

ROW_SWEEP(triangles, triangles_split, split)
ROW_SWEEP(triangles, triangles_invert, invert)
ROW_SWEEP(triangles, triangles_count, count)
ROW_SWEEP(triangles, triangles_extract, extract)

#ifndef PRECISION
#include "factors/triangles.h"

#include "base/vector.h"

weft_status triangle_split(weft_engine *engine, const triangle *t) {
  arguments v = {.t = *t};
  return sweep_rows(engine, &triangles_split, t->a.type, t->a.rows, &v.frame);
}

weft_status triangle_invert_diagonal(arena *scratch, triangle *t, int64_t *row) {
  TRY(arena_take(scratch, (size_t)t->a.rows * weft_type_size(t->a.type), &t->inverses));
  arguments v = {.t = *t};
  TRY(TAKE_FILLED(scratch, v.first_zero, 1, 0xff));
  TRY(sweep_rows(scratch->engine, &triangles_invert, t->a.type, t->a.rows, &v.frame));
  return engine_transfer(scratch->engine, row, v.first_zero, sizeof *row);
}

weft_status triangle_extract(arena *scratch, const triangle *t, csr_matrix *made) {
  weft_engine *engine = scratch->engine;
  const int64_t rows = t->a.rows;
  arguments v = {.t = *t};
  int64_t nnz = 0;
  TRY(TAKE(scratch, v.counts, rows + 1));
  TRY(sweep_rows(engine, &triangles_count, t->a.type, rows, &v.frame));
  TRY(engine_scan(engine, v.counts, rows, &nnz));
  *made = csr_shape(rows, rows, nnz, t->a.type);
  TRY(csr_allocate(engine, made));
  v.made = *made;
  return sweep_rows(engine, &triangles_extract, t->a.type, rows + 1, &v.frame);
}
#endif
