/* The pairs of a method and a preconditioner that a solver may use, from the cheapest to the strongest, and
 * when to move between them. Costs are counts of entries read, with a launch counted as so many; nothing is
 * timed. */
#ifndef WEFT_AUTOMATIC_LADDER_H
#define WEFT_AUTOMATIC_LADDER_H

#include <stdbool.h>
#include <weft/solver.h>

typedef struct {
  weft_method method;
  weft_preconditioner preconditioner;
  int fill, restart;

  bool tried, failed;
  bool outlasted;        /* it was gone back to once, in vain */
  double iteration_cost; /* known once it has been tried */
  double patience;       /* what it may spend in one solve before it is reviewed */
} rung;

/* What is known of the system. */
typedef struct {
  int64_t rows, work, launch_work, setup_weight;
  bool has_entries, is_real;
  bool symmetric, preconditioner_symmetric, diagonal_has_one_sign;
} system_traits;

enum { MOST_RUNGS = 10, NO_RUNG = -1 };

typedef struct {
  system_traits traits;
  rung rungs[MOST_RUNGS];
  int count, current;
} ladder;

/* With a method and a preconditioner that are both named, it has one rung. */
void ladder_plan(ladder *self, const system_traits *traits, const weft_solver_options *asked);

/* With a preconditioner whose application has that work and those launches; both are 0 if it is fused. */
double iteration_cost(const system_traits *traits, weft_method name, double work, double launches);

/* How the current rung is doing in this solve. */
typedef struct {
  double done, needed, allowed; /* iterations: so far, foreseen, and before the limit */
} progress;

/* The rung to move to, or NO_RUNG. It may be the current one, if that counts as untried. */
int ladder_review(ladder *self, progress so_far);

/* Marks the current rung as failed, and gives the next, or NO_RUNG. */
int ladder_fail(ladder *self, weft_outcome outcome);

#endif
