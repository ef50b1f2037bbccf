#include "base/arena.h"

#include "base/memory.h"

static weft_status take(weft_engine *engine, block_list *list, size_t bytes, void **block) {
  if (list->count == list->capacity) {
    const int capacity = 2 * list->capacity + 16;
    void **longer = memory_resize(list->blocks, (size_t)capacity, sizeof *longer);
    if (!longer) return WEFT_ERROR_MEMORY;
    list->blocks = longer;
    list->capacity = capacity;
  }
  TRY(engine->device.table->arenas->take(engine->backend, bytes, block));
  list->blocks[list->count++] = *block;
  list->bytes += (int64_t)bytes;
  return WEFT_OK;
}

weft_status arena_open(weft_engine *engine, arena *opened) {
  *opened = (arena){.engine = engine};
  return engine->device.table->arenas->hoard(engine->backend, 1);
}

weft_status arena_close(arena *self, weft_status status) {
  const arena_backend *table = self->engine->device.table->arenas;
  table->give_back(self->engine->backend, self->taken.blocks, self->taken.count);
  free(self->taken.blocks);
  const weft_status waited = table->hoard(self->engine->backend, -1);
  return status == WEFT_OK ? waited : status;
}

weft_status arena_take(arena *self, size_t bytes, void **block) {
  return take(self->engine, &self->taken, bytes, block);
}

weft_status arena_take_filled(arena *self, size_t bytes, unsigned char byte, void **block) {
  TRY(arena_take(self, bytes, block));
  return engine_fill(self->engine, *block, byte, bytes);
}

static void destroy_store(counted *owners) {
  array_store *store = (array_store *)owners;
  store->table->give_back_late(store->hold, store->kept.blocks, store->kept.count);
  store->dense->let_go(store->hold, NULL);
  free(store->kept.blocks);
  free(store);
}

weft_status store_create(weft_engine *engine, array_store **made) {
  const backend *table = engine->device.table;
  TRY(ALLOCATE(*made, 1));
  **made = (array_store){.owners = {1, destroy_store},
                         .table = table->arenas,
                         .dense = table->dense,
                         .hold = table->dense->hold(engine->backend)};
  return WEFT_OK;
}

weft_status store_take(weft_engine *engine, array_store *store, size_t bytes, void **block) {
  return take(engine, &store->kept, bytes, block);
}

static weft_status store_indices(weft_engine *engine, array_store *store, index_array *array, int64_t count) {
  const void *from = array->data;
  TRY(store_take(engine, store, indices_bytes(array, count), &array->data));
  return engine_copy(engine, array->data, from, indices_bytes(array, count));
}

weft_status store_pattern(weft_engine *engine, array_store *store, csr_matrix *view) {
  TRY(store_indices(engine, store, &view->offsets, view->rows + 1));
  return store_indices(engine, store, &view->columns, view->nnz);
}

void csr_drop(weft_engine *engine, csr_matrix *a) {
  if (a->release) engine->device.table->arenas->drop_csr(engine->backend, a);
  csr_free(a);
}
