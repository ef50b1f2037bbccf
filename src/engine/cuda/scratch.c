#include "cuda/scratch.h"

#include "driver/memory.h"

/* What cuBLAS asks of a workspace. */
enum { ALIGNMENT = 256 };

/* One block, which begins with the zeroed part. */
static weft_status allocate(const device *gpu, scratch_size size, scratch *made) {
  const size_t head = (size.zeroed_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  TRY(device_borrow(gpu, gpu->chores, head + size.bytes, &made->zeroed));
  if (head) TRY(CU(MemsetD8Async, device_address(made->zeroed), 0, head, gpu->chores));
  TRY(CU(StreamSynchronize, gpu->chores));
  made->data = (char *)made->zeroed + head;
  made->size = size;
  return WEFT_OK;
}

weft_status scratch_allocate(const device *gpu, scratch_size size, scratch *made) {
  device_visit visit;
  *made = (scratch){0};
  if (scratch_holds(made, size)) return WEFT_OK;
  TRY(device_enter(gpu, &visit));
  const weft_status status = allocate(gpu, size, made);
  device_leave(&visit);
  return status;
}

void scratch_free(const device *gpu, scratch *made) {
  if (made->zeroed) device_return_idle(gpu, &made->zeroed, 1);
  *made = (scratch){0};
}
