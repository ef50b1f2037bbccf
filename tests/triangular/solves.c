/* Triangular solves. */
#include <math.h>
#include <stdlib.h>

#include "rig.h"

static const weft_triangular_options lower, upper = {.upper = 1};

static weft_triangular_facts run(weft_type type, const sample *a, weft_triangular_options options) {
  weft_operator *t = NULL;
  if (!CHECK_OK(triangular_of(type, a, options, &t))) return (weft_triangular_facts){0};
  check_solves(t, type, a, options);
  const weft_triangular_facts facts = facts_of(t);
  weft_operator_destroy(t);
  return facts;
}

/* Unsorted and with duplicates, on the diagonal too. It is small enough for a unit diagonal. */
static sample ragged(int64_t rows, const int64_t *lengths, size_t count) {
  sample a = sample_of_lengths(rows, rows, lengths, count, 3);
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value /= 64;
  return made_dominant(a);
}

TEST(every_triangle_diagonal_and_op_is_solved_in_every_precision) {
  static const int64_t lengths[] = {3, 0, 9, 1, 20, 5};
  sample a = ragged(sized(40, 3000), lengths, COUNT(lengths));
  EACH_PRECISION(type)
  for (int form = 0; form < 16; form++) {
    check_context("%s, form %d", weft_type_name(type), form);
    if (gpu != EMULATED_GPU || (form / 4 + form) % 4 == (int)type % 4)
      run(type, &a, (weft_triangular_options){form & 1, form >> 1 & 1, form >> 2, {0}});
  }
  sample_free(&a);
}

TEST(rows_of_any_length_are_solved) {
  static const int64_t lengths[][7] = {{1, 0, 2, 1, 0, 1, 1},
                                       {2, 4, 700, 1, 0, 3, 2},
                                       {30, 60, 10, 40, 20, 35, 5},
                                       {600, 520, 1, 64, 0, 2, 256}};
  for (size_t i = 0; i < COUNT(lengths); i++) {
    check_context("lengths %zu", i);
    sample a = ragged(sized(i % 2 ? 35 : 600, 4000), lengths[i], COUNT(lengths[i]));
    run(WEFT_F64, &a, lower);
    run(WEFT_CF64, &a, upper);
    sample_free(&a);
  }
}

TEST(a_mesh_has_a_level_for_each_of_its_diagonal_planes) {
  const int64_t nx = sized(13, 101), ny = sized(9, 60), nz = sized(10, 50);
  sample a = sample_mesh(nx, ny, nz);
  const int64_t pairs = 3 * a.rows - nx * ny - ny * nz - nz * nx;
  const weft_triangular_facts below = run(WEFT_F64, &a, lower), above = run(WEFT_F32, &a, upper);
  CHECK(below.lower_levels == nx + ny + nz - 2 && above.upper_levels == below.lower_levels);
  CHECK(below.lower_nnz == a.rows + pairs && above.upper_nnz == below.lower_nnz);
  CHECK(!below.upper_nnz && !above.lower_levels && below.bytes > pairs * 12);
  sample_free(&a);
}

TEST(one_chain_independent_rows_and_an_arrow_are_solved) {
  const int64_t n = sized(700, 1000000);
  sample chain = sample_mesh(n, 1, 1), apart = made_dominant((sample){.rows = n, .cols = n});
  sample arrow = {.rows = n, .cols = n};
  for (int64_t i = 1; i < n; i++) sample_add(&arrow, i, 0, 0.5);
  for (int64_t j = 1; j < n - 1; j++) sample_add(&arrow, n - 1, j, -0.25);
  arrow = made_dominant(arrow);
  CHECK(run(WEFT_F64, &chain, upper).upper_levels == n);
  CHECK(run(WEFT_F64, &apart, lower).lower_levels == 1);
  CHECK(run(WEFT_F64, &arrow, lower).lower_levels == 3);
  sample_free(&chain);
  sample_free(&apart);
  sample_free(&arrow);
}

