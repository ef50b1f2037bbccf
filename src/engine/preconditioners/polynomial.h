/* Block Jacobi, and Chebyshev, which is a polynomial in that times A. */
#ifndef WEFT_PRECONDITIONERS_POLYNOMIAL_H
#define WEFT_PRECONDITIONERS_POLYNOMIAL_H

#include "base/operator.h"

/* `a` is square, and the options have been checked and name one of the two. */
weft_status polynomial_create(weft_engine *engine, const weft_operator *a, const weft_solver_options *options,
                              weft_operator **made);

#endif
