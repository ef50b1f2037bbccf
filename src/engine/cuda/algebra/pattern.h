/* The pattern of a product. */
#ifndef WEFT_CUDA_ALGEBRA_PATTERN_H
#define WEFT_CUDA_ALGEBRA_PATTERN_H

#include "cuda/algebra/run.h"

/* Leaves their number in the tally. */
weft_status count_entries(product_run *run);

/* Writes c's offsets, and the columns of all but its short rows. */
weft_status write_pattern(product_run *run);

#endif
