/* What the solvers ask of a back end. A method is a sequence of multiplies and passes. A pass first decides:
 * it adds up the sums that the last pass left, and works out the method's scalars from them. Then it sweeps
 * the vectors once, and leaves sums of its own, one for each piece of the vectors.
 *
 * Every piece decides for itself, and alike, so on a GPU no block waits for another, and the host is not
 * needed. Once a pass has decided that the round has ended, later ones change nothing: the result does not
 * depend on how many more the host has queued. Kernels take these structs as they are. */
#ifndef WEFT_BASE_PASSES_H
#define WEFT_BASE_PASSES_H

#include "base/backend.h"
#include "base/precision.h"

/* A sweep takes a pack of each vector at a time. Vectors are padded with zeros to whole tiles. */
enum { PACK_BYTES = 32, TILE_PACKS = 32, TILE_BYTES = PACK_BYTES * TILE_PACKS };

/* The most sums that one sweep makes. GMRES's projection sweeps once for each group of its sums. */
enum { MOST_SUMS = 8, GROUP_SUMS = 4 };

/* The sums that PASS_CG_UPDATE takes. The last three come only with Jacobi. */
enum { CG_PQ, CG_RR, CG_RQ, CG_QQ, CG_RDR, CG_RDQ, CG_QDQ, CG_SUMS };

/* The sums that PASS_NORM takes. */
enum { LARGE_SQUARES, MIDDLING_SQUARES, SMALL_SQUARES, NORM_SUMS };

/* Sums and scalars are doubles in every precision. */
typedef struct __attribute__((aligned(16))) {
  double re, im;
} wide;

/* base/pass_sweeps.inc gives each one's formula. */
typedef enum {
  PASS_CLEAR,
  PASS_INVERT_DIAGONAL,
  PASS_SCRAMBLE,
  PASS_SQUARES,
  PASS_RESIDUAL,
  PASS_EXACT_RESIDUAL,
  PASS_NORM,
  PASS_START,
  PASS_FINISH,
  PASS_GMRES_SOLVE,
  PASS_GMRES_COMBINE,
  PASS_DOTS,
  PASS_CG_DOTS,

  PASS_CG_UPDATE, /* from here on, passes that do nothing once the round has ended */
  PASS_CG_RESIDUAL,
  PASS_CG_DIRECTION,
  PASS_BICGSTAB_HALF,
  PASS_BICGSTAB_RESIDUAL,
  PASS_BICGSTAB_DIRECTION,
  PASS_GMRES_PROJECT,
  PASS_GMRES_SUBTRACT,
  PASS_GMRES_SUBTRACT_AGAIN,
  PASS_GMRES_NORMALISE
} pass_kind;

typedef enum {
  ROUND_GOES_ON = 0,
  ROUND_MET_TARGET,
  ROUND_EXHAUSTED, /* GMRES's Krylov space cannot grow */
  ROUND_BROKE_DOWN,
  ROUND_INDEFINITE,
  ROUND_NOT_FINITE
} round_ending;

/* A round solves A e = r / unit, where r is the true residual and `unit` the power of two below its norm, so
 * that no square overflows or vanishes however b is scaled. `target` and `residual` are in that unit. */
typedef struct {
  wide rho, alpha, beta, omega;
  double target, residual;
  int64_t iterations; /* of this round; -1 until the method has begun */
  round_ending ending;
  bool turn_is_due; /* CG has stepped, and has yet to make its next direction */
  double terms;     /* the size of the terms that A x is summed from, not in that unit */
} round_state;

/* NULL where the method has no use for one. Without a preconditioner, y and z are what they would come of. */
typedef struct {
  char *x, *b, *r, *e; /* the workspace begins with x */
  char *best;          /* an earlier x, where that had a smaller residual */
  char *p, *q, *y, *z, *t, *shadow;
  char *basis;
  char *inverse_diagonal; /* NULL without Jacobi */
  int64_t stride;         /* bytes from one vector to the next */
  int count;              /* of the vectors from x on */
  int packs;              /* of each */
} pass_vectors;

/* GMRES's least-squares problem. */
typedef struct {
  wide *right_side; /* rotated; in the end, the solution */
  wide *cosines, *sines;
  wide *projections, *corrections; /* which add up to the new column of the Hessenberg matrix */
  wide *triangle;                  /* column j begins at j (j + 1) / 2 */
} least_squares;

/* What one pass hands to the next. Piece i's share of sum k is sums[k * pieces + i]. */
typedef struct {
  round_state *state;
  wide *sums;
  int sum_count;
} handover;

/* With 0-based, 32-bit columns. */
typedef struct {
  int64_t rows;
  const int64_t *offsets;
  const int32_t *columns;
  const void *values;
} pass_csr;

typedef struct {
  pass_kind kind;
  int pieces;
  bool backwards; /* a GPU sweeps from the far end, where the last kernel left its data in the L2 cache */
  handover from, to;
  pass_vectors vectors;
  least_squares gmres;

  /* For some kinds only. */
  const char *u, *v;
  int column; /* of GMRES's basis: the vector being made */
  double unit, target;
  bool keeps_x; /* as the best */
  pass_csr matrix;
} solver_pass;

/* Launches that a back end keeps from one solve to the next. */
typedef struct backend_replay backend_replay;

/* Queues one iteration: the same multiplies and passes every time. */
typedef weft_status iteration_callback(void *context);

typedef struct {
  /* How many pieces vectors of this many packs are cut into: a function of the device's model alone. */
  int (*pieces)(backend_engine *engine, int packs);
  weft_status (*run)(backend_engine *engine, weft_type type, const solver_pass *pass);

  /* NULL where work is complete when its call returns. `repeat` queues `count` iterations, which cost the
   * host least in multiples of REPLAY_ITERATIONS. It makes `*kept` if that is NULL. */
  weft_status (*repeat)(backend_engine *engine, backend_replay **kept, iteration_callback *iterate,
                        void *context, int count);
  void (*forget)(backend_replay *kept);
} pass_backend;

enum { REPLAY_ITERATIONS = 8 };

/* Whether the pass only decides, so that one piece does. */
static inline bool only_decides(pass_kind kind) { return kind == PASS_NORM || kind == PASS_GMRES_SOLVE; }

static inline int pass_groups(const solver_pass *pass) {
  return pass->kind == PASS_GMRES_PROJECT ? (pass->to.sum_count + GROUP_SUMS - 1) / GROUP_SUMS : 1;
}

#endif
