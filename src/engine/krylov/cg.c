/* Conjugate gradients. u.v is the sum of conj(u) v, and D is a diagonal preconditioner, which is real here,
 * or 1.
 *
 *   q = A p;   alpha = rho / p.q;   e += alpha p;   r -= alpha q;
 *   z = M r;   rho' = r.z;          p = z + (rho' / rho) p
 *
 * The loads come first in each loop, so that a GPU has them all in flight at once. */
#include "krylov/state.h"

typedef struct {
  sweep_frame frame;
  char *e, *r, *p, *q, *z;
  const char *d;
  int64_t either_sign;
} arguments;

/* The sums that both scalars are predicted from. The last three come only with D. */
enum { PQ, RR, RQ, QQ, RDR, RDQ, QDQ, CG_SUMS };

#ifdef PRECISION
enum { RHO, ALPHA, BETA, SIGNS };
enum { IN_STEP, TURN_IS_DUE }; /* it has stepped, and has yet to make its next direction */

/* p = q = 0 */
SWEEP(start) {
  EACH(i, mine) {
    store(v->p, i, zeros());
    store(v->q, i, zeros());
  }
}

/* alpha = rho / p.q, where rho = r.z. If A and M may be negative definite, each must keep its first sign. */
SWEEP_FUNCTION void step_length(const arguments *v, krylov_state *s, double rho, double curvature) {
  number64 *signs = &s->scalar[SIGNS];
  if (signs->re == 0) {
    signs->re = v->either_sign && rho < 0 ? -1 : 1;
    signs->im = v->either_sign && curvature < 0 ? -1 : 1;
  }
  end_if(s, !is_finite(rho) || !is_finite(curvature), CYCLE_NOT_FINITE);
  end_if(s, signs->re * rho <= 0 || signs->im * curvature <= 0, CYCLE_INDEFINITE);
  s->scalar[ALPHA] = number_of(rho / curvature, 0);
}

/* (r - alpha q).(r - alpha q), from r.r, r.q and q.q; or -1 if over ten of its bits are lost by cancellation.
 */
SWEEP_FUNCTION double square_after_step(const number64 *products, double alpha) {
  const double terms = products[0].re + alpha * alpha * products[2].re;
  const double square = terms - 2 * alpha * products[1].re;
  return square >= 0x1p-10 * terms ? square : -1;
}

/* Both of CG's scalars from one set of sums, and says whether to sweep. beta is the next rho over this one,
 * and the next is predicted. Each iteration sums rho afresh, so a prediction's error does not build up.
 *
 * Where the prediction cancels, this sweep only steps. The next sums are then those of the new residual, and
 * the next sweep only turns, as the textbook does; its multiply is wasted. */
SWEEP_FUNCTION bool predict(const arguments *v, krylov_state *s, const number64 *totals, bool with_d) {
  if (!goes_on(s)) return false;
  if (s->iterations < 0) {
    s->iterations = 0;
    return true;
  }
  const number64 *weighted = &totals[with_d ? RDR : RR];
  if (s->phase == TURN_IS_DUE) {
    s->phase = IN_STEP;
    s->scalar[ALPHA] = number_of(0, 0);
    s->scalar[BETA] = number_of(weighted->re / s->scalar[RHO].re, 0);
    count_iteration(s, sqrt(totals[RR].re));
    return goes_on(s);
  }
  step_length(v, s, weighted->re, totals[PQ].re);
  if (!goes_on(s)) return false;
  const double square = square_after_step(&totals[RR], s->scalar[ALPHA].re);
  const double rho = square_after_step(weighted, s->scalar[ALPHA].re);
  s->scalar[RHO] = number_of(weighted->re, 0);
  s->scalar[BETA] = number_of(rho / weighted->re, 0);
  s->phase = square < 0 || rho < 0 ? TURN_IS_DUE : IN_STEP;
  if (s->phase == IN_STEP) count_iteration(s, sqrt(square));
  return true;
}

/* The real parts of p.q and of the products of r and q: plain, and weighted by D. */
SWEEP_FUNCTION void sum_products(const arguments *v, bool with_d, share mine, number64 *sums) {
  EACH(i, mine) {
    const pack p = load(v->p, i), q = load(v->q, i), r = load(v->r, i);
    const pack d = with_d ? load_positive(v->d, i) : zeros();
    for (int k = 0; k < PACK_PARTS; k++) {
      const double rk = r.part[k], qk = q.part[k], products[] = {rk * rk, rk * qk, qk * qk};
      sums[PQ].re += p.part[k] * qk;
      for (int j = 0; j < 3; j++) {
        sums[RR + j].re += products[j];
        if (with_d) sums[RDR + j].re += d.part[k - k % PARTS] * products[j];
      }
    }
  }
}

/* e += alpha p; r -= alpha q; p = D r + beta p, unless that turn is left for later. */
SWEEP_FUNCTION void step_and_turn(const arguments *v, bool with_d, const krylov_state *s, share mine) {
  const number64 alpha = s->scalar[ALPHA], beta = s->scalar[BETA];
  const bool turns = s->phase == IN_STEP;
  EACH(i, mine) {
    const pack d = with_d ? load_positive(v->d, i) : zeros();
    const pack p = load(v->p, i), e = load_cold(v->e, i);
    const pack r = plus_times(load(v->r, i), negated(alpha), load_cold(v->q, i));
    store_cold(v->e, i, plus_times(e, alpha, p));
    store(v->r, i, r);
    if (turns) store(v->p, i, plus_times(with_d ? product_of(d, r) : r, beta, p));
  }
}

