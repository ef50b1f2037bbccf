/* What chooses a solver's method and preconditioner, makes them, and changes them during a solve. */
#ifndef WEFT_AUTOMATIC_STRATEGY_H
#define WEFT_AUTOMATIC_STRATEGY_H

#include "krylov/solver.h"

/* Gives a new solver its strategy and its first pair. The options have been checked. `own`, unless NULL, is
 * the user's preconditioner, which the solver becomes an owner of. Destroy the strategy even if this fails.
 */
weft_status strategy_begin(solving *s, const weft_solver_options *options, weft_operator *own);
void strategy_destroy(struct strategy *self);

/* The operator has new values. */
weft_status strategy_update(solving *s);

/* As weft_solve_operator, with checked and completed options. Any outcome is WEFT_OK here. */
weft_status strategy_solve(solving *s, const void *b, void *x, const weft_solve_options *options,
                           weft_solve_result *result);

void strategy_describe(const weft_solver *solver, weft_solver_facts *facts);

#endif
