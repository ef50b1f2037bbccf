/* Runs sweeps on a GPU, and replays iterations. */
#ifndef WEFT_CUDA_SWEEPS_H
#define WEFT_CUDA_SWEEPS_H

#include "base/sweep.h"

extern const sweep_backend cuda_sweep_backend;

#endif
