/* Times CG without a preconditioner, on A x = b where b is all ones. */
#ifndef WEFT_BENCH_SOLVE_H
#define WEFT_BENCH_SOLVE_H

#include "measure/platform.h"

typedef struct {
  weft_matrix_facts facts;
  int64_t iterations;
  double relative_residual;
  double iteration_microseconds;
  double whole_microseconds; /* with the making of the matrix and the solver */
  const char *best_peer;     /* whose multiply makes the peer's iteration fastest; NULL if there is no peer */
  double peer_microseconds;  /* of an iteration */
} solve_timing;

/* A problem in host memory, and Weft's solution of it. */
typedef struct {
  const weft_csr *a;
  weft_csr device;
  void *b, *x;
} cg_problem;

bool time_solve(const testbed *t, const peer_library *library, const char *name, const weft_csr *a,
                const weft_matrix_options *options, double rtol, solve_timing *timing);

/* |b - A x| / |b|, in double precision on the host. */
double relative_residual(const cg_problem *problem);

/* Fills in the peer's part of `timing`, on a GPU, and overwrites the problem's x. */
bool time_cg_peer(const testbed *t, const peer_library *library, const cg_problem *problem,
                  solve_timing *timing);

#endif
