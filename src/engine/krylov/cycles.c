#include "krylov/cycles.h"

#include <float.h>
#include <math.h>

#include "base/integers.h"
#include "krylov/vectors.h"

/* So many cycles in a row that do not lower the true residual end the solve. */
enum { MOST_SETBACKS = 3 };

/* A GPU is given a batch of iterations, and only then does the host look at the state. A look idles the GPU
 * for as long as several small iterations take, and each iteration past the end still costs its multiplies
 * and its preconditioner. */
enum { SMALL_NNZ = 1 << 22, FIRST_BATCH = 4, MOST_BATCH = 256, MOST_CALLBACK_BATCH = 4 };

/* The first may only have met a matrix that was not yet prepared. */
enum { MOST_REFUSALS = 2 };

typedef struct {
  solving *s;
  attempt *with;
  const weft_solve_options *options;
  weft_solve_result *result;
  double b_norm, tolerance;
  double aim;  /* what the method's own estimate is to reach */
  double unit; /* of this cycle */
  bool stopped;
  double best;                 /* the least true residual so far */
  double doubt, doubt_in_best; /* the noise that has been added to the last residual, and to that one */
  bool is_recorded;            /* an iteration of this solve */
  int refusals;                /* to record an iteration */
  csr_matrix exact;            /* made once rounding could matter */
} course;

static bool is_single(const course *c) { return is_single_type(c->s->solver->type); }

/* Rounding makes an error of about epsilon times the terms of A x. The noise allowed for is this many times
 * that. */
enum { NOISE_EPSILONS = 32, CLOSE_CALL_NOISES = 8, CLOSE_CALL_ITERATIONS = 8 };

static weft_status measure_exactly(course *c, double noise) {
  const weft_operator *a = c->s->a;
  krylov_state state;
  if (!a->table->entries) { /* so nothing below the rounding can be vouched for */
    c->result->residual = fmax(c->result->residual, noise / NOISE_EPSILONS);
    return WEFT_OK;
  }
  if (!c->exact.release) TRY(a->table->entries(a, c->s->engine, &c->exact));
  TRY(measure_exact_residual(c->s, &c->exact, &state));
  /* An x can be so large that twice the precision does not show its residual either. */
  const double hidden = noise * DBL_EPSILON;
  c->result->residual =
      hidden > fmax(c->tolerance, DBL_EPSILON * c->b_norm) ? fmax(state.residual, hidden) : state.residual;
  return WEFT_OK;
}

/* r = b - A x, and its norm. `met` says that the method's own estimate has just reached its aim. */
static weft_status measure_x(course *c, bool met) {
  krylov_state state;
  TRY(measure_residual(c->s, &state));
  const double residual = c->result->residual = state.residual;
  const double noise = NOISE_EPSILONS * (is_single(c) ? FLT_EPSILON : DBL_EPSILON) * state.terms;
  const bool is_clear = noise <= residual && noise <= fabs(residual - c->tolerance);
  c->doubt = 0;
  c->with->at_the_end = residual < noise;
  if (met) c->aim = c->tolerance / 2; /* if a cycle follows, the estimate has proved too low */
  if (is_clear || !isfinite(residual)) return WEFT_OK;

  /* An iteration or two settle a close call more cheaply than exact sums do. */
  const bool may_go_on =
      met && !c->stopped && c->result->iterations + CLOSE_CALL_ITERATIONS < c->options->max_iterations;
  if (!may_go_on || noise > fmin(residual, c->tolerance) / CLOSE_CALL_NOISES)
    return measure_exactly(c, noise);
  c->result->residual += c->doubt = noise;
  c->aim = c->tolerance - 3 * noise;
  return WEFT_OK;
}

static bool is_recordable(const course *c) {
  const weft_operator *m = c->s->solver->m;
  return c->s->a->recordable && (!m || m->recordable) && c->refusals < MOST_REFUSALS;
}

/* Nearly the iterations that are left if the residual goes on falling as it did from `before` to `now`, but
 * not many more than have been done. */
