/* Sparse products by Gustavson's method: a thread makes a row at a time, in arrays that go by b's columns. */
#ifndef WEFT_CPU_ALGEBRA_PRODUCT_H
#define WEFT_CPU_ALGEBRA_PRODUCT_H

#include "base/algebra.h"

weft_status cpu_product(const product_work *work);

#endif
