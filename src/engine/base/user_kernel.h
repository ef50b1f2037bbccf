/* What the API asks of the CUDA back end for the user's own kernels. */
#ifndef WEFT_BASE_USER_KERNEL_H
#define WEFT_BASE_USER_KERNEL_H

#include <weft/kernel.h>

#include "base/dense.h"

typedef struct backend_module backend_module; /* outlives any engine */
typedef struct backend_kernel backend_kernel; /* goes before its module does */

/* The textures that have been made over one block of memory. NULL is none. */
typedef struct user_texture *user_textures;

typedef enum { ARGUMENT_VALUE, ARGUMENT_HOST_INPUT, ARGUMENT_HOST } argument_kind;

/* A value, or a host array whose copy on the device is passed by its address. */
typedef struct {
  argument_kind kind;
  const void *data;
  size_t bytes, alignment;
} user_argument;

enum { MAX_USER_ARGUMENTS = 256 };

typedef struct user_kernel_backend {
  /* The image ends in a zero byte, which `bytes` does not count. */
  weft_status (*load)(backend_engine *engine, const void *image, size_t bytes, backend_module **loaded);
  weft_status (*compile)(backend_engine *engine, const char *source, const char *const *options,
                         backend_module **loaded);
  void (*unload)(backend_module *loaded);

  /* The kernel is freed by free(). */
  weft_status (*find)(backend_module *from, const char *name, backend_kernel **found);
  weft_status (*launch)(backend_engine *engine, const backend_kernel *target, const weft_launch *launch,
                        const user_argument *arguments, int count);

  /* Finds or adds a texture, from any thread. Dropping them waits for work in flight. */
  weft_status (*texture)(backend_hold *hold, user_textures *textures, weft_type type, const void *data,
                         int64_t size, uint64_t *object);
  void (*drop_textures)(backend_hold *hold, user_textures textures);
} user_kernel_backend;

#endif
