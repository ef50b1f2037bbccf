/* Incomplete factorisations, against the textbook's on dense arrays, and factors from elsewhere. */
#include <math.h>
#include <stdlib.h>

#include "rig.h"

enum { ABSENT = 1000 };

typedef struct {
  number value;
  int level;
} cell;

/* The matrix that is factored, with its rows and columns at their positions. */
static cell *dense_of(weft_type type, const sample *a, const int32_t *at, bool cholesky) {
  const int64_t n = a->rows;
  cell *m = test_allocate(n * n, sizeof *m);
  for (int64_t k = 0; k < n * n; k++) m[k].level = k / n == k % n ? 0 : ABSENT;
  for (const sample_entry *e = a->entries; e < a->entries + a->nnz; e++) {
    if (cholesky && e->column > e->row) continue;
    cell *own = &m[at[e->row] * n + at[e->column]], *mirror = &m[at[e->column] * n + at[e->row]];
    *own = (cell){own->value + rounded(type, e->value), 0};
    if (cholesky) *mirror = (cell){own == mirror ? creal(own->value) : conj(own->value), 0};
  }
  return m;
}

static void factor_densely(cell *m, int64_t n, int level) {
  for (int64_t i = 0; i < n; i++) {
    cell *row = m + i * n;
    for (int64_t p = 0; p < i; p++) {
      if (row[p].level > level) continue;
      row[p].value /= m[p * n + p].value;
      for (int64_t j = p + 1; j < n; j++) {
        const cell above = m[p * n + j];
        if (above.level > level) continue;
        row[j].value -= row[p].value * above.value;
        if (row[p].level + above.level + 1 < row[j].level) row[j].level = row[p].level + above.level + 1;
      }
    }
  }
}

typedef struct {
  int64_t *offsets;
  int32_t *columns;
  buffer values;
  weft_csr_arrays arrays;
} factor;

static factor factor_new(weft_type type, int64_t rows, int64_t nnz) {
  factor f = {.offsets = test_allocate(rows + 1, sizeof *f.offsets),
              .columns = test_allocate(nnz, sizeof *f.columns),
              .values = buffer_new(gpu ? DEVICE : HOST, NULL, (size_t)nnz * weft_type_size(type), 0)};
  f.arrays = (weft_csr_arrays){f.offsets, f.columns, f.values.data, nnz, .offset_type = WEFT_I64};
  return f;
}

static void factor_free(factor *f) {
  free(f->offsets);
  free(f->columns);
  buffer_free(&f->values);
}

static number expected_entry(const cell *m, int64_t n, int64_t i, int64_t j, bool upper, bool cholesky) {
  const double root = sqrt(creal(m[(upper ? i : j) * (n + 1)].value));
  const number value = !upper && i == j ? 1 : m[i * n + j].value;
  return !cholesky ? value : upper ? value / root : value * root;
}

static void check_factor(weft_type type, const factor *f, bool upper, const cell *m, int64_t n,
                         weft_incomplete_options options) {
  number *values = fetched(&f->values, type);
  bool right = true;
  int64_t k = 0;
  for (int64_t i = 0; i < n && right; i++) {
    for (int64_t j = upper ? i : 0; j < (upper ? n : i + 1) && right; j++) {
      if (m[i * n + j].level > options.level) continue;
      const number expected = expected_entry(m, n, i, j, upper, options.kind);
      right = CHECK_THAT(k < f->offsets[i + 1] && f->columns[k] == j &&
                             cabs(values[k] - expected) <= 200 * epsilon_of(type) * (1 + cabs(expected)),
                         "entry (%ld, %ld) of %s", (long)i, (long)j, upper ? "U" : "L");
      k++;
    }
    right = right && CHECK(k == f->offsets[i + 1]);
  }
  CHECK(k == f->arrays.capacity);
  free(values);
}

/* Checks that L U x = b, at the positions. */
static void check_application(const weft_operator *t, weft_type type, const cell *m, int64_t n, int level,
                              const int32_t *at) {
  number *b = vector_random(n, 2), *x = solved(t, b), *v = vector_filled(n, 0);
  for (int64_t i = 0; i < n; i++) v[at[i]] = rounded(type, b[i]);
  for (int64_t i = 0; i < n; i++)
    for (int64_t j = 0; j < i; j++) v[i] -= m[i * n + j].level > level ? 0 : m[i * n + j].value * v[j];
  for (int64_t i = n; i--; v[i] /= m[i * n + i].value)
    for (int64_t j = i + 1; j < n; j++) v[i] -= m[i * n + j].level > level ? 0 : m[i * n + j].value * v[j];
  for (int64_t i = 0; i < n && CHECK(cabs(x[i] - v[at[i]]) <= 200 * epsilon_of(type) * (1 + cabs(x[i])));)
    i++;
  free(b);
  free(x);
  free(v);
}

