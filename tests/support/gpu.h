/* Memory on the first GPU, reached as a user's program would: through libcuda.so.1, real or emulated, in the
 * primary context. A driver call that fails ends the program. */
#ifndef WEFT_TESTS_GPU_H
#define WEFT_TESTS_GPU_H

#include <stddef.h>

typedef enum { HOST, DEVICE, PINNED, MANAGED } place;

typedef enum { NO_GPU, EMULATED_GPU, REAL_GPU } gpu_kind;

/* Says which driver answered. Unless that is none, the calls below work from then on, in any thread, and
 * leave its current context as it was. */
gpu_kind gpu_open(void);

void *gpu_allocate(place where, size_t bytes);
void gpu_free(place where, void *block);

/* Complete on return, and waits for no other stream. */
void gpu_copy(void *to, const void *from, size_t bytes);

/* A stream that does not wait for the default one. */
void *gpu_stream_new(void);
void gpu_stream_free(void *stream);

#endif
