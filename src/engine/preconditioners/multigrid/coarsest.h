/* The coarsest level's dense inverse. It is in double precision, since that level has the whole condition
 * number. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_COARSEST_H
#define WEFT_PRECONDITIONERS_MULTIGRID_COARSEST_H

#include "base/arena.h"

/* Writes a->rows squared doubles, by columns. An unknown whose pivot is no larger than its `floors` is held
 * at zero, which solves a singular but consistent system. `largest` gets the largest product of a floor and
 * its entry on the inverse's diagonal. */
weft_status coarsest_invert(weft_engine *engine, const csr_matrix *a, const double *floors, double *inverse,
                            double *largest);

/* x = inverse b, for vectors of a real type. */
weft_status coarsest_solve(weft_engine *engine, const double *inverse, int64_t rows, weft_type type,
                           const void *b, void *x);

#endif
