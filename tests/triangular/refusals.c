/* Bad input, limits, and memory that runs out. */
#include <math.h>

#include "base/memory.h"
#include "rig.h"

static const weft_status bad = WEFT_ERROR_ARGUMENT;

/* 2 x 2, with all four entries. */
static weft_csr full(const double *values) {
  static const int offsets[] = {0, 2, 4}, columns[] = {0, 1, 0, 1};
  return (weft_csr){
      .rows = 2, .cols = 2, .nnz = 4, .row_offsets = offsets, .columns = columns, .values = values};
}

static const double good[] = {2, 1, 1, 4};

static bool solves_good(const weft_operator *t) {
  double v[] = {2, 9};
  return CHECK_OK(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 1, v, 0, v, 0)) && v[0] == 1 && v[1] == 2;
}

TEST(a_zero_or_missing_pivot_is_named_and_an_update_with_one_changes_nothing) {
  sample missing = sample_of_rows(3, (double[]){1, 0, 1, 1, 0, 1, 0, 1, 0});
  weft_operator *t = NULL;
  CHECK_FAILS(triangular_of(WEFT_CF32, &missing, (weft_triangular_options){.upper = 1}, &t), bad,
              "in row 1 ");
  CHECK(t == NULL);
  weft_csr csr = full((double[]){1e-320, 1, 1, 1});
  CHECK_FAILS(weft_triangular_from_csr(engine, &csr, NULL, &t), bad, "in row 0 ");
  csr = full(good);
  CHECK_OK(weft_triangular_from_csr(engine, &csr, NULL, &t));
  CHECK_FAILS(weft_triangular_update(engine, t, (double[]){7, 7, 7, 0}), bad, "pivot in row 1 ");
  CHECK(solves_good(t));
  weft_operator_destroy(t);
  sample_free(&missing);
}

TEST(wrong_arguments_to_a_triangular_solve_are_refused) {
  const weft_csr csr = full(good);
  weft_csr wide = csr, stray = csr;
  weft_operator *t = NULL;
  double v[8] = {0};
  wide.cols = 3;
  stray.columns = (int[]){0, 1, 0, 2};
  CHECK_FAILS(weft_triangular_from_csr(engine, &wide, NULL, &t), bad, "2 x 3, not square");
  CHECK_FAILS(weft_triangular_from_csr(engine, &stray, NULL, &t), bad, "columns[3] is 2");
  CHECK_FAILS(weft_triangular_from_csr(engine, NULL, NULL, &t), bad, "csr is NULL");
  CHECK_FAILS(weft_triangular_from_csr(NULL, &csr, NULL, &t), bad, "engine is NULL");
  CHECK_FAILS(weft_triangular_from_csr(engine, &csr, &(weft_triangular_options){.op = 4}, &t), bad,
              "op is 4");
  CHECK_OK(weft_triangular_from_csr(engine, &csr, NULL, &t));
  CHECK_FAILS(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 1, NULL, 0, v, 0), bad, "b is NULL");
  CHECK_FAILS(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, -1, v, 0, v, 0), bad, "columns");
  CHECK_FAILS(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 2, v, 1, v, 0), bad, "ldb is 1");
  CHECK_FAILS(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 1, v, 0, v + 1, 0), bad, "b overlaps x");
  CHECK_FAILS(weft_triangular_solve(engine, t, WEFT_COLUMN_MAJOR, 2, v, 2, v, 3), bad, "b overlaps x");
  CHECK_FAILS(weft_triangular_update(engine, t, NULL), bad, "values is NULL");
  CHECK_FAILS(weft_incomplete_to_csr(engine, t, NULL, NULL, NULL), bad, "not made by");
  weft_operator *made = NULL;
  CHECK_FAILS(weft_operator_incomplete(engine, t, NULL, &made), bad, "has no entries");
  CHECK_FAILS(weft_operator_triangular(engine, t, NULL, &made), bad, "has no entries");
  weft_operator_destroy(t);
}

static void check_not_factored(const double *values, weft_incomplete_options options, const char *words) {
  sample a = sample_of_rows(2, values);
  weft_operator *t = NULL;
  CHECK_FAILS(incomplete_of(WEFT_F64, &a, options, &t), bad, words);
  sample_free(&a);
}

