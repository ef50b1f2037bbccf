#include "problem.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef long double complex precise;

static double scale_of(int64_t row, double spread) {
  return 1 + (spread - 1) * (double)(row * 37 % 101) / 100;
}

sample sample_grid(int64_t nx, int64_t ny, double shift, double wind, double spread) {
  sample a = {.rows = nx * ny, .cols = nx * ny};
  for (int64_t row = 0; row < a.rows; row++) {
    const struct {
      bool inside;
      int64_t column;
      number value;
    } entries[] = {{row >= nx, row - nx, -1},
                   {row % nx > 0, row - 1, -0.8 - wind + 0.6 * I},
                   {true, row, 4 + shift + wind * I},
                   {row % nx < nx - 1, row + 1, -0.8 + wind - 0.6 * I},
                   {row + nx < a.rows, row + nx, -1}};
    for (size_t k = 0; k < sizeof entries / sizeof *entries; k++)
      if (entries[k].inside)
        sample_add(&a, row, entries[k].column,
                   entries[k].value * (scale_of(row, spread) * scale_of(entries[k].column, spread)));
  }
  return a;
}

sample sample_for(weft_method method, int64_t side) {
  return sample_grid(side, side, 2, needs_symmetry(method) ? 0 : 0.5, 1.5);
}

sample sample_dense(int n, const double *values) {
  sample a = {.rows = n, .cols = n};
  for (int k = 0; k < n * n; k++)
    if (values[k] != 0) sample_add(&a, k / n, k % n, values[k]);
  return a;
}

problem problem_open_as(setting how, sample a, weft_solver_options options) {
  if (!how.engine) how.engine = engine;
  problem p = {
      .a = trial_open(&how, &a), .n = a.rows, .b = vector_random(a.rows, 7), .x = vector_filled(a.rows, NAN)};
  CHECK_OK(weft_solver_create(how.engine, p.a.matrix, &options, &p.solver));
  sample_free(&a);
  return p;
}

problem problem_open(weft_type type, sample a, weft_solver_options options) {
  check_context("%s, %s, preconditioner %s", weft_type_name(type), weft_method_name(options.method),
                weft_preconditioner_name(options.preconditioner));
  return problem_open_as((setting){.type = type, .vectors = gpu == NO_GPU ? HOST : DEVICE}, a, options);
}

void problem_close(problem *p) {
  weft_solver_destroy(p->solver);
  trial_close(&p->a);
  free(p->b);
  free(p->x);
}

static bool is_single(weft_type type) { return type == WEFT_F32 || type == WEFT_CF32; }

static number *values_of(const problem *p) {
  number *values = test_allocate(p->a.host.csr.nnz, sizeof *values);
  buffer_to_numbers(&p->a.host.values, p->a.setting.type, values);
  return values;
}

/* The reported residual may differ from this one by the rounding of one multiply. */
static void check_residual(const problem *p, const weft_solve_options *options) {
  const bool single = is_single(p->a.setting.type);
  const int32_t *offsets = p->a.host.csr.row_offsets, *columns = p->a.host.csr.columns;
  number *values = values_of(p);
  long double residual = 0, b_norm = 0, rounding = 0;
  for (int64_t row = 0; row < p->n; row++) {
    precise r = p->b[row];
    long double size = cabsl(r);
    b_norm = hypotl(b_norm, size);
    for (int32_t k = offsets[row]; k < offsets[row + 1]; k++) {
      r -= (precise)values[k] * p->x[columns[k]];
      size += cabsl((precise)values[k] * p->x[columns[k]]);
    }
    residual = hypotl(residual, cabsl(r));
    rounding =
        hypotl(rounding, size * (offsets[row + 1] - offsets[row] + 2) * (single ? FLT_EPSILON : DBL_EPSILON));
  }
  free(values);
  const double rtol = options->rtol > 0 || options->atol > 0 ? options->rtol : single ? 1e-4 : 1e-8;
  CHECK_THAT(fabsl(p->result.residual - residual) <= rounding + 1e-12 * residual,
             "the residual is %Lg, not %g", residual, p->result.residual);
  CHECK(fabsl(p->result.relative_residual * b_norm - p->result.residual) <= 1e-12 * p->result.residual);
  CHECK((p->result.outcome == WEFT_SOLVE_CONVERGED) ==
        (p->result.residual <= fmaxl(rtol * b_norm, options->atol)));
}

