/* Values of 16 bits, and blocks. */
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "base/memory.h"
#include "base/precision.h"
#include "rig.h"

#define EACH_HALF(type) for (weft_type type = WEFT_F16; (type) <= WEFT_BF16; (type)++)

/* Draws values that the type holds, and returns them in it. */
static buffer draw_values(sample *a, weft_type type, place where, uint64_t seed) {
  for (int64_t k = 0; k < a->nnz; k++) a->entries[k].value = random_number(&seed);
  if (!is_half_type(type)) return subject_values(&(subject){{.type = type, .arrays = where}, *a, NULL});
  uint16_t *bits = test_allocate(a->nnz, sizeof *bits);
  for (int64_t k = 0; k < a->nnz; k++) {
    const float value = (float)creal(a->entries[k].value);
    bits[k] = type == WEFT_F16 ? to_f16(value) : to_bf16(value);
    a->entries[k].value = type == WEFT_F16 ? from_f16(bits[k]) : from_bf16(bits[k]);
  }
  const buffer values = buffer_new(where, bits, (size_t)a->nnz * sizeof *bits, weft_type_size(type));
  free(bits);
  return values;
}

/* Multiplies in three ways, before and after an update. */
static void exercise(subject *m, weft_type given_type) {
  const weft_type type = m->setting.type;
  if (!m->matrix) return;
  CHECK(facts_of(m).value_type == given_type);
  for (int round = 0; round < 2; round++) {
    buffer values = {0};
    if (round) {
      values = draw_values(&m->given, given_type, m->setting.arrays, 9);
      CHECK_OK(weft_matrix_update(engine, m->matrix, values.data));
    }
    check_call(m, (call_form){.vector_type = type, .columns = 3, .op = WEFT_OP_ADJOINT});
    check_call(m, (call_form){.vector_type = type});
    if (type == WEFT_F32) check_call(m, (call_form){.vector_type = WEFT_F64});
    buffer_free(&values);
  }
}

static const weft_matrix_options kinds[] = {{0}, {.updatable = 1}, {.transient = 1}, {.drop_unused = 1}};
enum { KINDS = sizeof kinds / sizeof *kinds };

/* CSC is that of the transpose, and COO has a lower triangle. */
static void try_halves(weft_type type, input_form form, const setting *s) {
  sample a = sample_graph(40, 3, GENERAL), listed = {.rows = a.rows, .cols = a.cols}, turned = listed;
  for (const sample_entry *e = a.entries; e < a.entries + a.nnz; e++) {
    if (form == AS_COO && e->column > e->row) continue;
    sample_add(&listed, e->row, e->column, 0);
    sample_add(&turned, e->column, e->row, 0);
  }
  csr_arrays rows = csr_arrays_new(s, &listed, s->arrays), columns = csr_arrays_new(s, &turned, s->arrays);
  subject m = {.setting = *s, .given = form == AS_CSC ? turned : listed};
  buffer values = draw_values(&m.given, type, s->arrays, 1);
  weft_csr csr = rows.csr;
  csr.values = values.data;
  csr.value_type = type;
  if (form == AS_COO) m.setting.options.symmetry = WEFT_SYMMETRY_SKEW;
  const weft_csc csc = {a.rows,      a.cols,     csr.nnz,           csr.row_offsets,
                        csr.columns, csr.values, .value_type = type};
  const weft_coo coo = {a.rows,      a.cols,     csr.nnz,           columns.columns.data,
                        csr.columns, csr.values, .value_type = type};
  CHECK_OK(form == AS_CSR   ? weft_matrix_from_csr(engine, &csr, &m.setting.options, &m.matrix)
           : form == AS_CSC ? weft_matrix_from_csc(engine, &csc, &m.setting.options, &m.matrix)
                            : weft_matrix_from_coo(engine, &coo, &m.setting.options, &m.matrix));
  exercise(&m, type);
  weft_matrix_destroy(m.matrix);
  buffer_free(&values);
  csr_arrays_free(&rows);
  csr_arrays_free(&columns);
  sample_free(&a);
  sample_free(&listed);
  sample_free(&turned);
}

