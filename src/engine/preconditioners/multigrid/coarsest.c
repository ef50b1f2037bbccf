#define SWEEP_PRECISIONS REAL_ONLY
#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  const double *from, *floors;
  double *to;
  const void *b;
  void *x;
  unsigned long long *largest;
  int n, pivot;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void spread(const arguments *v, int64_t row) {
  EACH_ENTRY (k, &v->a, row)
    v->to[(int64_t)column_at(&v->a, k) * v->n + row] = ((const double *)v->a.values)[k];
}

/* One entry after one step of Gauss-Jordan. */
SWEEP_FUNCTION void eliminate(const arguments *v, int64_t at) {
  const int n = v->n, p = v->pivot, i = (int)at % n, j = (int)at / n;
  const double pivot = v->from[p * n + p], inverse = fabs(pivot) <= v->floors[p] ? 0 : 1 / pivot;
  const double along = j == p ? inverse : v->from[j * n + p] * inverse;
  v->to[at] = i == p ? along : (j == p ? 0 : v->from[at]) - v->from[p * n + i] * along;
  if (p == n - 1 && i == j) keep_most(v->largest, bits_of_double(fabs(v->to[at]) * v->floors[i]));
}

SWEEP_FUNCTION void solve(const arguments *v, int64_t row) {
  enum { AT_ONCE = 8 };
  const real *b = (const real *)v->b;
  double sums[AT_ONCE] = {0};
  int j = 0;
  for (; j + AT_ONCE <= v->n; j += AT_ONCE)
    for (int u = 0; u < AT_ONCE; u++) sums[u] += v->from[(int64_t)(j + u) * v->n + row] * b[j + u];
  for (; j < v->n; j++) sums[0] += v->from[(int64_t)j * v->n + row] * b[j];
  for (int u = 1; u < AT_ONCE; u++) sums[0] += sums[u];
  ((real *)v->x)[row] = (real)sums[0];
}
#endif

ROW_SWEEP(coarsest, coarsest_spread, spread)
ROW_SWEEP(coarsest, coarsest_eliminate, eliminate)
ROW_SWEEP(coarsest, coarsest_multiply, solve)

#ifndef PRECISION
#include "preconditioners/multigrid/coarsest.h"

static weft_status invert(arena *scratch, const csr_matrix *a, const double *floors, double *inverse,
                          double *largest) {
  weft_engine *engine = scratch->engine;
  const int64_t entries = a->rows * a->rows;
  double *turns[2] = {inverse};
  arguments v = {.a = *a, .floors = floors, .n = (int)a->rows};
  TRY(TAKE(scratch, turns[1], entries));
  TRY(TAKE_FILLED(scratch, v.largest, 1, 0));
  v.to = turns[v.n % 2];
  TRY(engine_fill(engine, v.to, 0, (size_t)entries * sizeof *v.to));
  TRY(sweep_rows(engine, &coarsest_spread, WEFT_F64, v.n, &v.frame));
  for (; v.pivot < v.n; v.pivot++) {
    v.from = v.to;
    v.to = turns[(v.n - 1 - v.pivot) % 2];
    TRY(sweep_rows(engine, &coarsest_eliminate, WEFT_F64, entries, &v.frame));
  }
  return engine_transfer(engine, largest, v.largest, sizeof *largest);
}

weft_status coarsest_invert(weft_engine *engine, const csr_matrix *a, const double *floors, double *inverse,
                            double *largest) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, invert(&scratch, a, floors, inverse, largest));
}

weft_status coarsest_solve(weft_engine *engine, const double *inverse, int64_t rows, weft_type type,
                           const void *b, void *x) {
  arguments v = {.from = inverse, .b = b, .x = x, .n = (int)rows};
  return sweep_rows(engine, &coarsest_multiply, type, rows, &v.frame);
}
#endif
