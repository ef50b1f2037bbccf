/* Solves that succeed. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "problem.h"

static const weft_solve_options defaults;

static int64_t iterations_with(weft_type type, weft_method method, weft_preconditioner preconditioner) {
  problem p;
  p = problem_open(type, sample_grid(9, 8, 4, needs_symmetry(method) ? 0 : 0.5, 3),
                   (weft_solver_options){.method = method,
                                         .preconditioner = preconditioner,
                                         .context = &p,
                                         .precondition = preconditioner == WEFT_PRECONDITIONER_CALLBACK
                                                             ? divide_by_diagonal
                                                             : NULL});
  solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
  problem_close(&p);
  return p.result.iterations;
}

TEST(every_method_converges_in_every_precision_and_sooner_with_a_preconditioner) {
  EACH_PRECISION(type) EACH_METHOD(method) {
    const int64_t plain = iterations_with(type, method, WEFT_PRECONDITIONER_NONE);
    const int64_t callback = iterations_with(type, method, WEFT_PRECONDITIONER_CALLBACK);
    CHECK_THAT(callback < plain, "%ld iterations with it, %ld without", (long)callback, (long)plain);
    CHECK(labs(iterations_with(type, method, WEFT_PRECONDITIONER_JACOBI) - callback) <= 1);
  }
}

/* A Krylov space stops growing at the number of distinct eigenvalues. */
TEST(five_distinct_eigenvalues_take_five_iterations) {
  EACH_METHOD(method) for (weft_type type = WEFT_F64; type <= WEFT_CF64; type += 2) {
    sample a = {.rows = 200, .cols = 200};
    for (int64_t row = 0; row < a.rows; row++)
      sample_add(&a, row, row,
                 (double)(1 + row % 5) + (needs_symmetry(method) ? 0 : (double)(row % 5 % 2) * I));
    problem p = problem_open(type, a, (weft_solver_options){.method = method});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK_THAT(p.result.iterations == 5, "it took %ld", (long)p.result.iterations);
    problem_close(&p);
  }
}

TEST(sizes_from_nothing_to_many_pieces) {
  const int64_t sizes[] = {0, 1, 2, 127, 128, 129, 1025, gpu == EMULATED_GPU ? 20011 : 1500007};
  EACH_METHOD(method) for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
    const weft_type type = WEFT_F32 + (i + method) % 4;
    problem p = problem_open(type, sample_grid(sizes[i], 1, 96, 0, 1),
                             (weft_solver_options){.method = method, .restart = 8});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    problem_close(&p);
  }
}

TEST(the_identity_takes_one_iteration) {
  EACH_METHOD(method) {
    problem p = problem_open(WEFT_F64, sample_dense(2, (double[]){1, 0, 0, 1}),
                             (weft_solver_options){.method = method});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations == 1);
    problem_close(&p);
  }
}

TEST(gmres_takes_longer_the_more_it_restarts) {
  static const int restarts[] = {WEFT_MAX_RESTART, 5, 1};
  int64_t last = 0;
  for (size_t i = 0; i < sizeof restarts / sizeof *restarts; i++) {
    problem p = problem_open(WEFT_CF64, sample_for(WEFT_METHOD_GMRES, 7),
                             (weft_solver_options){.method = WEFT_METHOD_GMRES, .restart = restarts[i]});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations > last);
    last = p.result.iterations;
    problem_close(&p);
  }
}

TEST(a_scale_of_b_whose_square_overflows_or_vanishes_changes_nothing) {
  EACH_METHOD(method) for (weft_type type = WEFT_F32; type <= WEFT_F64; type++) {
    problem p = problem_open(type, sample_for(method, 4), (weft_solver_options){.method = method});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    const int64_t iterations = p.result.iterations;
    const number first = p.x[0];
    const double scale = type == WEFT_F32 ? 0x1p90 : 0x1p900;
    for (int64_t i = 0; i < p.n; i++) p.b[i] *= scale;
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations == iterations && p.x[0] == first * scale);
    for (int64_t i = 0; i < p.n; i++) p.b[i] = p.b[i] / scale / scale;
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations == iterations && p.x[0] == first / scale);
    problem_close(&p);
  }
}

TEST(b_of_zero_gives_x_of_zero_whatever_the_guess) {
  EACH_METHOD(method) for (int use_guess = 0; use_guess < 2; use_guess++) {
    problem p = problem_open(WEFT_F64, sample_for(method, 3), (weft_solver_options){.method = method});
    memset(p.b, 0, (size_t)p.n * sizeof *p.b);
    solves_to(&p, (weft_solve_options){.use_guess = use_guess}, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations == 0 && p.result.relative_residual == 0);
    for (int64_t i = 0; i < p.n; i++) CHECK(p.x[i] == 0);
    problem_close(&p);
  }
}

TEST(a_guess_saves_iterations) {
  EACH_METHOD(method) {
    problem p = problem_open(WEFT_F64, sample_for(method, 8), (weft_solver_options){.method = method});
    solves_to(&p, (weft_solve_options){.rtol = 1e-10}, WEFT_SOLVE_CONVERGED);
    const int64_t from_zero = p.result.iterations;
    solves_to(&p, (weft_solve_options){.rtol = 1e-10, .use_guess = 1}, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations == 0);
    p.x[5] += 1e-6;
    solves_to(&p, (weft_solve_options){.rtol = 1e-10, .use_guess = 1}, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations > 0 && 2 * p.result.iterations < from_zero);
    problem_close(&p);
  }
}

