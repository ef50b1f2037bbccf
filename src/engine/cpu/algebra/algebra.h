#ifndef WEFT_CPU_ALGEBRA_ALGEBRA_H
#define WEFT_CPU_ALGEBRA_ALGEBRA_H

#include "base/algebra.h"

extern const algebra_backend cpu_algebra_backend;

#endif