TEST(halves_come_in_any_form_and_take_updates) {
  EACH_HALF(type)
  for (int i = 0; i < INPUT_FORMS * KINDS; i++) {
    setting s = setting_with(kinds[i % KINDS]);
    if ((i + i / KINDS + type) % 2) s.arrays = HOST;
    check_context("%s, form %d, kind %d", weft_type_name(type), i / KINDS, i % KINDS);
    try_halves(type, (input_form)(i / KINDS), &s);
  }
}

TEST(every_half_comes_back) {
  enum { COUNT = 1 << 16 };
  uint16_t *bits = test_allocate(COUNT, sizeof *bits), *back = test_allocate(COUNT, sizeof *back);
  int32_t *columns = test_allocate(COUNT, sizeof *columns);
  for (int k = 0; k < COUNT; k++) columns[k] = bits[k] = (uint16_t)k;
  EACH_HALF(type) {
    const weft_csr csr = {1, COUNT, COUNT, (int[]){0, COUNT}, columns, bits, .value_type = type};
    const int infinity = type == WEFT_F16 ? 0x7c00 : 0x7f80;
    weft_matrix *a = NULL;
    int wrong = 0;
    buffer written = buffer_new(engine_memory(), NULL, COUNT * sizeof *back, sizeof *back);
    CHECK_OK(weft_matrix_from_csr(engine, &csr, NULL, &a));
    CHECK_OK(weft_matrix_to_csr(engine, a, &(weft_csr_arrays){.values = written.data, .capacity = COUNT}));
    buffer_copy(&(buffer){.data = back, .bytes = written.bytes}, &written);
    for (int k = 0; k < COUNT; k++)
      wrong += (k & 0x7fff) > infinity ? (back[k] & 0x7fff) <= infinity : back[k] != k;
    CHECK(wrong == 0);
    buffer_free(&written);
    weft_matrix_destroy(a);
  }
  free(bits);
  free(back);
  free(columns);
}

TEST(duplicate_halves_are_summed_as_floats) {
  const uint16_t first[] = {to_bf16(256), to_bf16(1)}, second[] = {to_bf16(512), to_bf16(1)};
  const weft_coo coo = {1, 1, 2, (int[]){0, 0}, (int[]){0, 0}, first, .value_type = WEFT_BF16};
  for (int updatable = 0; updatable < 2; updatable++) {
    weft_matrix *a = NULL;
    float y = 0;
    const weft_product once = {
        .vector_type = WEFT_F32, .alpha = &(float){1}, .beta = &(float){0}, .x = &(float){1}, .z = &y};
    CHECK_OK(weft_matrix_from_coo(engine, &coo,
                                  &(weft_matrix_options){.sum_duplicates = 1, .updatable = updatable}, &a));
    CHECK(weft_multiply(engine, a, &once) == WEFT_OK && y == 257);
    CHECK_OK(weft_matrix_update(engine, a, second));
    CHECK(weft_multiply(engine, a, &once) == WEFT_OK && y == 513);
    weft_matrix_destroy(a);
  }
}

#define REFUSES(call) CHECK_FAILS(call, WEFT_ERROR_ARGUMENT, "takes no")

