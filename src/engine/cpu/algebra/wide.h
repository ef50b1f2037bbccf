/* Products whose b has far more columns than entries. Those that it uses are numbered anew, so that memory
 * goes by the entries. */
#ifndef WEFT_CPU_ALGEBRA_WIDE_H
#define WEFT_CPU_ALGEBRA_WIDE_H

#include "base/algebra.h"

bool product_is_wide(const product_work *work);
weft_status cpu_wide_product(const product_work *work);

#endif
