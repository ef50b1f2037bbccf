#include "cpu/algebra/algebra.h"

const algebra_backend cpu_algebra_backend = {0};
