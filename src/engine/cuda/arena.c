#include "cuda/arena.h"

#include "cuda/csr/owner.h"
#include "cuda/csr/scan.h"

/* Does `work` on the engine `self`, between cuda_engine_begin() and cuda_engine_end_queued(). */
#define RETURN_AFTER(engine, work)                                                                           \
  cuda_engine *self = as_cuda_engine(engine);                                                                \
  TRY(cuda_engine_begin(self));                                                                              \
  return cuda_engine_end_queued(self, work)

static weft_status start_hoarding(cuda_engine *engine) {
  TRY(cuda_engine_refuse_capture(engine, "allocate device memory"));
  engine->open_arenas++;
  engine->gpu->hoarders++;
  return WEFT_OK;
}

static weft_status wait_and_trim(cuda_engine *engine) {
  TRY(cuda_engine_wait(engine));
  device_trim(engine->gpu);
  return WEFT_OK;
}

static weft_status hoard(backend_engine *engine, int change) {
  if (change < 0) {
    as_cuda_engine(engine)->gpu->hoarders--;
    if (--as_cuda_engine(engine)->open_arenas) return WEFT_OK;
  }
  RETURN_AFTER(engine, change < 0 ? wait_and_trim(self) : start_hoarding(self));
}

static weft_status take(backend_engine *engine, size_t bytes, void **block) {
  RETURN_AFTER(engine, cuda_engine_allocate(self, AS_BORROWED, bytes, block));
}

static void give_back(backend_engine *engine, void *const *blocks, int count) {
  cuda_engine *self = as_cuda_engine(engine);
  if (!count || cuda_engine_begin(self) != WEFT_OK) return;
  for (int i = 0; i < count; i++) device_return(self->gpu, self->stream, blocks[i]);
  (void)cuda_engine_end(self, WEFT_OK);
}

static void give_back_late(backend_hold *hold, void *const *blocks, int count) {
  const device *gpu = (const device *)hold;
  device_visit visit;
  if (device_enter(gpu, &visit) != WEFT_OK) return;
  device_wait(gpu);
  device_return_idle(gpu, blocks, count);
  device_leave(&visit);
}

static weft_status fill(backend_engine *engine, void *to, unsigned char byte, size_t bytes) {
  RETURN_AFTER(engine, cuda_engine_fill(self, to, byte, bytes));
}

static weft_status copy(backend_engine *engine, void *to, const void *from, size_t bytes) {
  RETURN_AFTER(engine, cuda_engine_copy(self, to, from, bytes));
}

static weft_status scan(backend_engine *engine, int64_t *counts, int64_t length, int64_t *total) {
  RETURN_AFTER(engine, scan_counts(self, counts, length, total));
}

static weft_status sort_into(cuda_engine *engine, const int32_t *keys, int32_t length, int64_t limit,
                             int32_t *order) {
  index_array sorted = {0};
  TRY(sort_positions(engine, (index_array){.data = (void *)keys}, length, 1, limit, &sorted));
  return cuda_engine_copy(engine, order, sorted.data, indices_bytes(&sorted, length));
}

static weft_status sort(backend_engine *engine, const int32_t *keys, int32_t length, int64_t limit,
                        int32_t *order) {
  RETURN_AFTER(engine, sort_into(self, keys, length, limit, order));
}

static weft_status allocate_owner(backend_engine *engine, csr_matrix *a) {
  RETURN_AFTER(engine, allocate_csr(self, -1, a));
}

/* The outermost arena waits and trims when it closes. */
static void drop_csr(backend_engine *engine, csr_matrix *a) {
  cuda_engine *self = as_cuda_engine(engine);
  if (self->open_arenas && cuda_engine_begin(self) == WEFT_OK) {
    give_back_csr(self, a);
    (void)cuda_engine_end(self, WEFT_OK);
  } else {
    (void)cuda_engine_synchronize(engine);
  }
}

static weft_status keep(backend_engine *engine, counted *object) {
  RETURN_AFTER(engine, cuda_engine_keep(self, object));
}

const arena_backend cuda_arena_backend = {hoard, take, give_back,      give_back_late, fill, copy,
                                          scan,  sort, allocate_owner, drop_csr,       keep};
