/* Transposes, other forms of input, mixed precision, and the general call. */
#include <string.h>

#include "calls.h"
#include "suite.h"

/* Rectangular, unsorted and with duplicates; its transpose has long rows too. */
static sample uneven_sample(void) {
  static const int64_t lengths[] = {3, 0, 9, 1, 300, 5, 0, 0, 31, 2, 4, 33, 1};
  return sample_of_lengths(suite_size(27, 700), suite_size(19, 450), lengths, COUNT(lengths), 1);
}

static void shuffle(sample *a) {
  uint64_t seed = 3;
  for (int64_t k = a->nnz - 1; k > 0; k--) {
    sample_entry *other = &a->entries[random_below(&seed, k + 1)];
    const sample_entry held = *other;
    *other = a->entries[k];
    a->entries[k] = held;
  }
}

MATRIX_CASE(ops_alternate_and_repeat, ANY_BACKEND, 1) {
  sample a = uneven_sample();
  subject m = subject_open(s, &a, AS_CSR, false), twin = subject_open(s, &a, AS_CSR, false);
  uint64_t digests[WEFT_OP_CONJUGATE + 1];
  for (weft_op op = WEFT_OP_NONE; op <= WEFT_OP_CONJUGATE; op++)
    digests[op] = check_call(&m, (call_form){.op = op});
  CHECK(check_call(&m, (call_form){0}) == digests[WEFT_OP_NONE]);
  CHECK(check_call(&twin, (call_form){.op = WEFT_OP_TRANSPOSE}) == digests[WEFT_OP_TRANSPOSE]);
  CHECK((digests[WEFT_OP_ADJOINT] == digests[WEFT_OP_TRANSPOSE]) == (s->type <= WEFT_F64));
  subject_close(&m);
  subject_close(&twin);
  sample_free(&a);
}

/* A symmetric pattern is transposed without a sort. One entry more, or a duplicate, must not be. */
MATRIX_CASE(a_pattern_that_is_symmetric_or_nearly_is_transposed, ANY_BACKEND, 1) {
  enum { NO_FLAW, LONE_ENTRY, DUPLICATE, FLAWS };
  sample whole = sample_stencil(suite_size(3, 20), 4, 3, 2);
  sample_draw_values(&whole, 0, GENERAL);
  for (int flaw = NO_FLAW; flaw < FLAWS; flaw++) {
    setting own = *s;
    sample a = {.rows = whole.rows + 1, .cols = whole.cols + 1};
    for (const sample_entry *e = whole.entries; e < whole.entries + whole.nnz; e++) {
      sample_add(&a, e->row, e->column, e->value);
      if (flaw == DUPLICATE && e == whole.entries + 1) sample_add(&a, e->row, e->column, 3);
    }
    if (flaw == LONE_ENTRY) sample_add(&a, whole.rows - 1, whole.cols, 3);
    own.options.updatable = (flaw + (int)s->type) % 2;
    subject m = subject_open(&own, &a, AS_CSR, false);
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT});
    subject_update(&m, 1);
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT});
    subject_close(&m);
    sample_free(&a);
  }
  sample_free(&whole);
}

CASE(spmv_and_its_validation_take_every_op, ANY_BACKEND) {
  const weft_csr csr = {.rows = 1,
                        .cols = 2,
                        .nnz = 2,
                        .row_offsets = (int[]){0, 2},
                        .columns = (int[]){1, 0},
                        .values = (number[]){2 * I, 1},
                        .value_type = WEFT_CF64};
  const number one = 1, zero = 0, x[] = {3, 5};
  const number expected[][2] = {{3 + 10 * I}, {3, 6 * I}, {3, -6 * I}, {3 - 10 * I}};
  weft_matrix *a = NULL;
  CHECK_OK(weft_matrix_from_csr(suite.engine, &csr, NULL, &a));
  for (weft_op op = WEFT_OP_NONE; op <= WEFT_OP_CONJUGATE; op++) {
    number y[2] = {0};
    weft_validation found = {0};
    CHECK_OK(weft_spmv(suite.engine, op, &one, a, x, &zero, y));
    CHECK(y[0] == expected[op][0] && y[1] == expected[op][1]);
    CHECK(CHECK_OK(weft_spmv_validate(op, &one, &csr, x, &zero, NULL, y, &found)) && found.wrong_rows == 0);
    CHECK(CHECK_OK(weft_spmv_validate(WEFT_OP_CONJUGATE - op, &one, &csr, x, &zero, NULL, y, &found)) &&
          found.wrong_rows == 1);
  }
  weft_matrix_destroy(a);
}

MATRIX_CASE(every_form_of_input_goes_back_to_csr, ANY_BACKEND, 1) {
  sample a = uneven_sample();
  shuffle(&a);
  for (input_form form = AS_CSR; form < INPUT_FORMS; form++) {
    subject m = subject_open(s, &a, form, (int)form == (int)s->type - WEFT_F32);
    check_call(&m, (call_form){0});
    check_round_trip(s, m.matrix, &m.given);
    subject_close(&m);
  }
  sample_free(&a);
}

