/* Arrays in an engine's memory, for set-up that is written once for both back ends. Everything here is queued
 * in the order of the engine's work, and waits only where it says so. */
#ifndef WEFT_BASE_ARENA_H
#define WEFT_BASE_ARENA_H

#include "base/counted.h"
#include "base/dense.h"
#include "base/error.h"
#include "base/vector.h"

typedef struct arena_backend {
  /* Until as many calls with -1 as with 1, memory that is given back stays ready for the next taker. The last
   * one waits for the engine's work. */
  weft_status (*hoard)(backend_engine *engine, int change);
  weft_status (*take)(backend_engine *engine, size_t bytes, void **block);
  void (*give_back)(backend_engine *engine, void *const *blocks, int count);

  /* Waits for work in flight, and needs no engine. */
  void (*give_back_late)(backend_hold *hold, void *const *blocks, int count);

  weft_status (*fill)(backend_engine *engine, void *to, unsigned char byte, size_t bytes);
  weft_status (*copy)(backend_engine *engine, void *to, const void *from, size_t bytes);
  weft_status (*scan)(backend_engine *engine, int64_t *counts, int64_t length, int64_t *total);
  weft_status (*sort)(backend_engine *engine, const int32_t *keys, int32_t length, int64_t limit,
                      int32_t *order);
  weft_status (*allocate_csr)(backend_engine *engine, csr_matrix *a);
  void (*drop_csr)(backend_engine *engine, csr_matrix *a); /* leaves only what csr_free() may free at once */
  weft_status (*keep)(backend_engine *engine, counted *object);
} arena_backend;

typedef struct {
  void **blocks;
  int count, capacity;
  int64_t bytes; /* that have been taken */
} block_list;

/* Temporaries. Arenas nest, and a GPU hands memory back to its driver only when the outermost closes:
 *
 *   arena scratch;
 *   TRY(arena_open(engine, &scratch));
 *   return arena_close(&scratch, do_the_work(&scratch));
 *
 * Closing the outermost waits for the engine's work. It returns the first failure. */
typedef struct {
  weft_engine *engine;
  block_list taken;
} arena;

weft_status arena_open(weft_engine *engine, arena *opened);
weft_status arena_close(arena *self, weft_status status);

/* Points a typed pointer at `count` elements: not initialised, or with every byte `byte`. */
#define TAKE(self, pointer, count) arena_take(self, (size_t)(count) * sizeof *(pointer), (void **)&(pointer))
#define TAKE_FILLED(self, pointer, count, byte)                                                              \
  arena_take_filled(self, (size_t)(count) * sizeof *(pointer), byte, (void **)&(pointer))
weft_status arena_take(arena *self, size_t bytes, void **block);
weft_status arena_take_filled(arena *self, size_t bytes, unsigned char byte, void **block);

/* Arrays that outlast the call and the engine. Release the `owners`, which waits for work in flight. */
typedef struct {
  counted owners;
  const arena_backend *table;
  const dense_backend *dense;
  backend_hold *hold;
  block_list kept;
} array_store;

weft_status store_create(weft_engine *engine, array_store **made);

#define KEEP(engine, store, pointer, count)                                                                  \
  store_take(engine, store, (size_t)(count) * sizeof *(pointer), (void **)&(pointer))
weft_status store_take(weft_engine *engine, array_store *store, size_t bytes, void **block);

/* Points a view's offsets and columns at copies in the store. */
weft_status store_pattern(weft_engine *engine, array_store *store, csr_matrix *view);

/* NULL does nothing. */
static inline void store_release(array_store *store) {
  if (store) counted_release(&store->owners);
}

/* If the engine's stream is being captured, makes the graph an owner of the object. */
static inline weft_status engine_keep(weft_engine *engine, counted *object) {
  return engine->device.table->arenas->keep(engine->backend, object);
}

static inline weft_status engine_fill(weft_engine *engine, void *to, unsigned char byte, size_t bytes) {
  return engine->device.table->arenas->fill(engine->backend, to, byte, bytes);
}

/* Within the engine's memory. engine_transfer() reaches the host's, and waits. */
static inline weft_status engine_copy(weft_engine *engine, void *to, const void *from, size_t bytes) {
  return engine->device.table->arenas->copy(engine->backend, to, from, bytes);
}

/* Replaces each of `length` counts by the sum of those before it, and puts the sum of all after the last. If
 * the host's `total` is not NULL, it waits, and puts the sum there too. */
static inline weft_status engine_scan(weft_engine *engine, int64_t *counts, int64_t length, int64_t *total) {
  return engine->device.table->arenas->scan(engine->backend, counts, length, total);
}

/* Sorts 0 .. length - 1 stably by their keys, which are from 0 to below `limit`. */
static inline weft_status engine_sort(weft_engine *engine, const int32_t *keys, int32_t length, int64_t limit,
                                      int32_t *order) {
  return length ? engine->device.table->arenas->sort(engine->backend, keys, length, limit, order) : WEFT_OK;
}

/* Makes a csr_shape() an owner, of arrays that are not initialised. Free it even if this fails. */
static inline weft_status csr_allocate(weft_engine *engine, csr_matrix *a) {
  return engine->device.table->arenas->allocate_csr(engine->backend, a);
}

/* Frees CSR that the engine's work may still be using. It waits, unless an arena is open. */
void csr_drop(weft_engine *engine, csr_matrix *a);

#endif
