#include "rig.h"

#include <math.h>
#include <stdlib.h>

setting in_place(weft_type type) {
  return (setting){.engine = engine,
                   .type = type,
                   .offset_type = WEFT_I32,
                   .column_type = WEFT_I32,
                   .arrays = gpu == NO_GPU ? HOST : DEVICE};
}

static weft_status allocate(void *context, int64_t nnz, weft_csr_arrays *to) {
  catcher *c = context;
  const setting *s = &c->setting;
  csr_arrays *made = &c->arrays;
  const size_t size = weft_type_size(s->type);
  c->calls++;
  made->offsets =
      buffer_new(s->arrays, NULL, (size_t)(made->csr.rows + 1) * weft_type_size(s->offset_type), 0);
  made->columns = buffer_new(s->arrays, NULL, (size_t)nnz * weft_type_size(s->column_type), 0);
  made->values = buffer_new(s->arrays, NULL, (size_t)nnz * size, (size_t)s->shift * size / 2);
  made->csr = (weft_csr){made->csr.rows,
                         made->csr.cols,
                         nnz,
                         made->offsets.data,
                         made->columns.data,
                         made->values.data,
                         s->offset_type,
                         s->column_type,
                         s->type,
                         s->index_base,
                         {0}};
  *to = (weft_csr_arrays){made->offsets.data, made->columns.data, made->values.data, nnz,
                          s->offset_type,     s->column_type,     s->index_base,     {0}};
  return weft_engine_synchronize(engine);
}

weft_result result_in(catcher *c, int64_t rows, int64_t cols) {
  c->arrays = (csr_arrays){.csr = {.rows = rows, .cols = cols}};
  c->calls = 0;
  return (weft_result){.allocate = allocate, .context = c};
}

static buffer on_host(const buffer *from) {
  buffer copy = buffer_new(HOST, NULL, from->bytes, 0);
  buffer_copy(&copy, from);
  return copy;
}

static bool same_part(double a, double b) {
  return isnan(a) ? isnan(b) : a == b && !signbit(a) == !signbit(b);
}

void check_values(const buffer *values, weft_type type, const number *expected, int64_t count) {
  buffer host = on_host(values);
  number *found = vector_filled(count, 0);
  if (CHECK(host.bytes == (size_t)count * weft_type_size(type))) buffer_to_numbers(&host, type, found);
  for (int64_t k = 0; k < count; k++) {
    const number want = rounded(type, expected[k]);
    if (!CHECK_THAT(same_part(creal(found[k]), creal(want)) && same_part(cimag(found[k]), cimag(want)),
                    "value %ld is %a%+ai, not %a%+ai", (long)k, creal(found[k]), cimag(found[k]), creal(want),
                    cimag(want)))
      break;
  }
  free(found);
  buffer_free(&host);
}

void check_arrays_hold(const csr_arrays *arrays, const sample *expected) {
  const weft_csr *csr = &arrays->csr;
  if (!CHECK_THAT(csr->nnz == expected->nnz, "%ld entries, not %ld", (long)csr->nnz, (long)expected->nnz))
    return;
  const setting s = {.type = csr->value_type,
                     .offset_type = csr->offset_type,
                     .column_type = csr->column_type,
                     .index_base = csr->index_base};
  csr_arrays want = csr_arrays_new(&s, expected, HOST);
  buffer offsets = on_host(&arrays->offsets), columns = on_host(&arrays->columns);
  number *values = vector_filled(expected->nnz, 0);
  for (int64_t k = 0; k < expected->nnz; k++) values[k] = expected->entries[k].value;
  CHECK(buffer_digest(&offsets) == buffer_digest(&want.offsets));
  CHECK(buffer_digest(&columns) == buffer_digest(&want.columns));
  check_values(&arrays->values, csr->value_type, values, expected->nnz);
  free(values);
  buffer_free(&offsets);
  buffer_free(&columns);
  csr_arrays_free(&want);
}

void check_caught(catcher *c, const sample *expected) {
  if (CHECK(c->calls == 1)) check_arrays_hold(&c->arrays, expected);
  csr_arrays_free(&c->arrays);
}

void check_matrix_holds(const weft_matrix *matrix, const sample *expected) {
  weft_matrix_facts facts;
  weft_csr_arrays arrays;
  if (!CHECK_OK(weft_matrix_get_facts(matrix, &facts))) return;
  CHECK(facts.rows == expected->rows && facts.cols == expected->cols);
  catcher c = {.setting = in_place(facts.value_type), .arrays.csr.rows = facts.rows};
  CHECK_OK(allocate(&c, facts.nnz, &arrays));
  CHECK_OK(weft_matrix_to_csr(engine, matrix, &arrays));
  check_caught(&c, expected);
}

