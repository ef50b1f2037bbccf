#include "calls.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"

enum { ALPHA, BETA, X, Y, Z };

static bool is_complex(weft_type type) { return type == WEFT_CF32 || type == WEFT_CF64; }

/* Without `volatile`, GCC 12's vectoriser drops the rounding of a complex number. */
static number rounded(number value, weft_type type) {
  const volatile float re = (float)creal(value), im = (float)cimag(value);
  if (type == WEFT_F32 || type == WEFT_CF32) value = __builtin_complex((double)re, (double)im);
  return is_complex(type) ? value : creal(value);
}

static sample copy_of(const sample *a, bool transposed) {
  sample copy = {.rows = transposed ? a->cols : a->rows, .cols = transposed ? a->rows : a->cols};
  for (const sample_entry *e = a->entries; e < a->entries + a->nnz; e++)
    sample_add(&copy, transposed ? e->column : e->row, transposed ? e->row : e->column, e->value);
  return copy;
}

/* Stably. */
static void sort_by_row(sample *a) {
  int64_t *next = test_allocate(a->rows + 1, sizeof *next);
  sample_entry *sorted = test_allocate(a->capacity, sizeof *sorted);
  for (int64_t k = 0; k < a->nnz; k++) next[a->entries[k].row + 1]++;
  for (int64_t row = 0; row < a->rows; row++) next[row + 1] += next[row];
  for (int64_t k = 0; k < a->nnz; k++) sorted[next[a->entries[k].row]++] = a->entries[k];
  free(a->entries);
  free(next);
  a->entries = sorted;
}

/* op(A) with both triangles and with the values that the matrix holds. */
static sample applied(const setting *s, const sample *given, weft_op op) {
  const weft_symmetry symmetry = s->options.symmetry;
  sample a = copy_of(given, op == WEFT_OP_TRANSPOSE || op == WEFT_OP_ADJOINT);
  const int64_t given_count = a.nnz;
  for (int64_t k = 0; symmetry && k < given_count; k++) {
    const sample_entry e = a.entries[k];
    if (e.row == e.column) continue;
    sample_add(&a, e.column, e.row,
               symmetry == WEFT_SYMMETRY_SKEW        ? -e.value
               : symmetry == WEFT_SYMMETRY_HERMITIAN ? conj(e.value)
                                                     : e.value);
  }
  for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++)
    e->value = rounded(op >= WEFT_OP_ADJOINT ? conj(e->value) : e->value, s->type);
  sort_by_row(&a);
  return a;
}

/* COO's two index arrays are the columns of the sample and of its transpose. */
static weft_status create(const setting *s, const sample *a, input_form form, bool ones,
                          weft_matrix **matrix) {
  sample transposed = copy_of(a, true);
  csr_arrays by_rows = csr_arrays_new(s, a, s->arrays),
             by_columns = csr_arrays_new(s, &transposed, s->arrays);
  weft_csr *csr = &by_rows.csr;
  if (ones) csr->values = NULL;
  const weft_csc csc = {.rows = a->rows,
                        .cols = a->cols,
                        .nnz = a->nnz,
                        .column_offsets = by_columns.offsets.data,
                        .row_indices = by_columns.columns.data,
                        .values = csr->values,
                        .offset_type = s->offset_type,
                        .index_type = s->column_type,
                        .value_type = s->type,
                        .index_base = s->index_base};
  const weft_coo coo = {.rows = a->rows,
                        .cols = a->cols,
                        .nnz = a->nnz,
                        .row_indices = csc.row_indices,
                        .column_indices = csr->columns,
                        .values = csr->values,
                        .index_type = s->column_type,
                        .value_type = s->type,
                        .index_base = s->index_base};
  const weft_status status = form == AS_CSR   ? weft_matrix_from_csr(s->engine, csr, &s->options, matrix)
                             : form == AS_CSC ? weft_matrix_from_csc(s->engine, &csc, &s->options, matrix)
                                              : weft_matrix_from_coo(s->engine, &coo, &s->options, matrix);
  csr_arrays_free(&by_rows);
  csr_arrays_free(&by_columns);
  sample_free(&transposed);
  return status;
}

