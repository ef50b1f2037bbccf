/* MINRES, after Paige and Saunders. u.v is the sum of conj(u) v, and D is a diagonal preconditioner.
 *
 *   z = M u;   beta^2 = u.z;   q = A z;   alpha = z.q / beta^2;
 *   u' = q / beta - (alpha / beta) u - (beta / last beta) last u
 *
 * A rotation brings each new column of that tridiagonal matrix into a triangle, whose entries are epsilon,
 * delta and gamma. Then w = (z / beta - delta last w - epsilon the w before) / gamma, and e += phi w. The
 * method makes r least in M's norm, so r is kept too, for its Euclidean one. Vectors are copied, not swapped,
 * so that every iteration is the same launches. */
#include "krylov/state.h"

/* Without a preconditioner z is u. */
typedef struct {
  sweep_frame frame;
  char *e, *r, *q, *u, *z, *last_u, *w, *last_w;
  const char *d;
} arguments;

#ifdef PRECISION
/* All are real, so a scalar holds two. */
#define BETA(s) (s)->scalar[0].re
#define LAST_BETA(s) (s)->scalar[0].im
#define COSINE(s) (s)->scalar[1].re
#define SINE(s) (s)->scalar[1].im
#define PHI_LEFT(s) (s)->scalar[2].re /* of the right-hand side, after the rotations so far */
#define PHI(s) (s)->scalar[2].im
#define DELTA(s) (s)->scalar[3].re /* as the rotation before the last left it */
#define EPSILON(s) (s)->scalar[3].im
#define ALPHA(s) (s)->scalar[4].re
#define GAMMA(s) (s)->scalar[4].im

SWEEP_FUNCTION void store_u(const arguments *v, int64_t i, pack u) {
  store(v->u, i, u);
  if (v->d) store(v->z, i, product_of(load_positive(v->d, i), u));
}

SWEEP(start) {
  EACH(i, mine) {
    store_u(v, i, load(v->r, i));
    store(v->last_u, i, zeros());
    store(v->w, i, zeros());
    store(v->last_w, i, zeros());
  }
}

/* From u.u and u.z. */
SWEEP_FUNCTION double next_beta(krylov_state *s, const number64 *totals) {
  end_if(s, !is_finite(totals[1].re), CYCLE_NOT_FINITE);
  end_if(s, totals[1].re < 0, CYCLE_INDEFINITE);
  return sqrt(totals[1].re);
}

DECISION(first_beta) {
  BETA(s) = LAST_BETA(s) = PHI_LEFT(s) = next_beta(s, totals);
  COSINE(s) = -1;
  end_if(s, BETA(s) == 0, CYCLE_INDEFINITE);
  count_iteration(s, sqrt(totals[0].re));
  return false;
}

DECISION(take_alpha) {
  if (goes_on(s)) ALPHA(s) = totals[1].re / BETA(s) / BETA(s);
  end_if(s, !is_finite(ALPHA(s)), CYCLE_NOT_FINITE);
  return goes_on(s);
}

/* The next u, and gamma times the next w. */
SWEEP(lanczos) {
  const double delta = COSINE(s) * DELTA(s) + SINE(s) * ALPHA(s);
  const number64 of_u = number_of(-ALPHA(s) / BETA(s), 0), of_last_u = number_of(-BETA(s) / LAST_BETA(s), 0);
  EACH(i, mine) {
    const pack q = load(v->q, i), u = load(v->u, i), z = load(v->z, i), last_u = load(v->last_u, i);
    const pack w = load(v->w, i), last_w = load(v->last_w, i);
    store(v->last_w, i, w);
    store(v->w, i,
          plus_times(plus_times(scaled(1 / BETA(s), z), number_of(-delta, 0), w), number_of(-EPSILON(s), 0),
                     last_w));
    store(v->last_u, i, u);
    store_u(v, i, plus_times(plus_times(scaled(1 / BETA(s), q), of_u, u), of_last_u, last_u));
  }
}

