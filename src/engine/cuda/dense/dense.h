/* Dense work on a GPU. */
#ifndef WEFT_CUDA_DENSE_DENSE_H
#define WEFT_CUDA_DENSE_DENSE_H

#include "base/dense.h"

extern const dense_backend cuda_dense_backend;

#endif
