#include "trial.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static buffer copy_to(place where, const setting *s, const buffer *from, weft_type type) {
  return buffer_new(where, from->data, from->bytes, (size_t)s->shift * weft_type_size(type));
}

static buffer place_numbers(place where, const setting *s, const number *values, int64_t count) {
  buffer host = buffer_of_numbers(s->type, values, count);
  if (where == HOST) return host;
  const buffer placed = copy_to(where, s, &host, s->type);
  buffer_free(&host);
  return placed;
}

static buffer place_indices(place where, const setting *s, const int64_t *indices, int64_t count,
                            weft_type type) {
  if (type != WEFT_I64) type = WEFT_I32;
  const buffer packed = {.data = test_allocate(count, sizeof(int64_t)),
                         .bytes = (size_t)count * weft_type_size(type)};
  for (int64_t i = 0; i < count; i++) {
    if (type == WEFT_I64)
      ((int64_t *)packed.data)[i] = indices[i] + s->index_base;
    else
      ((int32_t *)packed.data)[i] = (int32_t)(indices[i] + s->index_base);
  }
  const buffer placed = copy_to(where, s, &packed, type);
  free(packed.data);
  return placed;
}

csr_arrays csr_arrays_new(const setting *s, const sample *a, place where) {
  int64_t *offsets = test_allocate(a->rows + 1, sizeof *offsets);
  int64_t *columns = test_allocate(a->nnz, sizeof *columns);
  number *values = test_allocate(a->nnz, sizeof *values);
  for (int64_t k = 0; k < a->nnz; k++) {
    offsets[a->entries[k].row + 1]++;
    columns[k] = a->entries[k].column;
    values[k] = a->entries[k].value;
  }
  for (int64_t row = 0; row < a->rows; row++) offsets[row + 1] += offsets[row];

  csr_arrays arrays = {.offsets = place_indices(where, s, offsets, a->rows + 1, s->offset_type),
                       .columns = place_indices(where, s, columns, a->nnz, s->column_type),
                       .values = place_numbers(where, s, values, a->nnz)};
  arrays.csr = (weft_csr){.rows = a->rows,
                          .cols = a->cols,
                          .nnz = a->nnz,
                          .row_offsets = arrays.offsets.data,
                          .columns = arrays.columns.data,
                          .values = arrays.values.data,
                          .offset_type = s->offset_type,
                          .column_type = s->column_type,
                          .value_type = s->type,
                          .index_base = s->index_base};
  free(offsets);
  free(columns);
  free(values);
  return arrays;
}

void csr_arrays_free(csr_arrays *arrays) {
  buffer_free(&arrays->offsets);
  buffer_free(&arrays->columns);
  buffer_free(&arrays->values);
}

trial trial_open(const setting *s, const sample *a) {
  trial t = {.setting = *s, .host = csr_arrays_new(s, a, HOST)};
  csr_arrays given = csr_arrays_new(s, a, s->arrays);
  if (CHECK_OK(weft_matrix_from_csr(s->engine, &given.csr, &s->options, &t.matrix))) {
    CHECK_OK(weft_matrix_get_facts(t.matrix, &t.facts));
    CHECK(t.facts.layout == s->options.layout || s->options.layout == WEFT_LAYOUT_AUTO);
  }
  csr_arrays_free(&given);
  return t;
}

void trial_close(trial *t) {
  weft_matrix_destroy(t->matrix);
  t->matrix = NULL;
  csr_arrays_free(&t->host);
}

operands operands_new(const trial *t, number alpha, const number *x, number beta, const number *y) {
  const setting *s = &t->setting;
  operands v = {.trial = t,
                .alpha = buffer_of_numbers(s->type, &alpha, 1),
                .beta = buffer_of_numbers(s->type, &beta, 1),
                .host_x = buffer_of_numbers(s->type, x, x ? t->host.csr.cols : 0),
                .y_before = buffer_of_numbers(s->type, y, t->host.csr.rows)};
  v.x = copy_to(s->vectors, s, &v.host_x, s->type);
  v.y = copy_to(s->vectors, s, &v.y_before, s->type);
  return v;
}

