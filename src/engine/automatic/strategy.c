#include "automatic/strategy.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "automatic/forecast.h"
#include "automatic/named.h"
#include "base/memory.h"
#include "krylov/symmetry.h"
#include "krylov/workspace.h"
#include "preconditioners/jacobi.h"

typedef struct strategy {
  weft_solver_options asked; /* its near-null vectors are in the store, if they are needed later */
  array_store *store;
  ladder ladder;
  bool has_failed; /* the last solve, which may have had a bad b: what it learnt does not count */
  char reason[sizeof((weft_solver_facts *)0)->reason];
} strategy;

static bool chooses_method(const strategy *self) { return self->asked.method == WEFT_METHOD_AUTO; }
static bool chooses_m(const strategy *self) { return self->asked.preconditioner == WEFT_PRECONDITIONER_AUTO; }
static rung *current(strategy *self) { return &self->ladder.rungs[self->ladder.current]; }

/* Adds to the reason. If that is full, its older half goes. */
__attribute__((format(printf, 2, 3))) static void say(strategy *self, const char *format, ...) {
  enum { LONGEST_CLAUSE = 160 };
  va_list values;
  const char *later = strstr(self->reason + strlen(self->reason) / 2, "; ");
  if (strlen(self->reason) + LONGEST_CLAUSE > sizeof self->reason && later)
    memmove(self->reason, later + 2, strlen(later + 2) + 1);
  const size_t used = strlen(self->reason);
  va_start(values, format);
  (void)vsnprintf(self->reason + used, sizeof self->reason - used, format, values);
  va_end(values);
}

static void say_rung(strategy *self, const rung *r) {
  say(self, ", so %s", weft_method_name(r->method));
  if (r->preconditioner) say(self, " with %s", weft_preconditioner_name(r->preconditioner));
  if (is_factorisation(r->preconditioner)) say(self, "(%d)", r->fill);
}

/* GMRES applies its preconditioner to a sum, and takes that for the sum of what it gave before. */
static weft_status make_m(const solving *s, const rung *r, weft_operator **m) {
  const strategy *self = s->solver->strategy;
  weft_solver_options options = self->asked;
  options.preconditioner = r->preconditioner;
  options.fill = r->fill;
  if (r->preconditioner == WEFT_PRECONDITIONER_JACOBI)
    return jacobi_create(s->engine, s->a, chooses_m(self), m);
  return r->preconditioner
             ? named_preconditioner(s->engine, s->a, &options, r->method != WEFT_METHOD_GMRES, m)
             : WEFT_OK;
}

static void settle_on(const solving *s, int index, weft_operator *m) {
  weft_solver *solver = s->solver;
  ladder *l = &solver->strategy->ladder;
  rung *r = &l->rungs[l->current = index];
  solver_use(solver, r->method, r->restart, m);
  r->tried = true;
  const bool is_applied = m && !m->diagonal;
  r->iteration_cost = iteration_cost(&l->traits, r->method, is_applied ? (double)m->work : 0,
                                     is_applied ? fmax((double)m->launches, 1) : 0);
}

/* On failure the solver keeps its pair. Moving to the current rung makes its preconditioner anew. */
static weft_status move_to(const solving *s, int index) {
  strategy *self = s->solver->strategy;
  const rung *from = current(self), *to = &self->ladder.rungs[index];
  const bool keeps_m = to != from && to->preconditioner == from->preconditioner && to->fill == from->fill &&
                       to->preconditioner != WEFT_PRECONDITIONER_AMG;
  weft_operator *made = NULL;
  if (!keeps_m) TRY(make_m(s, to, &made));
  settle_on(s, index, keeps_m ? s->solver->m : made);
  if (made) counted_release(&made->owners);
  return WEFT_OK;
}

/* The solver has the preconditioner of a first rung. */
static weft_status study(solving *s, system_traits *traits) {
  weft_solver *solver = s->solver;
  const strategy *self = solver->strategy;
  const weft_preconditioner name = self->asked.preconditioner;
  const bool has_jacobi = solver->m && (name == WEFT_PRECONDITIONER_JACOBI || chooses_m(self));
  *traits = (system_traits){.rows = solver->rows,
                            .work = s->a->work,
                            .launch_work = solver->device.table->sweeps->launch_work,
                            .setup_weight = solver->device.table->sweeps->setup_weight,
                            .has_entries = s->a->table->entries,
                            .is_real = !is_complex_type(solver->type),
                            .preconditioner_symmetric = name != WEFT_PRECONDITIONER_ILU,
                            .diagonal_has_one_sign = !has_jacobi || jacobi_has_one_sign(solver->m)};
  if (!chooses_method(self)) return WEFT_OK;
  TRY(solver_fit(s->engine, solver));
  TRY(probe_symmetry(s, s->a, &traits->symmetric));
  if (!traits->symmetric || name != WEFT_PRECONDITIONER_CALLBACK || solver->m->singular_row >= 0)
    return WEFT_OK;
  return probe_symmetry(s, solver->m, &traits->preconditioner_symmetric);
}

