#include "cuda/algebra/algebra.h"

#include "cuda/algebra/pattern.h"
#include "cuda/algebra/values.h"
#include "modules/product_pattern.h"

static weft_status run_inspection(cuda_engine *engine, const csr_matrix *a, bool *is_canonical) {
  inspection view = {.csr = *a};
  inspection_counts counts;
  TRY(cuda_engine_refuse_capture(engine, "check a matrix's arrays"));
  TRY(cuda_engine_shared_scratch(engine, sizeof counts, (void **)&view.counts));
  TRY(cuda_engine_fill(engine, view.counts, 0, sizeof counts));
  TRY(RUN(engine, &product_pattern_module, "inspect_csr", view,
          .blocks = striding_blocks(engine, a->nnz + a->rows + 1), .threads = ENCODER_THREADS));
  TRY(cuda_engine_read(engine, &counts, view.counts, sizeof counts));
  *is_canonical = !counts.faults && !counts.stalls;
  return WEFT_OK;
}

static weft_status inspect(backend_engine *engine, const csr_matrix *a, bool *is_canonical) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, run_inspection(self, a, is_canonical));
}

static weft_status begin(product_run *run) {
  TRY(product_open(run));
  return run->work->to ? count_entries(run) : WEFT_OK;
}

static weft_status finish(product_run *run) {
  run->plan.c = *run->work->c;
  if (run->plan.is_new)
    TRY(copy_offsets(run, (index_array){.data = run->plan.lengths, .is_64 = true}, &run->plan.c));
  if (run->first_tier == TIER_SHORT) TRY(merge_short_rows(run));
  if (run->plan.is_new) TRY(write_columns(run));
  return add_values(run);
}

/* The destination may use the engine, so it is asked between two visits. The scan goes on meanwhile. */
static weft_status multiply(backend_engine *engine, const product_work *work) {
  product_run run = {.engine = as_cuda_engine(engine), .work = work};
  TRY(cuda_engine_begin(run.engine));
  weft_status status = cuda_engine_end(run.engine, begin(&run));
  if (status == WEFT_OK && work->to) {
    *work->c = csr_shape(work->a->rows, work->b->cols, (int64_t)run.tally.entries, work->a->type);
    status = work->to->allocate(work->to->context, work->c);
  }
  if (status == WEFT_OK) status = cuda_engine_begin(run.engine);
  if (status == WEFT_OK) status = cuda_engine_end(run.engine, finish(&run));
  product_close(&run);
  return status;
}

const algebra_backend cuda_algebra_backend = {inspect, multiply};
