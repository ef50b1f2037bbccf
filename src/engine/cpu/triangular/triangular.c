#include "cpu/triangular/triangular.h"

const triangular_backend cpu_triangular_backend = {0};
