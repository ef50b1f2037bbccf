/* SDDMM on a GPU. kernels/algebra/sampled.h says how the work is divided. */
#ifndef WEFT_CUDA_ALGEBRA_SAMPLED_H
#define WEFT_CUDA_ALGEBRA_SAMPLED_H

#include "base/sampled.h"

weft_status cuda_sample(backend_engine *engine, const sampled_work *work);

#endif