operands operands_random(const trial *t, uint64_t seed) {
  number *x = vector_random(t->host.csr.cols, seed), *y = vector_random(t->host.csr.rows, ~seed);
  const number alpha = random_number(&seed);
  const operands v = operands_new(t, alpha, x, random_number(&seed), y);
  free(x);
  free(y);
  return v;
}

weft_status operands_multiply(const operands *v, weft_engine *engine) {
  return weft_spmv(engine, WEFT_OP_NONE, v->alpha.data, v->trial->matrix, v->x.data, v->beta.data, v->y.data);
}

void operands_free(operands *v) {
  buffer *all[] = {&v->alpha, &v->beta, &v->x, &v->y, &v->host_x, &v->y_before};
  for (size_t i = 0; i < sizeof all / sizeof all[0]; i++) buffer_free(all[i]);
}

static buffer fetch_y(const operands *v) {
  const buffer y = buffer_new(HOST, v->y_before.data, v->y_before.bytes, 0);
  buffer_copy(&y, &v->y);
  return y;
}

uint64_t operands_check(const operands *v, number *result) {
  const trial *t = v->trial;
  buffer y = fetch_y(v);
  weft_validation found;
  if (CHECK_OK(weft_spmv_validate(WEFT_OP_NONE, v->alpha.data, &t->host.csr, v->host_x.data, v->beta.data,
                                  v->y_before.data, y.data, &found)))
    CHECK_THAT(found.wrong_rows == 0,
               "%" PRId64 " x %" PRId64 " with %" PRId64 " entries as %s (%s): %" PRId64
               " rows are wrong; row %" PRId64 " is %.17g%+.17gi, not %.17g%+.17gi",
               t->facts.rows, t->facts.cols, t->facts.nnz, weft_layout_name(t->facts.layout),
               t->facts.encoding, found.wrong_rows, found.worst_row, found.actual[0], found.actual[1],
               found.expected[0], found.expected[1]);
  if (result) buffer_to_numbers(&y, t->setting.type, result);
  const uint64_t digest = buffer_digest(&y);
  buffer_copy(&v->y, &v->y_before);
  buffer_free(&y);
  return digest;
}

bool operands_untouched(const operands *v) {
  buffer y = fetch_y(v);
  const bool same = buffer_digest(&y) == buffer_digest(&v->y_before);
  buffer_free(&y);
  return same;
}

/* Frees the operands. With host vectors it does not wait, since the call must be complete on return. */
static uint64_t multiply_and_check(operands *v, number *result) {
  const setting *s = &v->trial->setting;
  uint64_t digest = 0;
  if (v->trial->matrix && CHECK_OK(operands_multiply(v, s->engine)) &&
      (s->vectors == HOST || s->vectors == PINNED || CHECK_OK(weft_engine_synchronize(s->engine))))
    digest = operands_check(v, result);
  operands_free(v);
  return digest;
}

uint64_t trial_multiply(const trial *t, number alpha, const number *x, number beta, number *y) {
  operands v = operands_new(t, alpha, x, beta, y);
  return multiply_and_check(&v, y);
}

uint64_t trial_exercise(const trial *t) {
  number *x = vector_random(t->host.csr.cols, 1), *y = vector_filled(t->host.csr.rows, NAN);
  operands general = operands_random(t, 2);
  const uint64_t digest = trial_multiply(t, 1, x, 0, y);
  free(x);
  free(y);
  return 3 * digest + multiply_and_check(&general, NULL);
}

uint64_t trial_run(const setting *s, const sample *a) {
  trial t = trial_open(s, a);
  const uint64_t digest = trial_exercise(&t);
  trial_close(&t);
  return digest;
}
