/* Divides by a matrix's diagonal. */
#ifndef WEFT_PRECONDITIONERS_JACOBI_H
#define WEFT_PRECONDITIONERS_JACOBI_H

#include "base/operator.h"

/* `a` is square, and on the engine's device. If it `mends`, a zero on the diagonal gets a stand-in, and is no
 * error. */
weft_status jacobi_create(weft_engine *engine, const weft_operator *a, bool mends, weft_operator **made);

/* Whether the diagonal is all positive or all negative, as a definite matrix's is. Mending forgives rows of
 * zeros. */
bool jacobi_has_one_sign(const weft_operator *self);

#endif