subject subject_open(const setting *s, const sample *a, input_form form, bool ones) {
  sample sorted = copy_of(a, form == AS_CSC);
  if (form != AS_COO) sort_by_row(&sorted);
  subject m = {.setting = *s, .given = copy_of(&sorted, form == AS_CSC)};
  for (int64_t k = 0; ones && k < a->nnz; k++) m.given.entries[k].value = 1;
  CHECK_OK(create(s, &m.given, form, ones, &m.matrix));
  sample_free(&sorted);
  return m;
}

void subject_close(subject *m) {
  weft_matrix_destroy(m->matrix);
  sample_free(&m->given);
}

buffer subject_values(const subject *m) {
  csr_arrays arrays = csr_arrays_new(&m->setting, &m->given, m->setting.arrays);
  buffer_free(&arrays.offsets);
  buffer_free(&arrays.columns);
  return arrays.values;
}

void subject_update(subject *m, uint64_t seed) {
  for (int64_t k = 0; k < m->given.nnz; k++) m->given.entries[k].value = random_number(&seed);
  buffer values = subject_values(m);
  CHECK_OK(weft_matrix_update(m->setting.engine, m->matrix, values.data));
  if (values.where == DEVICE) CHECK_OK(weft_engine_synchronize(m->setting.engine));
  buffer_free(&values);
}

static int by_place_and_bits(const void *a, const void *b) {
  const sample_entry *left = a, *right = b;
  if (left->row != right->row) return left->row < right->row ? -1 : 1;
  if (left->column != right->column) return left->column < right->column ? -1 : 1;
  return memcmp((const char *)&left->value, (const char *)&right->value, sizeof left->value);
}

static void sort_fully(sample *a) {
  if (a->nnz) qsort(a->entries, (size_t)a->nnz, sizeof *a->entries, by_place_and_bits);
}

static buffer fetched(const buffer *from) {
  const buffer host = buffer_new(HOST, NULL, from->bytes, 0);
  buffer_copy(&host, from);
  return host;
}

static bool same_bytes(const buffer *written, const buffer *expected) {
  buffer host = fetched(written);
  const bool same = !host.bytes || memcmp(host.data, expected->data, host.bytes) == 0;
  buffer_free(&host);
  return same;
}

/* Duplicates may come in any order, so the values are sorted again before they are compared. */
static bool same_values(const buffer *written, weft_type type, const sample *expected) {
  buffer host = fetched(written);
  number *values = test_allocate(expected->nnz, sizeof *values);
  sample got = copy_of(expected, false);
  buffer_to_numbers(&host, type, values);
  for (int64_t k = 0; k < got.nnz; k++) got.entries[k].value = values[k];
  sort_fully(&got);
  bool same = true;
  for (int64_t k = 0; k < got.nnz; k++)
    same &= by_place_and_bits(&got.entries[k], &expected->entries[k]) == 0;
  sample_free(&got);
  free(values);
  buffer_free(&host);
  return same;
}

void check_round_trip(const setting *s, const weft_matrix *matrix, const sample *given) {
  sample a = applied(s, given, WEFT_OP_NONE);
  sort_fully(&a);
  csr_arrays expected = csr_arrays_new(s, &a, HOST);
  csr_arrays written = {.offsets = buffer_new(s->arrays, NULL, expected.offsets.bytes, 0),
                        .columns = buffer_new(s->arrays, NULL, expected.columns.bytes, 0),
                        .values = buffer_new(s->arrays, NULL, expected.values.bytes, 0)};
  const weft_csr_arrays arrays = {.row_offsets = written.offsets.data,
                                  .columns = written.columns.data,
                                  .values = written.values.data,
                                  .capacity = a.nnz,
                                  .offset_type = s->offset_type,
                                  .column_type = s->column_type,
                                  .index_base = s->index_base};
  if (CHECK_OK(weft_matrix_to_csr(s->engine, matrix, &arrays))) {
    CHECK(same_bytes(&written.offsets, &expected.offsets));
    CHECK(same_bytes(&written.columns, &expected.columns));
    CHECK(same_values(&written.values, s->type, &a));
  }
  csr_arrays_free(&written);
  csr_arrays_free(&expected);
  sample_free(&a);
}

static int64_t position(const prepared_call *c, int64_t ld, int64_t row, int64_t column) {
  return c->form.order == WEFT_ROW_MAJOR ? row * ld + column : row + column * ld;
}