TEST(other_calls_take_halves_or_refuse_them) {
  EACH_HALF(type) {
    const uint16_t two = type == WEFT_F16 ? to_f16(2) : to_bf16(2), values[] = {two, two};
    const weft_csr csr = {2, 2, 2, (int[]){0, 1, 2}, (int[]){0, 1}, values, .value_type = type};
    float one = 1, b[] = {2, 6}, x[] = {0, 0};
    uint16_t got = 0;
    weft_matrix *a = NULL, *c = NULL;
    weft_vector *v = NULL, *picks = NULL;
    weft_operator *op = NULL;
    weft_solver *solver = NULL;
    CHECK_OK(weft_matrix_from_csr(engine, &csr, NULL, &a));
    CHECK_OK(weft_vector_create(engine, type, 2, values, &v));
    CHECK_OK(weft_vector_create(engine, WEFT_I32, 2, NULL, &picks));
    CHECK(weft_vector_get(engine, v, 1, &got) == WEFT_OK && got == two);
    REFUSES(weft_copy(engine, 1, v, 1, v, 1));
    REFUSES(weft_scal(engine, 2, &one, v, 1));
    REFUSES(weft_gemv(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, 1, 1, &one, v, 1, v, 1, &one, v, 1));
    REFUSES(weft_take(engine, v, picks, v, NULL));
    REFUSES(weft_argmax(engine, WEFT_BY_VALUE, 2, v, 1, &got, &(int64_t){0}));
    REFUSES(weft_sparse_diagonal(engine, &(weft_operand){.matrix = a}, 0, x));
    REFUSES(weft_spgemm(engine, &(weft_operand){.csr = &csr}, &(weft_operand){.csr = &csr},
                        &(weft_result){.matrix = &c}));
    REFUSES(weft_triangular_from_csr(engine, &csr, NULL, &op));
    REFUSES(weft_market_write(stderr, &csr));
    REFUSES(weft_operator_from_matrix(engine, a, WEFT_OP_NONE, WEFT_TYPE_DEFAULT, &op));
    REFUSES(weft_solver_create(engine, a, NULL, &solver));
    CHECK_OK(weft_solver_create(engine, a, &(weft_solver_options){.vector_type = WEFT_F32}, &solver));
    CHECK_OK(weft_solve(engine, solver, a, b, x, NULL, NULL));
    CHECK(x[0] == 1 && x[1] == 3);
    CHECK_FAILS(weft_matrix_update(engine, a, (const char *)values + 1), WEFT_ERROR_ARGUMENT, "aligned to 2");
    weft_solver_destroy(solver);
    weft_vector_destroy(picks);
    weft_vector_destroy(v);
    weft_matrix_destroy(a);
  }
}

/* Blocks that are unsorted and repeated, with empty rows among them. */
static void try_blocks(weft_bsr bsr, const setting *s) {
  const int64_t lengths[] = {3, 0, 1, 7};
  const int height = bsr.block_height, width = bsr.block_width;
  sample pattern = sample_of_lengths(9, 5, lengths, 4, 3);
  subject m = {.setting = *s, .given = {.rows = pattern.rows * height, .cols = pattern.cols * width}};
  for (const sample_entry *e = pattern.entries; e < pattern.entries + pattern.nnz; e++)
    for (int i = 0; i < height * width; i++)
      sample_add(&m.given, e->row * height + (bsr.block_order == WEFT_ROW_MAJOR ? i / width : i % height),
                 e->column * width + (bsr.block_order == WEFT_ROW_MAJOR ? i % width : i / height), 0);
  csr_arrays arrays = csr_arrays_new(s, &pattern, s->arrays);
  buffer values = draw_values(&m.given, bsr.value_type, s->arrays, 2);
  bsr = (weft_bsr){m.given.rows,
                   m.given.cols,
                   pattern.nnz,
                   height,
                   width,
                   bsr.block_order,
                   arrays.offsets.data,
                   arrays.columns.data,
                   values.data,
                   s->offset_type,
                   s->column_type,
                   bsr.value_type,
                   .index_base = s->index_base};
  CHECK_OK(weft_matrix_from_bsr(engine, &bsr, &s->options, &m.matrix));
  buffer_free(&values);
  csr_arrays_free(&arrays);
  CHECK((facts_of(&m).nnz < m.given.nnz) == s->options.sum_duplicates);
  if (!s->options.sum_duplicates && !is_half_type(bsr.value_type)) check_round_trip(s, m.matrix, &m.given);
  exercise(&m, bsr.value_type);
  subject_close(&m);
  sample_free(&pattern);
}

