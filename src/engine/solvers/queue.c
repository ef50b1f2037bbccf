/* The work that methods are made of. */
#include <weft/multiply.h>

#include "solvers/solver.h"

solver_pass pass_of(const solving *s, pass_kind kind, int sum_count) {
  solver_pass pass = s->solver->common;
  pass.kind = kind;
  pass.to.sum_count = sum_count;
  return pass;
}

weft_status queue_pass(solving *s, solver_pass pass) {
  const weft_solver *solver = s->solver;
  const int sum_count = pass.to.sum_count;
  const bool ends_iteration = pass.kind == PASS_CG_UPDATE || pass.kind == PASS_BICGSTAB_DIRECTION;
  const int slot = ends_iteration ? 0 : s->slot == 1 ? 2 : 1;
  pass.from = solver->handovers[s->slot];
  pass.from.sum_count = s->sum_count;
  pass.to = solver->handovers[slot];
  pass.to.sum_count = sum_count;
  s->slot = slot;
  s->sum_count = sum_count;
  return solver->backend->run(s->engine->backend, solver->type, &pass);
}

weft_status queue_multiply(const solving *s, const char *x, char *y) {
  const blas_scalar one = as_blas_scalar(s->solver->type, (const double[2]){1}), zero = {{0}};
  return weft_spmv(s->engine, WEFT_OP_NONE, &one, s->a, x, &zero, y);
}

weft_status queue_callback(const solving *s, const char *from, char *to) {
  const weft_solver *solver = s->solver;
  if (!solver->options.precondition) return WEFT_OK;
  const weft_vector r = {solver->workspace->storage, (char *)from, solver->rows, solver->type};
  weft_vector z = {solver->workspace->storage, to, solver->rows, solver->type};
  error_set("it gave no reason");
  const weft_status status = solver->options.precondition(solver->options.context, s->engine, &r, &z);
  return status == WEFT_OK ? WEFT_OK : FAIL(status, "the preconditioner failed: %s", weft_last_error());
}

static weft_status transfer(const solving *s, void *to, const void *from, size_t bytes) {
  return bytes ? dense_backend_of(s->solver->device)->transfer(s->engine->backend, to, from, bytes) : WEFT_OK;
}

weft_status copy_vector(const solving *s, void *to, const void *from) {
  return transfer(s, to, from, (size_t)s->solver->rows * weft_type_size(s->solver->type));
}

weft_status read_state(const solving *s, round_state *state) {
  return transfer(s, state, s->solver->handovers[s->slot].state, sizeof *state);
}

weft_status read_norm(solving *s, round_state *state) {
  TRY(queue_pass(s, pass_of(s, PASS_NORM, 0)));
  return read_state(s, state);
}
