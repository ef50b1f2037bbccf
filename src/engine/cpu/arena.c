#include "cpu/arena.h"

#include "base/memory.h"
#include "cpu/csr/host.h"

static weft_status hoard(backend_engine *engine, int change) {
  (void)engine, (void)change;
  return WEFT_OK;
}

static weft_status take(backend_engine *engine, size_t bytes, void **block) {
  (void)engine;
  return host_allocate_scattered((int64_t)bytes, 1, block);
}

static void give_back_late(backend_hold *hold, void *const *blocks, int count) {
  (void)hold;
  for (int i = 0; i < count; i++) free(blocks[i]);
}

static void give_back(backend_engine *engine, void *const *blocks, int count) {
  (void)engine;
  give_back_late(NULL, blocks, count);
}

static weft_status fill(backend_engine *engine, void *to, unsigned char byte, size_t bytes) {
  (void)engine;
  if (bytes) memset(to, byte, bytes);
  return WEFT_OK;
}

static weft_status copy(backend_engine *engine, void *to, const void *from, size_t bytes) {
  (void)engine;
  if (bytes) memcpy(to, from, bytes);
  return WEFT_OK;
}

static weft_status scan(backend_engine *engine, int64_t *counts, int64_t length, int64_t *total) {
  int64_t sum = 0;
  (void)engine;
  for (int64_t i = 0; i < length; i++) {
    const int64_t count = counts[i];
    counts[i] = sum;
    sum += count;
  }
  counts[length] = sum;
  if (total) *total = sum;
  return WEFT_OK;
}

static weft_status sort(backend_engine *engine, const int32_t *keys, int32_t length, int64_t limit,
                        int32_t *order) {
  int64_t *starts = NULL;
  TRY(ALLOCATE_ZEROED(starts, limit + 1));
  for (int32_t i = 0; i < length; i++) starts[keys[i]]++;
  (void)scan(engine, starts, limit, NULL);
  for (int32_t i = 0; i < length; i++) order[starts[keys[i]]++] = i;
  free(starts);
  return WEFT_OK;
}

static weft_status allocate_csr(backend_engine *engine, csr_matrix *a) {
  (void)engine;
  *a = host_csr(a->rows, a->cols, a->nnz, a->type);
  return host_allocate(a);
}

static void drop_csr(backend_engine *engine, csr_matrix *a) { (void)engine, (void)a; }

static weft_status keep(backend_engine *engine, counted *object) {
  (void)engine, (void)object;
  return WEFT_OK;
}

const arena_backend cpu_arena_backend = {hoard, take, give_back,    give_back_late, fill, copy,
                                         scan,  sort, allocate_csr, drop_csr,       keep};
