#include "solvers/rounds.h"

#include <float.h>
#include <math.h>

/* So many rounds in a row that do not lower the true residual end the solve. */
enum { MOST_SETBACKS = 3 };

/* A GPU is given a batch of iterations, and only then does the host look at the state. A look idles the GPU
 * for as long as several small iterations take, and each iteration past the end still costs its multiplies
 * and the user's preconditioner. */
enum { SMALL_NNZ = 1 << 22, MOST_BATCH = 256, MOST_CALLBACK_BATCH = 4 };

typedef struct {
  solving *s;
  const weft_solve_options *options;
  weft_solve_result *result;
  double b_norm, tolerance;
  double aim;  /* what the method's own estimate is to reach */
  double unit; /* of this round */
  bool stopped;
  double best;    /* the least true residual so far */
  csr_copy exact; /* made once rounding could matter */
} course;

static int64_t least(int64_t a, int64_t b) { return a < b ? a : b; }

static bool is_single(const course *c) { return real_type(c->s->solver->type) == WEFT_F32; }

static weft_status measure_exactly(course *c, double noise) {
  solver_pass pass = pass_of(c->s, PASS_EXACT_RESIDUAL, NORM_SUMS);
  round_state state;
  if (!c->exact.offsets) TRY(csr_copy_make(c->s, &c->exact));
  pass.matrix = c->exact.view;
  TRY(queue_pass(c->s, pass));
  TRY(read_norm(c->s, &state));
  /* An x can be so large that twice the precision does not show its residual either. */
  const double hidden = noise * DBL_EPSILON;
  c->result->residual =
      hidden > fmax(c->tolerance, DBL_EPSILON * c->b_norm) ? fmax(state.residual, hidden) : state.residual;
  return WEFT_OK;
}

/* r = b - A x, and its norm. Rounding makes an error of about epsilon times the terms of A x, which a
 * multiply by a scrambled x measures. The noise allowed for is some 30 times that. */
static weft_status measure_x(course *c) {
  enum { NOISE_EPSILONS = 32 };
  solving *s = c->s;
  const pass_vectors *v = &s->solver->common.vectors;
  round_state state;
  TRY(queue_pass(s, pass_of(s, PASS_SCRAMBLE, 0)));
  TRY(queue_multiply(s, v->e, v->q));
  TRY(queue_pass(s, pass_of(s, PASS_SQUARES, NORM_SUMS)));
  TRY(queue_multiply(s, v->x, v->q));
  TRY(queue_pass(s, pass_of(s, PASS_RESIDUAL, NORM_SUMS)));
  TRY(read_norm(s, &state));
  const double residual = c->result->residual = state.residual;
  const double noise = NOISE_EPSILONS * (is_single(c) ? FLT_EPSILON : DBL_EPSILON) * state.terms;
  const bool is_clear = noise <= residual && noise <= fabs(residual - c->tolerance);
  return is_clear || !isfinite(residual) ? WEFT_OK : measure_exactly(c, noise);
}

/* Nearly the iterations that are left if the residual goes on falling as it did from `before` to `now`, but
 * not many more than have been done. */
static int64_t batch_size(const solving *s, const round_state *before, const round_state *now) {
  if (!s->solver->backend->repeat) return 1;
  const bool callback = s->solver->options.precondition != NULL;
  const double grain = !callback && s->a->facts.nnz < SMALL_NNZ ? REPLAY_ITERATIONS : 1;
  double wanted = fmin(callback ? MOST_CALLBACK_BATCH : MOST_BATCH, 2 * (grain + (double)now->iterations));
  if (now->residual < before->residual)
    wanted = fmin(wanted, 0.9 * (double)(now->iterations - before->iterations) *
                              log(now->target / now->residual) / log(now->residual / before->residual));
  return (int64_t)(grain * fmax(ceil(wanted / grain), 1));
}

/* GMRES's iterations differ from each other, and the user's preconditioner may do anything. */
static weft_status queue_iterations(solving *s, int count) {
  weft_solver *solver = s->solver;
  iteration_callback *iterate = method_of(solver)->iterate;
  if (solver->backend->repeat && solver->options.method != WEFT_METHOD_GMRES && !solver->options.precondition)
    return solver->backend->repeat(s->engine->backend, &solver->replay, iterate, s, count);
  for (int i = 0; i < count; i++) TRY(iterate(s));
  return WEFT_OK;
}

/* Iterates until the round ends, or `most` iterations are done, or the user says to stop. */
static weft_status iterate(course *c, int64_t most, round_state *now) {
  const weft_solve_options *options = c->options;
  round_state before = *now;
  while (now->ending == ROUND_GOES_ON && now->iterations < most && !c->stopped) {
    int64_t *total = &c->result->iterations,
            count = least(batch_size(c->s, &before, now), most - now->iterations);
    if (options->progress)
      count = least(count, options->progress_interval - *total % options->progress_interval);
    before = *now;
    TRY(queue_iterations(c->s, (int)count));
    TRY(read_state(c->s, now));
    *total += now->iterations - before.iterations;
    if (options->progress && now->iterations > before.iterations && *total % options->progress_interval == 0)
      c->stopped = options->progress(options->context, *total, now->residual * c->unit / c->b_norm) != 0;
  }
  return WEFT_OK;
}

