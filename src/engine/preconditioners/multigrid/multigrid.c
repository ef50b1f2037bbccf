#include "preconditioners/multigrid/multigrid.h"

#include "base/memory.h"
#include "base/sweep.h"
#include "matrix/operator.h"
#include "preconditioners/multigrid/coarsest.h"
#include "preconditioners/multigrid/hierarchy.h"

typedef struct {
  weft_operator common;
  weft_solver_options options;
  weft_vector *near_null; /* which the options point to */
  bool may_narrow;
  hierarchy h;
} multigrid;

/* The scratch has b, x and r for each level in turn. */
enum { LEVEL_VECTORS = 3 };

static smoothing vectors_at(const hierarchy *h, const level *l, char *scratch) {
  const int64_t bytes = padded_vector_bytes(l->rows, h->type);
  return (smoothing){.b = scratch, .x = scratch + bytes, .r = scratch + 2 * bytes};
}

static int64_t level_bytes(const hierarchy *h, const level *l) {
  return LEVEL_VECTORS * padded_vector_bytes(l->rows, h->type);
}

static weft_status solve_coarsest(weft_engine *engine, const hierarchy *h, const level *l, smoothing on) {
  on.from_zero = true;
  return h->dense_inverse ? coarsest_solve(engine, h->dense_inverse, l->rows, h->type, on.b, on.x)
                          : smooth(engine, &l->smoother, on);
}

static weft_status apply_in(const weft_operator *common, weft_engine *engine, const void *b, void *x,
                            char *scratch) {
  const hierarchy *h = &((const multigrid *)common)->h;
  const int last = h->count - 1;
  smoothing on[WEFT_MAX_LEVELS] = {0};
  for (int i = 0; i <= last; scratch += level_bytes(h, &h->levels[i++]))
    on[i] = vectors_at(h, &h->levels[i], scratch);
  if (h->type == common->type)
    on[0] = (smoothing){.b = (void *)b, .x = x, .r = on[0].r};
  else
    on[0] = (smoothing){.b = on[0].b, .x = on[0].x, .r = on[0].r, .wide_b = b, .wide_x = x};

  for (int i = 0; i < last; i++) {
    const level *l = &h->levels[i];
    smoothing down = on[i];
    down.from_zero = true;
    down.wide_x = NULL;
    TRY(smooth(engine, &l->smoother, down));
    TRY(matrix_multiply(engine, l->smoother.a, -1, down.x, down.b, down.r));
    TRY(matrix_multiply(engine, l->r, 1, down.r, NULL, on[i + 1].b));
  }
  TRY(solve_coarsest(engine, h, &h->levels[last], on[last]));
  for (int i = last - 1; i >= 0; i--) {
    TRY(matrix_multiply(engine, h->levels[i].p, 1, on[i + 1].x, on[i].x, on[i].x));
    TRY(smooth(engine, &h->levels[i].smoother, on[i]));
  }
  return WEFT_OK;
}

static weft_status prepare(const weft_operator *common, weft_engine *engine) {
  const hierarchy *h = &((const multigrid *)common)->h;
  for (const level *l = h->levels; l < h->levels + h->count; l++) {
    TRY(matrix_prepare(engine, l->smoother.a));
    TRY(matrix_prepare(engine, l->p));
    TRY(matrix_prepare(engine, l->r));
  }
  return WEFT_OK;
}

static void count_work(weft_operator *common, const hierarchy *h) {
  common->work = common->launches = common->scratch_bytes = 0;
  for (const level *l = h->levels; l < h->levels + h->count; l++) {
    const int64_t steps = 2 * (int64_t)l->smoother.steps,
                  transfers = l->p ? l->p->facts.nnz + l->r->facts.nnz : 0;
    const int64_t entries = steps * (l->nnz + (5 + l->smoother.inverse.size) * l->rows) + transfers;
    common->work += h->type == common->type ? entries : entries * 6 / 10;
    common->launches += l->p ? 2 * steps + 2 : 1;
    common->scratch_bytes += level_bytes(h, l);
  }
}

/* On failure the old hierarchy stays. */
static weft_status update(weft_operator *common, weft_engine *engine, const weft_operator *a) {
  multigrid *self = (multigrid *)common;
  hierarchy made;
  const weft_status status =
      hierarchy_build(engine, a, &self->options, self->may_narrow, self->h.count ? &self->h : NULL, &made);
  hierarchy_free(status == WEFT_OK ? &self->h : &made);
  TRY(status);
  self->h = made;
  common->singular_row = made.singular_row;
  count_work(common, &made);
  return WEFT_OK;
}

static void describe(const weft_operator *common, weft_solver_facts *facts) {
  const multigrid *self = (const multigrid *)common;
  const hierarchy *h = &self->h;
  facts->block_size = h->node_size;
  facts->levels = h->count;
  facts->level_type = h->type;
  facts->bytes = hierarchy_bytes(h) +
                 (self->near_null ? self->near_null->size : 0) * (int64_t)weft_type_size(common->type);
  for (int i = 0; i < h->count; i++) {
    facts->level_rows[i] = h->levels[i].rows;
    facts->level_nnz[i] = h->levels[i].nnz;
  }
}

static void destroy(counted *owners) {
  multigrid *self = (multigrid *)owners;
  hierarchy_free(&self->h);
  weft_vector_destroy(self->near_null);
  free(self);
}

weft_status multigrid_create(weft_engine *engine, const weft_operator *a, const weft_solver_options *options,
                             bool may_narrow, weft_operator **made) {
  static const operator_table table = {
      .apply_in = apply_in, .prepare = prepare, .update = update, .describe = describe};
  weft_status status = WEFT_OK;
  multigrid *self = NULL;
  if (is_complex_type(a->type))
    return FAIL(WEFT_ERROR_UNSUPPORTED, "multigrid needs a real matrix and real vectors, and these are %s",
                weft_type_name(a->type));
  TRY(ALLOCATE(self, 1));
  *self = (multigrid){
      .common = preconditioner_of(a, &table, destroy), .options = *options, .may_narrow = may_narrow};
  if (options->near_null) {
    TRY_OR_DONE(vector_create(engine, a->type, a->rows * options->near_null_count, options->near_null,
                              &self->near_null));
    self->options.near_null = self->near_null->data;
  }
  TRY_OR_DONE(update(&self->common, engine, a));
  *made = &self->common;
done:
  if (status != WEFT_OK) destroy(&self->common.owners);
  return status;
}
