#include "cpu/dense/dense.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/typed.h"

/* For a smaller item of a batch, a call to CBLAS costs more than the loop. */
enum { CBLAS_ITEM_WORK = 1 << 15 };

/* All arithmetic here is in double precision. A real number's imaginary part is never computed. */
typedef struct {
  double re, im;
} number;

#define PRECISION f32
#include "cpu/dense/loops.inc"
#define PRECISION f64
#include "cpu/dense/loops.inc"
#define PRECISION cf32
#include "cpu/dense/loops.inc"
#define PRECISION cf64
#include "cpu/dense/loops.inc"

static backend_hold *hold(backend_engine *engine) {
  (void)engine;
  return NULL;
}

static void let_go(backend_hold *held, void *block) {
  (void)held;
  free(block);
}

static weft_status allocate(backend_engine *engine, size_t bytes, const void *from, void **block) {
  (void)engine;
  *block = from ? memory_allocate(bytes, 1) : memory_zeroed(bytes, 1);
  if (!*block) return WEFT_ERROR_MEMORY;
  if (from) memcpy(*block, from, bytes);
  return WEFT_OK;
}

static weft_status transfer(backend_engine *engine, void *to, const void *from, size_t bytes) {
  (void)engine;
  memmove(to, from, bytes);
  return WEFT_OK;
}

static void copy(const vector_work *work) {
  const int64_t size = (int64_t)weft_type_size(work->type);
  const dense_operand x = work->x, y = work->y;
#pragma omp parallel for schedule(static) num_threads(threads_if(work->n >= DENSE_PARALLEL_WORK))
  for (int64_t i = 0; i < work->n; i++)
    copy_value((char *)y.data + (y.first + i * y.stride) * size,
               (char *)x.data + (x.first + i * x.stride) * size, size);
}

static weft_status vectors(backend_engine *engine, const vector_work *work) {
#define VECTOR_LOOPS(name, type, part, parts) [type] = vectors_##name,
  static void (*const loops[TYPE_COUNT])(const vector_work *) = {PRECISIONS(VECTOR_LOOPS)};
  (void)engine;
  (work->routine == DENSE_COPY ? copy : loops[work->type])(work);
  return WEFT_OK;
}

static weft_status matrices(backend_engine *engine, const matrix_work *work) {
#define MATRIX_LOOPS(name, type, part, parts) [type] = matrices_##name,
  static void (*const loops[TYPE_COUNT])(const matrix_work *) = {PRECISIONS(MATRIX_LOOPS)};
  (void)engine;
  const bool small = (double)work->m * (double)work->n * (double)work->k < CBLAS_ITEM_WORK;
  if (cblas_fits(work) && !(work->batched && small)) return cblas_run(work);
  loops[work->type](work);
  return WEFT_OK;
}

const dense_backend cpu_dense_backend = {.hold = hold,
                                         .let_go = let_go,
                                         .allocate = allocate,
                                         .transfer = transfer,
                                         .vectors = vectors,
                                         .matrices = matrices,
                                         .take = cpu_take,
                                         .maxima = cpu_maxima};
