#ifndef WEFT_CUDA_ALGEBRA_ALGEBRA_H
#define WEFT_CUDA_ALGEBRA_ALGEBRA_H

#include "base/algebra.h"

extern const algebra_backend cuda_algebra_backend;

#endif
