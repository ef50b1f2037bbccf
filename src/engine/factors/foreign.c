#include "factors/foreign.h"

#include <inttypes.h>

#include "base/memory.h"

static weft_status invert_on_host(const char *name, const int32_t *positions, int64_t rows,
                                  int32_t *inverse) {
  memset(inverse, 0xff, (size_t)rows * sizeof *inverse);
  for (int32_t i = 0; i < rows; i++) {
    const int32_t position = positions[i];
    if (position < 0 || position >= rows)
      return FAIL(WEFT_ERROR_ARGUMENT, "%s[%d] is %d, out of range for %" PRId64 " rows", name, i, position,
                  rows);
    if (inverse[position] >= 0)
      return FAIL(WEFT_ERROR_ARGUMENT, "%s[%d] and %s[%d] are both %d", name, inverse[position], name, i,
                  position);
    inverse[position] = i;
  }
  return WEFT_OK;
}

/* NULL stays NULL. */
static weft_status keep_inverse(weft_engine *engine, factors *self, const char *name,
                                const int32_t *positions, int32_t **inverse) {
  const int64_t rows = self->common.rows;
  const size_t bytes = (size_t)rows * sizeof *positions;
  weft_status status = WEFT_OK;
  int32_t *host = NULL;
  if (!positions) return WEFT_OK;
  TRY(ALLOCATE(host, 2 * rows));
  TRY_OR_DONE(engine_transfer(engine, host, positions, bytes));
  TRY_OR_DONE(invert_on_host(name, host, rows, host + rows));
  TRY_OR_DONE(KEEP(engine, self->chain.store, *inverse, rows));
  TRY_OR_DONE(engine_transfer(engine, *inverse, host + rows, bytes));
done:
  free(host);
  return status;
}

static weft_status add(arena *scratch, factors *self, const weft_csr *csr, triangle t, csr_matrix *sorted) {
  const weft_status status = sorted_csr(scratch->engine, input_csr(csr), WEFT_OP_NONE, false, sorted);
  if (status != WEFT_OK) return FAIL(status, "in %s, %s", t.upper ? "U" : "L", weft_last_error());
  t.a = csr_view_of(sorted);
  return factors_add(scratch, self, t, NULL);
}

static weft_status build(arena *scratch, factors *self, const void *context) {
  const weft_factors *given = context;
  weft_engine *engine = scratch->engine;
  weft_status status = WEFT_OK;
  csr_matrix sorted[2] = {{0}};
  int32_t *sources = NULL, *places = NULL;
  TRY(keep_inverse(engine, self, "row_positions", given->row_positions, &sources));
  TRY(keep_inverse(engine, self, "column_positions", given->column_positions, &places));
  const triangle lower = {.unit_diagonal = given->unit_lower != 0, .sources = sources, .places = places};
  const triangle upper = {
      .upper = true, .unit_diagonal = given->unit_upper != 0, .sources = places, .places = places};
  TRY_OR_DONE(add(scratch, self, &given->lower, lower, &sorted[0]));
  TRY_OR_DONE(add(scratch, self, &given->upper, upper, &sorted[1]));
  TRY_OR_DONE(factors_load(scratch, self, NULL));
done:
  csr_drop(engine, &sorted[0]);
  csr_drop(engine, &sorted[1]);
  return status;
}

weft_status foreign_create(weft_engine *engine, const weft_factors *given, weft_operator **made) {
  return factors_create(engine, given->lower.rows, given->lower.value_type, build, given, made);
}
