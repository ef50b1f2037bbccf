/* The preconditioners that have names. */
#ifndef WEFT_AUTOMATIC_NAMED_H
#define WEFT_AUTOMATIC_NAMED_H

#include "base/operator.h"

/* The options have been checked, and name one of Weft's own. `may_narrow` is multigrid's. */
weft_status named_preconditioner(weft_engine *engine, const weft_operator *a,
                                 const weft_solver_options *options, bool may_narrow, weft_operator **made);

static inline bool is_factorisation(weft_preconditioner name) {
  return name == WEFT_PRECONDITIONER_ILU || name == WEFT_PRECONDITIONER_IC;
}

#endif
