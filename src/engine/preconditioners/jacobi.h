/* Divides by a matrix's diagonal. */
#ifndef WEFT_PRECONDITIONERS_JACOBI_H
#define WEFT_PRECONDITIONERS_JACOBI_H

#include "base/operator.h"

/* `a` is square, and on the engine's device. */
weft_status jacobi_create(weft_engine *engine, const weft_operator *a, weft_operator **made);

#endif