static void check_factors(const weft_operator *t, weft_type type, const sample *a,
                          weft_incomplete_options options) {
  const int64_t n = a->rows;
  const weft_triangular_facts facts = facts_of(t);
  factor l = factor_new(type, n, facts.lower_nnz), u = factor_new(type, n, facts.upper_nnz);
  int32_t *at = test_allocate(n, sizeof *at);
  if (CHECK_OK(weft_incomplete_to_csr(engine, t, &l.arrays, &u.arrays, at))) {
    cell *m = dense_of(type, a, at, options.kind);
    factor_densely(m, n, options.level);
    check_factor(type, &l, false, m, n, options);
    check_factor(type, &u, true, m, n, options);
    check_application(t, type, m, n, options.level, at);
    CHECK(facts.shift == 0);
    free(m);
  }
  free(at);
  factor_free(&l);
  factor_free(&u);
}

static void run(weft_type type, const sample *a, weft_incomplete_options options) {
  weft_operator *t = NULL;
  check_context("%s, kind %d, level %d, %s", weft_type_name(type), options.kind, options.level,
                weft_ordering_name(options.ordering));
  if (CHECK_OK(incomplete_of(type, a, options, &t))) check_factors(t, type, a, options);
  weft_operator_destroy(t);
}

TEST(the_factors_are_the_textbooks) {
  static const int64_t lengths[] = {2, 1, 4, 0, 3};
  const int64_t n = sized(36, 300);
  sample a = made_dominant(sample_of_lengths(n, n, lengths, COUNT(lengths), 7));
  EACH_PRECISION(type)
  for (int form = 0; form < 16; form++)
    if (gpu != EMULATED_GPU || form == ((int)type * 5) % 16)
      run(type, &a, (weft_incomplete_options){form & 1, form >> 2, form >> 1 & 1, .most_fill = 100});
  sample_free(&a);
}

TEST(a_dense_row_and_column_are_factored_at_either_end) {
  const int64_t n = 400;
  for (int64_t hub = 0; hub < n; hub += n - 1) {
    sample a = {.rows = n, .cols = n};
    for (int64_t i = 0; i < n; i++) {
      sample_add(&a, i, (i + 7) % n, 2);
      for (int64_t j = 0; j < n; j++)
        if (i == hub || j == hub) sample_add(&a, i, j, 1 + (double)((i + 2 * j) % 5));
    }
    a = made_dominant(a);
    run(WEFT_F64, &a, (weft_incomplete_options){0});
    sample_free(&a);
  }
}

TEST(an_empty_matrix_is_factored) {
  run(WEFT_F64, &(sample){0}, (weft_incomplete_options){.level = 1, .ordering = WEFT_ORDERING_COLORED});
}

TEST(a_coloring_leaves_a_mesh_a_few_levels) {
  sample a = sample_mesh(sized(7, 40), sized(7, 40), sized(4, 40));
  weft_operator *t = NULL;
  CHECK_OK(incomplete_of(WEFT_F32, &a, (weft_incomplete_options){.ordering = WEFT_ORDERING_COLORED}, &t));
  CHECK(facts_of(t).lower_levels <= 7 && facts_of(t).upper_levels <= 7);
  weft_operator_destroy(t);
  sample_free(&a);
}

TEST(an_update_factors_new_values_and_a_failed_one_changes_nothing) {
  const weft_incomplete_options options = {.level = 1, .ordering = WEFT_ORDERING_COLORED};
  sample a = sample_mesh(4, 3, 3), other = made_dominant(sample_stencil(4, 3, 3, 3));
  weft_operator *t = NULL;
  CHECK_OK(incomplete_of(WEFT_F64, &a, options, &t));
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value *= 1 + 0.25 * (double)(k % 3);
  CHECK_OK(update_from(t, WEFT_F64, &a));
  CHECK_FAILS(update_from(t, WEFT_F64, &other), WEFT_ERROR_ARGUMENT, "outside the pattern");
  check_factors(t, WEFT_F64, &a, options);
  weft_operator_destroy(t);
  sample_free(&a);
  sample_free(&other);
}

static double shift_for(int n, const double *values, weft_incomplete_options options) {
  sample a = sample_of_rows(n, values);
  weft_operator *t = NULL;
  CHECK_OK(incomplete_of(WEFT_F64, &a, options, &t));
  number *b = vector_random(n, 1), *x = solved(t, b);
  double energy = 0;
  for (int i = 0; i < n; i++) energy += creal(b[i]) * creal(x[i]);
  CHECK(isfinite(energy) && (!options.kind || energy > 0));
  const double shift = facts_of(t).shift;
  free(b);
  free(x);
  weft_operator_destroy(t);
  sample_free(&a);
  return shift;
}