SWEEP_FUNCTION void prefetch_update(const arguments *v, int64_t i) {
  prefetch(v->p, i);
  prefetch(v->q, i);
  prefetch(v->r, i);
  prefetch(v->e, i);
}

SWEEP(dots) { sum_products(v, false, mine, sums); }
SWEEP(dots_with_d) { sum_products(v, true, mine, sums); }
DECISION(scalars) { return predict(v, s, totals, false); }
DECISION(scalars_with_d) { return predict(v, s, totals, true); }
SWEEP(update) { step_and_turn(v, false, s, mine); }
SWEEP(update_with_d) { step_and_turn(v, true, s, mine); }

/* What any other preconditioner will make of r cannot be predicted, so the rest is the textbook's form. */
DECISION(take_step) {
  if (goes_on(s)) step_length(v, s, s->scalar[RHO].re, totals[1].re);
  return goes_on(s);
}

/* r -= alpha q */
SWEEP(residual) {
  const number64 alpha = s->scalar[ALPHA];
  EACH(i, mine) { store(v->r, i, plus_times(load(v->r, i), negated(alpha), load(v->q, i))); }
}

/* rho = r.z, and beta is that over the last rho. e takes its last step even if the cycle ends here. */
DECISION(take_turn) {
  if (!goes_on(s)) return false;
  if (s->iterations >= 0) s->scalar[BETA] = number_of(totals[1].re / s->scalar[RHO].re, 0);
  s->scalar[RHO] = number_of(totals[1].re, 0);
  count_iteration(s, sqrt(totals[0].re));
  return true;
}

/* e += alpha p; p = z + beta p. */
SWEEP(direction) {
  const number64 alpha = s->scalar[ALPHA], beta = s->scalar[BETA];
  EACH(i, mine) {
    const pack z = load(v->z, i), p = load(v->p, i), e = load(v->e, i);
    store(v->e, i, plus_times(e, alpha, p));
    store(v->p, i, plus_times(z, beta, p));
  }
}
#endif

PLAIN_SWEEP(cg, cg_start, 0, krylov_state, start)
PLAIN_SWEEP(cg, cg_dots, RDR, krylov_state, dots)
PLAIN_SWEEP(cg, cg_dots_with_d, CG_SUMS, krylov_state, dots_with_d)
PREFETCHING_SWEEP(cg, cg_update, 0, krylov_state, prefetch_update, scalars, update)
PREFETCHING_SWEEP(cg, cg_update_with_d, 0, krylov_state, prefetch_update, scalars_with_d, update_with_d)
DECIDING_SWEEP(cg, cg_residual, 0, krylov_state, take_step, residual)
DECIDING_SWEEP(cg, cg_direction, 0, krylov_state, take_turn, direction)

#ifndef PRECISION
#include "krylov/vectors.h"

static method_room room(const weft_solver *solver) {
  return (method_room){.vectors = 1 + applies_m(solver), .sums = CG_SUMS};
}

static arguments arguments_of(const solving *s) {
  return (arguments){.e = vector_of(s, VECTOR_E),
                     .r = vector_of(s, VECTOR_R),
                     .q = vector_of(s, VECTOR_Q),
                     .p = vector_of(s, OWN_VECTORS),
                     .z = vector_of(s, OWN_VECTORS + 1),
                     .d = fused_diagonal(s->solver),
                     .either_sign = s->solver->either_sign};
}

/* With alpha = beta = 0, as a cycle starts, this makes the first direction. */
static weft_status turn(solving *s, arguments v) {
  if (!applies_m(s->solver))
    return QUEUE(s, *(v.d ? &cg_update_with_d : &cg_update), v, .ends_iteration = true);
  TRY(queue_precondition(s, v.r, v.z));
  TRY(queue_dots(s, v.r, v.z));
  return QUEUE(s, cg_direction, v, .ends_iteration = true);
}

static weft_status begin(solving *s) {
  arguments v = arguments_of(s);
  TRY(QUEUE(s, cg_start, v, 0));
  return turn(s, v);
}

/* One multiply and two sweeps, which move 3 + 7 vectors, or 12 with D. The textbook's form takes four. */
static weft_status iterate(solving *s) {
  arguments v = arguments_of(s);
  TRY(queue_multiply(s, v.p, v.q));
  if (applies_m(s->solver)) {
    TRY(queue_dots(s, v.p, v.q));
    TRY(QUEUE(s, cg_residual, v, 0));
  } else {
    const sweep_kernel *dots = v.d ? &cg_dots_with_d : &cg_dots;
    TRY(QUEUE(s, *dots, v, .sums = dots->sums, .backwards = true));
  }
  return turn(s, v);
}

const method cg_method = {
    .multiplies = 1, .sweeps = 2, .moves = 12, .room = room, .begin = begin, .iterate = iterate};
#endif
