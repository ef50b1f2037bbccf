/* The calls on a solver: their arguments, the preconditioner that they name, and the outcome in words. */
#include <inttypes.h>
#include <math.h>

#include "api/arguments.h"
#include "api/operator.h"
#include "krylov/cycles.h"
#include "krylov/workspace.h"
#include "matrix/operator.h"
#include "preconditioners/jacobi.h"

enum { DEFAULT_PROGRESS_INTERVAL = 10, DEFAULT_ITERATIONS_A_ROW = 10, LEAST_DEFAULT_ITERATIONS = 100 };

static weft_status check_options(const weft_solver_options *options) {
  TRY(RESERVED_IS_ZERO(options));
  if (!weft_method_name(options->method))
    return FAIL(WEFT_ERROR_ARGUMENT, "method is %d, not a weft_method", (int)options->method);
  if (!weft_preconditioner_name(options->preconditioner))
    return FAIL(WEFT_ERROR_ARGUMENT, "preconditioner is %d, not a weft_preconditioner",
                (int)options->preconditioner);
  if ((options->preconditioner == WEFT_PRECONDITIONER_CALLBACK) != (options->precondition != NULL))
    return FAIL(WEFT_ERROR_ARGUMENT,
                "`precondition` must be set for WEFT_PRECONDITIONER_CALLBACK, and only for that");
  if (options->preconditioner && options->preconditioner_operator)
    return FAIL(WEFT_ERROR_ARGUMENT, "`preconditioner` and `preconditioner_operator` are both set");
  if (options->restart < 0 || options->restart > WEFT_MAX_RESTART)
    return FAIL(WEFT_ERROR_ARGUMENT, "restart is %d, not from 1 to %d", options->restart, WEFT_MAX_RESTART);
  return WEFT_OK;
}

/* Unless there is none, the caller becomes an owner. */
static weft_status make_preconditioner(weft_engine *engine, const weft_operator *a,
                                       const weft_solver_options *options, weft_operator **m) {
  const weft_operator_callbacks callbacks = {.rows = a->rows,
                                             .cols = a->rows,
                                             .type = a->type,
                                             .apply = options->precondition,
                                             .context = options->context};
  if (options->preconditioner == WEFT_PRECONDITIONER_JACOBI) return jacobi_create(engine, a, m);
  if (options->precondition) return callback_operator_create(engine, &callbacks, "the preconditioner", m);
  if (!options->preconditioner_operator) return WEFT_OK;
  TRY(check_square(engine, "the preconditioner", options->preconditioner_operator, a->rows, a->type));
  *m = options->preconditioner_operator;
  counted_retain(&(*m)->owners);
  return WEFT_OK;
}

static weft_status create(weft_engine *engine, const char *name, const weft_operator *a,
                          const weft_solver_options *options, weft_solver **solver) {
  static const weft_solver_options defaults;
  weft_operator *m = NULL;
  TRY(check_operator(engine, name, a));
  if (!options) options = &defaults;
  TRY(check_options(options));
  if (a->rows != a->cols)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 " x %" PRId64 ", and a solver needs a square one", name,
                a->rows, a->cols);
  if (options->vector_type) TRY(check_square(engine, name, a, a->rows, options->vector_type));
  TRY(operator_prepare(a, engine));
  TRY(make_preconditioner(engine, a, options, &m));
  const weft_status status = solver_create(engine, a, m, options, solver);
  weft_operator_destroy(m);
  return status;
}

weft_status weft_solver_for_operator(weft_engine *engine, const weft_operator *a,
                                     const weft_solver_options *options, weft_solver **solver) {
  TRY(REQUIRED(solver));
  *solver = NULL;
  return create(engine, "the operator", a, options, solver);
}