DECISION(rotate) {
  if (!goes_on(s)) return false;
  const double beta = next_beta(s, totals), diagonal = SINE(s) * DELTA(s) - COSINE(s) * ALPHA(s);
  const double noise = 4 * REAL_EPSILON * (fabs(ALPHA(s)) + fabs(DELTA(s)) + fabs(EPSILON(s)));
  GAMMA(s) = hypot(diagonal, beta);
  end_if(s, GAMMA(s) <= noise, CYCLE_BROKE_DOWN);
  if (!goes_on(s)) return false;
  EPSILON(s) = SINE(s) * beta;
  DELTA(s) = -COSINE(s) * beta;
  COSINE(s) = diagonal / GAMMA(s);
  SINE(s) = beta / GAMMA(s);
  PHI(s) = COSINE(s) * PHI_LEFT(s);
  PHI_LEFT(s) *= SINE(s);
  LAST_BETA(s) = BETA(s);
  BETA(s) = beta;
  s->phase = beta <= noise;
  return true;
}

/* w /= gamma; e += phi w; r = sine^2 r - (phi / gamma) u; r.r. */
SWEEP(step) {
  EACH(i, mine) {
    const pack w = scaled(1 / GAMMA(s), load(v->w, i)), e = load(v->e, i);
    const pack r =
        plus_times(scaled(SINE(s) * SINE(s), load(v->r, i)), number_of(-PHI(s) / GAMMA(s), 0), load(v->u, i));
    store(v->w, i, w);
    store(v->e, i, plus_times(e, number_of(PHI(s), 0), w));
    store(v->r, i, r);
    add_dot(&sums[0], r, r);
  }
}

DECISION(count) {
  if (goes_on(s)) count_iteration(s, sqrt(totals[0].re));
  end_if(s, s->phase, CYCLE_EXHAUSTED);
  return false;
}
#endif

PLAIN_SWEEP(minres, minres_start, 0, krylov_state, start)
DECIDING_SWEEP(minres, minres_begin, 0, krylov_state, first_beta, no_sweep)
DECIDING_SWEEP(minres, minres_lanczos, 0, krylov_state, take_alpha, lanczos)
DECIDING_SWEEP(minres, minres_step, 1, krylov_state, rotate, step)
DECIDING_SWEEP(minres, minres_count, 0, krylov_state, count, no_sweep)

#ifndef PRECISION
#include "krylov/vectors.h"

enum { VECTOR_U = OWN_VECTORS, VECTOR_LAST_U, VECTOR_W, VECTOR_LAST_W, VECTOR_Z };

static method_room room(const weft_solver *solver) {
  return (method_room){.vectors = (solver->m ? VECTOR_Z : VECTOR_LAST_W) + 1 - OWN_VECTORS};
}

static arguments arguments_of(const solving *s) {
  return (arguments){.e = vector_of(s, VECTOR_E),
                     .r = vector_of(s, VECTOR_R),
                     .q = vector_of(s, VECTOR_Q),
                     .u = vector_of(s, VECTOR_U),
                     .z = vector_of(s, s->solver->m ? VECTOR_Z : VECTOR_U),
                     .last_u = vector_of(s, VECTOR_LAST_U),
                     .w = vector_of(s, VECTOR_W),
                     .last_w = vector_of(s, VECTOR_LAST_W),
                     .d = fused_diagonal(s->solver)};
}

static weft_status begin(solving *s) {
  arguments v = arguments_of(s);
  TRY(QUEUE(s, minres_start, v, 0));
  TRY(queue_precondition(s, v.u, v.z));
  TRY(queue_dots(s, v.u, v.z));
  return QUEUE(s, minres_begin, v, .only_decides = true, .ends_iteration = true);
}

static weft_status iterate(solving *s) {
  arguments v = arguments_of(s);
  TRY(queue_multiply(s, v.z, v.q));
  TRY(queue_dots(s, v.z, v.q));
  TRY(QUEUE(s, minres_lanczos, v, 0));
  TRY(queue_precondition(s, v.u, v.z));
  TRY(queue_dots(s, v.u, v.z));
  TRY(QUEUE(s, minres_step, v, .sums = 1));
  return QUEUE(s, minres_count, v, .only_decides = true, .ends_iteration = true);
}

const method minres_method = {
    .multiplies = 1, .sweeps = 5, .moves = 23, .room = room, .begin = begin, .iterate = iterate};
#endif
