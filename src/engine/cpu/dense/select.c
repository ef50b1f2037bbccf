/* take and argmax. */
#include "base/memory.h"
#include "base/ranking.h"
#include "base/threads.h"
#include "cpu/dense/dense.h"

weft_status cpu_take(backend_engine *engine, const take_work *work) {
  const int64_t size = work->element_bytes;
  const dense_operand source = work->source, out = work->out;
  uint64_t first_bad = UINT64_MAX;
  (void)engine;
#pragma omp parallel for schedule(static) reduction(min                                                      \
                                                    : first_bad)                                             \
    num_threads(threads_if(work->count * work->cols >= DENSE_PARALLEL_WORK))
  for (int64_t i = 0; i < work->count; i++) {
    const int64_t index = index_at(work->indices, work->indices_are_64 ? WEFT_I64 : WEFT_I32, i);
    const int64_t row = index < 0 ? index + work->rows : index;
    if (row < 0 || row >= work->rows) {
      if ((uint64_t)i < first_bad) first_bad = (uint64_t)i;
      continue;
    }
    for (int64_t j = 0; j < work->cols; j++)
      copy_value((char *)out.data + (i * out.row_stride + j * out.col_stride) * size,
                 (char *)source.data + (row * source.row_stride + j * source.col_stride) * size, size);
  }
  *work->bad_position = (int64_t)first_bad;
  return WEFT_OK;
}

typedef struct {
  uint64_t rank;
  int64_t position;
} candidate;

static const void *element(const maxima_work *work, int64_t size, int64_t row, int64_t col) {
  return (const char *)work->a.data +
         (work->a.first + row * work->a.row_stride + col * work->a.col_stride) * size;
}

static inline uint64_t rank_of(weft_type type, const void *x, bool by_magnitude) {
  switch (type) {
  case WEFT_I32: return rank_i32(x, by_magnitude);
  case WEFT_I64: return rank_i64(x, by_magnitude);
  case WEFT_F32: return rank_f32(x, by_magnitude);
  case WEFT_F64: return rank_f64(x, by_magnitude);
  case WEFT_CF32: return rank_cf32(x, by_magnitude);
  default: return rank_cf64(x, by_magnitude);
  }
}

/* Rows are searched several at a time, so that a cache line is used whole whichever way they lie. */
enum { ROWS_AT_ONCE = 16 };

static void search(const maxima_work *work, int64_t first_row, int rows, int piece, int pieces,
                   candidate *best) {
  const int64_t size = (int64_t)weft_type_size(work->type);
  const int64_t start = pieces > 1 ? piece_start(work->cols, piece) : 0;
  const int64_t end = pieces > 1 ? piece_start(work->cols, piece + 1) : work->cols;
  for (int r = 0; r < rows; r++) best[r] = (candidate){0, start};
  for (int64_t col = start; col < end; col++)
    for (int r = 0; r < rows; r++) {
      const uint64_t rank = rank_of(work->type, element(work, size, first_row + r, col), work->by_magnitude);
      if (rank > best[r].rank) best[r] = (candidate){rank, col};
    }
}

static void report(const maxima_work *work, int64_t row, int64_t position) {
  const int64_t size = (int64_t)weft_type_size(work->type);
  if (work->maxima) copy_value((char *)work->maxima + row * size, element(work, size, row, position), size);
  if (work->positions) work->positions[row] = position;
}

/* Threads share each row. */
static void search_few_rows(const maxima_work *work) {
  candidate best[DENSE_PIECES][ROWS_AT_ONCE];
  const int pieces = dense_pieces(work->cols);
#pragma omp parallel for schedule(static) num_threads(threads_if(pieces > 1))
  for (int piece = 0; piece < pieces; piece++) search(work, 0, (int)work->rows, piece, pieces, best[piece]);
  for (int row = 0; row < work->rows; row++) {
    candidate winner = best[0][row];
    for (int piece = 1; piece < pieces; piece++)
      if (best[piece][row].rank > winner.rank) winner = best[piece][row];
    report(work, row, winner.position);
  }
}

static void search_many_rows(const maxima_work *work) {
#pragma omp parallel for schedule(static)                                                                    \
    num_threads(threads_if(work->rows * work->cols >= DENSE_PARALLEL_WORK))
  for (int64_t first = 0; first < work->rows; first += ROWS_AT_ONCE) {
    candidate best[ROWS_AT_ONCE];
    const int rows = work->rows - first < ROWS_AT_ONCE ? (int)(work->rows - first) : ROWS_AT_ONCE;
    search(work, first, rows, 0, 1, best);
    for (int r = 0; r < rows; r++) report(work, first + r, best[r].position);
  }
}

weft_status cpu_maxima(backend_engine *engine, const maxima_work *work) {
  (void)engine;
  (work->rows <= ROWS_AT_ONCE ? search_few_rows : search_many_rows)(work);
  return WEFT_OK;
}