weft_status problem_solve(problem *p, weft_solve_options options) {
  const setting *how = &p->a.setting;
  const size_t shift = (size_t)how->shift * weft_type_size(how->type);
  buffer host_b = buffer_of_numbers(how->type, p->b, p->n), host_x = buffer_of_numbers(how->type, p->x, p->n);
  buffer b = buffer_new(how->vectors, host_b.data, host_b.bytes, shift);
  buffer x = buffer_new(how->vectors, host_x.data, host_x.bytes, shift);
  const weft_status status =
      weft_solve(how->engine, p->solver, p->a.matrix, b.data, x.data, &options, &p->result);
  buffer_copy(&host_x, &x);
  buffer_to_numbers(&host_x, how->type, p->x);
  buffer_to_numbers(&host_b, how->type, p->b);
  buffer_free(&host_b);
  buffer_free(&host_x);
  buffer_free(&b);
  buffer_free(&x);

  const weft_outcome outcome = p->result.outcome;
  CHECK((status == WEFT_OK) == (outcome == WEFT_SOLVE_CONVERGED));
  CHECK((status == WEFT_ERROR_NOT_CONVERGED) == (outcome > WEFT_SOLVE_CONVERGED));
  if (outcome != WEFT_SOLVE_UNFINISHED && !options.use_guess) CHECK(!(p->result.relative_residual > 1));
  if (outcome != WEFT_SOLVE_UNFINISHED && outcome != WEFT_SOLVE_NOT_FINITE) check_residual(p, &options);
  return status;
}

bool solves_to(problem *p, weft_solve_options options, weft_outcome outcome) {
  const weft_status status = problem_solve(p, options);
  return CHECK_THAT(p->result.outcome == outcome, "\"%s\" at iteration %ld, not \"%s\": %s",
                    weft_outcome_name(p->result.outcome), (long)p->result.iterations,
                    weft_outcome_name(outcome), status == WEFT_OK ? "" : weft_last_error());
}

weft_solver_facts solves_within(problem *p, int64_t iterations) {
  weft_solver_facts facts = {0};
  solves_to(p, (weft_solve_options){0}, WEFT_SOLVE_CONVERGED);
  CHECK_OK(weft_solver_get_facts(p->solver, &facts));
  CHECK_THAT(p->result.iterations <= iterations, "%ld iterations: %s", (long)p->result.iterations,
             facts.reason);
  return facts;
}

void problem_update(problem *p, sample a) {
  const setting how = p->a.setting;
  trial_close(&p->a);
  p->a = trial_open(&how, &a);
  CHECK_OK(weft_solver_update(how.engine, p->solver, p->a.matrix));
  sample_free(&a);
}

bool error_says(const char *words) {
  return CHECK_THAT(strstr(weft_last_error(), words), "the message is \"%s\"", weft_last_error());
}

weft_status divide_by_diagonal(void *context, weft_engine *on, const weft_vector *r, weft_vector *z) {
  const problem *p = context;
  const weft_type type = weft_vector_type(r);
  const int32_t *offsets = p->a.host.csr.row_offsets, *columns = p->a.host.csr.columns;
  number *values = values_of(p), *entries = vector_filled(p->n, 0);
  buffer given = buffer_of_numbers(type, entries, p->n);
  CHECK(weft_vector_size(r) == p->n && weft_vector_size(z) == p->n);
  CHECK_OK(weft_vector_download(on, r, 0, p->n, given.data));
  buffer_to_numbers(&given, type, entries);
  for (int64_t row = 0; row < p->n; row++)
    for (int32_t k = offsets[row]; k < offsets[row + 1]; k++)
      if (columns[k] == row) entries[row] /= values[k];
  buffer made = buffer_of_numbers(type, entries, p->n);
  const weft_status status = weft_vector_upload(on, z, 0, p->n, made.data);
  buffer_free(&given);
  buffer_free(&made);
  free(values);
  free(entries);
  return status;
}