static int64_t batch_size(const course *c, const krylov_state *before, const krylov_state *now) {
  const weft_solver *solver = c->s->solver;
  if (!solver->device.table->sweeps->repeat) return 1;
  const double grain =
      is_recordable(c) && !applies_m(solver) && c->s->a->work < SMALL_NNZ ? REPLAY_ITERATIONS : 1;
  double wanted = fmin(is_recordable(c) ? MOST_BATCH : MOST_CALLBACK_BATCH,
                       2 * (fmax(grain, FIRST_BATCH / 2.0) + (double)now->iterations));
  if (now->residual < before->residual)
    wanted = fmin(wanted, 0.9 * (double)(now->iterations - before->iterations) *
                              log(now->target / now->residual) / log(now->residual / before->residual));
  return (int64_t)(grain * fmax(ceil(wanted / grain), 1));
}

static weft_status iterate_once(void *s) { return ((solving *)s)->solver->method->iterate(s); }

static weft_status queue_iterations(course *c, int count) {
  solving *s = c->s;
  const sweep_backend *sweeps = s->solver->device.table->sweeps;
  if (sweeps->repeat && !s->solver->method->restarts && is_recordable(c)) {
    const solving before = *s;
    bool refused = false;
    TRY(sweeps->repeat(s->engine->backend, &s->solver->replay, c->is_recorded ? NULL : iterate_once, s, count,
                       &refused));
    c->is_recorded = !refused;
    if (!refused) return WEFT_OK;
    c->refusals++;
    *s = before;
  }
  for (int i = 0; i < count; i++) TRY(iterate_once(s));
  return WEFT_OK;
}

static weft_status report(course *c, const krylov_state *now) {
  const weft_solve_options *options = c->options;
  reviewer *judge = c->with->reviewer;
  const int64_t total = c->result->iterations;
  if (options->progress && total % options->progress_interval == 0) {
    if (options->iterate) TRY(write_iterate(c->s, c->unit, options->iterate));
    c->stopped = options->progress(options->context, total, now->residual * c->unit / c->b_norm) != 0;
  }
  if (!c->stopped && judge && total >= judge->due && now->ending == CYCLE_GOES_ON)
    c->stopped = c->with->gave_up = judge->review(judge, total, now->residual * c->unit / c->tolerance);
  return WEFT_OK;
}

/* Iterates until the cycle ends, or `most` iterations are done, or the user or the reviewer says to stop. */
static weft_status iterate(course *c, int64_t most, krylov_state *now) {
  const weft_solve_options *options = c->options;
  const reviewer *judge = c->with->reviewer;
  krylov_state before = *now;
  while (now->ending == CYCLE_GOES_ON && now->iterations < most && !c->stopped) {
    int64_t *total = &c->result->iterations,
            count = smaller(batch_size(c, &before, now), most - now->iterations);
    if (options->progress)
      count = smaller(count, options->progress_interval - *total % options->progress_interval);
    if (judge && judge->due > *total) count = smaller(count, judge->due - *total);
    before = *now;
    TRY(queue_iterations(c, (int)count));
    TRY(read_state(c->s, now));
    *total += now->iterations - before.iterations;
    if (now->iterations > before.iterations) TRY(report(c, now));
  }
  return WEFT_OK;
}

/* The unit and its inverse are normal numbers. Past a gain of epsilon, a cycle's estimate means nothing. */
static weft_status start_cycle(course *c, krylov_state *state) {
  const bool single = is_single(c);
  const double smallest = single ? FLT_MIN : DBL_MIN;
  c->unit = fmin(fmax(ldexp(1, ilogb(c->result->residual)), smallest), 1 / smallest);
  const double residual = c->result->residual / c->unit;
  *state = (krylov_state){.target = fmax(c->aim / c->unit, (single ? FLT_EPSILON : DBL_EPSILON) * residual),
                          .residual = residual};
  TRY(queue_start(c->s, c->unit, state->target));
  return c->s->solver->method->begin(c->s);
}

/* A cycle that met a NaN leaves x as it was. */
static weft_status run_cycle(course *c, krylov_state *state) {
  const weft_solver *solver = c->s->solver;
  const int64_t left = c->options->max_iterations - c->result->iterations;
  TRY(start_cycle(c, state));
  TRY(iterate(c, solver->restart ? smaller(solver->restart, left) : left, state));
  if (state->ending != CYCLE_NOT_FINITE && state->iterations > 0) {
    const char *correction = vector_of(c->s, VECTOR_E);
    if (solver->method->correct) TRY(solver->method->correct(c->s, &correction));
    TRY(queue_finish(c->s, c->unit, correction, c->result->residual == c->best));
  }
  return measure_x(c, state->ending == CYCLE_MET_TARGET);
}

