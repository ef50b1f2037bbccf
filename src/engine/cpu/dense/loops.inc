/* Included by dense.c once for each precision, which PRECISION names. */
#define TYPED(name) JOIN(name##_, PRECISION)
#define IS_COMPLEX (TYPED(PARTS) == 2)

static inline number TYPED(load)(const void *array, int64_t index, bool conjugate) {
  const TYPED(part) *parts = (const TYPED(part) *)array + index * TYPED(PARTS);
  return (number){parts[0], IS_COMPLEX ? (conjugate ? -parts[1] : parts[1]) : 0};
}

static inline void TYPED(store)(void *array, int64_t index, number value) {
  TYPED(part) *parts = (TYPED(part) *)array + index * TYPED(PARTS);
  parts[0] = (TYPED(part))value.re;
  if (IS_COMPLEX) parts[1] = (TYPED(part))value.im;
}

static inline number TYPED(times)(number a, number b) {
  return IS_COMPLEX ? (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}
                    : (number){a.re * b.re, 0};
}

static inline number TYPED(add_product)(number sum, number a, number b) {
  const number term = TYPED(times)(a, b);
  return (number){sum.re + term.re, IS_COMPLEX ? sum.im + term.im : 0};
}

/* The sum of (scale x[i]) (scale y[i]). */
static inline number TYPED(dot)(const vector_work *work, bool conjugate, double scale) {
  const dense_operand x = work->x, y = work->y;
  const int pieces = dense_pieces(work->n);
  number sums[DENSE_PIECES], total = {0};
#pragma omp parallel for schedule(static) num_threads(threads_if(pieces > 1))
  for (int piece = 0; piece < pieces; piece++) {
    const int64_t end = piece_start(work->n, piece + 1);
    number sum = {0};
    for (int64_t i = piece_start(work->n, piece); i < end; i++) {
      const number a = TYPED(load)(x.data, x.first + i * x.stride, conjugate);
      const number b = TYPED(load)(y.data, y.first + i * y.stride, false);
      sum =
          TYPED(add_product)(sum, (number){a.re * scale, a.im * scale}, (number){b.re * scale, b.im * scale});
    }
    sums[piece] = sum;
  }
  for (int piece = 0; piece < pieces; piece++)
    total = (number){total.re + sums[piece].re, total.im + sums[piece].im};
  return total;
}

/* A sum of squares that overflows, or is so small that its terms may have underflowed, is done again, scaled.
 */
static double TYPED(norm)(const vector_work *work) {
  const double squares = TYPED(dot)(work, true, 1).re;
  const double scale = isinf(squares) ? 0x1p-600 : squares < 0x1p-900 ? 0x1p600 : 1;
  return scale == 1 ? sqrt(squares) : sqrt(TYPED(dot)(work, true, scale).re) / scale;
}

static void TYPED(update)(const vector_work *work) {
  const dense_operand x = work->x, y = work->y;
  const number alpha = TYPED(load)(work->alpha, 0, false);
  const bool adds = work->routine == DENSE_AXPY;
  if (adds && alpha.re == 0 && alpha.im == 0) return;
#pragma omp parallel for schedule(static) num_threads(threads_if(work->n >= DENSE_PARALLEL_WORK))
  for (int64_t i = 0; i < work->n; i++) {
    const int64_t at = y.first + i * y.stride;
    const number a = TYPED(load)(x.data, x.first + i * x.stride, false);
    TYPED(store)
    (y.data, at,
     adds ? TYPED(add_product)(TYPED(load)(y.data, at, false), alpha, a) : TYPED(times)(alpha, a));
  }
}

static void TYPED(vectors)(const vector_work *work) {
  if (work->routine == DENSE_NRM2)
    *(TYPED(part) *)work->result = (TYPED(part))TYPED(norm)(work);
  else if (work->result)
    TYPED(store)(work->result, 0, TYPED(dot)(work, work->routine == DENSE_DOTC, 1));
  else
    TYPED(update)(work);
}

static void TYPED(column)(const matrix_work *work, int64_t item, int64_t j) {
  const dense_operand *a = &work->a, *b = &work->b, *c = &work->c;
  const number alpha = {work->alpha[0], work->alpha[1]}, beta = {work->beta[0], work->beta[1]};
  const void *left = work->k ? batch_item(work, a, item) : NULL,
             *right = work->k ? batch_item(work, b, item) : NULL;
  void *out = batch_item(work, c, item);
  for (int64_t i = 0; i < work->m; i++) {
    const int64_t at = c->first + i * c->row_stride + j * c->col_stride;
    number sum = {0}, old = {0};
    for (int64_t l = 0; l < work->k; l++)
      sum = TYPED(add_product)(
          sum, TYPED(load)(left, a->first + i * a->row_stride + l * a->col_stride, a->conjugate),
          TYPED(load)(right, b->first + l * b->row_stride + j * b->col_stride, b->conjugate));
    if (beta.re != 0 || beta.im != 0) old = TYPED(load)(out, at, false);
    if (beta.re != 1 || beta.im != 0) old = TYPED(times)(beta, old);
    TYPED(store)(out, at, work->k ? TYPED(add_product)(old, alpha, sum) : old);
  }
}

static void TYPED(matrices)(const matrix_work *work) {
  const int64_t columns = work->count * work->n;
#pragma omp parallel for schedule(static)                                                                    \
    num_threads(threads_if((double)columns *(double)work->m *(double)work->k >= DENSE_PARALLEL_WORK))
  for (int64_t column = 0; column < columns; column++)
    TYPED(column)(work, column / work->n, column % work->n);
}

#undef IS_COMPLEX
#undef TYPED
#undef PRECISION