/* The unit and its inverse are normal numbers. Past a gain of epsilon, a round's estimate means nothing. */
static weft_status start_round(course *c, round_state *state) {
  const bool single = is_single(c);
  const double smallest = single ? FLT_MIN : DBL_MIN;
  solver_pass start = pass_of(c->s, PASS_START, 0);
  start.unit = c->unit = fmin(fmax(ldexp(1, ilogb(c->result->residual)), smallest), 1 / smallest);
  start.target =
      fmax(c->aim / c->unit, (single ? FLT_EPSILON : DBL_EPSILON) * (c->result->residual / c->unit));
  *state = (round_state){.target = start.target, .residual = c->result->residual / c->unit};
  TRY(queue_pass(c->s, start));
  return method_of(c->s->solver)->begin(c->s);
}

/* A round that met a NaN leaves x as it was. */
static weft_status run_round(course *c, round_state *state) {
  const int restart = c->s->solver->options.restart;
  const int64_t left = c->options->max_iterations - c->result->iterations;
  TRY(start_round(c, state));
  TRY(iterate(c, restart ? least(restart, left) : left, state));
  if (state->ending != ROUND_NOT_FINITE && state->iterations > 0) {
    solver_pass finish = pass_of(c->s, PASS_FINISH, 0);
    finish.unit = c->unit;
    finish.keeps_x = c->result->residual == c->best;
    TRY(method_of(c->s->solver)->correct(c->s, &finish.u));
    TRY(queue_pass(c->s, finish));
  }
  return measure_x(c);
}

/* WEFT_SOLVE_UNFINISHED if another round is due. */
static weft_outcome verdict(const course *c, const round_state *last, int setbacks) {
  if (!isfinite(c->b_norm) || !isfinite(c->result->residual)) return WEFT_SOLVE_NOT_FINITE;
  if (c->result->residual <= c->tolerance) return WEFT_SOLVE_CONVERGED;
  if (c->s->solver->zero_row >= 0) return WEFT_SOLVE_ZERO_DIAGONAL;
  if (last->ending == ROUND_NOT_FINITE) return WEFT_SOLVE_NOT_FINITE;
  if (last->ending == ROUND_INDEFINITE) return WEFT_SOLVE_INDEFINITE;
  if (c->stopped) return WEFT_SOLVE_STOPPED;
  if (last->ending == ROUND_BROKE_DOWN && (last->iterations == 0 || setbacks == MOST_SETBACKS))
    return WEFT_SOLVE_BREAKDOWN;
  if (c->result->iterations >= c->options->max_iterations) return WEFT_SOLVE_ITERATION_LIMIT;
  return setbacks == MOST_SETBACKS ? WEFT_SOLVE_STAGNATED : WEFT_SOLVE_UNFINISHED;
}

static weft_status measure_start(course *c) {
  round_state state;
  TRY(queue_pass(c->s, pass_of(c->s, PASS_RESIDUAL, NORM_SUMS)));
  TRY(read_norm(c->s, &state));
  c->result->residual = c->b_norm = state.residual;
  c->aim = c->tolerance = fmax(c->options->rtol * c->b_norm, c->options->atol);
  if (!c->options->use_guess) return WEFT_OK;
  return c->b_norm == 0 ? queue_pass(c->s, pass_of(c->s, PASS_CLEAR, 0)) : measure_x(c);
}

static weft_status run_rounds(course *c, const char **answer) {
  weft_solve_result *result = c->result;
  const pass_vectors *v = &c->s->solver->common.vectors;
  round_state last = {0};
  TRY(measure_start(c));
  c->best = result->residual;
  for (int setbacks = 0; !(result->outcome = verdict(c, &last, setbacks));) {
    if (last.ending == ROUND_MET_TARGET) c->aim = c->tolerance / 2; /* the estimate has proved too low */
    TRY(run_round(c, &last));
    setbacks = result->residual < c->best ? 0 : setbacks + 1;
    c->best = fmin(c->best, result->residual);
  }
  *answer = isfinite(c->best) && result->residual != c->best ? v->best : v->x;
  result->residual = c->best;
  result->relative_residual = c->b_norm == 0 ? 0 : result->residual / c->b_norm;
  return WEFT_OK;
}

weft_status solve_in_rounds(solving *s, const weft_solve_options *options, weft_solve_result *result,
                            const char **answer) {
  course c = {s, options, result, .stopped = false};
  const weft_status status = run_rounds(&c, answer);
  csr_copy_free(&c.exact);
  return status;
}
