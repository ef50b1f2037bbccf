/* Included by spmm.c once for each precision, which PRECISION names. */
#define TYPED(name) JOIN(name##_, PRECISION)
#define PART TYPED(part)
#define PARTS TYPED(PARTS)

static inline void TYPED(add_product)(PART *sum, const PART *a, const PART *b) {
  const int im = PARTS - 1;
  sum[0] += im ? a[0] * b[0] - a[im] * b[im] : a[0] * b[0];
  if (im) sum[im] += a[0] * b[im] + a[im] * b[0];
}

/* Columns [first, first + width) of one row. The width is a constant, so the sums stay in registers. */
static inline __attribute__((always_inline)) void
TYPED(multiply_row)(const job *j, int64_t row, int64_t first, int width, int64_t x_column_stride) {
  const csr_matrix *a = j->a;
  PART sums[WIDEST * PARTS] = {0};
  for (int64_t k = host_offsets(a)[row]; j->x && k < host_offsets(a)[row + 1]; k++) {
    const PART *x =
        (const PART *)j->x + (host_columns(a)[k] * j->x_strides[AXIS_ROW] + first * x_column_stride) * PARTS;
    for (int64_t c = 0; c < width; c++) TYPED(add_product)
    (sums + c * PARTS, (const PART *)a->values + k * PARTS, x + c * x_column_stride * PARTS);
  }
  for (int64_t c = 0; c < width; c++) {
    PART *y =
        (PART *)j->work->y + (row * j->y_strides[AXIS_ROW] + (first + c) * j->y_strides[AXIS_COLUMN]) * PARTS;
    PART result[PARTS] = {0};
    if (host_offsets(a)[row + 1] > host_offsets(a)[row])
      TYPED(add_product)(result, j->work->alpha, sums + c * PARTS);
    if (j->reads_y) TYPED(add_product)(result, j->work->beta, y);
    memcpy(y, result, sizeof result);
  }
}

static inline __attribute__((always_inline)) void TYPED(multiply_block)(const job *j, int64_t from,
                                                                        int64_t to, int64_t x_column_stride) {
  int64_t first = 0;
  for (; first + WIDEST <= j->work->columns; first += WIDEST)
    for (int64_t row = from; row < to; row++) TYPED(multiply_row)(j, row, first, WIDEST, x_column_stride);
  for (; first + WIDEST / 2 <= j->work->columns; first += WIDEST / 2)
    for (int64_t row = from; row < to; row++) TYPED(multiply_row)(j, row, first, WIDEST / 2, x_column_stride);
  for (; first < j->work->columns; first++)
    for (int64_t row = from; row < to; row++) TYPED(multiply_row)(j, row, first, 1, x_column_stride);
}

static void TYPED(multiply_rows)(const job *j, int64_t from, int64_t to) {
  if (j->work->column_major)
    TYPED(multiply_block)(j, from, to, j->x_strides[AXIS_COLUMN]);
  else
    TYPED(multiply_block)(j, from, to, 1);
}

#undef PARTS
#undef PART
#undef TYPED
#undef PRECISION
