/* Krylov solvers for A x = b. docs/solvers.md describes them. */
#ifndef WEFT_SOLVER_H
#define WEFT_SOLVER_H

#include <weft/operator.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_MAX_RESTART 1000
#define WEFT_MAX_BLOCK_SIZE 8 /* and the most near-null vectors */
#define WEFT_MAX_DEGREE 8
#define WEFT_MAX_LEVELS 32

/* The default relative tolerances. */
#define WEFT_SINGLE_RTOL 1e-4
#define WEFT_DOUBLE_RTOL 1e-8

/* A method and its workspace, on one device. It serves one thread at a time, and may outlive the engine and
 * the matrix that it was made with. */
typedef struct weft_solver weft_solver;

/* CG and MINRES need a symmetric or Hermitian matrix, and a positive definite preconditioner. CG's matrix
 * must be positive definite too. */
typedef enum {
  WEFT_METHOD_CG = 0,
  WEFT_METHOD_BICGSTAB,
  WEFT_METHOD_GMRES,
  WEFT_METHOD_MINRES,
  WEFT_METHOD_AUTO
} weft_method;

typedef enum {
  WEFT_PRECONDITIONER_NONE = 0,
  WEFT_PRECONDITIONER_JACOBI,
  WEFT_PRECONDITIONER_CALLBACK,
  WEFT_PRECONDITIONER_BLOCK_JACOBI,
  WEFT_PRECONDITIONER_CHEBYSHEV,
  WEFT_PRECONDITIONER_AMG, /* algebraic multigrid, for real vectors */
  WEFT_PRECONDITIONER_ILU,
  WEFT_PRECONDITIONER_IC,
  WEFT_PRECONDITIONER_AUTO
} weft_preconditioner;

/* Sets z, its last argument, to an approximation of A^-1 r that is linear in r. */
typedef weft_apply_callback weft_precondition_callback;

typedef struct {
  weft_method method;
  int restart; /* GMRES's iterations a cycle, up to WEFT_MAX_RESTART; default 30 */
  weft_preconditioner preconditioner;
  weft_precondition_callback *precondition; /* set for WEFT_PRECONDITIONER_CALLBACK, and only then */
  void *context;                            /* for `precondition` */
  weft_operator *preconditioner_operator;   /* an approximation of A^-1, in place of the three above */
  weft_type vector_type; /* of b and x: by default the matrix's, or any that holds its values exactly */

  /* The unknowns of a node, which are consecutive. By default they are found from the pattern. */
  int block_size;

  /* For multigrid: vectors that the matrix nearly annihilates, such as rigid body modes, one after another.
   * They have the vectors' type, are in host or device memory, and are copied. By default there is a constant
   * for each unknown of a node. */
  const void *near_null;
  int near_null_count;

  weft_preconditioner smoother; /* multigrid's: Jacobi, block Jacobi, or by default Chebyshev */
  int degree;                   /* Chebyshev's steps, or a smoother's, up to WEFT_MAX_DEGREE */
  int fill;                     /* the k of ILU(k) and IC(k) */
  int64_t reserved[3];
} weft_solver_options;

/* What a solver uses now. With "auto" a solve may change that. */
typedef struct {
  weft_method method;
  weft_preconditioner preconditioner; /* an operator of yours counts as a callback */
  char reason[512];                   /* why these two, in words */
  int block_size, fill;
  double shift;                   /* that a factorisation added to the diagonal */
  int64_t bytes, workspace_bytes; /* of the preconditioner, and of the method */

  /* Multigrid's hierarchy, finest first. */
  int levels;
  weft_type level_type;
  int64_t level_rows[WEFT_MAX_LEVELS], level_nnz[WEFT_MAX_LEVELS];
  int64_t reserved[8];
} weft_solver_facts;

/* `relative_residual` is the method's own estimate. Any result but 0 stops the solve at this iteration. */
typedef int weft_progress_callback(void *context, int64_t iterations, double relative_residual);

