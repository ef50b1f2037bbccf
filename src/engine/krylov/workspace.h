/* Makes and destroys solvers, and their workspace. */
#ifndef WEFT_KRYLOV_WORKSPACE_H
#define WEFT_KRYLOV_WORKSPACE_H

#include "krylov/solver.h"

enum { DEFAULT_RESTART = 30 };

/* It has no method and no workspace yet. */
weft_status solver_create(weft_engine *engine, const weft_operator *a, weft_solver **solver);
void solver_destroy(weft_solver *solver);

/* Of any but WEFT_METHOD_AUTO. */
const method *method_of(weft_method name);

/* The solver becomes an owner of `m`, unless that is NULL. A `restart` of 0 is the default. */
void solver_use(weft_solver *solver, weft_method name, int restart, weft_operator *m);

/* Gives the method and the preconditioner the room that they need now. What the vectors held may be lost. */
weft_status solver_fit(weft_engine *engine, weft_solver *solver);

#endif