static double rounded_part(weft_type type, double part) {
  return type == WEFT_F32 || type == WEFT_CF32 ? (float)part : part;
}

number rounded(weft_type type, number value) {
  return complex_of(rounded_part(type, creal(value)),
                    type >= WEFT_CF32 ? rounded_part(type, cimag(value)) : 0);
}

static int by_place(const void *left, const void *right) {
  const sample_entry *a = *(const sample_entry *const *)left, *b = *(const sample_entry *const *)right;
  if (a->row != b->row) return a->row < b->row ? -1 : 1;
  if (a->column != b->column) return a->column < b->column ? -1 : 1;
  return a < b ? -1 : a > b;
}

sample canonical(weft_type type, sample a) {
  sample made = {.rows = a.rows, .cols = a.cols};
  const void **order = test_allocate(a.nnz, sizeof *order);
  for (int64_t k = 0; k < a.nnz; k++) order[k] = &a.entries[k];
  qsort(order, (size_t)a.nnz, sizeof *order, by_place);
  for (int64_t k = 0; k < a.nnz; k++) {
    const sample_entry *next = order[k];
    sample_entry *last = k ? &made.entries[made.nnz - 1] : NULL;
    if (last && last->row == next->row && last->column == next->column)
      last->value = rounded(type, last->value + rounded(type, next->value));
    else
      sample_add(&made, next->row, next->column, rounded(type, next->value));
  }
  free(order);
  sample_free(&a);
  return made;
}

sample transpose_of(weft_type type, sample a, bool conjugated) {
  for (sample_entry *entry = a.entries; entry < a.entries + a.nnz; entry++)
    *entry = (sample_entry){entry->column, entry->row, conjugated ? conj(entry->value) : entry->value};
  return canonical(type, (sample){a.cols, a.rows, a.nnz, a.capacity, a.entries});
}

sample dense(int64_t rows, int64_t cols) {
  sample a = {.rows = rows, .cols = cols};
  for (int64_t k = 0; k < rows * cols; k++) sample_add(&a, k / cols, k % cols, 1);
  sample_draw_values(&a, 0, GENERAL);
  return a;
}

sample copy_of(const sample *a) {
  sample made = {.rows = a->rows, .cols = a->cols};
  for (int64_t k = 0; k < a->nnz; k++)
    sample_add(&made, a->entries[k].row, a->entries[k].column, a->entries[k].value);
  return made;
}

/* Adding +0 is what starting from +0 comes to. */
static number term_of(weft_type type, number a, number b) {
  const number by_real = rounded(type, complex_of(creal(a) * creal(b), creal(a) * cimag(b)));
  const number by_imaginary = rounded(type, complex_of(-cimag(a) * cimag(b), cimag(a) * creal(b)));
  return complex_of(0, 0) + (type >= WEFT_CF32 ? by_real + by_imaginary : by_real);
}

sample product_of(weft_type type, const sample *a, const sample *b) {
  sample c = {.rows = a->rows, .cols = b->cols}, terms = {0};
  int64_t *starts = test_allocate(b->rows + 1, sizeof *starts);
  for (int64_t k = 0; k < b->nnz; k++) starts[b->entries[k].row + 1]++;
  for (int64_t row = 0; row < b->rows; row++) starts[row + 1] += starts[row];
  for (int64_t k = 0; k < a->nnz; k++) {
    const sample_entry x = a->entries[k];
    for (int64_t j = starts[x.column]; j < starts[x.column + 1]; j++)
      sample_add(&terms, x.row, b->entries[j].column, term_of(type, x.value, b->entries[j].value));
    if (k + 1 < a->nnz && a->entries[k + 1].row == x.row) continue;
    terms = canonical(type, terms);
    for (int64_t j = 0; j < terms.nnz; j++)
      sample_add(&c, x.row, terms.entries[j].column, terms.entries[j].value);
    terms.nnz = 0;
  }
  free(starts);
  sample_free(&terms);
  return c;
}

buffer numbers_in(place where, weft_type type, const number *values, int64_t count) {
  buffer host = buffer_of_numbers(type, values, count), placed = buffer_new(where, host.data, host.bytes, 0);
  buffer_free(&host);
  return placed;
}
