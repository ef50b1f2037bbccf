#include "cuda/staging.h"

#include "base/memory.h"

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
  if (bytes == 0 || !array) return WEFT_OK;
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

/* If both the old y and the new are in host memory, they share the copy. */
static weft_status stage_y(cuda_engine *engine, const product *work, weft_type type,
                           staged_vectors *vectors) {
  const size_t bytes = (size_t)runs_span(vectors->y_runs) * vectors->size;
  const bool reads = reads_y(work, type);
  pointer_facts after, before;
  TRY(locate(engine, "y", work->y, &after));
  before = after;
  if (work->y_in && reads) TRY(locate(engine, "y", work->y_in, &before));
  if (after.kind != MEMORY_HOST && before.kind != MEMORY_HOST) return WEFT_OK;
  TRY(cuda_engine_reserve(engine, &engine->staged_y, bytes));
  if (after.kind == MEMORY_HOST) {
    vectors->y = engine->staged_y.block;
    vectors->host_y = work->y;
  }
  if (!reads || before.kind != MEMORY_HOST) return WEFT_OK;
  const void *host = vectors->y_in;
  vectors->y_in = engine->staged_y.block;
  return cuda_engine_copy(engine, engine->staged_y.block, host, bytes);
}

weft_status stage_vectors(cuda_engine *engine, const product *work, weft_type type, int64_t x_rows,
                          int64_t y_rows, staged_vectors *vectors) {
  *vectors = (staged_vectors){.y = work->y,
                              .y_in = work->y_in ? work->y_in : work->y,
                              .y_runs = runs_of(work, y_rows, work->ldy),
                              .size = weft_type_size(vector_type_of(work, type))};
  if (x_rows && (work->alpha_on_device || !scalar_is_zero(type, work->alpha)))
    TRY(stage_x(engine, work->x, (size_t)runs_span(runs_of(work, x_rows, work->ldx)) * vectors->size,
                vectors));
  return y_rows ? stage_y(engine, work, type, vectors) : WEFT_OK;
}

weft_status unstage_vectors(cuda_engine *engine, const staged_vectors *vectors) {
  const dense_runs runs = vectors->y_runs;
  const size_t bytes = (size_t)runs_span(runs) * vectors->size;
  if (!vectors->host_y) return WEFT_OK;
  if (runs.stride == runs.length) return cuda_engine_copy(engine, vectors->host_y, vectors->y, bytes);
  char *whole = NULL; /* what lies in the gaps of y is not ours to write */
  TRY(ALLOCATE(whole, bytes));
  const weft_status status = cuda_engine_read(engine, whole, vectors->y, bytes);
  if (status == WEFT_OK) runs_copy(runs, vectors->size, vectors->host_y, whole);
  free(whole);
  return status;
}
