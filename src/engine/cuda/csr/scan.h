/* Prefix sums and a stable sort on the device. Their temporaries are borrowed from the engine. */
#ifndef WEFT_CUDA_CSR_SCAN_H
#define WEFT_CUDA_CSR_SCAN_H

#include "cuda/engine.h"
#include "kernels/common/views.h"

/* Launches an encoder's kernel with at least `count` threads. */
#define RUN_THREADS(engine, from, name, argument, count)                                                     \
  RUN(engine, from, name, argument, .blocks = divide_up(count, ENCODER_THREADS), .threads = ENCODER_THREADS)

/* The blocks of a kernel that strides over `count` items: enough to fill the device, and no more. */
int64_t striding_blocks(const cuda_engine *engine, int64_t count);

/* Borrows `count` integers that can hold `largest`. */
weft_status borrow_indices(cuda_engine *engine, int64_t count, int64_t largest, index_array *array);

/* Replaces each of `length` counts by the sum of those before it, and puts the sum of all after the last and,
 * unless it is NULL, in the host's `total`. */
weft_status scan_counts(cuda_engine *engine, int64_t *counts, int64_t length, int64_t *total);

/* Points `order` at a borrowed copy of itself, or if it has no data of 0 .. length - 1, sorted by
 * keys[i] / divisor, which is below `limit`. */
weft_status sort_positions(cuda_engine *engine, index_array keys, int64_t length, unsigned divisor,
                           int64_t limit, index_array *order);

#endif