TEST(what_no_shift_can_mend_is_refused_by_row) {
  const weft_incomplete_options lu = {0}, cholesky = {.kind = WEFT_INCOMPLETE_CHOLESKY};
  check_not_factored((double[]){1, 1, 0, 0}, lu, "row 1 (counting from 0) is all zeros");
  check_not_factored((double[]){1, NAN, 1, 1}, lu, "row 0 (counting from 0) has an entry that is not finite");
  check_not_factored((double[]){1, 0, 1, -1}, cholesky, "row 1 (counting from 0) has no positive diagonal");
  check_not_factored((double[]){1, 0, 1e30, 1}, (weft_incomplete_options){cholesky.kind, .shift = 1e9},
                     "row 1 (counting from 0) breaks down at any shift");
  check_not_factored(good, (weft_incomplete_options){.level = WEFT_MAX_FILL_LEVEL + 1},
                     "level of fill is 17");
  check_not_factored(good, (weft_incomplete_options){.shift = NAN}, "shift is");
  check_not_factored(good, (weft_incomplete_options){.most_fill = -1}, "most_fill is -1");
  check_not_factored(good, (weft_incomplete_options){.kind = 2}, "kind is 2");
  check_not_factored(good, (weft_incomplete_options){.ordering = 2}, "ordering is 2");
}

/* The arrow's factors would be dense, and could not even be counted in time. */
TEST(fill_past_the_limit_is_refused) {
  const int64_t n = sized(100, 300000);
  sample arrow = {.rows = n, .cols = n}, mesh = sample_mesh(4, 4, 3);
  weft_operator *t = NULL;
  for (int64_t j = 1; j < n; j++) sample_add(&arrow, 0, j, 1);
  for (int64_t i = 1; i < n; i++) sample_add(&arrow, i, 0, 1);
  CHECK_FAILS(incomplete_of(WEFT_F64, &arrow, (weft_incomplete_options){.level = 1}, &t),
              WEFT_ERROR_UNSUPPORTED, "20 times");
  CHECK_FAILS(incomplete_of(WEFT_F64, &mesh, (weft_incomplete_options){.level = 2, .most_fill = 2}, &t),
              WEFT_ERROR_UNSUPPORTED, "2 times");
  sample_free(&arrow);
  sample_free(&mesh);
}

TEST(wrong_factors_from_elsewhere_are_refused) {
  const weft_factors fine = {.lower = full(good), .upper = full(good)};
  weft_factors given[] = {fine, fine, fine, fine, fine};
  const char *const words[] = {"row_positions[0] and row_positions[1] are both 1", "column_positions[1] is 2",
                               "row 1 of U", "in L, columns[0] is -1", "and U has 2 in f32"};
  given[0].row_positions = (int32_t[]){1, 1};
  given[1].column_positions = (int32_t[]){0, 2};
  given[2].upper.values = (double[]){1, 1, 1, 0};
  given[3].lower.columns = (int[]){-1, 1, 0, 1};
  given[4].upper.value_type = WEFT_F32;
  for (size_t i = 0; i < COUNT(given); i++) {
    weft_operator *t = NULL;
    CHECK_FAILS(weft_operator_from_factors(engine, &given[i], &t), bad, words[i]);
  }
}

static weft_status make_and_use(int kind, const weft_operator *a, weft_operator **t) {
  const weft_incomplete_options options = {WEFT_INCOMPLETE_CHOLESKY, 2, WEFT_ORDERING_COLORED, .shift = 0};
  const weft_csr csr = full(good);
  int32_t positions[] = {1, 0};
  double v[4] = {1, 1};
  const weft_factors given = {csr, csr, .row_positions = positions};
  if (kind == 0) {
    TRY(weft_triangular_from_csr(engine, &csr, NULL, t));
    TRY(weft_triangular_update(engine, *t, good));
  } else if (kind == 1) {
    TRY(weft_operator_incomplete(engine, a, &options, t));
    TRY(weft_incomplete_to_csr(engine, *t, &(weft_csr_arrays){.values = v, .capacity = 4}, NULL, positions));
  } else {
    TRY(weft_operator_from_factors(engine, &given, t));
  }
  TRY(weft_operator_update(engine, *t, a));
  return weft_triangular_solve(engine, *t, WEFT_ROW_MAJOR, 1, v, 0, v, 0);
}

/* The emulator tries only some of the factorisation's several hundred. */
TEST(running_out_of_memory_anywhere_is_an_error) {
  const weft_csr csr = full(good);
  weft_matrix *matrix = NULL;
  weft_operator *a = NULL;
  CHECK_OK(weft_matrix_from_csr(engine, &csr, &(weft_matrix_options){.transient = 1}, &matrix));
  CHECK_OK(weft_operator_from_matrix(engine, matrix, WEFT_OP_NONE, WEFT_F64, &a));
  for (int kind = 0; kind < 3; kind++) {
    bool failed = true;
    for (long nth = 1; failed; nth += kind ? sized(5, 1) : 1) {
      weft_operator *t = NULL;
      memory_fail_at(nth);
      const weft_status status = make_and_use(kind, a, &t);
      failed = memory_fail_at(0) == 0;
      CHECK_THAT(status == (failed ? WEFT_ERROR_MEMORY : WEFT_OK), "kind %d, allocation %ld", kind, nth);
      CHECK(kind || !t || solves_good(t));
      weft_operator_destroy(t);
    }
  }
  weft_operator_destroy(a);
  weft_matrix_destroy(matrix);
}
