/* Runs sweeps on the CPU. */
#ifndef WEFT_CPU_SWEEPS_H
#define WEFT_CPU_SWEEPS_H

#include "base/sweep.h"

extern const sweep_backend cpu_sweep_backend;

#endif
