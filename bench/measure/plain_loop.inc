/* The CPU's peer, once for each precision: define VALUE and LOOP, and include this. */
static bool LOOP(void *state) {
  const operands *o = state;
  const bench_call call = o->call;
  const weft_csr *a = call.op ? o->applied : &o->device;
  const int32_t *offsets = a->row_offsets, *columns = a->columns;
  const VALUE *values = a->values, *x = o->x;
  VALUE *y = o->y;
  if (call.sampled) {
    const VALUE *others = sampled_y(o);
#pragma omp parallel for schedule(guided, 64)
    for (int64_t row = 0; row < a->rows; row++)
      for (int32_t k = offsets[row]; k < offsets[row + 1]; k++) {
        VALUE sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int j = 0; j < call.columns; j++)
          sum += x[row * call.columns + j] * others[(int64_t)columns[k] * call.columns + j];
        y[k] = sum;
      }
    return true;
  }
  if (call.columns > 1 && call.order == WEFT_ROW_MAJOR) {
#pragma omp parallel for schedule(guided, 64)
    for (int64_t row = 0; row < a->rows; row++) {
      VALUE *restrict sums = memset(y + row * call.columns, 0, call.columns * sizeof *y);
      for (int32_t k = offsets[row]; k < offsets[row + 1]; k++)
        for (int j = 0; j < call.columns; j++)
          sums[j] += values[k] * x[(int64_t)columns[k] * call.columns + j];
    }
    return true;
  }
  for (int j = 0; j < call.columns; j++, x += a->cols, y += a->rows) {
#pragma omp parallel for schedule(guided, 64)
    for (int64_t row = 0; row < a->rows; row++) {
      VALUE sum = 0;
      for (int32_t k = offsets[row]; k < offsets[row + 1]; k++) sum += values[k] * x[columns[k]];
      y[row] = sum;
    }
  }
  return true;
}

#undef VALUE
#undef LOOP
