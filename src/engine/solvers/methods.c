/* CG, BiCGStab and GMRES as sequences of multiplies and passes. Each solves A e = r from e = 0.
 * base/pass_decisions.inc has the formulas of their scalars, and base/pass_sweeps.inc those of the vectors.
 */
#include "solvers/solver.h"

enum { FORWARDS, BACKWARDS };

static const pass_vectors *vectors(const solving *s) { return &s->solver->common.vectors; }

static weft_status step(solving *s, pass_kind kind, int sum_count, bool backwards) {
  solver_pass pass = pass_of(s, kind, sum_count);
  pass.backwards = backwards;
  return queue_pass(s, pass);
}

static weft_status dots(solving *s, const char *u, const char *v) {
  solver_pass pass = pass_of(s, PASS_DOTS, 2);
  pass.u = u;
  pass.v = v;
  pass.backwards = true;
  return queue_pass(s, pass);
}

static weft_status take_e(solving *s, const char **correction) {
  *correction = vectors(s)->e;
  return WEFT_OK;
}

/* With alpha = beta = 0, as a round starts, the update makes the first direction. */
static weft_status cg_begin(solving *s) { return step(s, PASS_CG_UPDATE, 0, FORWARDS); }

/* One multiply and two passes, which move 3 + 7 vectors, or 12 with Jacobi. */
static weft_status cg_iterate(void *context) {
  solving *s = context;
  const pass_vectors *v = vectors(s);
  TRY(queue_multiply(s, v->p, v->q));
  TRY(step(s, PASS_CG_DOTS, v->inverse_diagonal ? CG_SUMS : CG_RDR, BACKWARDS));
  return step(s, PASS_CG_UPDATE, 0, FORWARDS);
}

/* What the user's preconditioner will make of r cannot be predicted, so with it CG takes its textbook form.
 */
static weft_status callback_cg_turn(solving *s) {
  const pass_vectors *v = vectors(s);
  TRY(queue_callback(s, v->r, v->z));
  TRY(dots(s, v->r, v->z));
  return step(s, PASS_CG_DIRECTION, 0, FORWARDS);
}

static weft_status callback_cg_iterate(void *context) {
  solving *s = context;
  const pass_vectors *v = vectors(s);
  TRY(queue_multiply(s, v->p, v->q));
  TRY(dots(s, v->p, v->q));
  TRY(step(s, PASS_CG_RESIDUAL, 0, FORWARDS));
  return callback_cg_turn(s);
}

static weft_status bicgstab_begin(solving *s) {
  TRY(dots(s, vectors(s)->r, vectors(s)->shadow));
  return step(s, PASS_BICGSTAB_DIRECTION, 0, BACKWARDS);
}

/* Two multiplies and five passes, which move 2 + 3 + 2 + 7 + 4 vectors, or 24 with Jacobi. */
static weft_status bicgstab_iterate(void *context) {
  solving *s = context;
  const pass_vectors *v = vectors(s);
  TRY(queue_callback(s, v->p, v->y));
  TRY(queue_multiply(s, v->y, v->q));
  TRY(dots(s, v->q, v->shadow));
  TRY(step(s, PASS_BICGSTAB_HALF, 0, FORWARDS));
  TRY(queue_callback(s, v->r, v->z));
  TRY(queue_multiply(s, v->z, v->t));
  TRY(dots(s, v->t, v->r));
  TRY(step(s, PASS_BICGSTAB_RESIDUAL, 2, FORWARDS));
  return step(s, PASS_BICGSTAB_DIRECTION, 0, BACKWARDS);
}

static weft_status gmres_step(solving *s, pass_kind kind, int sum_count) {
  solver_pass pass = pass_of(s, kind, sum_count);
  pass.column = s->queued;
  return queue_pass(s, pass);
}

/* r is the first vector of the basis. */
static weft_status gmres_begin(solving *s) {
  s->queued = 0;
  TRY(dots(s, vectors(s)->r, vectors(s)->r));
  return gmres_step(s, PASS_GMRES_NORMALISE, 0);
}

/* One multiply and five passes. Classical Gram-Schmidt, done twice, is as orthogonal as the modified kind and
 * takes the same few launches however long the basis is. It reads the basis four times. */
static weft_status gmres_iterate(void *context) {
  solving *s = context;
  const pass_vectors *v = vectors(s);
  char *last = v->basis + s->queued++ * v->stride;
  TRY(queue_callback(s, last, v->z));
  TRY(queue_multiply(s, s->solver->options.preconditioner ? v->z : last, last + v->stride));
  TRY(gmres_step(s, PASS_GMRES_PROJECT, s->queued));
  TRY(gmres_step(s, PASS_GMRES_SUBTRACT, 0));
  TRY(gmres_step(s, PASS_GMRES_PROJECT, s->queued));
  TRY(gmres_step(s, PASS_GMRES_SUBTRACT_AGAIN, 1));
  return gmres_step(s, PASS_GMRES_NORMALISE, 0);
}

static weft_status gmres_correct(solving *s, const char **correction) {
  const pass_vectors *v = vectors(s);
  TRY(gmres_step(s, PASS_GMRES_SOLVE, 0));
  TRY(gmres_step(s, PASS_GMRES_COMBINE, 0));
  *correction = s->solver->options.precondition ? v->z : v->e;
  return queue_callback(s, v->e, v->z);
}

const method *method_of(const weft_solver *solver) {
  static const method methods[] = {[WEFT_METHOD_CG] = {cg_begin, cg_iterate, take_e},
                                   [WEFT_METHOD_BICGSTAB] = {bicgstab_begin, bicgstab_iterate, take_e},
                                   [WEFT_METHOD_GMRES] = {gmres_begin, gmres_iterate, gmres_correct}};
  static const method callback_cg = {callback_cg_turn, callback_cg_iterate, take_e};
  if (solver->options.method == WEFT_METHOD_CG && solver->options.precondition) return &callback_cg;
  return &methods[solver->options.method];
}
