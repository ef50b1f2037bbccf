#include <inttypes.h>
#include <omp.h>

#include "commands/command.h"
#include "report/device.h"
#include "report/statistics.h"
#include "support/output.h"
#include "support/values.h"

/* The iterations between looks at the clock, and the time between lines of progress. */
enum { PROGRESS_INTERVAL = 32, PROGRESS_MILLISECONDS = 100 };

typedef struct {
  input a;
  void *b, *x;
  weft_engine *engine;
  weft_engine_facts facts;
  weft_matrix *matrix;
  weft_solver *solver;
  weft_solver_options method;
  weft_solve_result result;
  char why_not[MESSAGE_BYTES]; /* it converged; empty if it did */
  double setup_seconds, seconds, shown_at;
} job;

static int show_progress(void *context, int64_t iterations, double relative_residual) {
  job *j = context;
  if (omp_get_wtime() >= j->shown_at + PROGRESS_MILLISECONDS / 1e3) {
    j->shown_at = omp_get_wtime();
    progress("iteration %" PRId64 ", relative residual %.2e", iterations, relative_residual);
  }
  return 0;
}

/* Not converging is left in `why_not`. */
static bool solve(const settings *chosen, job *j) {
  const weft_csr *a = &j->a.csr;
  weft_solve_options options = chosen->solve;
  if (shows_progress()) {
    options.progress = show_progress;
    options.progress_interval = PROGRESS_INTERVAL;
    options.context = j;
  }
  if (!chosen->names_method && !is_hermitian(a)) j->method.method = WEFT_METHOD_BICGSTAB;
  j->x = allocate(a->rows, weft_type_size(a->value_type));
  const double start = omp_get_wtime();
  if (!j->x || !succeeded(weft_matrix_from_csr(j->engine, a, &chosen->matrix, &j->matrix)) ||
      !succeeded(weft_solver_create(j->engine, j->matrix, &j->method, &j->solver)))
    return false;
  j->setup_seconds = omp_get_wtime() - start;
  const weft_status status = weft_solve(j->engine, j->solver, j->matrix, j->b, j->x, &options, &j->result);
  j->seconds = omp_get_wtime() - start;
  progress_clear();
  if (status != WEFT_ERROR_NOT_CONVERGED) return succeeded(status);
  (void)snprintf(j->why_not, sizeof j->why_not, "%s", weft_last_error());
  return true;
}

static void print_summary(FILE *out, const job *j) {
  fprintf(out, "method      %s, preconditioner %s, %s on %s\n", weft_method_name(j->method.method),
          weft_preconditioner_name(j->method.preconditioner), weft_type_name(j->a.csr.value_type),
          j->facts.device.id);
  fprintf(out, "outcome     %s\n", weft_outcome_name(j->result.outcome));
  fprintf(out, "iterations  %" PRId64 "\n", j->result.iterations);
  fprintf(out, "residual    %.3e, or %.3e of |b|\n", j->result.residual, j->result.relative_residual);
  fprintf(out, "time        %.3f ms, of which set-up %.3f ms\n", 1e3 * j->seconds, 1e3 * j->setup_seconds);
}

static bool write_json(FILE *out, const void *content) {
  const job *j = content;
  json report = {.out = out};
  json_open(&report, NULL, '{');
  json_device(&report, "device", &j->facts.device);
  json_text(&report, "precision", weft_type_name(j->a.csr.value_type));
  json_text(&report, "method", weft_method_name(j->method.method));
  json_text(&report, "preconditioner", weft_preconditioner_name(j->method.preconditioner));
  json_text(&report, "outcome", weft_outcome_name(j->result.outcome));
  json_integer(&report, "iterations", j->result.iterations);
  json_number(&report, "residual", j->result.residual);
  json_number(&report, "relative_residual", j->result.relative_residual);
  json_number(&report, "time_us", 1e6 * j->seconds);
  json_number(&report, "setup_us", 1e6 * j->setup_seconds);
  json_close(&report, '}');
  return true;
}

static bool write_x(FILE *out, const void *content) {
  const job *j = content;
  return succeeded(weft_market_write_array(out, j->a.csr.rows, 1, j->a.csr.value_type, j->x));
}

/* An x that is no solution is not written, so that it replaces no file and misleads no script. */
static bool run(const settings *chosen) {
  job j = {.method = chosen->solver};
  bool ok =
      succeeded(weft_engine_create(chosen->device, &j.engine)) &&
      succeeded(weft_engine_get_facts(j.engine, &j.facts)) &&
      input_load_with_vector(chosen->inputs[0], chosen->input, (vector_source){"b", chosen->b}, &j.a, &j.b) &&
      solve(chosen, &j);
  if (ok && !is_standard_stream(chosen->json))
    print_summary(is_standard_stream(chosen->output) ? stderr : stdout, &j);
  ok = ok && output_write(chosen->json, write_json, &j) && (!j.why_not[0] || FAIL("%s", j.why_not)) &&
       output_write(chosen->output, write_x, &j);
  weft_solver_destroy(j.solver);
  weft_matrix_destroy(j.matrix);
  weft_engine_destroy(j.engine);
  input_free(&j.a);
  free(j.b);
  free(j.x);
  return ok;
}

const command solve_command = {
    .name = "solve",
    .arguments = "MATRIX",
    .summary = "Solve A x = b with CG, BiCGStab or GMRES",
    .details =
        MATRIX_HELP " x is written only with -o, and only if its true residual meets the tolerance; if it "
                    "does not, the exit status is a failure.",
    .least_inputs = 1,
    .most_inputs = 1,
    .options = {OPTION_B, OPTION_METHOD, OPTION_PRECONDITIONER, OPTION_RTOL, OPTION_ATOL,
                OPTION_MAX_ITERATIONS, OPTION_RESTART, OPTION_OUTPUT, OPTION_JSON, OPTION_DEVICE,
                OPTION_PRECISION, OPTION_FORMAT, OPTION_SEED, OPTION_LAYOUT, OPTION_GATHER},
    .run = run,
};
