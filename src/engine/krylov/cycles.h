/* The driver of every method. A solve is a series of cycles. Each runs the method on the true residual and
 * adds what it finds to x, and then the residual is computed anew. Usually one is enough, unless the method
 * restarts. */
#ifndef WEFT_KRYLOV_CYCLES_H
#define WEFT_KRYLOV_CYCLES_H

#include "krylov/solver.h"

/* Is told the method's estimate of the residual, over the tolerance, once `due` iterations are done. It moves
 * `due` on, or returns true to end the solve as stopped. */
typedef struct reviewer {
  bool (*review)(struct reviewer *self, int64_t iterations, double excess);
  int64_t due;
} reviewer;

typedef struct {
  const void *b, *guess;             /* in host or device memory; NULL is a guess of zero */
  const weft_solve_options *options; /* checked, and with their defaults filled in */
  reviewer *reviewer;                /* or NULL */

  bool gave_up;    /* the reviewer stopped it */
  bool at_the_end; /* no other method could do better: b is not finite, or the residual is down to rounding */
} attempt;

/* Leaves in the workspace's x the vector with the least residual, among the guess and those that the cycles
 * ended with. It adds to the result's iterations, which count towards the limit. */
weft_status solve_in_cycles(solving *s, attempt *with, weft_solve_result *result);

#endif
