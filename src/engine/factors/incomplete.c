#include "factors/incomplete.h"

#include "base/memory.h"
#include "factors/coloring.h"
#include "factors/fill.h"
#include "factors/numeric.h"
#include "factors/triangles.h"
#include "matrix/sorted.h"

static weft_status analyse(arena *scratch, factors *self, const csr_matrix *a) {
  weft_engine *engine = scratch->engine;
  array_store *store = self->chain.store;
  int32_t *order = NULL, *levels = NULL;
  if (self->options.ordering == WEFT_ORDERING_COLORED) {
    TRY(KEEP(engine, store, order, a->rows));
    TRY(KEEP(engine, store, self->positions, a->rows));
    TRY(order_by_color(scratch, a, order, self->positions));
  }
  TRY(fill_pattern(scratch, a, self->positions, &self->options, &self->entries));
  triangle t = {.a = csr_view_of(&self->entries),
                .unit_diagonal = self->options.kind == WEFT_INCOMPLETE_LU,
                .sources = order,
                .places = order};
  TRY(factors_add(scratch, self, t, &levels));
  t.upper = true;
  t.unit_diagonal = false;
  TRY(factors_add(scratch, self, t, NULL));
  TRY(KEEP(engine, store, self->by_level, a->rows));
  return engine_sort(engine, levels, (int32_t)a->rows, self->facts.lower_levels + 1, self->by_level);
}

static weft_status factor(arena *scratch, factors *self, const weft_operator *a) {
  csr_matrix entries = {0};
  weft_status status = operator_entries(scratch->engine, a, "an incomplete factorisation", a->type, &entries);
  if (status == WEFT_OK && !self->by_level) status = analyse(scratch, self, &entries);
  if (status == WEFT_OK) status = factor_values(scratch, self, &entries);
  csr_drop(scratch->engine, &entries);
  return status;
}

static weft_status update(weft_operator *self, weft_engine *engine, const weft_operator *a) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, factor(&scratch, as_factors(self), a));
}

typedef struct {
  const weft_operator *a;
  const weft_incomplete_options *options;
} request;

static weft_status build(arena *scratch, factors *self, const void *context) {
  const request *asked = context;
  self->table.update = update;
  self->options = *asked->options;
  return factor(scratch, self, asked->a);
}

weft_status incomplete_create(weft_engine *engine, const weft_operator *a,
                              const weft_incomplete_options *options, weft_operator **made) {
  return factors_create(engine, a->rows, a->type, build, &(request){a, options}, made);
}

static weft_status write_factor(weft_engine *engine, const triangle *t, const weft_csr_arrays *arrays) {
  csr_matrix factor = {0};
  arena scratch;
  TRY(arena_open(engine, &scratch));
  weft_status status = triangle_extract(&scratch, t, &factor);
  if (status == WEFT_OK) status = engine->device.table->csr.write(engine->backend, &factor, arrays);
  csr_drop(engine, &factor);
  return arena_close(&scratch, status);
}

static weft_status write_positions(weft_engine *engine, const factors *self, int32_t *positions) {
  const size_t bytes = (size_t)self->common.rows * sizeof *positions;
  int32_t *unmoved = NULL;
  if (self->positions) return engine_transfer(engine, positions, self->positions, bytes);
  TRY(ALLOCATE(unmoved, self->common.rows));
  for (int32_t i = 0; i < self->common.rows; i++) unmoved[i] = i;
  const weft_status status = engine_transfer(engine, positions, unmoved, bytes);
  free(unmoved);
  return status;
}

weft_status incomplete_write(weft_engine *engine, const factors *self, const weft_csr_arrays *lower,
                             const weft_csr_arrays *upper, int32_t *positions) {
  if (lower) TRY(write_factor(engine, &self->triangles[0], lower));
  if (upper) TRY(write_factor(engine, &self->triangles[1], upper));
  return positions ? write_positions(engine, self, positions) : WEFT_OK;
}
