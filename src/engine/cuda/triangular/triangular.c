#include "cuda/triangular/triangular.h"

#include "cuda/csr/scan.h"
#include "cuda/staging.h"
#include "cuda/triangular/plan.h"
#include "kernels/triangular/eliminate.h"
#include "modules/eliminate.h"
#include "modules/substitute.h"

/* Either limits the columns of a launch. */
enum { MOST_MAIL_BYTES = 1 << 26, MOST_COLUMNS = 256 };

static weft_status load(backend_engine *engine, const backend_triangle *plan, const triangle *t) {
  cuda_engine *self = as_cuda_engine(engine);
  const triangle_loading loading = {plan->sliced, *t, plan->slices, plan->pieces};
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, RUN_THREADS(self, &substitute_modules[plan->type], "load_triangle", loading,
                                           plan->slices * WARP));
}

static int64_t mail_bytes(const backend_triangle *plan, int64_t columns) {
  return columns * plan->sliced.rows * (int64_t)weft_type_size(plan->type);
}

static weft_status find_scratch(cuda_engine *engine, const backend_triangle *plan, int64_t columns,
                                scratch *found) {
  const int64_t words = ROLL_BITS + divide_up(columns * plan->sliced.chunks, WARP);
  const scratch_size need = {(size_t)mail_bytes(plan, columns), (size_t)words * sizeof(unsigned)};
  return cuda_engine_shared_parts(engine, need, found);
}

static weft_status prepare(backend_engine *engine, const triangle_chain *chain) {
  cuda_engine *self = as_cuda_engine(engine);
  weft_status status = WEFT_OK;
  TRY(cuda_engine_begin(self));
  for (int i = 0; i < chain->count && status == WEFT_OK; i++)
    status = find_scratch(self, chain->of[i].plan, 1, &(scratch){0});
  return cuda_engine_end(self, status);
}

static weft_status launch(cuda_engine *engine, const triangle_chain *chain, substitution v) {
  for (int i = 0; i < chain->count; i++) {
    const backend_triangle *plan = chain->of[i].plan;
    scratch own;
    TRY(find_scratch(engine, plan, v.columns, &own));
    v.t = plan->sliced;
    v.roll = own.zeroed;
    v.mail = own.data;
    TRY(LAUNCH(&plan->solve, v, .stream = engine->stream, .blocks = (int64_t)v.t.chunks * v.columns,
               .threads = plan->threads, .shared_bytes = plan->shared_bytes, .start_early = true));
    v.b = v.x;
    v.b_strides = v.x_strides;
  }
  return WEFT_OK;
}

static weft_status solve_columns(cuda_engine *engine, const triangle_chain *chain, product work) {
  const backend_triangle *plan = chain->of[0].plan;
  const int64_t size = (int64_t)weft_type_size(plan->type), rows = plan->sliced.rows;
  const int64_t fitting = divide_up(MOST_MAIL_BYTES, mail_bytes(plan, 1));
  const int64_t at_once = fitting < MOST_COLUMNS ? fitting : MOST_COLUMNS;
  const blas_scalar one = as_blas_scalar(plan->type, (const double[2]){1}), zero = {{0}};
  substitution v = {.b_strides = strides_of(&work, work.ldx), .x_strides = strides_of(&work, work.ldy)};
  staged_vectors vectors;
  work.alpha = &one;
  work.beta = &zero;
  TRY(stage_vectors(engine, &work, plan->type, rows, rows, &vectors));
  TRY(cuda_engine_keep(engine, &chain->store->owners));
  for (int64_t first = 0, left = columns_of(&work); left > 0; first += at_once, left -= at_once) {
    v.b = (const char *)vectors.x + first * v.b_strides.column * size;
    v.x = (char *)vectors.y + first * v.x_strides.column * size;
    v.columns = (int)(left < at_once ? left : at_once);
    TRY(launch(engine, chain, v));
  }
  return unstage_vectors(engine, &vectors);
}

static weft_status solve(backend_engine *engine, const triangle_chain *chain, const product *work) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, solve_columns(self, chain, *work));
}

static weft_status eliminate_rows(cuda_engine *engine, elimination v) {
  const csr_matrix *a = &v.lower.a;
  module *kernels = &eliminate_modules[a->type];
  TRY(BORROW(engine, v.ticket, 1));
  TRY(cuda_engine_fill(engine, v.ticket, 0, sizeof *v.ticket));
  TRY(cuda_engine_fill(engine, v.factored, 0, values_bytes(a)));
  TRY(RUN(engine, kernels, "eliminate", v, .blocks = divide_up(a->rows, ELIMINATION_WARPS),
          .threads = ELIMINATION_WARPS * WARP));
  return RUN_THREADS(engine, kernels, "open_mail", v, a->nnz);
}

static weft_status eliminate(backend_engine *engine, const triangle *lower, const int32_t *by_level,
                             void *factored) {
  cuda_engine *self = as_cuda_engine(engine);
  const elimination v = {.lower = *lower, .by_level = by_level, .factored = factored};
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, eliminate_rows(self, v));
}

const triangular_backend cuda_triangular_backend = {.analyse = cuda_triangle_analyse,
                                                    .load = load,
                                                    .solve = solve,
                                                    .prepare = prepare,
                                                    .eliminate = eliminate};