TEST(a_matrix_may_be_empty_or_all_unit_diagonal) {
  for (int64_t rows = 0; rows < 4; rows += 3) {
    const sample a = {.rows = rows, .cols = rows};
    CHECK(run(WEFT_F64, &a, (weft_triangular_options){.unit_diagonal = 1}).lower_nnz == rows);
  }
}

TEST(arrays_may_be_on_the_host_wide_and_counted_from_one) {
  const weft_csr csr = {.rows = 2,
                        .cols = 2,
                        .nnz = 4,
                        .row_offsets = (int64_t[]){1, 3, 5},
                        .columns = (int64_t[]){2, 1, 2, 1},
                        .values = (double[]){NAN, 2, 4, 1},
                        .offset_type = WEFT_I64,
                        .column_type = WEFT_I64,
                        .index_base = 1};
  double v[] = {6, 11};
  weft_operator *t = NULL;
  CHECK_OK(weft_triangular_from_csr(engine, &csr, NULL, &t));
  CHECK_OK(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 1, v, 0, v, 0));
  CHECK(v[0] == 3 && v[1] == 2);
  weft_operator_destroy(t);
}

static void check_columns(const weft_operator *t, int64_t n, weft_order order, bool in_place) {
  enum { COLUMNS = 3 };
  const bool by_rows = order == WEFT_ROW_MAJOR;
  const int64_t ld = (by_rows ? COLUMNS : n) + 2, size = ld * (by_rows ? n : COLUMNS);
  number *b = vector_random(size, 9), *column = vector_filled(n, 0);
  buffer in = placed(WEFT_CF64, b, size), out = placed(WEFT_CF64, b, size);
  CHECK_OK(weft_triangular_solve(engine, t, order, COLUMNS, in_place ? out.data : in.data, ld, out.data, ld));
  CHECK_OK(weft_engine_synchronize(engine));
  number *x = fetched(&out, WEFT_CF64);
  for (int64_t j = 0; j < COLUMNS; j++) {
    for (int64_t i = 0; i < n; i++) column[i] = b[by_rows ? i * ld + j : i + j * ld];
    number *alone = solved(t, column);
    for (int64_t i = 0; i < n; i++) b[by_rows ? i * ld + j : i + j * ld] = alone[i];
    free(alone);
  }
  for (int64_t k = 0; k < size && CHECK_THAT(x[k] == b[k], "element %ld", (long)k);) k++;
  free(b);
  free(x);
  free(column);
  buffer_free(&in);
  buffer_free(&out);
}

TEST(several_columns_get_the_bits_of_one_and_their_gaps_stay) {
  sample a = sample_mesh(sized(6, 40), sized(6, 40), sized(5, 30));
  weft_operator *t = NULL, *ilu = NULL;
  CHECK_OK(triangular_of(WEFT_CF64, &a, upper, &t));
  CHECK_OK(incomplete_of(WEFT_CF64, &a, (weft_incomplete_options){.ordering = WEFT_ORDERING_COLORED}, &ilu));
  for (weft_order order = WEFT_ROW_MAJOR; order <= WEFT_COLUMN_MAJOR; order++) {
    check_columns(t, a.rows, order, order == WEFT_ROW_MAJOR);
    check_columns(ilu, a.rows, order, order != WEFT_ROW_MAJOR);
  }
  weft_operator_destroy(t);
  weft_operator_destroy(ilu);
  sample_free(&a);
}

