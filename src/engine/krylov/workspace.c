#include "krylov/workspace.h"

#include "base/memory.h"

extern const method cg_method, bicgstab_method, gmres_method;

static const method *const methods[] = {[WEFT_METHOD_CG] = &cg_method,
                                        [WEFT_METHOD_BICGSTAB] = &bicgstab_method,
                                        [WEFT_METHOD_GMRES] = &gmres_method};

enum { DEFAULT_RESTART = 30, LEAST_SUMS = 8 };

_Static_assert(WEFT_MAX_RESTART <= MOST_TOTALS, "GMRES has a total for each vector of its basis");

/* Hands out consecutive parts of the workspace. Without a `base` it only measures. */
typedef struct {
  char *base;
  int64_t used;
} carving;

static void *carve(carving *c, int64_t count, int64_t size) {
  char *part = c->base ? c->base + c->used : NULL;
  c->used += count * size;
  return part;
}

static void carve_workspace(carving *c, weft_solver *solver, method_room room) {
  const int64_t sums = room.sums > LEAST_SUMS ? room.sums : LEAST_SUMS;
  carve(c, solver->vectors, solver->vector_bytes);
  for (int i = 0; i < HANDOVERS; i++) {
    solver->handovers[i].state = carve(c, 1, sizeof(krylov_state));
    solver->handovers[i].sums = carve(c, sums * solver->pieces, sizeof(number64));
  }
  solver->numbers = carve(c, room.numbers, sizeof(number64));
}

static weft_status make_workspace(weft_engine *engine, weft_solver *solver) {
  const method_room room = solver->method->room(solver);
  carving measured = {0};
  solver->vectors = OWN_VECTORS + room.vectors;
  solver->vector_bytes = padded_vector_bytes(solver->rows, solver->type);
  solver->pieces = solver->device.table->sweeps->pieces(engine->backend, solver->vector_bytes / PACK_BYTES);
  carve_workspace(&measured, solver, room);
  TRY(vector_create(engine, WEFT_I64, measured.used / (int64_t)sizeof(int64_t), NULL, &solver->workspace));
  carve_workspace(&(carving){.base = solver->workspace->data}, solver, room);
  return WEFT_OK;
}

weft_status solver_create(weft_engine *engine, const weft_operator *a, weft_operator *m,
                          const weft_solver_options *options, weft_solver **solver) {
  const int wanted = options->restart ? options->restart : DEFAULT_RESTART;
  weft_solver *made = NULL;
  TRY(ALLOCATE(made, 1));
  *made = (weft_solver){.device = engine->device,
                        .method = methods[options->method],
                        .m = m,
                        .type = a->type,
                        .matrix_type = a->type,
                        .rows = a->rows};
  if (m) counted_retain(&m->owners);
  if (made->method->restarts) made->restart = a->rows > 0 && a->rows < wanted ? (int)a->rows : wanted;
  const weft_status status = make_workspace(engine, made);
  if (status == WEFT_OK)
    *solver = made;
  else
    weft_solver_destroy(made);
  return status;
}

void weft_solver_destroy(weft_solver *solver) {
  if (!solver) return;
  weft_vector_destroy(solver->workspace);
  if (solver->replay) solver->device.table->sweeps->forget(solver->replay);
  if (solver->m) counted_release(&solver->m->owners);
  free(solver);
}
