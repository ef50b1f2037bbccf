/* What stands behind a weft_solver, and the work that one solve with it is made of. */
#ifndef WEFT_KRYLOV_SOLVER_H
#define WEFT_KRYLOV_SOLVER_H

#include <weft/solver.h>

#include "base/arena.h"
#include "base/operator.h"
#include "krylov/state.h"

/* A sweep reads one handover and writes another. With three, an iteration that is replayed can begin and end
 * in the first. */
enum { HANDOVERS = 3 };

/* The padded vectors that every method has, one after another. Its own follow. */
enum { VECTOR_X, VECTOR_B, VECTOR_BEST, VECTOR_E, VECTOR_R, VECTOR_Q, OWN_VECTORS };

typedef struct solving solving;

/* What a method's workspace needs. */
typedef struct {
  int vectors;     /* of its own */
  int sums;        /* the most that one sweep leaves */
  int64_t numbers; /* that it keeps beside them */
} method_room;

/* Each solves A e = r from e = 0, and knows no preconditioner. */
typedef struct {
  int multiplies, sweeps,
      moves;     /* of an iteration; the last counts the vectors that its sweeps read or write */
  bool restarts; /* after so many iterations, which differ from each other */
  method_room (*room)(const weft_solver *solver);

  /* These queue their work. `correct` gives the vector to add to x, and if it is NULL that is e. */
  weft_status (*begin)(solving *s);
  weft_status (*iterate)(solving *s);
  weft_status (*correct)(solving *s, const char **correction);
} method;

struct weft_solver {
  device_handle device;
  struct strategy *strategy; /* which chooses the method and the preconditioner */
  const method *method;
  int restart;      /* 0 unless the method restarts; at most the rows */
  bool either_sign; /* CG takes negative definite operators too */
  weft_operator *m; /* the preconditioner, or NULL */
  weft_type type, matrix_type;
  int64_t rows;

  array_store *store;
  weft_vector *workspace; /* over that: the vectors, and all that the following point to */
  int vectors, pieces;
  int64_t vector_bytes;
  handover handovers[HANDOVERS];
  number64 *numbers;
  char *scratch; /* the preconditioner's */
  backend_replay *replay;
};

struct solving {
  weft_engine *engine;
  weft_solver *solver;
  const weft_operator *a;
  int slot, sum_count; /* of the last sweep's handover */
  int queued;          /* iterations of this cycle */
};

static inline char *vector_of(const solving *s, int index) {
  return s->solver->workspace->data + index * s->solver->vector_bytes;
}

/* The preconditioner, if the sweeps can apply it. */
static inline const char *fused_diagonal(const weft_solver *solver) {
  return solver->m ? solver->m->diagonal : NULL;
}

/* Whether there is one that they cannot. */
static inline bool applies_m(const weft_solver *solver) { return solver->m && !solver->m->diagonal; }

typedef struct {
  int sums;
  bool backwards;
  bool ends_iteration;
  bool only_decides, by_rows;
} sweep_manner;

/* Fills in the arguments' frame: QUEUE(s, cg_dots, v, .sums = 4). */
#define QUEUE(s, sweep, arguments, ...)                                                                      \
  queue_sweep(s, &(sweep), &(arguments).frame, (sweep_manner){__VA_ARGS__})
weft_status queue_sweep(solving *s, const sweep_kernel *sweep, sweep_frame *arguments, sweep_manner manner);

weft_status queue_apply(const solving *s, const weft_operator *a, const char *from, char *to);

/* y = A x, and z = M r unless there is no M or it is fused. */
weft_status queue_multiply(const solving *s, const char *x, char *y);
weft_status queue_precondition(const solving *s, const char *r, char *z);

/* Waits for all that is queued. */
weft_status read_state(const solving *s, krylov_state *state);

#endif
