/* BiCGStab, preconditioned on the right. u.v is the sum of conj(u) v, and D is a diagonal preconditioner.
 *
 *   y = M p;   q = A y;   alpha = rho / shadow.q;   r -= alpha q;
 *   z = M r;   t = A z;   omega = t.r / t.t;        e += alpha y + omega z;   r -= omega t;
 *   rho' = shadow.r;      p = r + (rho' / rho) (alpha / omega) (p - omega q) */
#include "krylov/state.h"

/* Without a preconditioner, y is p and z is r. */
typedef struct {
  sweep_frame frame;
  char *e, *r, *p, *q, *y, *z, *t, *shadow;
  const char *d;
} arguments;

#ifdef PRECISION
enum { RHO, ALPHA, BETA, OMEGA };

/* Less than this, beside the vectors that a product came from, is taken for zero. */
#define VANISHING (DBL_EPSILON * DBL_EPSILON)

/* shadow = r; p = q = 0. */
SWEEP(start) {
  EACH(i, mine) {
    store(v->shadow, i, load(v->r, i));
    store(v->p, i, zeros());
    store(v->q, i, zeros());
  }
}

/* alpha, from q.q and q.shadow. */
DECISION(step_length) {
  if (!goes_on(s)) return false;
  end_if(s, !is_finite(totals[0].re), CYCLE_NOT_FINITE);
  end_if(s, magnitude(totals[1]) <= VANISHING * sqrt(totals[0].re), CYCLE_BROKE_DOWN);
  s->scalar[ALPHA] = quotient(s->scalar[RHO], conjugated(totals[1]));
  return goes_on(s);
}

/* r -= alpha q; z = D r. */
SWEEP(half_step) {
  const number64 alpha = s->scalar[ALPHA];
  EACH(i, mine) {
    const pack d = load_diagonal(v->d, i), r = plus_times(load(v->r, i), negated(alpha), load(v->q, i));
    store(v->r, i, r);
    if (v->d) store(v->z, i, product_of(d, r));
  }
}

/* omega, from t.t and t.r, where t is zero if the half step was exact. */
DECISION(weight) {
  if (!goes_on(s)) return false;
  end_if(s, !is_finite(totals[0].re), CYCLE_NOT_FINITE);
  s->scalar[OMEGA] = totals[0].re > 0 ? divided(totals[1], totals[0].re) : number_of(0, 0);
  return goes_on(s);
}

/* e += alpha y + omega z; r -= omega t; r.r and r.shadow. */
SWEEP(residual) {
  const number64 alpha = s->scalar[ALPHA], omega = s->scalar[OMEGA];
  EACH(i, mine) {
    const pack e = plus_times(plus_times(load(v->e, i), alpha, load(v->y, i)), omega, load(v->z, i));
    const pack r = plus_times(load(v->r, i), negated(omega), load(v->t, i)), shadow = load(v->shadow, i);
    store(v->e, i, e);
    store(v->r, i, r);
    add_dot(&sums[0], r, r);
    add_dot(&sums[1], r, shadow);
  }
}

/* rho and beta, from r.r and r.shadow. */
DECISION(turn) {
  if (!goes_on(s)) return false;
  const number64 rho = conjugated(totals[1]), omega = s->scalar[OMEGA];
  count_iteration(s, sqrt(totals[0].re));
  if (s->iterations > 0) {
    end_if(s, magnitude(omega) == 0 || magnitude(rho) <= VANISHING * s->residual, CYCLE_BROKE_DOWN);
    s->scalar[BETA] = times(quotient(rho, s->scalar[RHO]), quotient(s->scalar[ALPHA], omega));
  }
  s->scalar[RHO] = rho;
  return goes_on(s);
}

/* p = r + beta (p - omega q); y = D p. */
SWEEP(direction) {
  const number64 beta = s->scalar[BETA], omega = s->scalar[OMEGA];
  EACH(i, mine) {
    const pack d = load_diagonal(v->d, i), r = load(v->r, i);
    const pack p = plus_times(r, beta, plus_times(load(v->p, i), negated(omega), load(v->q, i)));
    store(v->p, i, p);
    if (v->d) store(v->y, i, product_of(d, p));
  }
}
#endif

PLAIN_SWEEP(bicgstab, bicgstab_start, 0, krylov_state, start)
DECIDING_SWEEP(bicgstab, bicgstab_half_step, 0, krylov_state, step_length, half_step)
DECIDING_SWEEP(bicgstab, bicgstab_residual, 2, krylov_state, weight, residual)
DECIDING_SWEEP(bicgstab, bicgstab_direction, 0, krylov_state, turn, direction)

#ifndef PRECISION
#include "krylov/vectors.h"

enum { VECTOR_P = OWN_VECTORS, VECTOR_T, VECTOR_SHADOW, VECTOR_Y, VECTOR_Z };

static method_room room(const weft_solver *solver) {
  return (method_room){.vectors = (solver->m ? VECTOR_Z : VECTOR_SHADOW) + 1 - OWN_VECTORS};
}

static arguments arguments_of(const solving *s) {
  return (arguments){.e = vector_of(s, VECTOR_E),
                     .r = vector_of(s, VECTOR_R),
                     .p = vector_of(s, VECTOR_P),
                     .q = vector_of(s, VECTOR_Q),
                     .y = vector_of(s, s->solver->m ? VECTOR_Y : VECTOR_P),
                     .z = vector_of(s, s->solver->m ? VECTOR_Z : VECTOR_R),
                     .t = vector_of(s, VECTOR_T),
                     .shadow = vector_of(s, VECTOR_SHADOW),
                     .d = fused_diagonal(s->solver)};
}

static weft_status begin(solving *s) {
  arguments v = arguments_of(s);
  TRY(QUEUE(s, bicgstab_start, v, 0));
  TRY(queue_dots(s, v.r, v.shadow));
  return QUEUE(s, bicgstab_direction, v, .backwards = true, .ends_iteration = true);
}

/* Two multiplies and five sweeps, which move 2 + 3 + 2 + 7 + 4 vectors, or 24 with D. */
static weft_status iterate(solving *s) {
  arguments v = arguments_of(s);
  TRY(queue_precondition(s, v.p, v.y));
  TRY(queue_multiply(s, v.y, v.q));
  TRY(queue_dots(s, v.q, v.shadow));
  TRY(QUEUE(s, bicgstab_half_step, v, 0));
  TRY(queue_precondition(s, v.r, v.z));
  TRY(queue_multiply(s, v.z, v.t));
  TRY(queue_dots(s, v.t, v.r));
  TRY(QUEUE(s, bicgstab_residual, v, .sums = 2));
  return QUEUE(s, bicgstab_direction, v, .backwards = true, .ends_iteration = true);
}

const method bicgstab_method = {
    .multiplies = 2, .sweeps = 5, .moves = 24, .room = room, .begin = begin, .iterate = iterate};
#endif