/* The tolerance is max(rtol |b|, atol), in the Euclidean norm. */
typedef struct {
  double rtol, atol;      /* if both are zero, rtol is the precision's default */
  int64_t max_iterations; /* default: 10 times the rows, and at least 100 */
  int use_guess;          /* whether x holds a first guess; otherwise it is not read */
  int progress_interval;  /* iterations between calls of `progress`; default 10 */
  weft_progress_callback *progress;
  void *context; /* for `progress` */
  void *iterate; /* unless NULL, gets x before each of those calls; with GMRES, that of its last restart */
  int64_t reserved[7];
} weft_solve_options;

typedef enum {
  WEFT_SOLVE_UNFINISHED = 0, /* the call failed for another reason than those below */
  WEFT_SOLVE_CONVERGED,      /* the true residual meets the tolerance */
  WEFT_SOLVE_ITERATION_LIMIT,
  WEFT_SOLVE_STOPPED,    /* by the progress callback */
  WEFT_SOLVE_STAGNATED,  /* restarts no longer lower the true residual */
  WEFT_SOLVE_BREAKDOWN,  /* the method would divide by zero, and a restart does not help */
  WEFT_SOLVE_INDEFINITE, /* the matrix or the preconditioner is not positive definite, as the method needs */
  WEFT_SOLVE_NOT_FINITE, /* a NaN or an infinity came in, or came of an overflow */
  WEFT_SOLVE_ZERO_DIAGONAL
} weft_outcome;

typedef struct {
  weft_outcome outcome;
  int64_t iterations;
  double residual;          /* |b - A x|, recomputed from the x that is returned */
  double relative_residual; /* that over |b|, or 0 if b = 0 */
  int64_t reserved[8];
} weft_solve_result;

/* A solver for square matrices of a's size and value type. `options` may be NULL. */
WEFT_API weft_status weft_solver_create(weft_engine *engine, const weft_matrix *a,
                                        const weft_solver_options *options, weft_solver **solver);

/* The same for a square operator, whose type the vectors have. A named preconditioner needs a matrix's. */
WEFT_API weft_status weft_solver_for_operator(weft_engine *engine, const weft_operator *a,
                                              const weft_solver_options *options, weft_solver **solver);

/* A preconditioner has the values of the matrix that it was made from, until this gives it a's. Old values
 * can slow a solve, but not falsify it. Multigrid keeps its coarsening, and a factorisation its pattern. An
 * operator of yours gets weft_operator_update. */
WEFT_API weft_status weft_solver_update(weft_engine *engine, weft_solver *solver, const weft_matrix *a);
WEFT_API weft_status weft_solver_update_operator(weft_engine *engine, weft_solver *solver,
                                                 const weft_operator *a);

/* Solves A x = b, and is complete on return. b and x have the solver's vector type, are in host or device
 * memory, and may be the same array. `options` and `result` may be NULL.
 *
 * WEFT_OK means WEFT_SOLVE_CONVERGED. The outcomes after that one give WEFT_ERROR_NOT_CONVERGED, and x is the
 * best that the solve found, which is no worse than the guess. Any other status leaves x untouched. */
WEFT_API weft_status weft_solve(weft_engine *engine, weft_solver *solver, const weft_matrix *a, const void *b,
                                void *x, const weft_solve_options *options, weft_solve_result *result);

WEFT_API weft_status weft_solve_operator(weft_engine *engine, weft_solver *solver, const weft_operator *a,
                                         const void *b, void *x, const weft_solve_options *options,
                                         weft_solve_result *result);

WEFT_API weft_status weft_solver_get_facts(const weft_solver *solver, weft_solver_facts *facts);

/* The preconditioner that the options name, by itself, for a solver of your own. It cannot be "auto". */
WEFT_API weft_status weft_operator_preconditioner(weft_engine *engine, const weft_operator *a,
                                                  const weft_solver_options *options, weft_operator **made);

/* NULL does nothing. */
WEFT_API void weft_solver_destroy(weft_solver *solver);

/* Lower-case names, or NULL past the last value. */
WEFT_API const char *weft_method_name(weft_method method);
WEFT_API const char *weft_preconditioner_name(weft_preconditioner preconditioner);
WEFT_API const char *weft_outcome_name(weft_outcome outcome);

#ifdef __cplusplus
}
#endif

#endif
