#include "krylov/state.h"

typedef struct {
  sweep_frame frame;
  char *u, *w, *q;
  const char *d;
  int turn;
} arguments;

#ifdef PRECISION
SWEEP_FUNCTION void make_noise(const arguments *v, int64_t row) {
  const double scale = v->d ? sqrt(magnitude(element(v->d, row))) : 1;
  set_element(v->u, row, number_of(scale * noise_at(4 * row), scale * noise_at(4 * row + 1)));
  set_element(v->w, row, number_of(scale * noise_at(4 * row + 2), scale * noise_at(4 * row + 3)));
}

/* q.w or q.u, and the squares of its terms. */
SWEEP(products) {
  EACH(i, mine) {
    const pack q = load(v->q, i), other = load(v->turn ? v->u : v->w, i), terms = product_of(q, other);
    add_dot(&sums[0], q, other);
    add_dot(&sums[1], terms, terms);
  }
}

/* After the second turn the residual is the difference of the two, beside the size of their terms. */
DECISION(compare) {
  if (v->turn && totals[1].re > 0)
    s->residual = magnitude(plus(totals[0], negated(conjugated(s->scalar[0])))) / sqrt(totals[1].re);
  if (!v->turn) s->residual = 0;
  s->scalar[0] = totals[0];
  return false;
}
#endif

ROW_SWEEP(symmetry, symmetry_noise, make_noise)
PLAIN_SWEEP(symmetry, symmetry_products, 2, krylov_state, products)
DECIDING_SWEEP(symmetry, symmetry_compare, 0, krylov_state, compare, no_sweep)

#ifndef PRECISION
#include "krylov/symmetry.h"

/* Well above rounding, and too little to trouble CG. */
#define SINGLE_ASYMMETRY 1e-4
#define DOUBLE_ASYMMETRY 1e-10

weft_status probe_symmetry(solving *s, const weft_operator *a, bool *symmetric) {
  const weft_solver *solver = s->solver;
  arguments v = {.u = vector_of(s, VECTOR_E),
                 .w = vector_of(s, VECTOR_R),
                 .q = vector_of(s, VECTOR_Q),
                 .d = a == s->a ? fused_diagonal(solver) : NULL};
  krylov_state state;
  TRY(engine_fill(s->engine, v.u, 0, 3 * (size_t)solver->vector_bytes));
  TRY(sweep_rows(s->engine, &symmetry_noise, solver->type, solver->rows, &v.frame));
  for (; v.turn < 2; v.turn++) {
    TRY(queue_apply(s, a, v.turn ? v.w : v.u, v.q));
    TRY(QUEUE(s, symmetry_products, v, .sums = 2));
    TRY(QUEUE(s, symmetry_compare, v, .only_decides = true));
  }
  TRY(read_state(s, &state));
  *symmetric = !(state.residual > (is_single_type(solver->type) ? SINGLE_ASYMMETRY : DOUBLE_ASYMMETRY));
  return WEFT_OK;
}
#endif
