#include "factors/factors.h"

#include <inttypes.h>

#include "base/memory.h"
#include "factors/triangles.h"
#include "matrix/encodings.h"

/* On a GPU, so many levels take about as long as a launch. */
enum { LEVELS_A_LAUNCH = 7 };

static weft_status solve(weft_engine *engine, const factors *self, const product *work) {
  return engine->device.table->triangular->solve(engine->backend, &self->chain, work);
}

static weft_status solve_from_copy(arena *scratch, const factors *self, product work) {
  const size_t bytes =
      (size_t)runs_span(runs_of(&work, self->common.rows, work.ldx)) * weft_type_size(self->common.type);
  void *copy = NULL;
  TRY(arena_take(scratch, bytes, &copy));
  TRY(engine_transfer(scratch->engine, copy, work.x, bytes));
  work.x = copy;
  return solve(scratch->engine, self, &work);
}

/* Where rows and columns move differently, x would overwrite parts of b that have yet to be read. */
weft_status factors_solve(weft_engine *engine, const factors *self, product work) {
  arena scratch;
  if (work.x != work.y || self->triangles[0].sources == self->triangles[0].places)
    return solve(engine, self, &work);
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, solve_from_copy(&scratch, self, work));
}

static weft_status apply(const weft_operator *common, weft_engine *engine, const weft_vector *x,
                         weft_vector *y) {
  return common->rows ? factors_solve(engine, as_factors(common), (product){.x = x->data, .y = y->data})
                      : WEFT_OK;
}

static weft_status prepare(const weft_operator *common, weft_engine *engine) {
  const triangular_backend *table = engine->device.table->triangular;
  return common->rows && table->prepare ? table->prepare(engine->backend, &as_factors(common)->chain)
                                        : WEFT_OK;
}

static void describe(const weft_operator *common, weft_solver_facts *facts) {
  const factors *self = as_factors(common);
  facts->fill = self->options.level;
  facts->shift = self->facts.shift;
  facts->bytes = self->facts.bytes;
}

factors *as_factors(const weft_operator *a) { return a->table->apply == apply ? (factors *)a : NULL; }

static void destroy(counted *owners) {
  factors *self = (factors *)owners;
  store_release(self->chain.store);
  csr_free(&self->entries);
  for (int i = 0; i < self->chain.count; i++) free(self->chain.of[i].plan);
  free(self);
}

static int64_t bytes_of(const csr_matrix *a) {
  if (!a->release) return 0;
  return (int64_t)(indices_bytes(&a->offsets, a->rows + 1) + indices_bytes(&a->columns, a->nnz) +
                   indices_bytes(&a->origins, a->origins.data ? a->nnz : 0) + values_bytes(a));
}

weft_status factors_create(weft_engine *engine, int64_t rows, weft_type type, factors_builder *build,
                           const void *context, weft_operator **made) {
  weft_status status = WEFT_OK;
  factors *self = NULL;
  arena scratch;
  TRY(ALLOCATE(self, 1));
  *self = (factors){.common = {.owners = {1, destroy},
                               .table = &self->table,
                               .device = engine->device,
                               .rows = rows,
                               .cols = rows,
                               .type = type,
                               .recordable = true,
                               .singular_row = -1},
                    .table = {.apply = apply, .prepare = prepare, .describe = describe}};
  TRY_OR_DONE(store_create(engine, &self->chain.store));
  TRY_OR_DONE(arena_open(engine, &scratch));
  TRY_OR_DONE(arena_close(&scratch, build(&scratch, self, context)));
  self->common.work = self->facts.lower_nnz + self->facts.upper_nnz;
  self->common.launches =
      self->chain.count + (self->facts.lower_levels + self->facts.upper_levels) / LEVELS_A_LAUNCH;
  self->facts.bytes = self->chain.store->kept.bytes + bytes_of(&self->entries);
  *made = &self->common;
done:
  if (status != WEFT_OK) destroy(&self->common.owners);
  return status;
}

weft_status factors_add(arena *scratch, factors *self, triangle t, int32_t **levels) {
  weft_engine *engine = scratch->engine;
  analysed_triangle *made = &self->chain.of[self->chain.count];
  int32_t *found = NULL;
  TRY(KEEP(engine, self->chain.store, t.splits, t.a.rows));
  TRY(TAKE(scratch, found, t.a.rows));
  TRY(triangle_split(engine, &t));
  self->triangles[self->chain.count++] = t;
  if (t.a.rows) TRY(engine->device.table->triangular->analyse(scratch, self->chain.store, &t, found, made));
  *(t.upper ? &self->facts.upper_nnz : &self->facts.lower_nnz) = made->entries + t.a.rows;
  *(t.upper ? &self->facts.upper_levels : &self->facts.lower_levels) = made->levels;
  if (levels) *levels = found;
  return WEFT_OK;
}

weft_status factors_load(arena *scratch, factors *self, void *values) {
  weft_engine *engine = scratch->engine;
  const int count = self->common.rows ? self->chain.count : 0;
  triangle loaded[2];
  for (int i = 0; i < count; i++) {
    const char *which = count == 1 ? "" : i ? " of U" : " of L";
    int64_t row = -1;
    loaded[i] = self->triangles[i];
    if (values) loaded[i].a.values = values;
    if (!loaded[i].unit_diagonal) TRY(triangle_invert_diagonal(scratch, &loaded[i], &row));
    if (row >= 0)
      return FAIL(WEFT_ERROR_ARGUMENT,
                  "the pivot in row %" PRId64 "%s (counting from 0) is zero, missing or too small to invert",
                  row, which);
  }
  for (int i = 0; i < count; i++)
    TRY(engine->device.table->triangular->load(engine->backend, self->chain.of[i].plan, &loaded[i]));
  return WEFT_OK;
}

weft_status sorted_csr(weft_engine *engine, input_matrix input, weft_op op, bool with_origins,
                       csr_matrix *sorted) {
  bool was_sorted = false;
  return engine->device.table->csr.sort(engine->backend, &input, variant_for(op, input.type), with_origins,
                                        sorted, &was_sorted);
}
