/* The values of a product. */
#ifndef WEFT_CUDA_ALGEBRA_VALUES_H
#define WEFT_CUDA_ALGEBRA_VALUES_H

#include "cuda/algebra/run.h"

/* Also writes the columns of a new product's short rows, and waits. */
weft_status add_values(product_run *run);

#endif
