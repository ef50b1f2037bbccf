#include "cuda/staging.h"

#include "base/precision.h"

static weft_status locate(cuda_engine *engine, const char *name, const void *array, pointer_facts *memory) {
  *memory = pointer_find(array);
  if (memory->kind == MEMORY_DEVICE && memory->ordinal != engine->gpu->ordinal)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is in the memory of cuda:%d, and the engine is on cuda:%d", name,
                memory->ordinal, engine->gpu->ordinal);
  if (memory->kind != MEMORY_HOST) return WEFT_OK;
  if (engine->capturing)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "%s is in host memory, which cannot be used while the stream is being "
                "captured into a CUDA graph",
                name);
  engine->must_wait = true;
  return WEFT_OK;
}

weft_status stage_array(cuda_engine *engine, const char *name, const void *array, size_t bytes,
                        const void **usable) {
  pointer_facts memory;
  void *copy = NULL;
  *usable = array;
  if (bytes == 0) return WEFT_OK;
  TRY(locate(engine, name, array, &memory));
  if (memory.kind != MEMORY_HOST) return WEFT_OK;
  TRY(cuda_engine_borrow(engine, bytes, &copy));
  *usable = copy;
  return cuda_engine_copy(engine, copy, array, bytes);
}

static weft_status stage_x(cuda_engine *engine, const void *x, size_t bytes, staged_vectors *vectors) {
  vectors->x = x;
  TRY(locate(engine, "x", x, &vectors->x_memory));
  if (vectors->x_memory.kind != MEMORY_HOST) return WEFT_OK;
  TRY(cuda_engine_reserve(engine, &engine->staged_x, bytes));
  vectors->x = engine->staged_x.block;
  vectors->x_memory = pointer_find(vectors->x);
  return cuda_engine_copy(engine, engine->staged_x.block, x, bytes);
}

static weft_status stage_y(cuda_engine *engine, const product *work, weft_type type,
                           staged_vectors *vectors) {
  pointer_facts memory;
  TRY(locate(engine, "y", work->y, &memory));
  if (memory.kind != MEMORY_HOST) return WEFT_OK;
  TRY(cuda_engine_reserve(engine, &engine->staged_y, vectors->y_bytes));
  vectors->y = engine->staged_y.block;
  vectors->host_y = work->y;
  if (scalar_is_zero(type, work->beta)) return WEFT_OK;
  return cuda_engine_copy(engine, vectors->y, work->y, vectors->y_bytes);
}

weft_status stage_vectors(cuda_engine *engine, const product *work, weft_type type, int64_t x_count,
                          int64_t y_count, staged_vectors *vectors) {
  const size_t size = weft_type_size(type);
  *vectors = (staged_vectors){.y = work->y, .y_bytes = (size_t)y_count * size};
  if (x_count && !scalar_is_zero(type, work->alpha))
    TRY(stage_x(engine, work->x, (size_t)x_count * size, vectors));
  return y_count ? stage_y(engine, work, type, vectors) : WEFT_OK;
}

weft_status unstage_vectors(cuda_engine *engine, const staged_vectors *vectors) {
  return vectors->host_y ? cuda_engine_copy(engine, vectors->host_y, vectors->y, vectors->y_bytes) : WEFT_OK;
}
