/* The calls on a solver: their arguments, the preconditioner that they name, and the outcome in words. */
#include <inttypes.h>
#include <math.h>
#include <weft/triangular.h>

#include "api/arguments.h"
#include "api/operator.h"
#include "automatic/named.h"
#include "automatic/strategy.h"
#include "krylov/symmetry.h"
#include "krylov/workspace.h"
#include "matrix/operator.h"

enum { DEFAULT_PROGRESS_INTERVAL = 10, DEFAULT_ITERATIONS_A_ROW = 10, LEAST_DEFAULT_ITERATIONS = 100 };

static weft_status check_count(const char *name, int count, int least, int most) {
  if (count >= 0 && count <= most) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s is %d, not from %d to %d", name, count, least, most);
}

static weft_status check_preconditioner_options(const weft_solver_options *options, const weft_operator *a) {
  const weft_preconditioner smoother = options->smoother;
  TRY(check_count("block_size", options->block_size, 1, WEFT_MAX_BLOCK_SIZE));
  TRY(check_count("near_null_count", options->near_null_count, 1, WEFT_MAX_BLOCK_SIZE));
  TRY(check_count("degree", options->degree, 1, WEFT_MAX_DEGREE));
  TRY(check_count("fill", options->fill, 0, WEFT_MAX_FILL_LEVEL));
  if (options->block_size && a->rows % options->block_size)
    return FAIL(WEFT_ERROR_ARGUMENT, "block_size is %d, which does not divide the %" PRId64 " rows",
                options->block_size, a->rows);
  if (!options->near_null != !options->near_null_count)
    return FAIL(WEFT_ERROR_ARGUMENT, "`near_null` and `near_null_count` must be set together");
  if (!smoother || smoother == WEFT_PRECONDITIONER_JACOBI || smoother == WEFT_PRECONDITIONER_BLOCK_JACOBI ||
      smoother == WEFT_PRECONDITIONER_CHEBYSHEV)
    return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the smoother must be Jacobi, block Jacobi or Chebyshev");
}

/* It is only copied, so any memory serves that the engine can reach. */
static weft_status check_copied(const weft_engine *engine, const char *name, const void *vector, bool needed,
                                weft_type type) {
  TRY(check_array(name, vector, needed, type_alignment(type)));
  return engine->facts.device.kind == WEFT_DEVICE_CPU ? check_on_host(name, vector) : WEFT_OK;
}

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
  return check_count("restart", options->restart, 1, WEFT_MAX_RESTART);
}

static weft_status check_system(const weft_engine *engine, const char *name, const weft_operator *a,
                                const weft_solver_options *options) {
  TRY(check_operator(engine, name, a));
  TRY(check_options(options));
  if (a->rows != a->cols)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 " x %" PRId64 ", and a solver needs a square one", name,
                a->rows, a->cols);
  if (options->vector_type) TRY(check_square(engine, name, a, a->rows, options->vector_type));
  TRY(check_copied(engine, "near_null", options->near_null, false, a->type));
  return check_preconditioner_options(options, a);
}

/* Unless the user has none, the caller becomes an owner. */
static weft_status own_preconditioner(weft_engine *engine, const weft_operator *a,
                                      const weft_solver_options *options, weft_operator **m) {
  const weft_operator_callbacks callbacks = {.rows = a->rows,
                                             .cols = a->rows,
                                             .type = a->type,
                                             .apply = options->precondition,
                                             .context = options->context};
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
  solving s = {.engine = engine, .a = a};
  weft_operator *own = NULL;
  if (!options) options = &defaults;
  TRY(check_system(engine, name, a, options));
  if (options->method == WEFT_METHOD_AUTO && a->singular_row >= 0)
    return fail_singular(WEFT_ERROR_ARGUMENT, a);
  TRY(operator_prepare(a, engine));
  TRY(own_preconditioner(engine, a, options, &own));
  weft_status status = solver_create(engine, a, &s.solver);
  if (status == WEFT_OK) status = strategy_begin(&s, options, own);
  weft_operator_destroy(own);
  if (status == WEFT_OK)
    *solver = s.solver;
  else
    weft_solver_destroy(s.solver);
  return status;
}

weft_status weft_operator_preconditioner(weft_engine *engine, const weft_operator *a,
                                         const weft_solver_options *options, weft_operator **made) {
  TRY(REQUIRED(made));
  *made = NULL;
  TRY(REQUIRED(options));
  TRY(check_system(engine, "the operator", a, options));
  const weft_preconditioner name = options->preconditioner;
  if (!name || name == WEFT_PRECONDITIONER_CALLBACK || name == WEFT_PRECONDITIONER_AUTO)
    return FAIL(WEFT_ERROR_ARGUMENT, "the preconditioner \"%s\" cannot be made by itself",
                weft_preconditioner_name(name));
  return named_preconditioner(engine, a, options, false, made);
}