weft_status weft_solver_create(weft_engine *engine, const weft_matrix *a, const weft_solver_options *options,
                               weft_solver **solver) {
  weft_operator *as_operator = NULL;
  TRY(REQUIRED(solver));
  *solver = NULL;
  TRY(weft_operator_from_matrix(engine, a, WEFT_OP_NONE, options ? options->vector_type : WEFT_TYPE_DEFAULT,
                                &as_operator));
  const weft_status status = create(engine, "the matrix", as_operator, options, solver);
  if (status == WEFT_OK) (*solver)->matrix_type = a->facts.value_type;
  weft_operator_destroy(as_operator);
  return status;
}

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
    options->rtol = is_single_type(solver->type) ? WEFT_SINGLE_RTOL : WEFT_DOUBLE_RTOL;
  if (!options->max_iterations)
    options->max_iterations =
        (int64_t)fmax(DEFAULT_ITERATIONS_A_ROW * (double)solver->rows, LEAST_DEFAULT_ITERATIONS);
  if (!options->progress_interval) options->progress_interval = DEFAULT_PROGRESS_INTERVAL;
  return WEFT_OK;
}

static weft_status check_solver(const weft_engine *engine, const weft_solver *solver) {
  TRY(REQUIRED(solver));
  if (same_device(solver->device, engine->device)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the solver was made for another device than %s", engine->facts.device.id);
}

/* The matrix as the solver applies it. */
static weft_status operator_for(weft_engine *engine, const weft_solver *solver, const weft_matrix *matrix,
                                matrix_operator *made) {
  TRY(check_pair(engine, matrix));
  TRY(check_solver(engine, solver));
  const weft_matrix_facts *a = &matrix->facts;
  if (a->rows != solver->rows || a->cols != solver->rows || a->value_type != solver->matrix_type)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "the matrix is %" PRId64 " x %" PRId64 " in %s, but the solver is for %" PRId64 " x %" PRId64
                " in %s",
                a->rows, a->cols, weft_type_name(a->value_type), solver->rows, solver->rows,
                weft_type_name(solver->matrix_type));
  *made = matrix_as_operator(matrix, WEFT_OP_NONE, solver->type);
  return WEFT_OK;
}

weft_status weft_solver_update(weft_engine *engine, weft_solver *solver, const weft_matrix *a) {
  matrix_operator as_operator;
  TRY(operator_for(engine, solver, a, &as_operator));
  return solver->m ? weft_operator_update(engine, solver->m, &as_operator.common) : WEFT_OK;
}

/* It is only copied, so any memory serves that the engine can reach. */
static weft_status check_b_or_x(const solving *s, const char *name, const void *vector) {
  TRY(check_array(name, vector, s->solver->rows > 0, value_alignment(precision_of(s->solver->type))));
  return s->engine->facts.device.kind == WEFT_DEVICE_CPU ? check_on_host(name, vector) : WEFT_OK;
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
  if (result->outcome == WEFT_SOLVE_ZERO_DIAGONAL) return fail_singular(WEFT_ERROR_NOT_CONVERGED, solver->m);
  return FAIL(WEFT_ERROR_NOT_CONVERGED, "not converged at iteration %" PRId64 ": %s", result->iterations,
              causes[result->outcome]);
}

weft_status weft_solve_operator(weft_engine *engine, weft_solver *solver, const weft_operator *a,
                                const void *b, void *x, const weft_solve_options *options,
                                weft_solve_result *result) {
  solving s = {.engine = engine, .solver = solver, .a = a};
  weft_solve_options completed = options ? *options : (weft_solve_options){0};
  weft_solve_result found = {0};
  if (result) *result = found;
  TRY(REQUIRED(engine));
  TRY(check_solver(engine, solver));
  TRY(check_square(engine, "the operator", a, solver->rows, solver->type));
  if (a->singular_row >= 0) return fail_singular(WEFT_ERROR_ARGUMENT, a);
  TRY(check_b_or_x(&s, "b", b));
  TRY(check_b_or_x(&s, "x", x));
  TRY(complete_options(solver, &completed));
  TRY(solve_in_cycles(&s, b, x, &completed, &found));
  if (result) *result = found;
  return explain(solver, &found);
}

weft_status weft_solve(weft_engine *engine, weft_solver *solver, const weft_matrix *a, const void *b, void *x,
                       const weft_solve_options *options, weft_solve_result *result) {
  matrix_operator as_operator;
  if (result) *result = (weft_solve_result){0};
  TRY(operator_for(engine, solver, a, &as_operator));
  return weft_solve_operator(engine, solver, &as_operator.common, b, x, options, result);
}
