/* Brings the caller's arrays to the device when they are in host memory. All of this is called between
 * cuda_engine_begin() and cuda_engine_end(), which then waits. Memory of another GPU is an error. */
#ifndef WEFT_CUDA_STAGING_H
#define WEFT_CUDA_STAGING_H

#include "cuda/engine.h"

/* Sets `*usable` to `array` if kernels can read it, or else to a borrowed copy. Errors call it `name`. */
weft_status stage_array(cuda_engine *engine, const char *name, const void *array, size_t bytes,
                        const void **usable);

typedef struct {
  const void *x; /* NULL if alpha is zero or x is empty */
  void *y;
  const void *y_in;
  pointer_facts x_memory; /* for cuda_engine_texture() */
  void *host_y;           /* NULL unless y is staged */
  dense_runs y_runs;
  size_t size;
} staged_vectors;

/* Gives the vectors of a product in device memory. x is not read if alpha is zero, nor y if beta is. */
weft_status stage_vectors(cuda_engine *engine, const product *work, weft_type type, int64_t x_rows,
                          int64_t y_rows, staged_vectors *vectors);

/* After the launches: sends a staged y home. */
weft_status unstage_vectors(cuda_engine *engine, const staged_vectors *vectors);

#endif