TEST(blocks_come_in_any_shape_and_order_and_take_updates) {
  const int shapes[][2] = {{1, 1}, {2, 3}, {4, 1}, {1, 3}, {5, 5}};
  const weft_type types[] = {WEFT_F64, WEFT_CF32, WEFT_BF16};
  for (int i = 0; i < 20; i++) {
    setting s = setting_with(kinds[i / 2 % KINDS]);
    s.type = summed_as(types[i % 3]);
    s.options.sum_duplicates = i % 9 == 2;
    s.index_base = i / 4 % 2;
    s.offset_type = i / 8 % 2 ? WEFT_I64 : WEFT_I32;
    s.column_type = i / 3 % 2 ? WEFT_I64 : WEFT_I32;
    if (i % 7 < 3) s.arrays = HOST;
    check_context("case %d", i);
    try_blocks((weft_bsr){.block_height = shapes[i % 5][0],
                          .block_width = shapes[i % 5][1],
                          .block_order = (weft_order)(i % 2),
                          .value_type = types[i % 3]},
               &s);
  }
}

static weft_status try_bsr(weft_bsr bsr, weft_matrix_options options, double *sum) {
  weft_matrix *a = NULL;
  double y[4] = {0};
  weft_status status = weft_matrix_from_bsr(engine, &bsr, &options, &a);
  if (status == WEFT_OK)
    status = weft_spmv(engine, WEFT_OP_NONE, &(double){1}, a, (double[]){1, 2, 3, 4, 5, 6}, &(double){0}, y);
  *sum = y[0] + y[1] + y[2] + y[3];
  weft_matrix_destroy(a);
  return status;
}

TEST(blocks_may_be_ones_or_none_and_are_checked) {
  const weft_bsr good = {4, 6, 2, 2, 3, .row_offsets = (int[]){0, 2, 2}, .columns = (int[]){1, 0}};
  double sum = 0;
  weft_bsr bsr;
  CHECK(try_bsr(good, kinds[0], &sum) == WEFT_OK && sum == 42);
  CHECK(try_bsr((weft_bsr){4, 6, 0, .block_height = 2, .block_width = 3}, kinds[0], &sum) == WEFT_OK &&
        sum == 0);
#define SPOIL(field, value, status, words)                                                                   \
  (bsr = good, bsr.field = (value), CHECK_FAILS(try_bsr(bsr, kinds[0], &sum), status, words))
  SPOIL(block_width, 0, WEFT_ERROR_ARGUMENT, "must have entries");
  SPOIL(rows, 5, WEFT_ERROR_ARGUMENT, "do not tile");
  SPOIL(cols, INT64_C(3) << 30, WEFT_ERROR_UNSUPPORTED, "past the limit");
  SPOIL(block_count, INT64_C(1) << 55, WEFT_ERROR_UNSUPPORTED, "past the limit");
  SPOIL(block_count, 1, WEFT_ERROR_ARGUMENT, "of blocks, row_offsets[2] is 2");
  SPOIL(block_order, (weft_order)2, WEFT_ERROR_ARGUMENT, "weft_order");
  SPOIL(columns, ((int[]){1, 2}), WEFT_ERROR_ARGUMENT, "of blocks, columns[1] is 2");
  CHECK_FAILS(try_bsr(good, (weft_matrix_options){.symmetry = WEFT_SYMMETRY_SYMMETRIC}, &sum),
              WEFT_ERROR_ARGUMENT, "general");
  for (long nth = 1;; nth++) {
    memory_fail_at(nth);
    const weft_status status = try_bsr(good, kinds[0], &sum);
    if (memory_fail_at(0) > 0 || !CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory")) break;
  }
}
