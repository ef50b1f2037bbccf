/* The shape of the solvers' kernel, beyond base/passes.h. Shared with the host. */
#ifndef WEFT_KERNELS_PASSES_H
#define WEFT_KERNELS_PASSES_H

#include "base/passes.h"
#include "kernels/common/views.h"

/* A block is one piece, of one group of sums. It has a `wide` of dynamic shared memory for each total. */
enum { PASS_LEAST_THREADS = 128, PASS_MOST_THREADS = 512, PASS_BLOCKS = 2 /* a multiprocessor */ };

#endif
