/* Factors that were made elsewhere. */
#ifndef WEFT_FACTORS_FOREIGN_H
#define WEFT_FACTORS_FOREIGN_H

#include "factors/factors.h"

/* They have been checked, but for the arrays' contents, and have no default types. */
weft_status foreign_create(weft_engine *engine, const weft_factors *given, weft_operator **made);

#endif
