/* Linear systems for the solvers' tests, whose solutions are checked here, in long double. */
#ifndef WEFT_TESTS_PROBLEM_H
#define WEFT_TESTS_PROBLEM_H

#include "one_engine.h"
#include "trial.h"

#define EACH_METHOD(method) for (weft_method method = 0; (method) < WEFT_METHOD_AUTO; (method)++)

static inline bool needs_symmetry(weft_method method) {
  return method == WEFT_METHOD_CG || method == WEFT_METHOD_MINRES;
}

/* A 5-point operator on a grid: Hermitian and positive definite if `wind` is 0, and unsymmetric otherwise.
 * Its rows and columns are scaled by factors from 1 to `spread`, which Jacobi undoes. */
sample sample_grid(int64_t nx, int64_t ny, double shift, double wind, double spread);

/* One of those that suits the method, and takes it some twenty iterations. */
sample sample_for(weft_method method, int64_t side);

/* From n x n values, by rows. Zeros are not stored. */
sample sample_dense(int n, const double *values);

typedef struct {
  trial a;
  int64_t n;
  number *b, *x; /* random and NaN at first */
  weft_solver *solver;
  weft_solve_result result;
} problem;

/* Both take over the sample. The first keeps the vectors on the engine's device. */
problem problem_open(weft_type type, sample a, weft_solver_options options);
problem problem_open_as(setting how, sample a, weft_solver_options options);
void problem_close(problem *p);

/* Solves, and checks that the status, the outcome and the residual agree with each other and with x. */
weft_status problem_solve(problem *p, weft_solve_options options);

/* The same, checking the outcome too. */
bool solves_to(problem *p, weft_solve_options options, weft_outcome outcome);

/* Checks that it converges, within so many iterations, and gives the solver's facts. */
weft_solver_facts solves_within(problem *p, int64_t iterations);

/* Takes over the sample, and gives the problem that matrix, of which the solver is told. */
void problem_update(problem *p, sample a);

bool error_says(const char *words);

/* A callback that divides by the diagonal of the problem that `context` is, through host memory. */
weft_precondition_callback divide_by_diagonal;

#endif
