/* The values of a product. */
#ifndef WEFT_CUDA_ALGEBRA_VALUES_H
#define WEFT_CUDA_ALGEBRA_VALUES_H

#include "cuda/algebra/run.h"

/* Also writes their columns, in a new product. It comes before anything is written of the other rows. */
weft_status merge_short_rows(product_run *run);

/* Of the other rows. It waits, and fails if a term of any row had no place. */
weft_status add_values(product_run *run);

#endif
