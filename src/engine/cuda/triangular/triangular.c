#include "cuda/triangular/triangular.h"

const triangular_backend cuda_triangular_backend = {0};