static void start_ladder(const solving *s, const system_traits *traits) {
  strategy *self = s->solver->strategy;
  ladder_plan(&self->ladder, traits, &self->asked);
  self->has_failed = false;
  settle_on(s, 0, s->solver->m);
  self->reason[0] = '\0';
  if (!chooses_method(self))
    say(self, chooses_m(self) ? "the options name the method" : "the options name both");
  else if (!traits->symmetric || !traits->preconditioner_symmetric)
    say(self, "the %s is not symmetric", traits->symmetric ? "preconditioner" : "matrix");
  else
    say(self, "the matrix is symmetric, and %s",
        traits->diagonal_has_one_sign ? "may be definite" : "its diagonal shows that it is not definite");
  say_rung(self, current(self));
}

static weft_status keep_near_null(const solving *s) {
  strategy *self = s->solver->strategy;
  const size_t bytes = (size_t)s->a->rows * (size_t)self->asked.near_null_count * weft_type_size(s->a->type);
  const void *given = self->asked.near_null;
  void *kept = NULL;
  if (!given) return WEFT_OK;
  TRY(store_create(s->engine, &self->store));
  TRY(store_take(s->engine, self->store, bytes, &kept));
  self->asked.near_null = kept;
  return engine_transfer(s->engine, kept, given, bytes);
}

/* Gives the solver what the first rung of any ladder has, and then plans one. */
static weft_status start_over(solving *s, weft_operator *own) {
  const strategy *self = s->solver->strategy;
  const weft_preconditioner cheapest =
      s->a->table->entries ? WEFT_PRECONDITIONER_JACOBI : WEFT_PRECONDITIONER_NONE;
  const rung first = {.method = chooses_method(self) ? WEFT_METHOD_CG : self->asked.method,
                      .preconditioner = chooses_m(self) ? cheapest : self->asked.preconditioner,
                      .fill = self->asked.fill};
  weft_operator *made = NULL;
  system_traits traits;
  if (!own) TRY(make_m(s, &first, &made));
  solver_use(s->solver, first.method, self->asked.restart, own ? own : made);
  if (made) counted_release(&made->owners);
  const weft_status status = study(s, &traits);
  start_ladder(s, &traits);
  return status == WEFT_OK ? solver_fit(s->engine, s->solver) : status;
}

weft_status strategy_begin(solving *s, const weft_solver_options *options, weft_operator *own) {
  weft_solver *solver = s->solver;
  TRY(ALLOCATE_ZEROED(solver->strategy, 1));
  solver->strategy->asked = *options;
  if (own) solver->strategy->asked.preconditioner = WEFT_PRECONDITIONER_CALLBACK;
  solver->either_sign = chooses_method(solver->strategy);
  TRY(keep_near_null(s));
  return start_over(s, own);
}

void strategy_destroy(strategy *self) {
  if (self) store_release(self->store);
  free(self);
}

/* A solver that has climbed stays on its rung if the matrix is as symmetric as it was, and learns the rest
 * anew. A multigrid counts as untried, since its coarsening may no longer suit. */
weft_status strategy_update(solving *s) {
  strategy *self = s->solver->strategy;
  ladder *l = &self->ladder;
  weft_operator *m = s->solver->m;
  system_traits traits = l->traits;
  const weft_status updated = m && m->table->update ? m->table->update(m, s->engine, s->a) : WEFT_OK;
  if (updated != WEFT_OK) return chooses_m(self) && l->current > 0 ? start_over(s, NULL) : updated;
  if (l->current == 0) {
    TRY(study(s, &traits));
    start_ladder(s, &traits);
    return WEFT_OK;
  }
  if (chooses_method(self)) {
    TRY(solver_fit(s->engine, s->solver));
    TRY(probe_symmetry(s, s->a, &traits.symmetric));
  }
  if (traits.symmetric != l->traits.symmetric) return start_over(s, chooses_m(self) ? NULL : m);
  for (rung *r = current(self); r < l->rungs + l->count; r++) {
    r->failed = false;
    r->tried = r == current(self) && !(chooses_m(self) && r->preconditioner == WEFT_PRECONDITIONER_AMG);
  }
  return WEFT_OK;
}

