/* The driver of every method. A solve is a series of cycles. Each runs the method on the true residual and
 * adds what it finds to x, and then the residual is computed anew. Usually one is enough, unless the method
 * restarts. */
#ifndef WEFT_KRYLOV_CYCLES_H
#define WEFT_KRYLOV_CYCLES_H

#include "krylov/solver.h"

/* Complete on return. The arguments have been checked, and the options have their defaults filled in. x gets
 * the vector with the least residual, from among the guess and those that the cycles ended with. */
weft_status solve_in_cycles(solving *s, const void *b, void *x, const weft_solve_options *options,
                            weft_solve_result *result);

#endif
