#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  const double *fine;
  double *floors, epsilon;
  unsigned long long *range; /* the complement of the least's bits, and the largest's */
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void from_diagonal(const arguments *v, int64_t row) {
  const double size = magnitude(entry_at(&v->a, row, row));
  const double terms =
      (double)(row_start(&v->a, row + 1) - row_start(&v->a, row)); /* that the diagonal may be a sum of */
  v->floors[row] = (v->epsilon + terms * DBL_EPSILON) * size;
  if (size == 0) return;
  keep_most(&v->range[0], ~bits_of_double(size));
  keep_most(&v->range[1], bits_of_double(size));
}

SWEEP_FUNCTION void from_finer(const arguments *v, int64_t row) {
  double sum = 0;
  EACH_ENTRY (k, &v->a, row)
    sum += element(v->a.values, k).re * element(v->a.values, k).re * v->fine[column_at(&v->a, k)];
  v->floors[row] = sum;
}
#endif

ROW_SWEEP(floors, floors_from_diagonal, from_diagonal)
ROW_SWEEP(floors, floors_from_finer, from_finer)

#ifndef PRECISION
#include <string.h>

#include "preconditioners/multigrid/floors.h"

weft_status floors_of_finest(arena *scratch, const csr_matrix *a, double epsilon, double **floors,
                             diagonal_range *range) {
  unsigned long long bits[2];
  TRY(TAKE(scratch, *floors, a->rows));
  arguments v = {.a = *a, .floors = *floors, .epsilon = epsilon};
  TRY(TAKE_FILLED(scratch, v.range, 2, 0));
  TRY(sweep_rows(scratch->engine, &floors_from_diagonal, WEFT_F64, a->rows, &v.frame));
  TRY(engine_transfer(scratch->engine, bits, v.range, sizeof bits));
  bits[0] = ~bits[0];
  memcpy(range, bits, sizeof *range);
  return WEFT_OK;
}

weft_status floors_restricted(arena *scratch, const csr_matrix *r, const double *fine, double **coarse) {
  TRY(TAKE(scratch, *coarse, r->rows));
  arguments v = {.a = *r, .fine = fine, .floors = *coarse};
  return sweep_rows(scratch->engine, &floors_from_finer, WEFT_F64, r->rows, &v.frame);
}
#endif
