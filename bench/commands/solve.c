#include <inttypes.h>
#include <math.h>
#include <omp.h>

#include "commands/command.h"
#include "input/vectors.h"
#include "report/solution.h"
#include "support/output.h"
#include "support/values.h"

/* The iterations between looks at the clock, and the time between lines of progress. */
enum { PROGRESS_INTERVAL = 32, PROGRESS_MILLISECONDS = 100 };

typedef struct {
  input a;
  vectors b, near_null;
  char *x;
  weft_engine *engine;
  weft_matrix *matrix;
  weft_solver *solver;
  weft_operator *triangle;
  solution_report report;
  char why_not[MESSAGE_BYTES]; /* x is a solution; empty if it is */
  double started_at, shown_at;
} job;

static int show_progress(void *context, int64_t iterations, double relative_residual) {
  job *j = context;
  if (omp_get_wtime() >= j->shown_at + PROGRESS_MILLISECONDS / 1e3) {
    j->shown_at = omp_get_wtime();
    progress("iteration %" PRId64 ", relative residual %.2e", iterations, relative_residual);
  }
  return 0;
}

static bool load(const settings *chosen, job *j) {
  const weft_csr *a = &j->a.csr;
  input_options options = chosen->input;
  if (!vectors_read(&j->b, &options) || !vectors_read(&j->near_null, &options) ||
      !input_load(chosen->inputs[0], &options, &j->a))
    return false;
  if (a->rows != a->cols)
    return FAIL("the matrix is %" PRId64 " x %" PRId64 ", and a solver needs a square one", a->rows, a->cols);
  if (!vectors_fit(&j->b, a) || (j->near_null.path && !vectors_fit(&j->near_null, a))) return false;
  j->report.type = a->value_type;
  j->report.right_hand_sides = j->b.count;
  j->x = allocate(a->rows * j->b.count, weft_type_size(a->value_type));
  return j->x != NULL;
}

static bool solve_column(job *j, const weft_solve_options *options, int64_t column) {
  const size_t at = (size_t)(column * j->a.csr.rows) * weft_type_size(j->report.type);
  weft_solve_result one = {0}, *all = &j->report.result;
  const weft_status status =
      weft_solve(j->engine, j->solver, j->matrix, (char *)j->b.values + at, j->x + at, options, &one);
  all->outcome = one.outcome;
  all->iterations += one.iterations;
  if (!(one.residual <= all->residual)) all->residual = one.residual; /* a NaN too */
  if (!(one.relative_residual <= all->relative_residual)) all->relative_residual = one.relative_residual;
  if (status != WEFT_ERROR_NOT_CONVERGED) return succeeded(status);
  const int used = j->b.count > 1
                       ? snprintf(j->why_not, sizeof j->why_not, "right-hand side %" PRId64 ": ", column + 1)
                       : 0;
  (void)snprintf(j->why_not + used, sizeof j->why_not - used, "%s", weft_last_error());
  return true;
}

static bool iterate(const settings *chosen, job *j) {
  weft_solver_options method = chosen->solver;
  method.near_null = j->near_null.values;
  method.near_null_count = (int)j->near_null.count;
  weft_solve_options options = chosen->solve;
  if (shows_progress()) {
    options.progress = show_progress;
    options.progress_interval = PROGRESS_INTERVAL;
    options.context = j;
  }
  bool ok = succeeded(weft_matrix_from_csr(j->engine, &j->a.csr, &chosen->matrix, &j->matrix)) &&
            succeeded(weft_solver_create(j->engine, j->matrix, &method, &j->solver));
  j->report.setup_seconds = omp_get_wtime() - j->started_at;
  for (int64_t column = 0; ok && !j->why_not[0] && column < j->b.count; column++)
    ok = solve_column(j, &options, column);
  progress_clear();
  return ok && succeeded(weft_solver_get_facts(j->solver, &j->report.solver));
}

static bool substitute(const settings *chosen, job *j) {
  const weft_triangular_options options = {.upper = (chosen->triangle & TRIANGLE_UPPER) != 0,
                                           .unit_diagonal = (chosen->triangle & TRIANGLE_UNIT) != 0,
                                           .op = chosen->call.op};
  j->report.triangle = triangle_name(chosen->triangle);
  if (!succeeded(weft_triangular_from_csr(j->engine, &j->a.csr, &options, &j->triangle))) return false;
  j->report.setup_seconds = omp_get_wtime() - j->started_at;
  if (!succeeded(weft_triangular_solve(j->engine, j->triangle, WEFT_COLUMN_MAJOR, j->b.count, j->b.values, 0,
                                       j->x, 0)))
    return false;
  for (int64_t k = 0; !j->why_not[0] && k < j->a.csr.rows * j->b.count; k++) {
    const double complex value = value_at(j->x, j->report.type, k);
    if (!isfinite(creal(value)) || !isfinite(cimag(value)))
      (void)snprintf(j->why_not, sizeof j->why_not,
                     "x is not finite in row %" PRId64
                     ": a NaN or an infinity came in, or came of an overflow",
                     k % j->a.csr.rows + 1);
  }
  return succeeded(weft_triangular_get_facts(j->triangle, &j->report.triangle_facts));
}

static bool write_x(FILE *out, const void *content) {
  const job *j = content;
  return succeeded(weft_market_write_array(out, j->a.csr.rows, j->b.count, j->report.type, j->x));
}

/* An x that is no solution is not written, so that it replaces no file and misleads no script. */
static bool run(const settings *chosen) {
  job j = {.b = {.role = "b", .path = chosen->b},
           .near_null = {.role = "--near-null", .path = chosen->near_null}};
  bool ok = succeeded(weft_engine_create(chosen->device, &j.engine)) &&
            succeeded(weft_engine_get_facts(j.engine, &j.report.engine)) && load(chosen, &j);
  j.started_at = omp_get_wtime();
  ok = ok && (chosen->names_triangle ? substitute : iterate)(chosen, &j);
  j.report.seconds = omp_get_wtime() - j.started_at;
  if (ok && !is_standard_stream(chosen->json))
    solution_print(is_standard_stream(chosen->output) ? stderr : stdout, &j.report);
  ok = ok && output_write(chosen->json, solution_write_json, &j.report) &&
       (!j.why_not[0] || FAIL("%s", j.why_not)) && output_write(chosen->output, write_x, &j);
  weft_operator_destroy(j.triangle);
  weft_solver_destroy(j.solver);
  weft_matrix_destroy(j.matrix);
  weft_engine_destroy(j.engine);
  input_free(&j.a);
  vectors_free(&j.b);
  vectors_free(&j.near_null);
  free(j.x);
  return ok;
}

const command solve_command = {
    .name = "solve",
    .arguments = "MATRIX",
    .summary = "Solve A x = b by iteration, or with a triangle of A",
    .details =
        MATRIX_HELP " x is written only with -o, and only if its true residual meets the tolerance; if it "
                    "does not, the exit status is a failure.",
    .least_inputs = 1,
    .most_inputs = 1,
    .options = {OPTION_B, OPTION_METHOD, OPTION_PRECONDITIONER, OPTION_NEAR_NULL, OPTION_FILL, OPTION_RTOL,
                OPTION_ATOL, OPTION_MAX_ITERATIONS, OPTION_RESTART, OPTION_TRIANGLE, OPTION_OP, OPTION_OUTPUT,
                OPTION_JSON, OPTION_DEVICE, OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED, OPTION_LAYOUT,
                OPTION_GATHER},
    .run = run,
};