TEST(the_looser_tolerance_ends_the_solve) {
  problem p = problem_open(WEFT_F64, sample_for(WEFT_METHOD_CG, 8), (weft_solver_options){0});
  solves_to(&p, (weft_solve_options){.rtol = 1e-12, .atol = 1e-2}, WEFT_SOLVE_CONVERGED);
  CHECK(p.result.residual > 1e-4);
  solves_to(&p, (weft_solve_options){.rtol = 1e-2, .atol = 1e-12}, WEFT_SOLVE_CONVERGED);
  CHECK(p.result.relative_residual > 1e-4);
  solves_to(&p, (weft_solve_options){.atol = 1e-11}, WEFT_SOLVE_CONVERGED);
  solves_to(&p, (weft_solve_options){.atol = 1e6}, WEFT_SOLVE_CONVERGED);
  CHECK(p.result.iterations == 0);
  problem_close(&p);
}

TEST(x_may_be_b_and_options_and_result_may_be_null) {
  problem p = problem_open(WEFT_F64, sample_dense(2, (double[]){4, 1, 1, 3}), (weft_solver_options){0});
  double both[] = {6, 7};
  CHECK_OK(weft_solve(engine, p.solver, p.a.matrix, both, both, NULL, NULL));
  CHECK(fabs(both[0] - 1) < 1e-8 && fabs(both[1] - 2) < 1e-8);
  problem_close(&p);
}

static int carry_on(void *context, int64_t iterations, double relative_residual) {
  (void)context, (void)iterations, (void)relative_residual;
  return 0;
}

/* A progress callback changes when the host looks, and on a GPU whether a graph is used. */
TEST(the_bits_do_not_depend_on_earlier_solves_or_on_when_the_host_looks) {
  EACH_METHOD(method) {
    problem p = problem_open(WEFT_F64, sample_for(method, gpu == EMULATED_GPU ? 24 : 300),
                             (weft_solver_options){.method = method, .restart = 12});
    number *first = test_allocate(p.n, sizeof *first);
    int64_t iterations = 0;
    for (int run = 0; run < 4; run++) {
      solves_to(&p, (weft_solve_options){.progress = run == 1 ? carry_on : NULL, .progress_interval = 1},
                WEFT_SOLVE_CONVERGED);
      if (run == 0) memcpy(first, p.x, (size_t)p.n * sizeof *first);
      if (run == 0) iterations = p.result.iterations;
      CHECK(p.result.iterations == iterations &&
            memcmp((char *)first, (char *)p.x, (size_t)p.n * sizeof *first) == 0);
    }
    free(first);
    problem_close(&p);
  }
}

TEST(jacobi_adds_duplicates_and_solves_a_diagonal_matrix_in_one_iteration) {
  EACH_PRECISION(type) EACH_METHOD(method) {
    sample a = {.rows = 700, .cols = 700};
    for (int64_t row = 0; row < a.rows; row++) {
      sample_add(&a, row, row, (double)row + (needs_symmetry(method) ? 0 : 9 * I));
      sample_add(&a, row, row, 0.5);
    }
    problem p = problem_open(
        type, a, (weft_solver_options){.method = method, .preconditioner = WEFT_PRECONDITIONER_JACOBI});
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(p.result.iterations == 1);
    problem_close(&p);
  }
}

/* The first solve is long enough to leave a graph, which holds the old values where they are constant. */
TEST(a_solver_follows_new_values) {
  for (int updatable = 0; updatable < 2; updatable++) {
    sample other = sample_grid(20, 20, 0, 0, 30);
    problem p = problem_open_as((setting){.type = WEFT_F64, .options.updatable = updatable},
                                sample_grid(20, 20, 0, 0, 1),
                                (weft_solver_options){.preconditioner = WEFT_PRECONDITIONER_JACOBI});
    csr_arrays next = csr_arrays_new(&p.a.setting, &other, HOST);
    solves_to(&p, (weft_solve_options){.rtol = 1e-12}, WEFT_SOLVE_CONVERGED);
    buffer_copy(&p.a.host.values, &next.values);
    CHECK_OK(weft_matrix_update(engine, p.a.matrix, next.values.data));
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    const int64_t with_old_diagonal = p.result.iterations;
    CHECK_OK(weft_solver_update(engine, p.solver, p.a.matrix));
    solves_to(&p, defaults, WEFT_SOLVE_CONVERGED);
    CHECK(2 * p.result.iterations < with_old_diagonal);
    csr_arrays_free(&next);
    sample_free(&other);
    problem_close(&p);
  }
}

TEST(minres_solves_an_indefinite_system) {
  EACH_PRECISION(type) for (weft_preconditioner with = 0; with <= WEFT_PRECONDITIONER_JACOBI; with++) {
    sample a = sample_grid(7, 6, 1, 0, 3);
    for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++)
      if (e->row == e->column && e->row % 3 == 0) e->value = -e->value;
    problem p =
        problem_open(type, a, (weft_solver_options){.method = WEFT_METHOD_MINRES, .preconditioner = with});
    solves_within(&p, with ? 50 : 100);
    problem_close(&p);
  }
}
