#include "automatic/ladder.h"

#include <math.h>

#include "automatic/named.h"
#include "krylov/workspace.h"

/* What is assumed of a preconditioner that has not been tried. */
typedef struct {
  double setup, application; /* in multiplies */
  double setup_launches, launches;
  double iterations; /* where it suits the matrix */
  double gain;       /* where it does not: how many of Jacobi's iterations one of its own is worth */
  double stake;      /* the share of its cost that must have been spent without it, since it may be no help */
} prospect;

static prospect prospect_of(const system_traits *traits, const rung *r) {
  const double levels = log((double)traits->rows / 64 + 2) / log(10), growth = 1 + r->fill;
  const double chain = growth * sqrt((double)traits->rows); /* of rows that wait for each other */
  if (r->preconditioner == WEFT_PRECONDITIONER_AMG)
    return (prospect){150, 6, 1200 * levels, 10 * levels, 15, 5, 0};
  if (is_factorisation(r->preconditioner))
    return (prospect){60 * growth * growth,
                      2 * growth,
                      500 + 4 * chain,
                      chain / 2,
                      100 / growth,
                      3 * growth,
                      r->preconditioner == WEFT_PRECONDITIONER_IC ? 2 : 0.25};
  return (prospect){.iterations = fmin((double)traits->rows, 2000), .gain = 1, .stake = 8};
}

static bool needs_symmetry(weft_method name) { return name == WEFT_METHOD_CG || name == WEFT_METHOD_MINRES; }

/* Of the steps that "auto" would take, those that the user's choices leave. */
static void add(ladder *self, const weft_solver_options *asked, weft_method name,
                weft_preconditioner preconditioner, int fill) {
  rung made = {.method = name, .preconditioner = preconditioner, .fill = fill};
  if (asked->method != WEFT_METHOD_AUTO) made.method = asked->method;
  if (asked->preconditioner != WEFT_PRECONDITIONER_AUTO) {
    made.preconditioner = asked->preconditioner;
    made.fill = asked->fill;
  } else if (!self->traits.has_entries) {
    made = (rung){.method = made.method};
  } else if (needs_symmetry(made.method) && preconditioner == WEFT_PRECONDITIONER_ILU) {
    return;
  }
  for (const rung *r = self->rungs; r < self->rungs + self->count; r++)
    if (r->method == made.method && r->preconditioner == made.preconditioner && r->fill == made.fill) return;
  self->rungs[self->count++] = made;
}

/* The last resort is GMRES with a basis of up to so many entries. With all its vectors it solves any system.
 */
#define LAST_BASIS_ENTRIES 0x1p25

void ladder_plan(ladder *self, const system_traits *traits, const weft_solver_options *asked) {
  const bool symmetric = asked->method == WEFT_METHOD_AUTO
                             ? traits->symmetric && traits->preconditioner_symmetric
                             : needs_symmetry(asked->method);
  const bool may_be_definite = traits->diagonal_has_one_sign;
  const weft_method first = !symmetric        ? WEFT_METHOD_BICGSTAB
                            : may_be_definite ? WEFT_METHOD_CG
                                              : WEFT_METHOD_MINRES;
  *self = (ladder){.traits = *traits};
  add(self, asked, first, WEFT_PRECONDITIONER_JACOBI, 0);
  if (may_be_definite && traits->is_real) add(self, asked, first, WEFT_PRECONDITIONER_AMG, 0);
  if (may_be_definite && symmetric) add(self, asked, first, WEFT_PRECONDITIONER_IC, 0);
  if (symmetric) add(self, asked, WEFT_METHOD_MINRES, WEFT_PRECONDITIONER_JACOBI, 0);
  if (may_be_definite && traits->is_real) add(self, asked, WEFT_METHOD_BICGSTAB, WEFT_PRECONDITIONER_AMG, 0);
  for (int fill = 0; fill <= 4; fill += fill ? fill : 1)
    add(self, asked, WEFT_METHOD_GMRES, WEFT_PRECONDITIONER_ILU, fill);
  add(self, asked, WEFT_METHOD_GMRES, WEFT_PRECONDITIONER_JACOBI, 0);
  for (int i = 0; i < self->count; i++) self->rungs[i].restart = asked->restart;
  if (self->count > 1 && !asked->restart && asked->method == WEFT_METHOD_AUTO)
    self->rungs[self->count - 1].restart =
        (int)fmax(fmin(LAST_BASIS_ENTRIES / ((double)traits->rows + 1), WEFT_MAX_RESTART), DEFAULT_RESTART);
}

