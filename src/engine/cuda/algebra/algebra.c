#include "cuda/algebra/algebra.h"

const algebra_backend cuda_algebra_backend = {0};
