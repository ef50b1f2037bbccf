#include "sweeps/define.h"

typedef struct {
  sweep_frame frame;
  csr_matrix kept, other;
  const void *given;
  void *values;
  bool conjugated;
  unsigned long long *first_different;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void gather(const arguments *v, int64_t k) {
  const number64 value = element(v->given, v->kept.origins.data ? index_in(&v->kept.origins, k) : k);
  set_element(v->values, k, v->conjugated ? conjugated(value) : value);
}

/* The other has no duplicates. Of the kept ones, the first gets the whole value. */
SWEEP_FUNCTION void match(const arguments *v, int64_t row) {
  const int64_t end = row_start(&v->other, row + 1);
  int64_t next = row_start(&v->other, row);
  int32_t last = -1;
  bool same = true;
  EACH_ENTRY (k, &v->kept, row) {
    const bool is_new = column_at(&v->kept, k) != last;
    last = column_at(&v->kept, k);
    same = same && (!is_new || (next < end && column_at(&v->other, next) == last));
    set_element(v->values, k, same && is_new ? element(v->other.values, next++) : number_of(0, 0));
  }
  if (!same || next != end) keep_least(v->first_different, (unsigned long long)row);
}
#endif

ROW_SWEEP(substitution, substitution_gather, gather)
ROW_SWEEP(substitution, substitution_match, match)

#ifndef PRECISION
#include "factors/substitution.h"

#include <inttypes.h>

#include "base/algebra.h"
#include "matrix/encodings.h"
#include "matrix/sorted.h"

static weft_status sorted_entries(weft_engine *engine, const weft_operator *a, weft_op op,
                                  csr_matrix *sorted) {
  csr_matrix entries = {0};
  weft_status status = operator_entries(engine, a, "a triangular solve", a->type, op ? &entries : sorted);
  if (status == WEFT_OK && op) status = sorted_csr(engine, input_of(&entries), op, false, sorted);
  csr_drop(engine, &entries);
  return status;
}

static weft_status load_matrix(arena *scratch, factors *self, const weft_operator *a, csr_matrix *sorted) {
  int64_t row = -1;
  TRY(sorted_entries(scratch->engine, a, self->op, sorted));
  arguments v = {.kept = self->entries, .other = *sorted};
  TRY(arena_take(scratch, values_bytes(&v.kept), &v.values));
  TRY(TAKE_FILLED(scratch, v.first_different, 1, 0xff));
  TRY(sweep_rows(scratch->engine, &substitution_match, a->type, a->rows, &v.frame));
  TRY(engine_transfer(scratch->engine, &row, v.first_different, sizeof row));
  if (row < 0) return factors_load(scratch, self, v.values);
  return FAIL(WEFT_ERROR_ARGUMENT, "the matrix has another pattern than before, in %s %" PRId64,
              op_transposes(self->op) ? "column" : "row", row);
}

static weft_status update(weft_operator *self, weft_engine *engine, const weft_operator *a) {
  csr_matrix sorted = {0};
  arena scratch;
  TRY(arena_open(engine, &scratch));
  const weft_status status = load_matrix(&scratch, as_factors(self), a, &sorted);
  csr_drop(engine, &sorted);
  return arena_close(&scratch, status);
}

static weft_status load_values(arena *scratch, factors *self, const void *values) {
  const csr_matrix *a = &self->entries;
  const size_t bytes = values_bytes(a);
  arguments v = {.kept = *a, .conjugated = variant_for(self->op, a->type).conjugated};
  void *given = NULL;
  TRY(arena_take(scratch, bytes, &given));
  TRY(arena_take(scratch, bytes, &v.values));
  TRY(engine_transfer(scratch->engine, given, values, bytes));
  v.given = given;
  TRY(sweep_rows(scratch->engine, &substitution_gather, a->type, a->nnz, &v.frame));
  return factors_load(scratch, self, v.values);
}

weft_status substitution_update(weft_engine *engine, factors *self, const void *values) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, load_values(&scratch, self, values));
}

/* From the input, or else from the operator. */
typedef struct {
  const input_matrix *input;
  bool within_reach;
  const weft_operator *a;
  const weft_triangular_options *options;
} request;

/* Of arrays that are in order already only the pattern is copied: the values serve where they are. */
static weft_status take_input(weft_engine *engine, factors *self, const request *asked) {
  csr_matrix view = csr_of_input(asked->input);
  bool is_canonical = false;
  self->from_arrays = true;
  if (asked->within_reach && !self->op)
    TRY(engine->device.table->algebra->inspect(engine->backend, &view, &is_canonical));
  if (!is_canonical) return sorted_csr(engine, *asked->input, self->op, true, &self->entries);
  TRY(store_pattern(engine, self->chain.store, &view));
  self->entries = view;
  return WEFT_OK;
}

static weft_status build(arena *scratch, factors *self, const void *context) {
  const request *asked = context;
  self->table.update = update;
  self->op = asked->options->op;
  TRY(asked->input ? take_input(scratch->engine, self, asked)
                   : sorted_entries(scratch->engine, asked->a, self->op, &self->entries));
  const triangle t = {.a = csr_view_of(&self->entries),
                      .upper = (asked->options->upper != 0) != op_transposes(self->op),
                      .unit_diagonal = asked->options->unit_diagonal != 0};
  TRY(factors_add(scratch, self, t, NULL));
  return factors_load(scratch, self, NULL);
}

weft_status substitution_from_input(weft_engine *engine, const input_matrix *input, bool within_reach,
                                    const weft_triangular_options *options, weft_operator **made) {
  const request asked = {.input = input, .within_reach = within_reach, .options = options};
  return factors_create(engine, input->size[AXIS_ROW], input->type, build, &asked, made);
}

weft_status substitution_from_operator(weft_engine *engine, const weft_operator *a,
                                       const weft_triangular_options *options, weft_operator **made) {
  return factors_create(engine, a->rows, a->type, build, &(request){.a = a, .options = options}, made);
}
#endif
