#include "krylov/workspace.h"

#include "base/memory.h"

extern const method cg_method, bicgstab_method, gmres_method, minres_method;

static const method *const methods[] = {[WEFT_METHOD_CG] = &cg_method,
                                        [WEFT_METHOD_BICGSTAB] = &bicgstab_method,
                                        [WEFT_METHOD_GMRES] = &gmres_method,
                                        [WEFT_METHOD_MINRES] = &minres_method};

enum { LEAST_SUMS = 8 };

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
  solver->scratch =
      carve(c, solver->m ? (solver->m->scratch_bytes + SHEET_BYTES - 1) / SHEET_BYTES : 0, SHEET_BYTES);
  for (int i = 0; i < HANDOVERS; i++) {
    solver->handovers[i].state = carve(c, 1, sizeof(krylov_state));
    solver->handovers[i].sums = carve(c, sums * solver->pieces, sizeof(number64));
  }
  solver->numbers = carve(c, room.numbers, sizeof(number64));
}

static void free_workspace(weft_solver *solver) {
  weft_vector_destroy(solver->workspace);
  store_release(solver->store);
  solver->workspace = NULL;
  solver->store = NULL;
}

static weft_status grow_workspace(weft_engine *engine, weft_solver *solver, int64_t bytes) {
  char *block = NULL;
  free_workspace(solver);
  TRY(store_create(engine, &solver->store));
  TRY(KEEP(engine, solver->store, block, bytes));
  TRY(engine_fill(engine, block, 0, (size_t)bytes));
  return vector_wrap(engine, WEFT_I64, bytes / (int64_t)sizeof(int64_t), block, &solver->workspace);
}

weft_status solver_fit(weft_engine *engine, weft_solver *solver) {
  const method_room room = solver->method->room(solver);
  carving measured = {0};
  solver->vectors = OWN_VECTORS + room.vectors;
  carve_workspace(&measured, solver, room);
  if (!solver->workspace || solver->store->kept.bytes < measured.used)
    TRY(grow_workspace(engine, solver, measured.used));
  carve_workspace(&(carving){.base = solver->workspace->data}, solver, room);
  return WEFT_OK;
}

const method *method_of(weft_method name) { return methods[name]; }

void solver_use(weft_solver *solver, weft_method name, int restart, weft_operator *m) {
  if (!restart) restart = DEFAULT_RESTART;
  if (m) counted_retain(&m->owners);
  if (solver->m) counted_release(&solver->m->owners);
  solver->m = m;
  solver->method = methods[name];
  solver->restart = !solver->method->restarts                    ? 0
                    : solver->rows > 0 && solver->rows < restart ? (int)solver->rows
                                                                 : restart;
}

weft_status solver_create(weft_engine *engine, const weft_operator *a, weft_solver **solver) {
  const int64_t vector_bytes = padded_vector_bytes(a->rows, a->type);
  TRY(ALLOCATE(*solver, 1));
  **solver = (weft_solver){
      .device = engine->device,
      .type = a->type,
      .matrix_type = a->type,
      .rows = a->rows,
      .pieces = engine->device.table->sweeps->pieces(engine->backend, vector_bytes / PACK_BYTES),
      .vector_bytes = vector_bytes};
  return WEFT_OK;
}

void solver_destroy(weft_solver *solver) {
  free_workspace(solver);
  if (solver->replay) solver->device.table->sweeps->forget(solver->replay);
  if (solver->m) counted_release(&solver->m->owners);
  free(solver);
}
