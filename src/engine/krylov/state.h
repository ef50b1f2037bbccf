/* What the solvers' sweeps hand to each other. Once one has decided that the cycle has ended, the method's
 * later ones change nothing: the result does not depend on how many more the host has queued. */
#ifndef WEFT_KRYLOV_STATE_H
#define WEFT_KRYLOV_STATE_H

#include "sweeps/define.h"

typedef enum {
  CYCLE_GOES_ON = 0,
  CYCLE_MET_TARGET,
  CYCLE_EXHAUSTED, /* the Krylov space cannot grow */
  CYCLE_BROKE_DOWN,
  CYCLE_INDEFINITE,
  CYCLE_NOT_FINITE
} cycle_ending;

enum { SCALARS = 5 };

/* A cycle solves A e = r / unit, where r is the true residual and `unit` the power of two below its norm, so
 * that no square overflows or vanishes however b is scaled. `target` and `residual` are in that unit. */
typedef struct {
  number64 scalar[SCALARS]; /* the method names these two, which a cycle starts with zero */
  int phase;
  cycle_ending ending;
  double target, residual;
  int64_t iterations; /* of this cycle; -1 until the method has begun */
  double terms;       /* the size of the terms that A x is summed from, not in that unit */
} krylov_state;

#ifdef PRECISION

/* The parameters of a decision and of a sweep, of which most use only some. */
#define UNUSED __attribute__((unused))
#define DECISION(name)                                                                                       \
  SWEEP_FUNCTION bool name(const arguments *v UNUSED, krylov_state *s, const number64 *totals UNUSED,        \
                           bool keeper UNUSED)
#define SWEEP(name)                                                                                          \
  SWEEP_FUNCTION void name(const arguments *v UNUSED, const krylov_state *s UNUSED,                          \
                           const number64 *totals UNUSED, share mine UNUSED, number64 *sums UNUSED)

/* For a kernel that only decides. */
SWEEP_FUNCTION void no_sweep(const void *v UNUSED, const krylov_state *s UNUSED,
                             const number64 *totals UNUSED, share mine UNUSED, number64 *sums UNUSED) {}

SWEEP_FUNCTION bool goes_on(const krylov_state *s) { return s->ending == CYCLE_GOES_ON; }

SWEEP_FUNCTION void end_if(krylov_state *s, bool condition, cycle_ending ending) {
  if (condition && s->ending == CYCLE_GOES_ON) s->ending = ending;
}

SWEEP_FUNCTION void count_iteration(krylov_state *s, double residual) {
  s->iterations++;
  s->residual = residual;
  end_if(s, !is_finite(residual), CYCLE_NOT_FINITE);
  end_if(s, residual <= s->target && s->iterations > 0, CYCLE_MET_TARGET);
}

/* `d` is a diagonal preconditioner, or NULL. */
SWEEP_FUNCTION pack load_diagonal(const char *d, int64_t i) { return d ? load(d, i) : zeros(); }

/* CG and MINRES need a positive one, and take the sizes of its entries, which are real. */
SWEEP_FUNCTION pack load_positive(const char *d, int64_t i) {
  pack loaded = load(d, i);
  for (int k = 0; k < PACK_PARTS; k++) loaded.part[k] = loaded.part[k] < 0 ? -loaded.part[k] : loaded.part[k];
  return loaded;
}

#endif

#endif
