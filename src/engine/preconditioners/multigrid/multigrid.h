/* One V-cycle of smoothed aggregation. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_MULTIGRID_H
#define WEFT_PRECONDITIONERS_MULTIGRID_MULTIGRID_H

#include "base/operator.h"

/* `a` is square, and the options have been checked. `may_narrow` promises vectors of about norm 1, and a
 * method that can bear rounding to floats. */
weft_status multigrid_create(weft_engine *engine, const weft_operator *a, const weft_solver_options *options,
                             bool may_narrow, weft_operator **made);

#endif
