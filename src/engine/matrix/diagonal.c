#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  void *diagonal;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void take_entry(const arguments *v, int64_t row) {
  const real *values = (const real *)v->a.values;
  real sum[PARTS] = {0};
  EACH_ENTRY (k, &v->a, row)
    if (column_at(&v->a, k) == row)
      for (int part = 0; part < PARTS; part++) sum[part] += values[k * PARTS + part];
  for (int part = 0; part < PARTS; part++) ((real *)v->diagonal)[row * PARTS + part] = sum[part];
}
#endif

ROW_SWEEP(diagonal, take_diagonal, take_entry)

#ifndef PRECISION
#include "matrix/diagonal.h"

weft_status csr_diagonal(weft_engine *engine, const csr_matrix *a, void *diagonal) {
  arguments v = {.a = *a, .diagonal = diagonal};
  return sweep_rows(engine, &take_diagonal, a->type, a->rows < a->cols ? a->rows : a->cols, &v.frame);
}
#endif
