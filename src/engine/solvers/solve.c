/* The calls on a solver: their arguments, the vectors' way in and out, and the outcome in words. */
#include <inttypes.h>
#include <math.h>

#include "api/arguments.h"
#include "matrix/encodings.h"
#include "solvers/rounds.h"

enum { DEFAULT_PROGRESS_INTERVAL = 10, DEFAULT_ITERATIONS_A_ROW = 10, LEAST_DEFAULT_ITERATIONS = 100 };

static weft_status check_limit(const char *name, double value) {
  if (isfinite(value) && value >= 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s must be finite, and not negative", name);
}

static weft_status complete_options(const weft_solver *solver, weft_solve_options *options) {
  TRY(RESERVED_IS_ZERO(options));
  TRY(check_limit("rtol", options->rtol));
  TRY(check_limit("atol", options->atol));
  TRY(check_limit("max_iterations", (double)options->max_iterations));
  TRY(check_limit("progress_interval", options->progress_interval));
  if (options->rtol == 0 && options->atol == 0)
    options->rtol = real_type(solver->type) == WEFT_F32 ? WEFT_SINGLE_RTOL : WEFT_DOUBLE_RTOL;
  if (!options->max_iterations)
    options->max_iterations =
        (int64_t)fmax(DEFAULT_ITERATIONS_A_ROW * (double)solver->rows, LEAST_DEFAULT_ITERATIONS);
  if (!options->progress_interval) options->progress_interval = DEFAULT_PROGRESS_INTERVAL;
  return WEFT_OK;
}

static weft_status check_handles(const solving *s) {
  const weft_engine *engine = s->engine;
  const weft_solver *solver = s->solver;
  TRY(check_pair(engine, s->a));
  TRY(REQUIRED(solver));
  if (solver->device.table != engine->device.table || solver->device.ordinal != engine->device.ordinal)
    return FAIL(WEFT_ERROR_ARGUMENT, "the solver was made for another device than %s",
                engine->facts.device.id);
  const weft_matrix_facts *a = &s->a->facts;
  if (a->rows != solver->rows || a->cols != solver->rows || a->value_type != solver->type)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "the matrix is %" PRId64 " x %" PRId64 " in %s, but the solver is for %" PRId64 " x %" PRId64
                " in %s",
                a->rows, a->cols, weft_type_name(a->value_type), solver->rows, solver->rows,
                weft_type_name(solver->type));
  return WEFT_OK;
}

weft_status weft_solver_update(weft_engine *engine, weft_solver *solver, const weft_matrix *a) {
  solving s = {.engine = engine, .solver = solver, .a = a};
  TRY(check_handles(&s));
  return jacobi_refresh(&s);
}

/* It is only copied, so any memory serves that the engine can reach. */
static weft_status check_b_or_x(const solving *s, const char *name, const void *vector) {
  TRY(check_array(name, vector, s->solver->rows > 0, value_alignment(s->a->precision)));
  return s->engine->facts.device.kind == WEFT_DEVICE_CPU ? check_on_host(name, vector) : WEFT_OK;
}

/* The workspace is cleared first, since the last solve may have left a NaN even in its padding. */
static weft_status solve(solving *s, const void *b, void *x, const weft_solve_options *options,
                         weft_solve_result *result) {
  const pass_vectors *v = &s->solver->common.vectors;
  TRY(weft_engine_synchronize(s->engine)); /* which refuses a capture before anything is added to it */
  TRY(weft_matrix_prepare(s->engine, s->a, WEFT_OP_NONE));
  TRY(queue_pass(s, pass_of(s, PASS_CLEAR, 0)));
  TRY(copy_vector(s, v->b, b));
  if (options->use_guess) TRY(copy_vector(s, v->x, x));
  const char *answer = NULL;
  TRY(solve_in_rounds(s, options, result, &answer));
  return copy_vector(s, x, answer);
}

static weft_status explain(const weft_solver *solver, const weft_solve_result *result) {
  static const char *const causes[] = {
      [WEFT_SOLVE_ITERATION_LIMIT] = "the iteration limit was reached",
      [WEFT_SOLVE_STOPPED] = "the progress callback stopped the solve",
      [WEFT_SOLVE_STAGNATED] = "the true residual has stopped falling, short of the tolerance",
      [WEFT_SOLVE_BREAKDOWN] = "the method broke down: the matrix is singular, or needs another method",
      [WEFT_SOLVE_INDEFINITE] = "the matrix or the preconditioner is not positive definite, as CG needs",
      [WEFT_SOLVE_NOT_FINITE] = "a NaN or an infinity is in the input, or came of an overflow",
  };
  if (result->outcome == WEFT_SOLVE_CONVERGED) return WEFT_OK;
  if (result->outcome == WEFT_SOLVE_ZERO_DIAGONAL)
    return FAIL(WEFT_ERROR_NOT_CONVERGED,
                "the diagonal is zero in row %" PRId64 " (counting from 0), so Jacobi cannot be used",
                solver->zero_row);
  return FAIL(WEFT_ERROR_NOT_CONVERGED, "not converged at iteration %" PRId64 ": %s", result->iterations,
              causes[result->outcome]);
}

weft_status weft_solve(weft_engine *engine, weft_solver *solver, const weft_matrix *a, const void *b, void *x,
                       const weft_solve_options *options, weft_solve_result *result) {
  solving s = {.engine = engine, .solver = solver, .a = a};
  weft_solve_options completed = options ? *options : (weft_solve_options){0};
  weft_solve_result found = {0};
  if (result) *result = found;
  TRY(check_handles(&s));
  TRY(check_b_or_x(&s, "b", b));
  TRY(check_b_or_x(&s, "x", x));
  TRY(complete_options(solver, &completed));
  TRY(solve(&s, b, x, &completed, &found));
  if (result) *result = found;
  return explain(solver, &found);
}