MATRIX_CASE(either_triangle_stands_for_the_matrix, ANY_BACKEND, 1) {
  sample whole = sample_stencil(suite_size(3, 20), 3, 3, 2);
  sample_draw_values(&whole, 0, GENERAL);
  for (weft_symmetry symmetry = WEFT_SYMMETRY_SYMMETRIC; symmetry <= WEFT_SYMMETRY_HERMITIAN; symmetry++) {
    const int choice = (int)symmetry + (int)s->type;
    setting own = *s;
    sample a = {.rows = whole.rows, .cols = whole.cols};
    for (const sample_entry *e = whole.entries; e < whole.entries + whole.nnz; e++)
      if (choice % 2 ? e->row >= e->column : e->row <= e->column) sample_add(&a, e->row, e->column, e->value);
    own.options.symmetry = symmetry;
    own.options.updatable = s->type > WEFT_F32 && symmetry != WEFT_SYMMETRY_SYMMETRIC;
    subject m = subject_open(&own, &a, (input_form)(choice % INPUT_FORMS), false);
    check_round_trip(&own, m.matrix, &m.given);
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT});
    subject_update(&m, 1);
    check_call(&m, (call_form){0});
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT});
    subject_close(&m);
    sample_free(&a);
  }
  sample_free(&whole);
}

CASE(empty_matrices_take_every_call, ANY_BACKEND) {
  const int64_t shapes[][2] = {{0, 0}, {0, 3}, {3, 0}, {4, 4}};
  setting s = suite_setting();
  for (size_t i = 0; i < COUNT(shapes) * INPUT_FORMS; i++) {
    const sample a = {.rows = shapes[i % COUNT(shapes)][0], .cols = shapes[i % COUNT(shapes)][1]};
    s.options.updatable = (int)(i % 2);
    subject m = subject_open(&s, &a, (input_form)(i / COUNT(shapes)), false);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .separate = true, .scalars_in_place = true});
    check_call(&m, (call_form){.columns = 3});
    subject_update(&m, 1);
    check_round_trip(&s, m.matrix, &m.given);
    subject_close(&m);
  }
}

MATRIX_CASE(vectors_may_be_wider_than_the_matrix, ANY_BACKEND, 1) {
  static const bool holds[WEFT_CF64 + 1][WEFT_CF64 + 1] = {
      [WEFT_F32] = {[WEFT_F64] = true, [WEFT_CF32] = true, [WEFT_CF64] = true},
      [WEFT_F64] = {[WEFT_CF64] = true},
      [WEFT_CF32] = {[WEFT_CF64] = true}};
  sample a = uneven_sample();
  subject m = subject_open(s, &a, AS_CSR, false);
  for (weft_type type = WEFT_F32; type <= WEFT_CF64; type++) {
    const weft_product product = {.vector_type = type};
    if (holds[s->type][type])
      check_call(&m,
                 (call_form){.vector_type = type, .op = type == WEFT_CF64 ? WEFT_OP_ADJOINT : WEFT_OP_NONE});
    else if (type != s->type)
      CHECK_FAILS(weft_multiply_prepare(s->engine, m.matrix, &product, NULL), WEFT_ERROR_ARGUMENT,
                  "cannot hold");
  }
  subject_close(&m);
  sample_free(&a);
}

MATRIX_CASE(scalars_may_be_on_the_device_and_the_output_apart, ANY_BACKEND, 1) {
  static const int64_t mostly_empty[] = {0, 0, 0, 0, 0, 2, 0};
  sample samples[] = {uneven_sample(), sample_of_lengths(90, 90, mostly_empty, COUNT(mostly_empty), 1)};
  const setting placed = on_device(s);
  for (size_t i = 0; i < COUNT(samples); i++) {
    subject m = subject_open(&placed, &samples[i], AS_CSR, false);
    for (int zeros = 0; zeros < 4; zeros++) {
      call_form form = {.zero_alpha = zeros & 1, .zero_beta = zeros & 2, .off_by_a_part = i};
      const uint64_t plain = check_call(&m, form);
      form.separate = form.scalars_in_place = true;
      CHECK(check_call(&m, form) == plain || form.zero_alpha);
    }
    m.setting.vectors = HOST;
    check_call(&m, (call_form){.separate = true});
    subject_close(&m);
    sample_free(&samples[i]);
  }
}

