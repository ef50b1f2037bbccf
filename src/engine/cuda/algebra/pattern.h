/* The pattern of a product. */
#ifndef WEFT_CUDA_ALGEBRA_PATTERN_H
#define WEFT_CUDA_ALGEBRA_PATTERN_H

#include "cuda/algebra/run.h"

/* Leaves their number in the tally, and the rows' starts in the plan's `lengths`. */
weft_status count_entries(product_run *run);

/* Of all but the short rows. */
weft_status write_columns(product_run *run);

#endif
