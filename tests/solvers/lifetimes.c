/* Bad arguments, memory that runs out, and handles that go in any order. */
#include <math.h>

#include "base/memory.h"
#include "problem.h"

static const weft_solve_options defaults;

static void check_refused(const weft_matrix *a, weft_solver_options options, const char *words) {
  weft_solver *solver = (weft_solver *)&options;
  CHECK_FAILS(weft_solver_create(engine, a, &options, &solver), WEFT_ERROR_ARGUMENT, words);
  CHECK(solver == NULL);
}

TEST(a_solver_is_refused_for_a_wrong_matrix_or_wrong_options) {
  problem p = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  trial wide = trial_open(&p.a.setting, &(sample){.rows = 9, .cols = 10});
  check_refused(wide.matrix, (weft_solver_options){0}, "9 x 10, and a solver needs a square one");
  check_refused(NULL, (weft_solver_options){0}, "the matrix is NULL");
  check_refused(p.a.matrix, (weft_solver_options){.method = 5}, "method is 5");
  check_refused(p.a.matrix, (weft_solver_options){.preconditioner = 9}, "preconditioner is 9");
  check_refused(p.a.matrix, (weft_solver_options){.restart = -1}, "restart is -1");
  check_refused(p.a.matrix, (weft_solver_options){.restart = WEFT_MAX_RESTART + 1}, "restart is 1001");
  check_refused(p.a.matrix, (weft_solver_options){.precondition = divide_by_diagonal}, "only for that");
  check_refused(p.a.matrix, (weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_CALLBACK},
                "must be set");
  check_refused(p.a.matrix, (weft_solver_options){.reserved[1] = 1}, "reserved[1]");
  CHECK_FAILS(weft_solver_create(engine, p.a.matrix, NULL, NULL), WEFT_ERROR_ARGUMENT, "solver is NULL");
  weft_solver_destroy(NULL);
  trial_close(&wide);
  problem_close(&p);
}

TEST(a_solve_is_refused_for_wrong_arguments_and_leaves_x_alone) {
  problem p = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  problem single = problem_open(WEFT_F32, sample_for(WEFT_METHOD_CG, 3), (weft_solver_options){0});
  trial wide = trial_open(&p.a.setting, &(sample){.rows = 9, .cols = 10});
  double v[9] = {0};
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  CHECK_FAILS(problem_solve(&p, (weft_solve_options){.rtol = -1}), bad, "rtol");
  CHECK_FAILS(problem_solve(&p, (weft_solve_options){.atol = NAN}), bad, "atol");
  CHECK_FAILS(problem_solve(&p, (weft_solve_options){.max_iterations = -1}), bad, "max_iterations");
  CHECK_FAILS(problem_solve(&p, (weft_solve_options){.progress_interval = -1}), bad, "progress_interval");
  CHECK_FAILS(problem_solve(&p, (weft_solve_options){.reserved[6] = 1}), bad, "reserved[6]");
  CHECK(isnan(creal(p.x[0])));
  CHECK_FAILS(weft_solve(NULL, p.solver, p.a.matrix, v, v, NULL, NULL), bad, "engine is NULL");
  CHECK_FAILS(weft_solve(engine, NULL, p.a.matrix, v, v, NULL, NULL), bad, "solver is NULL");
  CHECK_FAILS(weft_solve(engine, p.solver, NULL, v, v, NULL, NULL), bad, "the matrix is NULL");
  CHECK_FAILS(weft_solve(engine, p.solver, p.a.matrix, NULL, v, NULL, NULL), bad, "b is NULL");
  CHECK_FAILS(weft_solve(engine, p.solver, p.a.matrix, v, NULL, NULL, NULL), bad, "x is NULL");
  CHECK_FAILS(weft_solve(engine, p.solver, wide.matrix, v, v, NULL, NULL), bad, "9 x 10 in f64, but");
  CHECK_FAILS(weft_solve(engine, p.solver, single.a.matrix, v, v, NULL, NULL), bad, "in f32, but");
  solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  trial_close(&wide);
  problem_close(&single);
  problem_close(&p);
}

TEST(a_solver_outlives_its_engine_and_its_matrix) {
  weft_engine *other = NULL;
  CHECK_OK(weft_engine_create(engine_device, &other));
  problem first = problem_open_as((setting){.engine = other, .type = WEFT_F64}, sample_grid(12, 12, 0, 0, 2),
                                  (weft_solver_options){0});
  solves_to(&first, defaults, WEFT_SOLVE_CONVERGED);
  problem second = problem_open(WEFT_F64, sample_grid(9, 16, 1, 0, 3), (weft_solver_options){0});
  weft_solver *kept = first.solver;
  first.solver = second.solver;
  second.solver = kept;
  weft_engine_destroy(other);
  problem_close(&first);
  solves_to(&second, defaults, WEFT_SOLVE_CONVERGED);
  problem_close(&second);
}

TEST(running_out_of_memory_anywhere_is_an_error) {
  problem p = problem_open(WEFT_F64, sample_dense(2, (double[]){4, 1, 1, 3}), (weft_solver_options){0});
  const weft_solver_options options = {.preconditioner = WEFT_PRECONDITIONER_JACOBI};
  bool failed = true;
  for (long nth = 1; failed; nth++) {
    const double b[] = {6, 7};
    double x[] = {-1, -1};
    weft_solver *solver = NULL;
    memory_fail_at(nth);
    weft_status status = weft_solver_create(engine, p.a.matrix, &options, &solver);
    if (status == WEFT_OK) status = weft_solve(engine, solver, p.a.matrix, b, x, NULL, NULL);
    failed = memory_fail_at(0) == 0;
    CHECK(status == (failed ? WEFT_ERROR_MEMORY : WEFT_OK) && (x[0] == -1) == failed);
    if (solver) { /* it still works, and now needs no more memory */
      CHECK_OK(weft_solve(engine, solver, p.a.matrix, b, x, NULL, NULL));
      memory_fail_at(1);
      CHECK_OK(weft_solve(engine, solver, p.a.matrix, b, x, NULL, NULL));
      CHECK(memory_fail_at(0) == 1 && fabs(x[1] - 2) < 1e-8);
    }
    weft_solver_destroy(solver);
  }
  problem_close(&p);
}
