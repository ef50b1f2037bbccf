#include "api/vector.h"

#include <inttypes.h>

#include "api/arguments.h"
#include "base/memory.h"
#include "driver/pointer.h"

static bool is_gpu(const weft_engine *engine) { return engine->facts.device.kind == WEFT_DEVICE_CUDA; }

weft_status check_vector(device_handle device, const char *name, const weft_vector *vector) {
  if (!vector) return FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL", name);
  if (!same_device(vector->storage->device, device))
    return FAIL(WEFT_ERROR_ARGUMENT, "%s was made for another device", name);
  return WEFT_OK;
}

/* A GPU reads a complex number whole, so there it must be aligned to its size. */
static weft_status check_memory(const weft_engine *engine, const char *name, const void *array,
                                weft_type type, bool may_be_on_host) {
  TRY(check_array(name, array, true, type_alignment(type)));
  if (!is_gpu(engine)) return check_on_host(name, array);
  const pointer_facts memory = pointer_find(array);
  if (memory.kind == MEMORY_HOST && may_be_on_host) return WEFT_OK;
  if (memory.kind == MEMORY_HOST ||
      (memory.kind == MEMORY_DEVICE && memory.ordinal != engine->device.ordinal))
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is not in the memory of %s", name, engine->facts.device.id);
  return check_array(name, array, true, weft_type_size(type));
}

weft_status check_scalar(const weft_engine *engine, const char *name, const void *scalar, weft_type type) {
  return check_memory(engine, name, scalar, type, true);
}

static weft_status check_new(const weft_engine *engine, weft_type *type, int64_t size, weft_vector **vector) {
  TRY(REQUIRED(vector));
  *vector = NULL;
  TRY(REQUIRED(engine));
  if (*type == WEFT_TYPE_DEFAULT) *type = WEFT_F64;
  if (!weft_type_size(*type)) return FAIL(WEFT_ERROR_ARGUMENT, "type is %d, not a weft_type", (int)*type);
  if (size < 0) return FAIL(WEFT_ERROR_ARGUMENT, "size is %" PRId64 ", which is negative", size);
  if (size > PTRDIFF_MAX / (int64_t)weft_type_size(*type))
    return FAIL(WEFT_ERROR_MEMORY, "no memory holds %" PRId64 " elements", size);
  return WEFT_OK;
}

weft_status weft_vector_create(weft_engine *engine, weft_type type, int64_t size, const void *data,
                               weft_vector **vector) {
  TRY(check_new(engine, &type, size, vector));
  if (!is_gpu(engine)) TRY(check_on_host("data", data));
  return vector_create(engine, type, size, data, vector);
}

weft_status weft_vector_wrap(weft_engine *engine, weft_type type, int64_t size, void *data,
                             weft_vector **vector) {
  TRY(check_new(engine, &type, size, vector));
  if (size) TRY(check_memory(engine, "data", data, type, false));
  return vector_wrap(engine, type, size, data, vector);
}

static weft_status check_range(const weft_vector *vector, int64_t offset, int64_t count) {
  if (offset >= 0 && count >= 0 && count <= vector->size - offset) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT,
              "the range of %" PRId64 " from index %" PRId64 " is outside a vector of %" PRId64, count,
              offset, vector->size);
}

static char *element(const weft_vector *vector, int64_t index) {
  return index ? vector->data + (size_t)index * weft_type_size(vector->type) : vector->data;
}

weft_status weft_vector_view(const weft_vector *whole, int64_t offset, int64_t size, weft_vector **view) {
  TRY(REQUIRED(view));
  *view = NULL;
  TRY(REQUIRED(whole));
  TRY(check_range(whole, offset, size));
  TRY(ALLOCATE(*view, 1));
  **view = (weft_vector){whole->storage, element(whole, offset), size, whole->type};
  counted_retain(&whole->storage->owners);
  return WEFT_OK;
}

void *weft_vector_data(const weft_vector *vector) { return vector ? vector->data : NULL; }

int64_t weft_vector_size(const weft_vector *vector) { return vector ? vector->size : 0; }

weft_type weft_vector_type(const weft_vector *vector) { return vector ? vector->type : WEFT_TYPE_DEFAULT; }

static weft_status transfer(weft_engine *engine, const weft_vector *vector, int64_t offset, int64_t count,
                            void *outside, bool upload) {
  const char *name = upload ? "the source" : "the destination";
  TRY(REQUIRED(engine));
  TRY(check_vector(engine->device, "the vector", vector));
  TRY(check_range(vector, offset, count));
  if (count == 0) return WEFT_OK;
  TRY(check_array(name, outside, true, 1));
  if (!is_gpu(engine)) TRY(check_on_host(name, outside));
  void *inside = element(vector, offset);
  return engine_transfer(engine, upload ? inside : outside, upload ? outside : inside,
                         (size_t)count * weft_type_size(vector->type));
}

weft_status weft_vector_upload(weft_engine *engine, weft_vector *vector, int64_t offset, int64_t count,
                               const void *from) {
  return transfer(engine, vector, offset, count, (void *)from, true);
}

weft_status weft_vector_download(weft_engine *engine, const weft_vector *vector, int64_t offset,
                                 int64_t count, void *to) {
  return transfer(engine, vector, offset, count, to, false);
}

weft_status weft_vector_set(weft_engine *engine, weft_vector *vector, int64_t index, const void *value) {
  return weft_vector_upload(engine, vector, index, 1, value);
}

weft_status weft_vector_get(weft_engine *engine, const weft_vector *vector, int64_t index, void *value) {
  return weft_vector_download(engine, vector, index, 1, value);
}