static int64_t span(const prepared_call *c, int64_t ld, int64_t rows) {
  return rows ? position(c, ld, rows - 1, c->form.columns - 1) + 1 : 0;
}

static buffer placed(const prepared_call *c, place where, const number *values, int64_t count) {
  const weft_type type = c->form.vector_type;
  buffer host = buffer_of_numbers(type, values, count);
  const size_t shift = c->form.off_by_a_part ? weft_type_size(type) / (1 + is_complex(type)) : 0;
  const buffer copy = buffer_new(where, host.data, host.bytes, shift);
  buffer_free(&host);
  return copy;
}

prepared_call call_new(const subject *m, call_form form) {
  const place where = m->setting.vectors, scalars = form.scalars_in_place ? where : HOST;
  const bool swapped = form.op == WEFT_OP_TRANSPOSE || form.op == WEFT_OP_ADJOINT,
             by_rows = form.order == WEFT_ROW_MAJOR;
  uint64_t seed = 5;
  prepared_call c = {.form = form,
                     .product = {.op = form.op,
                                 .vector_type = form.vector_type,
                                 .columns = form.columns,
                                 .order = form.order},
                     .rows = swapped ? m->given.cols : m->given.rows,
                     .cols = swapped ? m->given.rows : m->given.cols};
  if (!form.vector_type) c.form.vector_type = m->setting.type;
  if (!form.columns) c.form.columns = 1;
  c.product.ldx = (by_rows ? c.form.columns : c.cols) + 2 * form.gap;
  c.product.ldy = (by_rows ? c.form.columns : c.rows) + form.gap;
  const int64_t x_count = span(&c, c.product.ldx, c.cols), y_count = span(&c, c.product.ldy, c.rows);
  c.alpha = form.zero_alpha ? 0 : random_number(&seed);
  c.beta = form.zero_beta ? 0 : random_number(&seed);
  c.x = form.zero_alpha ? vector_filled(x_count, NAN) : vector_random(x_count, 6 + 10 * form.seed);
  c.y = form.zero_beta ? vector_filled(y_count, NAN) : vector_random(y_count, 7);
  number *other = vector_random(y_count, 8);
  c.buffers[ALPHA] = placed(&c, scalars, &c.alpha, 1);
  c.buffers[BETA] = placed(&c, scalars, &c.beta, 1);
  c.buffers[X] = placed(&c, where, c.x, x_count);
  if (form.separate) c.buffers[Y] = placed(&c, where, c.y, y_count);
  c.buffers[Z] = placed(&c, where, form.separate ? other : c.y, y_count);
  free(other);
  c.product.alpha = c.buffers[ALPHA].data;
  c.product.beta = c.buffers[BETA].data;
  c.product.x = c.buffers[X].data;
  c.product.y = c.buffers[Y].data;
  c.product.z = c.buffers[Z].data;
  return c;
}

void call_free(prepared_call *c) {
  for (int i = ALPHA; i <= Z; i++) buffer_free(&c->buffers[i]);
  free(c->x);
  free(c->y);
}

static buffer column_of(const prepared_call *c, const number *block, int64_t ld, int64_t rows,
                        int64_t column) {
  number *values = test_allocate(rows, sizeof *values);
  for (int64_t i = 0; i < rows; i++) values[i] = block[position(c, ld, i, column)];
  const buffer packed = buffer_of_numbers(c->form.vector_type, values, rows);
  free(values);
  return packed;
}

static void check_column(const prepared_call *c, const weft_csr *a, const number *z, int64_t column) {
  buffer b[] = {[ALPHA] = buffer_of_numbers(a->value_type, &c->alpha, 1),
                [BETA] = buffer_of_numbers(a->value_type, &c->beta, 1),
                [X] = column_of(c, c->x, c->product.ldx, c->cols, column),
                [Y] = column_of(c, c->y, c->product.ldy, c->rows, column),
                [Z] = column_of(c, z, c->product.ldy, c->rows, column)};
  weft_validation found;
  if (CHECK_OK(weft_spmv_validate(WEFT_OP_NONE, b[ALPHA].data, a, b[X].data, b[BETA].data, b[Y].data,
                                  b[Z].data, &found)))
    CHECK_THAT(found.wrong_rows == 0,
               "op %d on %" PRId64 " x %" PRId64 " as %s, order %d, column %" PRId64 " of %" PRId64
               ": row %" PRId64 " is %.17g%+.17gi, not %.17g%+.17gi",
               c->form.op, a->rows, a->cols, weft_type_name(a->value_type), c->form.order, column,
               c->form.columns, found.worst_row, found.actual[0], found.actual[1], found.expected[0],
               found.expected[1]);
  for (int i = ALPHA; i <= Z; i++) buffer_free(&b[i]);
}

