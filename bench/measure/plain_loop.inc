/* The CPU's peer, once for each precision: define VALUE and LOOP, and include this. */
static bool LOOP(void *state) {
  const operands *o = state;
  const int32_t *offsets = o->device.row_offsets, *columns = o->device.columns;
  const VALUE *values = o->device.values, *x = o->x;
  VALUE *y = o->y;
#pragma omp parallel for schedule(guided, 64)
  for (int64_t row = 0; row < o->device.rows; row++) {
    VALUE sum = 0;
    for (int32_t k = offsets[row]; k < offsets[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
  }
  return true;
}

#undef VALUE
#undef LOOP
