#include "base/vector.h"

#include "base/memory.h"

static void destroy_storage(counted *owners) {
  vector_storage *storage = (vector_storage *)owners;
  const backend *table = storage->device.table;
  if (storage->textures) table->user_kernels->drop_textures(storage->hold, storage->textures);
  table->dense->let_go(storage->hold, storage->block);
  free(storage);
}

weft_status vector_wrap(weft_engine *engine, weft_type type, int64_t size, void *data, weft_vector **vector) {
  vector_storage *storage = NULL;
  TRY(ALLOCATE(storage, 1));
  *storage = (vector_storage){.owners = {1, destroy_storage},
                              .device = engine->device,
                              .hold = engine->device.table->dense->hold(engine->backend)};
  const weft_status status = ALLOCATE(*vector, 1);
  if (status == WEFT_OK)
    **vector = (weft_vector){storage, data, size, type};
  else
    counted_release(&storage->owners);
  return status;
}

weft_status vector_create(weft_engine *engine, weft_type type, int64_t size, const void *data,
                          weft_vector **vector) {
  weft_vector *made = NULL;
  TRY(vector_wrap(engine, type, size, NULL, &made));
  const weft_status status = engine->device.table->dense->allocate(
      engine->backend, (size_t)size * weft_type_size(type), data, &made->storage->block);
  made->data = made->storage->block;
  if (status == WEFT_OK)
    *vector = made;
  else
    weft_vector_destroy(made);
  return status;
}

void weft_vector_destroy(weft_vector *vector) {
  if (!vector) return;
  counted_release(&vector->storage->owners);
  free(vector);
}

weft_status engine_transfer(weft_engine *engine, void *to, const void *from, size_t bytes) {
  return bytes ? engine->device.table->dense->transfer(engine->backend, to, from, bytes) : WEFT_OK;
}
