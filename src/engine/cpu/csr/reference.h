/* The plain multiply, in long double, that every back end is checked against. It shares nothing with them. */
#ifndef WEFT_CPU_CSR_REFERENCE_H
#define WEFT_CPU_CSR_REFERENCE_H

#include <weft/multiply.h>

#include "base/backend.h"

/* Compares `work->y` with alpha A x + beta y_before. */
weft_validation reference_validate(const weft_csr *a, const product *work, const void *y_before);

#endif
