/* Solves in which rounding could decide the verdict. */
#include <math.h>

#include "problem.h"

static const weft_solve_options defaults;

/* A chain with free ends is singular. `corner` is added to its first entry. */
static sample sample_chain(int64_t n, double corner, bool free_ends) {
  sample a = {.rows = n, .cols = n};
  for (int64_t i = 0; i < n; i++) {
    if (i > 0) sample_add(&a, i, i - 1, -1);
    sample_add(&a, i, i, 2 - (free_ends && (i == 0 || i == n - 1)) + (i ? 0 : corner));
    if (i < n - 1) sample_add(&a, i, i + 1, -1);
  }
  return a;
}

/* The matrix times (3, -2, -6) is zero, and b is not orthogonal to that: no residual is below 1. */
TEST(a_system_without_a_solution_never_converges) {
  EACH_METHOD(method) for (weft_type type = WEFT_F32; type <= WEFT_CF64; type++) {
    problem p = problem_open(type, sample_dense(3, (double[]){4, 6, 0, 6, 18, -3, 0, -3, 1}),
                             (weft_solver_options){.method = method});
    for (int i = 0; i < 3; i++) p.b[i] = i ? 2 : 3;
    CHECK(problem_solve(&p, defaults) == WEFT_ERROR_NOT_CONVERGED);
    CHECK_THAT(p.result.residual > 0.98, "the residual is %g", p.result.residual);
    problem_close(&p);
  }
}

/* In the working precision b - A x is exactly zero for this guess, since x[1] is lost in the first row's sum.
 */
TEST(the_residual_of_a_huge_guess_is_the_true_one) {
  for (weft_type type = WEFT_F32; type <= WEFT_CF64; type++) {
    const bool is_complex = type == WEFT_CF32 || type == WEFT_CF64;
    const number unit = is_complex ? 0.5 + 0.5 * I : 1;
    problem p = problem_open(type, sample_dense(3, (double[]){1, 1, -1, 0, 1, 0, 1, 0, -1}),
                             (weft_solver_options){.method = WEFT_METHOD_GMRES});
    p.x[0] = p.x[2] = 0x1p60 * unit;
    p.x[1] = p.b[1] = unit;
    p.b[0] = p.b[2] = 0;
    CHECK(problem_solve(&p, (weft_solve_options){.use_guess = 1, .max_iterations = 1}) != WEFT_OK);
    CHECK_THAT(p.result.relative_residual > 0.5 && p.result.relative_residual < 1 + 1e-6, "it is %g",
               p.result.relative_residual);
    problem_close(&p);
  }
}

TEST(cg_with_a_penalty_row_does_as_well_as_the_textbook) {
  for (int digits = 8; digits < 37; digits += 4)
    for (weft_preconditioner with = 0; with <= WEFT_PRECONDITIONER_JACOBI; with++) {
      const double penalty = pow(10, digits);
      if (!with && penalty > 1e21) continue;
      check_context("%g, %s", penalty, weft_preconditioner_name(with));
      problem p = problem_open(WEFT_F64, sample_chain(30, penalty, false),
                               (weft_solver_options){.preconditioner = with});
      for (int i = 0; i < 30; i++) p.b[i] = 1;
      solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
      CHECK_THAT(p.result.iterations <= (with ? 32 : 60), "%ld iterations", (long)p.result.iterations);
      problem_close(&p);
    }
}

TEST(a_failed_solve_is_no_worse_than_its_guess) {
  EACH_METHOD(method) {
    problem p = problem_open(WEFT_F64, sample_chain(12, 0, true), (weft_solver_options){.method = method});
    for (int i = 0; i < 12; i++) p.b[i] = (i % 3 - 1) + 1e-7;
    CHECK(problem_solve(&p, defaults) == WEFT_ERROR_NOT_CONVERGED);
    const double first = p.result.residual;
    CHECK(problem_solve(&p, (weft_solve_options){.use_guess = 1}) == WEFT_ERROR_NOT_CONVERGED);
    CHECK(p.result.residual <= first);
    problem_close(&p);
  }
}

typedef struct {
  int64_t stop_at;
  double estimate;
} stopper;

static int stop(void *context, int64_t iterations, double relative_residual) {
  stopper *self = context;
  self->estimate = relative_residual;
  return iterations == self->stop_at;
}

/* The tolerance is just what some iteration reaches, and the next, which may be worse, is the last.
 * problem_solve compares the residual with the true one. */
TEST(a_solve_that_stops_after_a_close_call_reports_the_true_residual) {
  problem p = problem_open(WEFT_F32, sample_grid(6, 6, 0, 0, 30), (weft_solver_options){0});
  int stopped = 0;
  for (int64_t last = 10; last < 70; last += gpu == EMULATED_GPU ? 7 : 1) {
    stopper at = {.stop_at = last};
    weft_solve_options options = {.rtol = 1e-9, .progress = stop, .progress_interval = 1, .context = &at};
    problem_solve(&p, options);
    options.rtol = at.estimate * 1.0001;
    at.stop_at++;
    problem_solve(&p, options);
    stopped += p.result.outcome == WEFT_SOLVE_STOPPED;
  }
  CHECK(stopped > 0 || gpu == EMULATED_GPU);
  problem_close(&p);
}