/* A preconditioner that cannot be had for this matrix is passed over. Leaves NO_RUNG if none is left. */
static weft_status climb(solving *s, int *next, bool may_stay) {
  strategy *self = s->solver->strategy;
  ladder *l = &self->ladder;
  while (*next != NO_RUNG) {
    say_rung(self, &l->rungs[*next]);
    const weft_status status = move_to(s, *next);
    if (status != WEFT_ERROR_MEMORY && status != WEFT_ERROR_UNSUPPORTED && status != WEFT_ERROR_ARGUMENT)
      return status;
    say(self, "; that could not be made (%.100s)", weft_last_error());
    l->rungs[*next].failed = true;
    if (may_stay) return WEFT_OK;
    *next = ladder_fail(l, WEFT_SOLVE_UNFINISHED);
  }
  return WEFT_OK;
}

/* Leaves the answer in the workspace's x. */
static weft_status solve_by_rungs(solving *s, array_store **passing, attempt with,
                                  weft_solve_result *result) {
  strategy *self = s->solver->strategy;
  ladder *l = &self->ladder;
  const size_t bytes = (size_t)s->solver->rows * weft_type_size(s->solver->type);
  void *guess = NULL;
  for (;;) {
    const int64_t first = result->iterations;
    forecaster ahead = forecaster_of(l, first, with.options->max_iterations);
    with.reviewer = l->count > 1 ? &ahead.common : NULL;
    *s = (solving){.engine = s->engine, .solver = s->solver, .a = s->a};
    TRY(solver_fit(s->engine, s->solver));
    TRY(solve_in_cycles(s, &with, result));
    const weft_outcome outcome = result->outcome;
    const bool is_final = outcome == WEFT_SOLVE_CONVERGED ||
                          (outcome == WEFT_SOLVE_STOPPED && !with.gave_up) || with.at_the_end;
    if (is_final || l->count == 1) return WEFT_OK;
    if (result->iterations >= with.options->max_iterations) {
      if (with.gave_up) result->outcome = WEFT_SOLVE_ITERATION_LIMIT;
      return WEFT_OK;
    }
    if (with.gave_up)
      say(self, "; after %.0f iterations that seemed to need %.0f more", ahead.so_far.done,
          ahead.so_far.needed);
    else
      say(self, "; after %" PRId64 " iterations that ended as \"%s\"", result->iterations - first,
          weft_outcome_name(outcome));
    int next = with.gave_up ? ahead.choice : ladder_fail(l, outcome);
    TRY(climb(s, &next, with.gave_up));
    if (next == NO_RUNG) return WEFT_OK;
    if (!guess) TRY(store_create(s->engine, passing));
    if (!guess) TRY(store_take(s->engine, *passing, bytes, &guess));
    TRY(engine_copy(s->engine, guess, vector_of(s, VECTOR_X), bytes));
    with.guess = guess;
  }
}

weft_status strategy_solve(solving *s, const void *b, void *x, const weft_solve_options *options,
                           weft_solve_result *result) {
  strategy *self = s->solver->strategy;
  const size_t bytes = (size_t)s->solver->rows * weft_type_size(s->solver->type);
  array_store *passing = NULL;
  /* This refuses a capture before anything is added to it. */
  TRY(s->engine->device.table->synchronize(s->engine->backend));
  if (self->has_failed) TRY(start_over(s, chooses_m(self) ? NULL : s->solver->m));
  weft_status status = solve_by_rungs(
      s, &passing, (attempt){.b = b, .guess = options->use_guess ? x : NULL, .options = options}, result);
  if (status == WEFT_OK) status = engine_transfer(s->engine, x, vector_of(s, VECTOR_X), bytes);
  for (const rung *r = self->ladder.rungs; r < self->ladder.rungs + self->ladder.count; r++)
    self->has_failed |= r->failed && result->outcome != WEFT_SOLVE_CONVERGED;
  store_release(passing);
  return status;
}

void strategy_describe(const weft_solver *solver, weft_solver_facts *facts) {
  const rung *now = current(solver->strategy);
  *facts = (weft_solver_facts){.method = now->method,
                               .preconditioner = now->preconditioner,
                               .workspace_bytes = solver->store ? solver->store->kept.bytes : 0};
  memcpy(facts->reason, solver->strategy->reason, sizeof facts->reason);
  if (solver->m && solver->m->table->describe) solver->m->table->describe(solver->m, facts);
}
