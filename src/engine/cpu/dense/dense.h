/* Dense work on the CPU. */
#ifndef WEFT_CPU_DENSE_DENSE_H
#define WEFT_CPU_DENSE_DENSE_H

#include "base/dense.h"

extern const dense_backend cpu_dense_backend;

/* Below this many elements, a loop is not worth other threads. */
enum { DENSE_PARALLEL_WORK = 1 << 15 };

/* A long reduction is cut into this many pieces however many threads there are, so that it is repeatable. */
enum { DENSE_PIECES = 256 };

static inline int dense_pieces(int64_t n) { return n < DENSE_PARALLEL_WORK ? 1 : DENSE_PIECES; }

static inline int64_t piece_start(int64_t n, int piece) {
  const int pieces = dense_pieces(n);
  return n / pieces * piece + n % pieces * piece / pieces;
}

/* The lowest address of one item of a batch. */
static inline void *batch_item(const matrix_work *work, const dense_operand *operand, int64_t item) {
  if (work->by_pointers) return (void *)(uintptr_t)((const int64_t *)operand->data)[item];
  return (char *)operand->data + item * operand->item_stride * (int64_t)weft_type_size(work->type);
}

/* dense_cblas.c: each item by the system's CBLAS, if the work fits its calls and their 32-bit sizes. */
bool cblas_fits(const matrix_work *work);
weft_status cblas_run(const matrix_work *work);

/* select.c */
weft_status cpu_take(backend_engine *engine, const take_work *work);
weft_status cpu_maxima(backend_engine *engine, const maxima_work *work);

#endif
