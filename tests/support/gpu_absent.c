/* Stands in for gpu.c in a CPU-only build. */
#include <stdlib.h>

#include "gpu.h"

gpu_kind gpu_open(void) { return NO_GPU; }

void *gpu_allocate(place where, size_t bytes) {
  (void)where, (void)bytes;
  abort();
}

void gpu_free(place where, void *block) {
  (void)where, (void)block;
  abort();
}

void gpu_copy(void *to, const void *from, size_t bytes) {
  (void)to, (void)from, (void)bytes;
  abort();
}

void *gpu_stream_new(void) { abort(); }

void gpu_stream_free(void *stream) {
  (void)stream;
  abort();
}
