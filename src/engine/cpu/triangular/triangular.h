#ifndef WEFT_CPU_TRIANGULAR_TRIANGULAR_H
#define WEFT_CPU_TRIANGULAR_TRIANGULAR_H

#include "base/triangular.h"

extern const triangular_backend cpu_triangular_backend;

#endif
