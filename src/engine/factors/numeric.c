/* Cholesky goes through the same elimination as LU, on the Hermitian matrix. Its factor is then read from U
 * alone, so that the two solves are exactly each other's adjoints. */
#include "base/triangular.h"
#include "sweeps/define.h"

/* Each is the first of the matrix's rows that has the fault, or all ones. */
typedef struct {
  unsigned long long off_pattern, not_finite, hopeless, broken;
} faults;

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  triangle lower; /* whose values are the shifted matrix's */
  const int32_t *positions;
  bool cholesky;
  double shift;
  double *least_pivots;
  void *factored;
  faults *found;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void note(const arguments *v, unsigned long long *fault, int64_t position) {
  keep_least(fault, (unsigned long long)(v->lower.sources ? v->lower.sources[position] : position));
}

SWEEP_FUNCTION bool set_entry(const csr_matrix *to, int64_t row, int64_t column, number64 value) {
  const int64_t k = first_from(to, row, column);
  if (k == row_start(to, row + 1) || column_at(to, k) != column) return false;
  set_element(to->values, k, value);
  return true;
}

/* No other row has this row's entries, nor their mirror images. */
SWEEP_FUNCTION void scatter(const arguments *v, int64_t row) {
  const int64_t i = v->positions ? v->positions[row] : row;
  EACH_ENTRY (k, &v->a, row) {
    const int32_t column = column_at(&v->a, k), j = v->positions ? v->positions[column] : column;
    const number64 value = element(v->a.values, k);
    if (v->cholesky && column > row) continue;
    if (!set_entry(&v->lower.a, i, j, v->cholesky && i == j ? number_of(value.re, 0) : value))
      note(v, &v->found->off_pattern, i);
    if (v->cholesky && i != j) set_entry(&v->lower.a, j, i, conjugated(value));
  }
}

/* Moves the diagonal away from zero: by a share of itself for Cholesky, and else of the row's largest entry.
 */
SWEEP_FUNCTION void shift(const arguments *v, int64_t row) {
  const csr_matrix *m = &v->lower.a;
  const number64 diagonal = element(m->values, v->lower.splits[row]);
  const double size = magnitude(diagonal);
  double largest = 0;
  EACH_ENTRY (k, m, row) {
    const double entry = magnitude(element(m->values, k));
    if (!is_finite(entry)) note(v, &v->found->not_finite, row);
    if (entry > largest) largest = entry;
  }
  if (v->cholesky ? diagonal.re <= 0 : largest == 0) note(v, &v->found->hopeless, row);
  const number64 sign = size > 0 ? divided(diagonal, size) : number_of(1, 0);
  const number64 step = times(sign, number_of(v->shift * (v->cholesky ? size : largest), 0));
  set_element(m->values, v->lower.splits[row], plus(diagonal, step));
  v->least_pivots[row] = 16 * REAL_EPSILON * size;
}

/* A pivot has broken down if rounding is all that is left of it. */
SWEEP_FUNCTION void judge(const arguments *v, int64_t row) {
  const number64 pivot = element(v->factored, v->lower.splits[row]);
  const double size = v->cholesky ? pivot.re : magnitude(pivot);
  bool sound = size > v->least_pivots[row] && is_finite((real)(1 / size));
  EACH_ENTRY (k, &v->lower.a, row) sound = sound && is_finite(magnitude(element(v->factored, k)));
  if (!sound) note(v, &v->found->broken, row);
}

/* From U = D L^H to L sqrt(D) and its adjoint, which share their diagonal. */
SWEEP_FUNCTION void take_roots(const arguments *v, int64_t row) {
  const csr_matrix *m = &v->lower.a;
  const int64_t diagonal = v->lower.splits[row], end = row_start(m, row + 1);
  const double root = sqrt(element(v->factored, diagonal).re);
  set_element(m->values, diagonal, number_of(root, 0));
  for (int64_t k = diagonal + 1; k < end; k++) {
    const number64 entry = divided(element(v->factored, k), root);
    set_element(m->values, k, entry);
    set_element(m->values, first_from(m, column_at(m, k), row), conjugated(entry));
  }
}
#endif

ROW_SWEEP(numeric, numeric_scatter, scatter)
ROW_SWEEP(numeric, numeric_shift, shift)
ROW_SWEEP(numeric, numeric_judge, judge)
ROW_SWEEP(numeric, numeric_take_roots, take_roots)

#ifndef PRECISION
#include "factors/numeric.h"

#include <inttypes.h>
#include <math.h>

static const double FIRST_SHIFT = 0x1p-10, LAST_SHIFT = 0x1p32;

static weft_status refuse(unsigned long long row, const char *what) {
  if ((int64_t)row < 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "row %llu (counting from 0) %s", row, what);
}

static weft_status try_shift(arena *scratch, const factors *self, arguments *v, size_t bytes, faults *found) {
  weft_engine *engine = scratch->engine;
  const weft_type type = v->a.type;
  TRY(engine_fill(engine, v->found, 0xff, sizeof *found));
  TRY(engine_fill(engine, v->lower.a.values, 0, bytes));
  TRY(sweep_rows(engine, &numeric_scatter, type, v->a.rows, &v->frame));
  TRY(sweep_rows(engine, &numeric_shift, type, v->a.rows, &v->frame));
  TRY(engine->device.table->triangular->eliminate(engine->backend, &v->lower, self->by_level, v->factored));
  TRY(sweep_rows(engine, &numeric_judge, type, v->a.rows, &v->frame));
  TRY(engine_transfer(engine, found, v->found, sizeof *found));
  TRY(refuse(found->off_pattern, "has an entry outside the pattern that was factored"));
  TRY(refuse(found->not_finite, "has an entry that is not finite"));
  TRY(refuse(found->hopeless, v->cholesky ? "has no positive diagonal, which Cholesky needs"
                                          : "is all zeros, so the matrix is singular"));
  return v->shift < LAST_SHIFT ? WEFT_OK : refuse(found->broken, "breaks down at any shift");
}

weft_status factor_values(arena *scratch, factors *self, const csr_matrix *a) {
  const size_t bytes = values_bytes(&self->entries);
  arguments v = {.a = *a,
                 .lower = self->triangles[0],
                 .positions = self->positions,
                 .cholesky = self->options.kind == WEFT_INCOMPLETE_CHOLESKY,
                 .shift = self->options.shift};
  faults found;
  if (!a->rows) return WEFT_OK;
  TRY(arena_take(scratch, bytes, &v.lower.a.values));
  TRY(arena_take(scratch, bytes, &v.factored));
  TRY(TAKE(scratch, v.least_pivots, a->rows));
  TRY(TAKE(scratch, v.found, 1));
  TRY(try_shift(scratch, self, &v, bytes, &found));
  while ((int64_t)found.broken >= 0) {
    v.shift = fmax(2 * v.shift, FIRST_SHIFT);
    TRY(try_shift(scratch, self, &v, bytes, &found));
  }
  if (v.cholesky) TRY(sweep_rows(scratch->engine, &numeric_take_roots, a->type, a->rows, &v.frame));
  void *values = v.cholesky ? v.lower.a.values : v.factored;
  TRY(factors_load(scratch, self, values));
  self->facts.shift = v.shift;
  return engine_copy(scratch->engine, self->entries.values, values, bytes);
}
#endif
