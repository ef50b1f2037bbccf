#include "cuda/dense/select.h"

#include <stdio.h>

#include "cuda/engine.h"
#include "kernels/dense/dense.h"
#include "modules/select.h"

typedef struct {
  blas_scalar value; /* these two are results on their way to the host */
  int64_t position;
  candidate candidates[]; /* two lists, each with room for one from every thread that a search has */
} select_scratch;

static int64_t search_threads(const cuda_engine *engine) {
  return (int64_t)engine->gpu->limits.multiprocessors * DENSE_BLOCKS * DENSE_THREADS;
}

static weft_status get_scratch(cuda_engine *engine, int64_t candidates, select_scratch **area) {
  return cuda_engine_shared_scratch(engine, sizeof **area + (size_t)candidates * sizeof(candidate),
                                    (void **)area);
}

/* Points `*result` at `stand_in` if it is in host memory, where kernels cannot write. */
static weft_status redirect(cuda_engine *engine, void **result, void *stand_in) {
  if (!*result || pointer_find(*result).kind != MEMORY_HOST) return WEFT_OK;
  TRY(cuda_engine_refuse_capture(engine, "give a result in host memory"));
  engine->must_wait = true;
  *result = stand_in;
  return WEFT_OK;
}

static weft_status deliver(cuda_engine *engine, void *wanted, const void *written, size_t bytes) {
  return wanted == written ? WEFT_OK : cuda_engine_copy(engine, wanted, written, bytes);
}

/* Moves contiguous rows in the widest words that their alignment allows. */
static void widen(take_work *work) {
  dense_operand *source = &work->source, *out = &work->out;
  while (work->element_bytes < 16 && source->col_stride == 1 && out->col_stride == 1 &&
         (work->cols | source->row_stride | out->row_stride) % 2 == 0 &&
         ((uintptr_t)source->data | (uintptr_t)out->data) % (2 * (size_t)work->element_bytes) == 0) {
    work->element_bytes *= 2;
    work->cols /= 2;
    source->row_stride /= 2;
    out->row_stride /= 2;
  }
}

static weft_status run_take(cuda_engine *engine, const take_work *asked) {
  take_work work = *asked;
  select_scratch *area = NULL;
  char name[32];
  TRY(get_scratch(engine, 0, &area));
  TRY(redirect(engine, (void **)&work.bad_position, &area->position));
  TRY(cuda_engine_fill(engine, work.bad_position, 0xff, sizeof *work.bad_position));
  widen(&work);
  snprintf(name, sizeof name, work.cols == 1 ? "take_%d" : "take_rows_%d", work.element_bytes);
  const int64_t turns = work.count * (work.cols ? work.cols : 1);
  TRY(RUN(engine, &select_module, name, work, .threads = DENSE_THREADS,
          .blocks = divide_up(turns, DENSE_THREADS * takes_at_once(work.element_bytes))));
  return deliver(engine, asked->bad_position, work.bad_position, sizeof *work.bad_position);
}

weft_status cuda_take(backend_engine *engine, const take_work *work) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, run_take(self, work));
}

/* Lanes share a row only if it lies along memory. Rows are then cut into pieces until the device is full, or
 * a thread has no more to read than it asks for at once. */
static void plan_pass(search_view *view, bool along_memory, int element_bytes, int64_t threads) {
  view->lanes = along_memory ? lanes_for(divide_up(view->length, 4), 1) : 1;
  const int64_t to_fill = threads / (view->work.rows * view->lanes);
  const int64_t useful = divide_up(view->length, view->lanes * loads_at_once(element_bytes));
  view->pieces = (int)(to_fill < 1 ? 1 : to_fill < useful ? to_fill : useful);
}

static weft_status run_pass(cuda_engine *engine, const char *name, const search_view *view) {
  return RUN(engine, &select_module, name, *view, .threads = DENSE_THREADS,
             .blocks = divide_up(view->work.rows * view->pieces * view->lanes, DENSE_THREADS));
}

static weft_status run_maxima(cuda_engine *engine, const maxima_work *work) {
  const int64_t threads = search_threads(engine);
  search_view view = {.work = *work, .length = work->cols, .element_bytes = (int)weft_type_size(work->type)};
  select_scratch *area = NULL;
  char name[32];
  TRY(get_scratch(engine, 2 * threads, &area));
  TRY(redirect(engine, &view.work.maxima, &area->value));
  TRY(redirect(engine, (void **)&view.work.positions, &area->position));

  view.to = area->candidates;
  plan_pass(&view, work->rows == 1 || work->a.col_stride < work->a.row_stride, view.element_bytes, threads);
  snprintf(name, sizeof name, "search_%s", weft_type_name(work->type));
  TRY(run_pass(engine, name, &view));
  for (int pass = 1; view.pieces > 1; pass++) {
    view.length = view.pieces;
    view.from = view.to;
    view.to = area->candidates + pass % 2 * threads;
    plan_pass(&view, true, sizeof(candidate), threads);
    TRY(run_pass(engine, "search_candidates", &view));
  }
  TRY(deliver(engine, work->maxima, view.work.maxima, (size_t)view.element_bytes));
  return deliver(engine, work->positions, view.work.positions, sizeof *work->positions);
}

weft_status cuda_maxima(backend_engine *engine, const maxima_work *work) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, run_maxima(self, work));
}
