/* One column of a 16-bit type is multiplied through float copies in scratch, so that every layout serves. */
#ifndef WEFT_CUDA_LAYOUTS_HALVES_H
#define WEFT_CUDA_LAYOUTS_HALVES_H

#include "cuda/layouts/launches.h"

/* The two kernels that halves_multiply() takes. */
weft_status halves_load(kernel *kernels);

/* With the `own` bytes that the layout needs, which come first. */
size_t halves_scratch_bytes(const cuda_matrix *matrix, size_t own);

weft_status halves_multiply(const multiply_call *call, const kernel *kernels);

#endif
