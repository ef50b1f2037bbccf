/* The shape of a sweep on a GPU. Shared with the host. */
#ifndef WEFT_KERNELS_KRYLOV_SWEEP_H
#define WEFT_KERNELS_KRYLOV_SWEEP_H

#include "base/sweep.h"
#include "kernels/common/views.h"

/* A block is one piece, of one group of sums. It has a number64 of dynamic shared memory for each total. */
enum { SWEEP_LEAST_THREADS = 128, SWEEP_MOST_THREADS = 512, SWEEP_BLOCKS = 2 /* a multiprocessor */ };

#endif
