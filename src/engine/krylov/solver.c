#include "krylov/solver.h"

weft_status queue_sweep(solving *s, const sweep_kernel *sweep, sweep_frame *arguments, sweep_manner manner) {
  const weft_solver *solver = s->solver;
  const int slot = manner.ends_iteration ? 0 : s->slot == 1 ? 2 : 1;
  arguments->length = manner.only_decides ? 0
                      : manner.by_rows    ? solver->rows
                                          : solver->vector_bytes / PACK_BYTES;
  arguments->pieces = solver->pieces;
  arguments->backwards = manner.backwards;
  arguments->from = solver->handovers[s->slot];
  arguments->from.sum_count = s->sum_count;
  arguments->to = solver->handovers[slot];
  arguments->to.sum_count = manner.sums;
  s->slot = slot;
  s->sum_count = manner.sums;
  return solver->device.table->sweeps->run(s->engine->backend, sweep, solver->type, arguments);
}

weft_status queue_apply(const solving *s, const weft_operator *a, const char *from, char *to) {
  const weft_solver *solver = s->solver;
  const weft_vector x = {solver->workspace->storage, (char *)from, solver->rows, solver->type};
  weft_vector y = {solver->workspace->storage, to, solver->rows, solver->type};
  return operator_apply(a, s->engine, &x, &y, a == solver->m ? solver->scratch : NULL);
}

weft_status queue_multiply(const solving *s, const char *x, char *y) { return queue_apply(s, s->a, x, y); }

weft_status queue_precondition(const solving *s, const char *r, char *z) {
  return applies_m(s->solver) ? queue_apply(s, s->solver->m, r, z) : WEFT_OK;
}

weft_status read_state(const solving *s, krylov_state *state) {
  return engine_transfer(s->engine, state, s->solver->handovers[s->slot].state, sizeof *state);
}
