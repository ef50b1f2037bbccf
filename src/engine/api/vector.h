/* What stands behind a weft_vector. */
#ifndef WEFT_API_VECTOR_H
#define WEFT_API_VECTOR_H

#include "api/handles.h"
#include "base/dense.h"
#include "base/user_kernel.h"

/* Memory that a vector shares with its views. */
typedef struct {
  _Atomic long references;
  device_handle device;
  backend_hold *hold;
  void *block; /* NULL if the memory is someone else's */
  user_textures textures;
} vector_storage;

struct weft_vector {
  vector_storage *storage;
  char *data;
  int64_t size;
  weft_type type;
};

void storage_retain(vector_storage *storage);
void storage_release(vector_storage *storage);

const dense_backend *dense_backend_of(device_handle device);

/* Fails, calling the vector `name`, if it is NULL or on another device. */
weft_status check_vector(device_handle device, const char *name, const weft_vector *vector);

/* For a scalar or a result of `type` that may be in host memory or on the engine's device. */
weft_status check_scalar(const weft_engine *engine, const char *name, const void *scalar, weft_type type);

#endif
