#include "cuda/scratch.h"

#include "driver/memory.h"

/* What cuBLAS asks of a workspace. */
enum { ALIGNMENT = 256 };

size_t scratch_block_bytes(scratch_size size) {
  return (size.zeroed_bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT + size.bytes;
}

weft_status scratch_lay_out(CUstream stream, scratch_size size, scratch *made) {
  const size_t head = scratch_block_bytes(size) - size.bytes;
  if (head) TRY(CU(MemsetD8Async, device_address(made->zeroed), 0, head, stream));
  made->data = (char *)made->zeroed + head;
  made->size = size;
  return WEFT_OK;
}

static weft_status allocate(const device *gpu, scratch_size size, scratch *made) {
  TRY(device_borrow(gpu, gpu->chores, scratch_block_bytes(size), &made->zeroed));
  TRY(scratch_lay_out(gpu->chores, size, made));
  return CU(StreamSynchronize, gpu->chores);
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
