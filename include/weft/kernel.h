/* Your own CUDA kernels, launched on a CUDA engine's stream. */
#ifndef WEFT_KERNEL_H
#define WEFT_KERNEL_H

#include <weft/vector.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Code on one device. A kernel keeps its module alive, so handles may be destroyed in any order. */
typedef struct weft_module weft_module;

/* A function, and the arguments pushed for its next launch. It serves one thread at a time. */
typedef struct weft_kernel weft_kernel;

/* Loads a cubin, fatbin or PTX file. */
WEFT_API weft_status weft_module_load(weft_engine *engine, const char *path, weft_module **module);

/* Compiles CUDA C++ with NVRTC. `options` is NULL, or a list of NVRTC's that ends in NULL. If the source is
 * wrong, the status is WEFT_ERROR_FORMAT and the last error is the compiler's log. */
WEFT_API weft_status weft_module_compile(weft_engine *engine, const char *source, const char *const *options,
                                         weft_module **module);

/* `name` is as in the code: declare the kernel extern "C", or give its mangled name. */
WEFT_API weft_status weft_kernel_find(weft_module *module, const char *name, weft_kernel **kernel);

/* Each waits for work in flight before it unloads code. NULL does nothing. */
WEFT_API void weft_module_destroy(weft_module *module);
WEFT_API void weft_kernel_destroy(weft_kernel *kernel);

/* Each of these adds the next argument. A failure is also kept for the launch, so it is enough to check that.
 */

/* A number, a struct or a device pointer, by value. The macro takes a variable. */
WEFT_API weft_status weft_kernel_push_scalar(weft_kernel *kernel, const void *value, size_t size,
                                             size_t alignment);
#define WEFT_KERNEL_PUSH(kernel, variable)                                                                   \
  weft_kernel_push_scalar(kernel, &(variable), sizeof(variable), __alignof__(variable))

/* A pointer to the vector's first element. */
WEFT_API weft_status weft_kernel_push_vector(weft_kernel *kernel, const weft_vector *vector);

/* A cudaTextureObject_t for tex1Dfetch, which lasts as long as the vector's memory. A texel is an int or a
 * float, a float2 for WEFT_CF32, and the bits as an int2 or int4 for the other types. The vector must begin
 * at a multiple of the device's texture alignment, as one from weft_vector_create does. */
WEFT_API weft_status weft_kernel_push_texture(weft_kernel *kernel, const weft_vector *vector);

/* A pointer to a copy of a host array, made at the launch, which is then complete on return. The first call
 * also copies the array back. */
WEFT_API weft_status weft_kernel_push_host(weft_kernel *kernel, void *array, size_t bytes);
WEFT_API weft_status weft_kernel_push_host_input(weft_kernel *kernel, const void *array, size_t bytes);

typedef struct {
  int64_t grid[3];     /* in blocks. A zero x launches nothing; a zero y or z is 1 */
  int block[3];        /* in threads. A zero y or z is 1 */
  size_t shared_bytes; /* dynamic shared memory, up to all that a block can have */
  int64_t reserved[8];
} weft_launch;

/* Launches with the arguments pushed so far, and forgets them, also if it fails. A wrong number or size of
 * arguments is an error, with a driver for CUDA 12.4 or later. */
WEFT_API weft_status weft_kernel_launch(weft_engine *engine, weft_kernel *kernel, const weft_launch *launch);

#ifdef __cplusplus
}
#endif

#endif
