/* Device memory through which the kernels of one call pass their sums. Calls share it only if each follows
 * the last, so a binding has its own for plain calls, and a graph its own for all that an engine adds to it.
 */
#ifndef WEFT_CUDA_SCRATCH_H
#define WEFT_CUDA_SCRATCH_H

#include "driver/device.h"

typedef struct {
  size_t bytes, zeroed_bytes;
} scratch_size;

typedef struct {
  scratch_size size;
  void *data;   /* not initialised */
  void *zeroed; /* every kernel finds it zero, and leaves it so */
} scratch;

static inline bool scratch_holds(const scratch *have, scratch_size need) {
  return have->size.bytes >= need.bytes && have->size.zeroed_bytes >= need.zeroed_bytes;
}

/* The least size that holds both. */
static inline scratch_size scratch_covering(const scratch *have, scratch_size need) {
  if (need.bytes < have->size.bytes) need.bytes = have->size.bytes;
  if (need.zeroed_bytes < have->size.zeroed_bytes) need.zeroed_bytes = have->size.zeroed_bytes;
  return need;
}

/* It is one block, which begins with the zeroed part. Given that in `made->zeroed`, the second call makes it
 * ready in the stream's order. */
size_t scratch_block_bytes(scratch_size size);
weft_status scratch_lay_out(CUstream stream, scratch_size size, scratch *made);

/* Ready for any stream on return, and waits for none of the program's. Free it even if this fails. */
weft_status scratch_allocate(const device *gpu, scratch_size size, scratch *made);

/* No work may be using it any more. A zeroed struct is nothing to free. */
void scratch_free(const device *gpu, scratch *made);

#endif
