#include "measure/solve.h"

#include <math.h>
#include <omp.h>

#include "support/values.h"

enum { ROUNDS = 3, MOST_ROUNDS = 21 };

typedef struct {
  const testbed *bed;
  cg_problem problem;
  weft_solve_options options;
  weft_matrix *matrix;
  weft_solver *solver;
  void *b, *x; /* on the device */
  weft_solve_result result;
} contest;

double relative_residual(const cg_problem *problem) {
  const weft_csr *a = problem->a;
  double squares = 0;
#pragma omp parallel for reduction(+ : squares)
  for (int64_t row = 0; row < a->rows; row++) {
    double complex r = value_at(problem->b, a->value_type, row);
    for (int64_t k = row_start(a, row); k < row_start(a, row + 1); k++)
      r -= value_at(a->values, a->value_type, k) * value_at(problem->x, a->value_type, column_at(a, k));
    squares += creal(r) * creal(r) + cimag(r) * cimag(r);
  }
  return sqrt(squares / (double)a->rows);
}

static bool make_problem(contest *c, const weft_csr *a) {
  const platform *p = c->bed->platform;
  const size_t size = weft_type_size(a->value_type);
  c->problem = (cg_problem){.a = a, .b = ones(a->value_type, a->rows), .x = allocate(a->rows, size)};
  return c->problem.b && c->problem.x && csr_to_device(p, a, &c->problem.device) &&
         copy_to_device(p, c->problem.b, a->rows * size, &c->b) && p->allocate(a->rows * size, &c->x);
}

/* A `limit` of 0 solves to the tolerance. */
static bool solve(contest *c, int64_t limit) {
  c->options.max_iterations = limit;
  const weft_status status =
      weft_solve(c->bed->engine, c->solver, c->matrix, c->b, c->x, &c->options, &c->result);
  return (limit && c->result.outcome == WEFT_SOLVE_ITERATION_LIMIT) || succeeded(status);
}

static void drop_handles(contest *c) {
  weft_solver_destroy(c->solver);
  weft_matrix_destroy(c->matrix);
  c->solver = NULL;
  c->matrix = NULL;
}

/* From arrays already on the device. The first of the rounds also loads the kernels. */
static bool time_whole(contest *c, const weft_matrix_options *options, double *microseconds) {
  weft_engine *engine = c->bed->engine;
  double times[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    drop_handles(c);
    const double start = omp_get_wtime();
    if (!succeeded(weft_matrix_from_csr(engine, &c->problem.device, options, &c->matrix)) ||
        !succeeded(weft_solver_create(engine, c->matrix, NULL, &c->solver)) || !solve(c, 0))
      return false;
    times[round] = 1e6 * (omp_get_wtime() - start);
  }
  *microseconds = median(times, ROUNDS);
  return true;
}

/* Short solves get more rounds, so that the median is one with the solver's graph already built. */
static bool time_again(contest *c, int64_t limit, double *microseconds) {
  double times[MOST_ROUNDS];
  const double enough = omp_get_wtime() + 0.1;
  int round = 0;
  for (; round < ROUNDS || (round < MOST_ROUNDS && omp_get_wtime() < enough); round++) {
    const double start = omp_get_wtime();
    if (!solve(c, limit)) return false;
    times[round] = 1e6 * (omp_get_wtime() - start);
  }
  *microseconds = median(times, round);
  return true;
}

/* What the iterations after the first add to a solve, the host's looks at the residual included. */
static bool time_iteration(contest *c, solve_timing *timing) {
  double first = 0, all = 0;
  if (!time_again(c, 1, &first) || !time_again(c, 0, &all)) return false;
  const double iterations = (double)c->result.iterations;
  timing->iterations = c->result.iterations;
  timing->iteration_microseconds =
      iterations > 1 && all > first ? (all - first) / (iterations - 1) : all / iterations;
  return true;
}

/* The solver's own residual is rounded in the matrix's precision. */
static bool validate(const contest *c, solve_timing *timing) {
  const weft_csr *a = c->problem.a;
  if (!c->bed->platform->copy(c->problem.x, c->x, a->rows * weft_type_size(a->value_type))) return false;
  timing->relative_residual = relative_residual(&c->problem);
  return timing->relative_residual <= 2 * c->options.rtol ||
         FAIL("WRONG: the relative residual is %.3g", timing->relative_residual);
}

bool time_solve(const testbed *t, const peer_library *library, const char *name, const weft_csr *a,
                const weft_matrix_options *options, double rtol, solve_timing *timing) {
  if (a->nnz == 0) return FAIL("there are no non-zeros to time");
  if (!(t->platform->is_gpu ? has_room_for(a, 1, 1) : has_room_for(a, 3, 5))) return false;
  const bool single = a->value_type == WEFT_F32 || a->value_type == WEFT_CF32;
  contest c = {.bed = t, .options.rtol = rtol > 0 ? rtol : single ? WEFT_SINGLE_RTOL : WEFT_DOUBLE_RTOL};
  const bool ok = make_problem(&c, a) && time_whole(&c, options, &timing->whole_microseconds) &&
                  succeeded(weft_matrix_get_facts(c.matrix, &timing->facts)) && time_iteration(&c, timing) &&
                  validate(&c, timing);
  drop_handles(&c);
  timing->peer_microseconds = NAN;
  if (ok && t->platform->is_gpu && library->peers[0].name && !time_cg_peer(t, library, &c.problem, timing))
    complain("%s: the peer is left out: %s", name, last_failure());
  csr_release(t->platform, &c.problem.device);
  t->platform->release(c.b);
  t->platform->release(c.x);
  free(c.problem.b);
  free(c.problem.x);
  return ok;
}