/* A NaN with every bit set is what a GPU's mail would take for one that has not come. */
TEST(a_nan_reaches_only_the_rows_that_depend_on_it) {
  const int64_t n = sized(1400, 100000), spoilt = 3;
  const union {
    uint64_t bits;
    double value;
  } all_ones = {UINT64_MAX};
  sample a = {.rows = n, .cols = n};
  for (int64_t i = 130; i < n; i++) sample_add(&a, i, i - 130, 0.5);
  weft_operator *t = NULL;
  CHECK_OK(triangular_of(WEFT_F64, &a, (weft_triangular_options){.unit_diagonal = 1}, &t));
  number *b = vector_filled(n, 1);
  b[spoilt] = all_ones.value;
  number *x = solved(t, b);
  for (int64_t i = 0; i < n && CHECK(isnan(creal(x[i])) == (i % 130 == spoilt));) i++;
  free(b);
  free(x);
  weft_operator_destroy(t);
  sample_free(&a);
}

TEST(new_values_come_in_the_order_of_the_arrays_or_from_a_matrix) {
  static const int64_t lengths[] = {4, 1, 12};
  const weft_triangular_options options = {.op = WEFT_OP_ADJOINT};
  sample a = ragged(sized(50, 5000), lengths, COUNT(lengths));
  weft_operator *t = NULL;
  CHECK_OK(triangular_of(WEFT_CF32, &a, options, &t));
  for (place where = HOST; where <= (gpu ? DEVICE : HOST); where++) {
    for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= 1 + 0.125 * I * (double)(k % 3);
    csr_arrays arrays = csr_arrays_new(&(setting){.type = WEFT_CF32}, &a, where);
    CHECK_OK(weft_triangular_update(engine, t, arrays.csr.values));
    csr_arrays_free(&arrays);
    check_solves(t, WEFT_CF32, &a, options);
  }
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= I;
  CHECK_OK(update_from(t, WEFT_CF32, &a));
  check_solves(t, WEFT_CF32, &a, options);
  weft_operator_destroy(t);
  sample_free(&a);
}

TEST(sorted_arrays_may_be_freed_too_and_take_new_values) {
  sample a = sample_stencil(6, 5, 4, 3);
  weft_operator *t = NULL;
  CHECK_OK(triangular_of(WEFT_F64, &a, upper, &t));
  check_solves(t, WEFT_F64, &a, upper);
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= (double)(1 + k % 2);
  csr_arrays arrays = csr_arrays_new(&(setting){.type = WEFT_F64}, &a, HOST);
  CHECK_OK(weft_triangular_update(engine, t, arrays.csr.values));
  check_solves(t, WEFT_F64, &a, upper);
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= (double)(1 + k % 3);
  CHECK_OK(update_from(t, WEFT_F64, &a));
  check_solves(t, WEFT_F64, &a, upper);
  csr_arrays_free(&arrays);
  weft_operator_destroy(t);
  sample_free(&a);
}

TEST(a_matrix_gives_a_triangle_and_new_values_of_the_same_pattern) {
  const weft_triangular_options options = {.upper = 1, .op = WEFT_OP_TRANSPOSE};
  sample a = sample_mesh(5, 4, 3), other = sample_mesh(4, 5, 3);
  trial matrix = trial_open(&(setting){.engine = engine, .type = WEFT_F32}, &a);
  weft_operator *wide = NULL, *t = NULL;
  CHECK_OK(weft_operator_from_matrix(engine, matrix.matrix, WEFT_OP_NONE, WEFT_F64, &wide));
  CHECK_OK(weft_operator_triangular(engine, wide, &options, &t));
  check_solves(t, WEFT_F32, &a, options);
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= (double)(1 + k % 2);
  CHECK_OK(update_from(t, WEFT_F64, &a));
  CHECK_FAILS(update_from(t, WEFT_F64, &other), WEFT_ERROR_ARGUMENT,
              "another pattern than before, in column 0");
  CHECK_FAILS(weft_triangular_update(engine, t, &a), WEFT_ERROR_ARGUMENT,
              "not made by weft_triangular_from_csr");
  check_solves(t, WEFT_F32, &a, options);
  weft_operator_destroy(wide);
  weft_operator_destroy(t);
  trial_close(&matrix);
  sample_free(&a);
  sample_free(&other);
}
