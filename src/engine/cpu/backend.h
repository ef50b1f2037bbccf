/* The CPU back end, on OpenMP. */
#ifndef WEFT_CPU_BACKEND_H
#define WEFT_CPU_BACKEND_H

#include "base/backend.h"

extern const backend cpu_backend;

#endif
