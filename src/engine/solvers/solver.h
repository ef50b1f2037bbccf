/* What stands behind a weft_solver, and one solve with it. */
#ifndef WEFT_SOLVERS_SOLVER_H
#define WEFT_SOLVERS_SOLVER_H

#include <weft/solver.h>

#include "api/passes.h"
#include "api/vector.h"
#include "base/error.h"

/* A pass reads one handover and writes another. With three, an iteration that is replayed can begin and end
 * in the first. */
enum { HANDOVERS = 3 };

struct weft_solver {
  device_handle device;
  const pass_backend *backend;
  weft_solver_options options; /* `restart` is 0 but for GMRES, and at most the rows */
  weft_type type;
  int64_t rows;

  weft_vector *workspace; /* all that the following point to */
  solver_pass common;     /* the members that every pass has alike */
  handover handovers[HANDOVERS];
  backend_replay *replay;
  int64_t zero_row; /* the first with a zero on Jacobi's diagonal, or -1 */
};

/* A passing copy of a matrix on the engine's device. Zeroed, it is none. */
typedef struct {
  weft_vector *offsets, *columns, *values;
  pass_csr view;
} csr_copy;

typedef struct {
  weft_engine *engine;
  weft_solver *solver;
  const weft_matrix *a;
  int slot, sum_count; /* of the last pass's handover */
  int queued;          /* iterations of GMRES's cycle */
} solving;

typedef struct {
  /* These queue their work. `begin` follows PASS_START, and `correct` gives the round's e, or M e. */
  weft_status (*begin)(solving *s);
  iteration_callback *iterate; /* of a `solving` */
  weft_status (*correct)(solving *s, const char **correction);
} method;

/* methods.c */
const method *method_of(const weft_solver *solver);

/* queue.c. A pass is made as pass_of() gives it, and then has the members of its kind set. */
solver_pass pass_of(const solving *s, pass_kind kind, int sum_count);
weft_status queue_pass(solving *s, solver_pass pass);
weft_status queue_multiply(const solving *s, const char *x, char *y);
/* to = M from, if the preconditioner is the user's. Jacobi is part of the passes. */
weft_status queue_callback(const solving *s, const char *from, char *to);
/* These wait for all that is queued. The norm, in `residual`, is of the squares that the last pass summed. */
weft_status copy_vector(const solving *s, void *to, const void *from);
weft_status read_state(const solving *s, round_state *state);
weft_status read_norm(solving *s, round_state *state);

/* csr_copy.c. Free the copy even if making it fails. */
weft_status csr_copy_make(const solving *s, csr_copy *copy);
void csr_copy_free(csr_copy *copy);

/* jacobi.c: makes the inverse diagonal and `zero_row` those of the matrix, if the solver uses Jacobi. */
weft_status jacobi_refresh(solving *s);

#endif