double iteration_cost(const system_traits *traits, weft_method name, double work, double launches) {
  const method *m = method_of(name);
  const double launch = (double)traits->launch_work;
  return m->multiplies * ((double)traits->work + work + (1 + launches) * launch) + m->sweeps * launch +
         m->moves * (double)traits->rows;
}

static bool is_open(const rung *r) { return !r->tried && !r->failed; }

/* Half of the set-up counts, since a solver is often used again. */
static double expected_cost(const system_traits *traits, const rung *r) {
  const prospect p = prospect_of(traits, r);
  const double multiply = (double)traits->work + 5 * (double)traits->rows;
  return (p.setup * (double)traits->setup_weight * multiply +
          p.setup_launches * (double)traits->launch_work) /
             2 +
         p.iterations * iteration_cost(traits, r->method, p.application * multiply, p.launches);
}

static double cost_for_gain(const ladder *self, const rung *r) {
  return r->iteration_cost / prospect_of(&self->traits, r).gain;
}

/* Of the others that have been tried and have not failed, the one whose iterations are the best value. */
static int best_other(const ladder *self, bool even_if_outlasted) {
  int best = NO_RUNG;
  for (int i = 0; i < self->count; i++) {
    const rung *r = &self->rungs[i];
    if (i == self->current || !r->tried || r->failed || (r->outlasted && !even_if_outlasted)) continue;
    if (best == NO_RUNG || cost_for_gain(self, r) < cost_for_gain(self, &self->rungs[best])) best = i;
  }
  return best;
}

/* While CG goes on, the matrix is definite, and no other method would do better. */
static int next_open(const ladder *self, bool keeps_cg) {
  for (int i = 0; i < self->count; i++)
    if (is_open(&self->rungs[i]) && (!keeps_cg || self->rungs[i].method == WEFT_METHOD_CG)) return i;
  return NO_RUNG;
}

/* Whether the current rung would reach the iteration limit, and that one need not. */
static bool saves_from_limit(const ladder *self, progress so_far, int next) {
  return next != NO_RUNG && so_far.needed > so_far.allowed && 4 * so_far.done > so_far.allowed &&
         prospect_of(&self->traits, &self->rungs[next]).iterations <= so_far.allowed;
}

static bool pays(const ladder *self, progress so_far, int next) {
  if (next == NO_RUNG) return false;
  const double iteration = self->rungs[self->current].iteration_cost,
               cost = expected_cost(&self->traits, &self->rungs[next]);
  return so_far.needed * iteration > cost &&
         so_far.done * iteration >= prospect_of(&self->traits, &self->rungs[next]).stake * cost;
}

/* Of a rung that has been paid for. CG's residual often stalls early on, which a forecast takes for its pace.
 */
enum { LEAST_TRIAL = 64 };

int ladder_review(ladder *self, progress so_far) {
  rung *now = &self->rungs[self->current];
  const bool is_cg = now->method == WEFT_METHOD_CG;
  const int other = best_other(self, false), next = next_open(self, is_cg);
  if (saves_from_limit(self, so_far, next_open(self, false))) return next_open(self, false);
  if (so_far.done * now->iteration_cost < now->patience) return NO_RUNG;
  if (now->patience > 0) { /* so the one that it replaced is wanted after all */
    now->patience = 0;
    now->outlasted = true;
    if (other != NO_RUNG) return other;
  }
  if (pays(self, so_far, next)) return next;
  const double usual = prospect_of(&self->traits, now).iterations;
  const bool suits = so_far.done < fmax(2 * usual, LEAST_TRIAL) || so_far.needed < 16 * usual;
  if (suits || !is_cg || other == NO_RUNG ||
      cost_for_gain(self, &self->rungs[other]) > cost_for_gain(self, now))
    return NO_RUNG;
  self->rungs[other].patience = 2 * so_far.needed * now->iteration_cost;
  return other;
}

/* If CG finds the matrix itself not to be definite, no preconditioner helps it. */
int ladder_fail(ladder *self, weft_outcome outcome) {
  rung *now = &self->rungs[self->current];
  const bool rules_out_cg =
      outcome == WEFT_SOLVE_INDEFINITE && now->preconditioner <= WEFT_PRECONDITIONER_JACOBI;
  now->failed = true;
  for (rung *r = self->rungs; r < self->rungs + self->count; r++)
    r->failed |= rules_out_cg && r->method == WEFT_METHOD_CG;
  const int back = best_other(self, true), next = next_open(self, false);
  return next == NO_RUNG || (back != NO_RUNG && self->rungs[back].method == WEFT_METHOD_CG) ? back : next;
}