void weft_solver_destroy(weft_solver *solver) {
  if (!solver) return;
  strategy_destroy(solver->strategy);
  solver_destroy(solver);
}

weft_status weft_solver_get_facts(const weft_solver *solver, weft_solver_facts *facts) {
  TRY(REQUIRED(solver));
  TRY(REQUIRED(facts));
  strategy_describe(solver, facts);
  return WEFT_OK;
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
  if (*solver) (*solver)->matrix_type = a->facts.value_type;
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

static weft_status check_solving(const solving *s) {
  const weft_engine *engine = s->engine;
  TRY(REQUIRED(engine));
  TRY(check_solver(engine, s->solver));
  TRY(check_square(engine, "the operator", s->a, s->solver->rows, s->solver->type));
  return s->a->singular_row >= 0 ? fail_singular(WEFT_ERROR_ARGUMENT, s->a) : WEFT_OK;
}

weft_status weft_solver_update_operator(weft_engine *engine, weft_solver *solver, const weft_operator *a) {
  solving s = {.engine = engine, .solver = solver, .a = a};
  TRY(check_solving(&s));
  return strategy_update(&s);
}

weft_status weft_solver_update(weft_engine *engine, weft_solver *solver, const weft_matrix *a) {
  matrix_operator as_operator;
  TRY(operator_for(engine, solver, a, &as_operator));
  return weft_solver_update_operator(engine, solver, &as_operator.common);
}

static weft_status explain(solving *s, const weft_solve_result *result) {
  static const char *const causes[] = {
      [WEFT_SOLVE_ITERATION_LIMIT] = "the iteration limit was reached",
      [WEFT_SOLVE_STOPPED] = "the progress callback stopped the solve",
      [WEFT_SOLVE_STAGNATED] = "the true residual has stopped falling, short of the tolerance",
      [WEFT_SOLVE_BREAKDOWN] = "the method broke down: the matrix is singular, or needs another method",
      [WEFT_SOLVE_INDEFINITE] = "the matrix or the preconditioner is not positive definite, as CG needs",
      [WEFT_SOLVE_NOT_FINITE] = "a NaN or an infinity is in the input, or came of an overflow",
  };
  const weft_solver *solver = s->solver;
  const bool is_minres = solver->method == method_of(WEFT_METHOD_MINRES),
             is_cg = solver->method == method_of(WEFT_METHOD_CG);
  const bool is_indefinite = result->outcome == WEFT_SOLVE_INDEFINITE;
  const char *cause =
      is_minres && is_indefinite ? "the preconditioner is not positive definite, as MINRES needs" : NULL;
  bool symmetric = true;
  if (result->outcome == WEFT_SOLVE_CONVERGED) return WEFT_OK;
  if (result->outcome == WEFT_SOLVE_ZERO_DIAGONAL) return fail_singular(WEFT_ERROR_NOT_CONVERGED, solver->m);
  if ((is_cg || is_minres) && result->outcome != WEFT_SOLVE_STOPPED)
    (void)probe_symmetry(s, s->a, &symmetric);
  const char *advice = !symmetric ? ". The matrix is not symmetric (Hermitian, if complex), which this "
                                    "method needs: use \"auto\", BiCGStab or GMRES"
                       : is_cg && is_indefinite ? ": use \"auto\" or MINRES"
                                                : "";
  return FAIL(WEFT_ERROR_NOT_CONVERGED, "not converged at iteration %" PRId64 ": %s%s", result->iterations,
              cause ? cause : causes[result->outcome], advice);
}

weft_status weft_solve_operator(weft_engine *engine, weft_solver *solver, const weft_operator *a,
                                const void *b, void *x, const weft_solve_options *options,
                                weft_solve_result *result) {
  solving s = {.engine = engine, .solver = solver, .a = a};
  weft_solve_options completed = options ? *options : (weft_solve_options){0};
  weft_solve_result found = {0};
  if (result) *result = found;
  TRY(check_solving(&s));
  TRY(check_copied(engine, "b", b, solver->rows > 0, solver->type));
  TRY(check_copied(engine, "x", x, solver->rows > 0, solver->type));
  TRY(check_copied(engine, "iterate", completed.iterate, false, solver->type));
  TRY(complete_options(solver, &completed));
  TRY(strategy_solve(&s, b, x, &completed, &found));
  if (result) *result = found;
  return explain(&s, &found);
}

weft_status weft_solve(weft_engine *engine, weft_solver *solver, const weft_matrix *a, const void *b, void *x,
                       const weft_solve_options *options, weft_solve_result *result) {
  matrix_operator as_operator;
  if (result) *result = (weft_solve_result){0};
  TRY(operator_for(engine, solver, a, &as_operator));
  return weft_solve_operator(engine, solver, &as_operator.common, b, x, options, result);
}
