/* Makes and destroys solvers. */
#ifndef WEFT_KRYLOV_WORKSPACE_H
#define WEFT_KRYLOV_WORKSPACE_H

#include "krylov/solver.h"

/* The options have been checked. The solver becomes an owner of `m`, unless that is NULL. */
weft_status solver_create(weft_engine *engine, const weft_operator *a, weft_operator *m,
                          const weft_solver_options *options, weft_solver **solver);

#endif
