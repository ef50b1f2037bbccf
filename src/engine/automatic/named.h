/* The preconditioners that have names. */
#ifndef WEFT_AUTOMATIC_NAMED_H
#define WEFT_AUTOMATIC_NAMED_H

#include "base/operator.h"

/* The options have been checked, and name one of Weft's own. `may_narrow` is multigrid's. */
weft_status named_preconditioner(weft_engine *engine, const weft_operator *a, const weft_solver_options *options, bool may_narrow, weft_operator **made);

/* Fills in the facts that come from a preconditioner of that name. */
void describe_preconditioner(const weft_operator *m, weft_preconditioner name, weft_solver_facts *facts);

static inline bool is_factorisation(weft_preconditioner name) {
  return name == WEFT_PRECONDITIONER_ILU || name == WEFT_PRECONDITIONER_IC;
}

#endif
