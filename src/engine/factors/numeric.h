/* The numeric phase of an incomplete factorisation. */
#ifndef WEFT_FACTORS_NUMERIC_H
#define WEFT_FACTORS_NUMERIC_H

#include "factors/factors.h"

/* Factors the owner `a` within the operator's pattern, shifting as needed. A failure changes nothing. */
weft_status factor_values(arena *scratch, factors *self, const csr_matrix *a);

#endif