CASE(bad_products_are_refused, ANY_BACKEND) {
  double one = 1, v[12] = {0};
  weft_matrix *a = NULL;
  CHECK_OK(weft_matrix_from_csr(suite.engine, &(weft_csr){.rows = 2, .cols = 3}, NULL, &a));
  const struct {
    weft_product product;
    const char *words;
  } faults[] = {{{.op = (weft_op)4}, "op is 4"},
                {{.vector_type = WEFT_I32}, "vector_type is 1"},
                {{.columns = -1}, "columns is -1"},
                {{.order = (weft_order)2}, "order is 2"},
                {{.columns = 2, .ldx = 1}, "ldx is 1, less than 2"},
                {{.op = WEFT_OP_TRANSPOSE, .order = WEFT_COLUMN_MAJOR, .ldy = 2}, "ldy is 2, less than 3"},
                {{.columns = INT64_MAX}, "overflow"},
                {{.reserved = {1}}, "reserved[0]"},
                {{.alpha = &one, .x = v, .z = v + 3}, "beta is NULL"},
                {{.alpha = &one, .beta = &one, .x = v}, "z is NULL"},
                {{.alpha = &one, .beta = &one, .x = v, .z = v + 3, .columns = 2}, "x overlaps z"},
                {{.alpha = &one, .beta = &one, .x = v, .y = v + 4, .z = v + 3}, "y overlaps z"}};
  for (size_t i = 0; i < COUNT(faults); i++)
    CHECK_FAILS(weft_multiply(suite.engine, a, &faults[i].product), WEFT_ERROR_ARGUMENT, faults[i].words);
  CHECK_FAILS(weft_multiply(suite.engine, a, NULL), WEFT_ERROR_ARGUMENT, "product is NULL");
  weft_matrix_destroy(a);
}

CASE(bad_coordinates_columns_and_triangles_are_refused, ANY_BACKEND) {
  static const int indices[] = {0, 1, 2, 1, 1, 0, 3, 0, 3, 2, 3};
  const weft_matrix_options symmetric = {.symmetry = WEFT_SYMMETRY_SYMMETRIC};
  weft_engine *e = suite.engine;
  weft_matrix *a = NULL;
  for (place where = HOST; where <= suite_setting().vectors; where++) {
    buffer held = buffer_new(where, indices, sizeof indices, 0);
    const int *at = held.data;
    weft_coo coo = {.rows = 2, .cols = 3, .nnz = 3, .row_indices = at, .column_indices = at + 3};
    CHECK_FAILS(weft_matrix_from_coo(e, &coo, NULL, &a), WEFT_ERROR_ARGUMENT,
                "row_indices[2] is 2, out of range for 2 rows");
    CHECK_FAILS(weft_matrix_from_coo(e, &coo, &symmetric, &a), WEFT_ERROR_ARGUMENT, "is square");
    coo.rows = 3;
    CHECK_FAILS(weft_matrix_from_coo(e, &coo, &symmetric, &a), WEFT_ERROR_ARGUMENT,
                "entry 0 is above the diagonal and entry 2 is below");
    coo.column_indices = at + 4;
    CHECK_FAILS(weft_matrix_from_coo(e, &coo, NULL, &a), WEFT_ERROR_ARGUMENT, "column_indices[2] is 3");
    coo.cols = WEFT_MAX_DIMENSION + 1;
    CHECK_FAILS(weft_matrix_from_coo(e, &coo, NULL, &a), WEFT_ERROR_UNSUPPORTED, "past the limit");
    weft_csc csc = {.rows = 3, .cols = 3, .nnz = 3, .column_offsets = at + 7, .row_indices = at};
    CHECK_FAILS(weft_matrix_from_csc(e, &csc, NULL, &a), WEFT_ERROR_ARGUMENT,
                "column_offsets[2] is 2, which falls");
    csc.cols = 1;
    csc.nnz = INT64_C(1) << 40;
    CHECK_FAILS(weft_matrix_from_csc(e, &csc, NULL, &a), WEFT_ERROR_ARGUMENT,
                "column_offsets[1] is 3, but nnz");
    csc.nnz = 3;
    csc.row_indices = NULL;
    CHECK_FAILS(weft_matrix_from_csc(e, &csc, NULL, &a), WEFT_ERROR_ARGUMENT, "row_indices is NULL");
    CHECK(a == NULL);
    buffer_free(&held);
  }
}

CASE(an_export_needs_room_and_may_leave_arrays_out, ANY_BACKEND) {
  const weft_coo coo = {
      .rows = 2, .cols = 2, .nnz = 2, .row_indices = (int[]){1, 1}, .column_indices = (int[]){1, 0}};
  int offsets[3], columns[3];
  weft_matrix *a = NULL;
  CHECK_OK(weft_matrix_from_coo(suite.engine, &coo,
                                &(weft_matrix_options){.symmetry = WEFT_SYMMETRY_SYMMETRIC}, &a));
  CHECK_FAILS(weft_matrix_to_csr(suite.engine, a, &(weft_csr_arrays){.columns = columns, .capacity = 2}),
              WEFT_ERROR_ARGUMENT, "has 3 entries");
  CHECK(CHECK_OK(weft_matrix_to_csr(suite.engine, a, &(weft_csr_arrays){.row_offsets = offsets})) &&
        offsets[1] == 1 && offsets[2] == 3);
  weft_matrix_destroy(a);
}
