/* A triangular solve with the user's matrix. */
#ifndef WEFT_FACTORS_SUBSTITUTION_H
#define WEFT_FACTORS_SUBSTITUTION_H

#include "factors/factors.h"

/* Each has been checked, but for the arrays' contents. Input is within reach if the engine can use it in
 * place. */
weft_status substitution_from_input(weft_engine *engine, const input_matrix *input, bool within_reach,
                                    const weft_triangular_options *options, weft_operator **made);
weft_status substitution_from_operator(weft_engine *engine, const weft_operator *a,
                                       const weft_triangular_options *options, weft_operator **made);

/* For one that was made from input. The values are in host or device memory. */
weft_status substitution_update(weft_engine *engine, factors *self, const void *values);

#endif
