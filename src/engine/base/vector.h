/* What stands behind a weft_vector. */
#ifndef WEFT_BASE_VECTOR_H
#define WEFT_BASE_VECTOR_H

#include "base/counted.h"
#include "base/engine.h"
#include "base/user_kernel.h"

/* Memory that a vector shares with its views. */
typedef struct {
  counted owners;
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

/* As weft_vector_wrap and weft_vector_create, with arguments that have been checked. */
weft_status vector_wrap(weft_engine *engine, weft_type type, int64_t size, void *data, weft_vector **vector);
weft_status vector_create(weft_engine *engine, weft_type type, int64_t size, const void *data,
                          weft_vector **vector);

/* Follows the engine's work, and is complete on return. */
weft_status engine_transfer(weft_engine *engine, void *to, const void *from, size_t bytes);

#endif
