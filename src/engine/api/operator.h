/* Checks of operators, and the operator that calls the user back. */
#ifndef WEFT_API_OPERATOR_H
#define WEFT_API_OPERATOR_H

#include "base/operator.h"

/* Fails, calling the operator `name`, if it or the engine is NULL, or if they are on different devices. */
weft_status check_operator(const weft_engine *engine, const char *name, const weft_operator *a);

/* The same, and fails unless it is `rows` x `rows` in `type`. */
weft_status check_square(const weft_engine *engine, const char *name, const weft_operator *a, int64_t rows,
                         weft_type type);

/* The failure that an operator's `singular_row` stands for. */
weft_status fail_singular(weft_status status, const weft_operator *a);

/* A failure of `apply` is reported as "`name` failed". The callbacks have been checked. */
weft_status callback_operator_create(const weft_engine *engine, const weft_operator_callbacks *callbacks,
                                     const char *name, weft_operator **made);

#endif
