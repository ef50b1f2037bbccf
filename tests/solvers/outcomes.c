/* Solves that do not succeed. */
#include <math.h>

#include "problem.h"

static const weft_solve_options defaults;

TEST(the_iteration_limit_is_exact_and_keeps_the_progress) {
  EACH_METHOD(method) {
    problem p =
        problem_open(WEFT_F64, sample_for(method, 8), (weft_solver_options){.method = method, .restart = 4});
    solves_to(&p, (weft_solve_options){.rtol = 1e-14, .max_iterations = 9}, WEFT_SOLVE_ITERATION_LIMIT);
    CHECK(p.result.iterations == 9 && p.result.relative_residual < 0.05);
    error_says("at iteration 9: the iteration limit");
    problem_close(&p);
  }
}

typedef struct {
  int64_t interval, stop_at, last;
  double estimate;
} watcher;

static int watch(void *context, int64_t iterations, double relative_residual) {
  watcher *w = context;
  CHECK(iterations == w->last + w->interval);
  w->last = iterations;
  w->estimate = relative_residual;
  return iterations == w->stop_at;
}

TEST(the_progress_callback_sees_the_residual_and_stops_the_solve_there) {
  EACH_METHOD(method) for (int interval = 0; interval <= 2; interval++) {
    problem p =
        problem_open(WEFT_F64, sample_for(method, 8), (weft_solver_options){.method = method, .restart = 7});
    watcher w = {.interval = interval ? interval : 10, .stop_at = 10};
    solves_to(
        &p,
        (weft_solve_options){.rtol = 1e-14, .progress = watch, .progress_interval = interval, .context = &w},
        WEFT_SOLVE_STOPPED);
    CHECK(p.result.iterations == 10 && w.last == 10);
    CHECK(fabs(w.estimate / p.result.relative_residual - 1) < 1e-4);
    problem_close(&p);
  }
}

/* The methods' own estimates do fall that far. */
TEST(a_tolerance_beyond_the_precision_stagnates) {
  EACH_METHOD(method) for (weft_type type = WEFT_F32; type <= WEFT_F64; type++) {
    problem p = problem_open(type, sample_grid(8, 8, 96, 0, 1.1), (weft_solver_options){.method = method});
    solves_to(&p, (weft_solve_options){.rtol = type == WEFT_F32 ? 1e-10 : 1e-300}, WEFT_SOLVE_STAGNATED);
    CHECK(p.result.relative_residual < (type == WEFT_F32 ? 1e-6 : 1e-15));
    problem_close(&p);
  }
}

static weft_status negate(void *context, weft_engine *on, const weft_vector *r, weft_vector *z) {
  double entries[2];
  (void)context;
  CHECK_OK(weft_vector_download(on, r, 0, 2, entries));
  return weft_vector_upload(on, z, 0, 2, (double[]){-entries[0], -entries[1]});
}

TEST(cg_finds_an_indefinite_matrix_or_preconditioner) {
  problem p = problem_open(WEFT_F64, sample_grid(8, 8, -2, 0, 1), (weft_solver_options){0});
  solves_to(&p, defaults, WEFT_SOLVE_INDEFINITE);
  error_says("not positive definite");
  problem_close(&p);
  p = problem_open(
      WEFT_F64, sample_dense(2, (double[]){2, 0, 0, 1}),
      (weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_CALLBACK, .precondition = negate});
  solves_to(&p, defaults, WEFT_SOLVE_INDEFINITE);
  problem_close(&p);
}

static void check_small(weft_solver_options options, const double matrix[4], weft_outcome outcome) {
  problem p = problem_open(WEFT_F64, sample_dense(2, matrix), options);
  p.b[0] = 1;
  p.b[1] = 0;
  solves_to(&p, defaults, outcome);
  CHECK(p.result.relative_residual <= 1);
  problem_close(&p);
}

TEST(breakdown_and_stagnation_on_small_examples) {
  static const double rotation[] = {0, 1, -1, 0}, singular[] = {1, 1, 1, 1}, zero[4];
  const weft_solver_options bicgstab = {.method = WEFT_METHOD_BICGSTAB},
                            gmres = {.method = WEFT_METHOD_GMRES};
  check_small(bicgstab, rotation, WEFT_SOLVE_BREAKDOWN);
  check_small(gmres, rotation, WEFT_SOLVE_CONVERGED);
  check_small((weft_solver_options){.method = WEFT_METHOD_GMRES, .restart = 1}, rotation,
              WEFT_SOLVE_STAGNATED);
  check_small(bicgstab, singular, WEFT_SOLVE_BREAKDOWN);
  check_small(gmres, singular, WEFT_SOLVE_BREAKDOWN);
  check_small(bicgstab, zero, WEFT_SOLVE_BREAKDOWN);
  check_small(gmres, zero, WEFT_SOLVE_BREAKDOWN);
  check_small((weft_solver_options){0}, zero, WEFT_SOLVE_INDEFINITE);
}

