/* ILU(k) and IC(k). */
#ifndef WEFT_FACTORS_INCOMPLETE_H
#define WEFT_FACTORS_INCOMPLETE_H

#include "factors/factors.h"

/* `a` is square, and the options are in range. factors_facts() describes what is made. */
weft_status incomplete_create(weft_engine *engine, const weft_operator *a,
                              const weft_incomplete_options *options, weft_operator **made);

/* Each of the three is left out if it is NULL, and has been checked otherwise. */
weft_status incomplete_write(weft_engine *engine, const factors *self, const weft_csr_arrays *lower,
                             const weft_csr_arrays *upper, int32_t *positions);

#endif