/* Kershaw's matrix is positive definite, and IC(0) breaks down on it below a shift of 0.155. */
TEST(a_breakdown_is_met_by_a_shift_which_is_reported) {
  static const double kershaw[] = {3, -2, 0, 2, -2, 3, -2, 0, 0, -2, 3, -2, 2, 0, -2, 3};
  const weft_incomplete_kind cholesky = WEFT_INCOMPLETE_CHOLESKY;
  CHECK(shift_for(4, kershaw, (weft_incomplete_options){.kind = cholesky}) == 0.25);
  CHECK(shift_for(4, kershaw, (weft_incomplete_options){.kind = cholesky, .shift = 0.1}) == 0.2);
  CHECK(shift_for(4, kershaw, (weft_incomplete_options){0}) == 0);
  CHECK(shift_for(2, (double[]){0, 1, 1, 0}, (weft_incomplete_options){0}) == 0x1p-10);
  CHECK(shift_for(2, (double[]){0.1, 0.3, 0.3, 0.9}, (weft_incomplete_options){0}) == 0x1p-10);
}

TEST(a_factorisation_preconditions_a_solver) {
  sample a = sample_mesh(sized(6, 50), sized(6, 50), sized(2, 10));
  trial matrix = trial_open(&(setting){.engine = engine, .type = WEFT_F64}, &a);
  int64_t iterations[2] = {0};
  weft_operator *t = NULL;
  CHECK_OK(incomplete_of(WEFT_F64, &a, (weft_incomplete_options){0}, &t));
  for (int with = 0; with < 2; with++) {
    const weft_solver_options options = {WEFT_METHOD_GMRES, .preconditioner_operator = with ? t : NULL};
    double *v = test_allocate(a.rows, sizeof *v);
    weft_solver *solver = NULL;
    weft_solve_result result = {0};
    for (int64_t i = 0; i < a.rows; i++) v[i] = (double)(i % 7);
    CHECK_OK(weft_solver_create(engine, matrix.matrix, &options, &solver));
    CHECK_OK(weft_solve(engine, solver, matrix.matrix, v, v, NULL, &result));
    iterations[with] = result.iterations;
    weft_solver_destroy(solver);
    free(v);
  }
  CHECK(3 * iterations[1] < iterations[0]);
  weft_operator_destroy(t);
  trial_close(&matrix);
  sample_free(&a);
}

/* The product of the two triangles of one matrix, with its rows and columns moved. */
TEST(factors_from_elsewhere_are_applied_through_their_permutations) {
  const weft_triangular_options lower = {.unit_diagonal = 1}, upper = {.upper = 1};
  sample a = sample_mesh(sized(10, 100), 8, 8);
  const int64_t n = a.rows;
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value /= 64;
  int32_t *rows = test_allocate(n, sizeof *rows), *columns = test_allocate(n, sizeof *columns);
  for (int64_t i = 0; i < n; i++) rows[i] = (int32_t)(i * 7 % n), columns[i] = (int32_t)((i * 11 + 3) % n);
  csr_arrays arrays = csr_arrays_new(&(setting){.type = WEFT_F64}, &a, HOST);
  weft_operator *t = NULL, *l = NULL;
  CHECK_OK(weft_operator_from_factors(engine,
                                      &(weft_factors){arrays.csr, arrays.csr, 1, 0, rows, columns, {0}}, &t));
  CHECK_OK(triangular_of(WEFT_F64, &a, lower, &l));
  number *b = vector_random(n, 4), *x = solved(t, b), *moved = vector_filled(n, 0);
  for (int64_t i = 0; i < n; i++) moved[rows[i]] = b[i];
  number *between = solved(l, moved);
  for (int64_t j = 0; j < n; j++) moved[columns[j]] = x[j];
  check_solution(WEFT_F64, &a, upper, between, moved);
  buffer both = placed(WEFT_F64, b, n);
  CHECK_OK(weft_triangular_solve(engine, t, WEFT_ROW_MAJOR, 1, both.data, 0, both.data, 0));
  number *in_place = fetched(&both, WEFT_F64);
  for (int64_t i = 0; i < n && CHECK(in_place[i] == x[i]);) i++;
  buffer_free(&both);
  weft_operator_destroy(t);
  weft_operator_destroy(l);
  csr_arrays_free(&arrays);
  sample_free(&a);
  void *const blocks[] = {rows, columns, b, x, moved, between, in_place};
  for (size_t i = 0; i < COUNT(blocks); i++) free(blocks[i]);
}
