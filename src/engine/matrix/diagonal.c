#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix a;
  int64_t first_row, first_column;
  void *diagonal;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void take_entry(const arguments *v, int64_t i) {
  const real *values = (const real *)v->a.values;
  real sum[PARTS] = {0};
  EACH_ENTRY (k, &v->a, v->first_row + i)
    if (column_at(&v->a, k) == v->first_column + i)
      for (int part = 0; part < PARTS; part++) sum[part] += values[k * PARTS + part];
  for (int part = 0; part < PARTS; part++) ((real *)v->diagonal)[i * PARTS + part] = sum[part];
}
#endif

ROW_SWEEP(diagonal, take_diagonal, take_entry)

#ifndef PRECISION
#include "matrix/diagonal.h"

int64_t diagonal_length(const csr_matrix *a, int64_t offset) {
  if (offset <= -a->rows || offset >= a->cols) return 0;
  const int64_t rows = a->rows + (offset < 0 ? offset : 0), cols = a->cols - (offset > 0 ? offset : 0);
  return rows < cols ? rows : cols;
}

weft_status csr_offset_diagonal(weft_engine *engine, const csr_matrix *a, int64_t offset, void *diagonal) {
  const int64_t length = diagonal_length(a, offset);
  arguments v = {.a = *a, .diagonal = diagonal};
  if (!length) return WEFT_OK;
  *(offset < 0 ? &v.first_row : &v.first_column) = offset < 0 ? -offset : offset;
  return sweep_rows(engine, &take_diagonal, a->type, length, &v.frame);
}
#endif