/* WEFT_SOLVE_UNFINISHED if another cycle is due. */
static weft_outcome verdict(const course *c, const krylov_state *last, int setbacks) {
  if (!isfinite(c->b_norm) || !isfinite(c->result->residual)) return WEFT_SOLVE_NOT_FINITE;
  if (c->result->residual <= c->tolerance) return WEFT_SOLVE_CONVERGED;
  if (c->s->solver->m && c->s->solver->m->singular_row >= 0) return WEFT_SOLVE_ZERO_DIAGONAL;
  if (last->ending == CYCLE_NOT_FINITE) return WEFT_SOLVE_NOT_FINITE;
  if (last->ending == CYCLE_INDEFINITE) return WEFT_SOLVE_INDEFINITE;
  if (c->stopped) return WEFT_SOLVE_STOPPED;
  if (last->ending == CYCLE_BROKE_DOWN && (last->iterations == 0 || setbacks == MOST_SETBACKS))
    return WEFT_SOLVE_BREAKDOWN;
  if (c->result->iterations >= c->options->max_iterations) return WEFT_SOLVE_ITERATION_LIMIT;
  return setbacks == MOST_SETBACKS ? WEFT_SOLVE_STAGNATED : WEFT_SOLVE_UNFINISHED;
}

static weft_status measure_start(course *c) {
  krylov_state state;
  TRY(measure_b(c->s, &state));
  c->result->residual = c->b_norm = state.residual;
  c->aim = c->tolerance = fmax(c->options->rtol * c->b_norm, c->options->atol);
  if (!c->with->guess) return WEFT_OK;
  return c->b_norm == 0 ? queue_clear(c->s) : measure_x(c, false);
}

/* Leaves the best in x. If that was a close call, its residual has yet to be measured without the doubt. */
static weft_status return_to_best(course *c) {
  solving *s = c->s;
  if (isfinite(c->best) && c->result->residual != c->best)
    TRY(engine_copy(s->engine, vector_of(s, VECTOR_X), vector_of(s, VECTOR_BEST),
                    (size_t)s->solver->vector_bytes));
  c->result->residual = c->best - c->doubt_in_best;
  if (c->doubt_in_best == 0 || c->result->outcome == WEFT_SOLVE_CONVERGED) return WEFT_OK;
  TRY(measure_exactly(c, c->doubt_in_best));
  if (c->result->residual <= c->tolerance) c->result->outcome = WEFT_SOLVE_CONVERGED;
  return WEFT_OK;
}

static weft_status run_cycles(course *c) {
  weft_solve_result *result = c->result;
  krylov_state last = {0};
  TRY(measure_start(c));
  c->best = result->residual;
  const bool starts_finite = isfinite(c->b_norm) && isfinite(c->best);
  for (int setbacks = 0; !(result->outcome = verdict(c, &last, setbacks));) {
    TRY(run_cycle(c, &last));
    setbacks = result->residual < c->best ? 0 : setbacks + 1;
    if (result->residual <= c->best) c->doubt_in_best = c->doubt;
    c->best = fmin(c->best, result->residual);
  }
  c->with->at_the_end = !starts_finite || (c->with->at_the_end && result->outcome == WEFT_SOLVE_STAGNATED &&
                                           c->best < c->b_norm / 1024);
  TRY(return_to_best(c));
  result->relative_residual = c->b_norm == 0 ? 0 : result->residual / c->b_norm;
  return WEFT_OK;
}

/* The padding is cleared first, since the last solve may have left a NaN even there. */
static weft_status solve(course *c) {
  solving *s = c->s;
  const size_t bytes = (size_t)s->solver->rows * weft_type_size(s->solver->type);
  TRY(operator_prepare(s->a, s->engine));
  TRY(operator_prepare(s->solver->m, s->engine));
  TRY(queue_clear(s));
  TRY(engine_transfer(s->engine, vector_of(s, VECTOR_B), c->with->b, bytes));
  if (c->with->guess) TRY(engine_transfer(s->engine, vector_of(s, VECTOR_X), c->with->guess, bytes));
  return run_cycles(c);
}

weft_status solve_in_cycles(solving *s, attempt *with, weft_solve_result *result) {
  course c = {s, with, with->options, result, .stopped = false};
  with->gave_up = with->at_the_end = false;
  const weft_status status = solve(&c);
  csr_drop(s->engine, &c.exact);
  return status;
}