uint64_t call_check(const subject *m, const prepared_call *c) {
  const weft_type type = c->form.vector_type;
  const int64_t count = span(c, c->product.ldy, c->rows);
  const size_t size = weft_type_size(type);
  sample a = applied(&m->setting, &m->given, c->form.op);
  csr_arrays reference = csr_arrays_new(&(setting){.type = type}, &a, HOST);
  number *z = test_allocate(count, sizeof *z), *other = vector_random(count, 8);
  buffer result = fetched(&c->buffers[Z]),
         before = buffer_of_numbers(type, c->form.separate ? other : c->y, count);
  const uint64_t digest = buffer_digest(&result);
  buffer_to_numbers(&result, type, z);
  for (int64_t column = 0; column < c->form.columns; column++) {
    check_column(c, &reference.csr, z, column);
    for (int64_t i = 0; i < c->rows; i++) {
      const size_t at = (size_t)position(c, c->product.ldy, i, column) * size;
      memcpy((char *)result.data + at, (char *)before.data + at, size);
    }
  }
  CHECK_THAT(same_bytes(&result, &before), "a gap in z was written");
  buffer_copy(&c->buffers[Z], &before);
  buffer_free(&before);
  before = buffer_of_numbers(type, c->y, count);
  CHECK_THAT(same_bytes(&c->buffers[Y], &before), "y was written");
  buffer_free(&before);
  buffer_free(&result);
  free(z);
  free(other);
  csr_arrays_free(&reference);
  sample_free(&a);
  return digest;
}

uint64_t check_call(const subject *m, call_form form) {
  prepared_call c = call_new(m, form);
  uint64_t digest = 0;
  if (CHECK_OK(weft_multiply(m->setting.engine, m->matrix, &c.product)) &&
      (m->setting.vectors == HOST || CHECK_OK(weft_engine_synchronize(m->setting.engine))))
    digest = call_check(m, &c);
  call_free(&c);
  return digest;
}

/* Rounds the floats, and gives them as `type` too. */
static buffer rounded_copy(const buffer *floats, weft_type type, place where) {
  buffer host = fetched(floats), halves = buffer_new(HOST, NULL, floats->bytes / 2, 0);
  float *values = host.data;
  uint16_t *bits = halves.data;
  for (size_t i = 0; i < host.bytes / sizeof *values; i++) {
    bits[i] = type == WEFT_F16 ? to_f16(values[i]) : to_bf16(values[i]);
    values[i] = type == WEFT_F16 ? from_f16(bits[i]) : from_bf16(bits[i]);
  }
  buffer_copy(floats, &host);
  const buffer copy = buffer_new(where, bits, halves.bytes, 0);
  buffer_free(&halves);
  buffer_free(&host);
  return copy;
}

void check_half_call(const subject *m, call_form form, weft_type type) {
  weft_engine *engine = m->setting.engine;
  prepared_call c = call_new(m, form);
  weft_product in_halves = c.product;
  buffer halves[Z + 1] = {0};
  for (int i = X; i <= Z; i++) halves[i] = rounded_copy(&c.buffers[i], type, m->setting.vectors);
  in_halves.vector_type = type;
  in_halves.x = halves[X].data;
  in_halves.y = halves[Y].data;
  in_halves.z = halves[Z].data;
  if (CHECK_OK(weft_multiply(engine, m->matrix, &in_halves)) &&
      CHECK_OK(weft_multiply(engine, m->matrix, &c.product)) && CHECK_OK(weft_engine_synchronize(engine))) {
    buffer expected = rounded_copy(&c.buffers[Z], type, HOST);
    CHECK_THAT(same_bytes(&halves[Z], &expected), "%" PRId64 " %s columns in order %d differ", c.form.columns,
               weft_type_name(type), form.order);
    buffer_free(&expected);
  }
  for (int i = X; i <= Z; i++) buffer_free(&halves[i]);
  call_free(&c);
}
