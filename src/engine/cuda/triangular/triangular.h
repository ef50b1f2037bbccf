#ifndef WEFT_CUDA_TRIANGULAR_TRIANGULAR_H
#define WEFT_CUDA_TRIANGULAR_TRIANGULAR_H

#include "base/triangular.h"

extern const triangular_backend cuda_triangular_backend;

#endif