TEST(jacobi_names_the_first_zero_on_the_diagonal) {
  EACH_METHOD(method) {
    const weft_solver_options options = {.method = method, .preconditioner = WEFT_PRECONDITIONER_JACOBI};
    problem p = problem_open(WEFT_CF32, sample_dense(3, (double[]){1, 0, 0, 0, 0, 1, 0, 1, 0}), options);
    problem sound = problem_open(WEFT_CF32, sample_dense(3, (double[]){1, 0, 0, 0, 2, 1, 0, 1, 2}), options);
    solves_to(&p, defaults, WEFT_SOLVE_ZERO_DIAGONAL);
    error_says("zero in row 1 ");
    CHECK(p.result.iterations == 0 && p.x[0] == 0);
    CHECK_OK(weft_solver_update(engine, sound.solver, p.a.matrix));
    solves_to(&sound, defaults, WEFT_SOLVE_ZERO_DIAGONAL);
    CHECK_OK(weft_solver_update(engine, sound.solver, sound.a.matrix));
    solves_to(&sound, defaults, WEFT_SOLVE_CONVERGED);
    problem_close(&p);
    problem_close(&sound);
  }
}

/* With b = e1 the second residual is orthogonal to the first, which is the shadow. */
TEST(bicgstab_restarts_past_a_breakdown) {
  problem p = problem_open(WEFT_F64, sample_dense(3, (double[]){2, 0, 0, 1, 3, 1, 1, 0, 5}),
                           (weft_solver_options){.method = WEFT_METHOD_BICGSTAB});
  for (int i = 0; i < 3; i++) p.b[i] = i == 0;
  solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  problem_close(&p);
}

TEST(nan_and_infinity_are_found_at_once_and_do_not_stay_in_the_solver) {
  EACH_METHOD(method) for (int infinite = 0; infinite < 2; infinite++) {
    const double bad = infinite ? INFINITY : NAN;
    const weft_solver_options options = {.method = method};
    sample spoilt = sample_for(method, 3);
    spoilt.entries[4].value = bad;
    problem p = problem_open(WEFT_F64, sample_for(method, 3), options),
            q = problem_open(WEFT_F64, spoilt, options);
    solves_to(&q, defaults, WEFT_SOLVE_NOT_FINITE);
    error_says("NaN or an infinity");
    CHECK(q.result.iterations == 0 && q.x[0] == 0);

    weft_solver *unused = p.solver;
    p.solver = q.solver;
    q.solver = unused;
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    p.x[2] = bad;
    solves_to(&p, (weft_solve_options){.use_guess = 1}, WEFT_SOLVE_NOT_FINITE);
    p.b[2] = bad;
    solves_to(&p, defaults, WEFT_SOLVE_NOT_FINITE);
    p.b[2] = 1;
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    problem_close(&p);
    problem_close(&q);
  }
}

static weft_status refuse(void *context, weft_engine *on, const weft_vector *r, weft_vector *z) {
  (void)context, (void)r;
  return weft_vector_upload(on, z, 0, 1000, "");
}

TEST(a_failing_preconditioner_ends_the_solve_with_its_status) {
  EACH_METHOD(method) {
    problem p = problem_open(WEFT_F64, sample_for(method, 3),
                             (weft_solver_options){.method = method,
                                                   .preconditioner = WEFT_PRECONDITIONER_CALLBACK,
                                                   .precondition = refuse});
    CHECK_FAILS(problem_solve(&p, defaults), WEFT_ERROR_ARGUMENT,
                "the preconditioner failed: the range of 1000");
    CHECK(isnan(creal(p.x[0])));
    problem_close(&p);
  }
}

TEST(a_method_that_was_forced_on_the_wrong_matrix_says_so) {
  for (weft_method method = WEFT_METHOD_CG; method <= WEFT_METHOD_MINRES; method += WEFT_METHOD_MINRES) {
    problem p = problem_open(WEFT_F64, sample_grid(8, 8, 0, 3, 1), (weft_solver_options){.method = method});
    CHECK(problem_solve(&p, (weft_solve_options){.max_iterations = 40}) == WEFT_ERROR_NOT_CONVERGED);
    error_says("The matrix is not symmetric");
    problem_close(&p);
  }
  problem p = problem_open(WEFT_F64, sample_grid(8, 8, -2, 0, 1), (weft_solver_options){0});
  solves_to(&p, defaults, WEFT_SOLVE_INDEFINITE);
  error_says("or MINRES");
  problem_close(&p);
}

TEST(the_progress_callback_can_be_given_the_iterate) {
  for (weft_method method = WEFT_METHOD_CG; method <= WEFT_METHOD_BICGSTAB; method++) {
    problem p = problem_open(WEFT_F64, sample_for(method, 4), (weft_solver_options){.method = method});
    watcher w = {.interval = 1, .stop_at = 3};
    double iterate[16];
    solves_to(
        &p,
        (weft_solve_options){.progress = watch, .progress_interval = 1, .context = &w, .iterate = iterate},
        WEFT_SOLVE_STOPPED);
    for (int i = 0; i < 16; i++) CHECK(iterate[i] == p.x[i]);
    problem_close(&p);
  }
}
