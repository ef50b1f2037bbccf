#include "driver/memory.h"

#include "base/memory.h"
#include "driver/graph_hold.h"
#include "driver/lender.h"
#include "driver/mark.h"

/* Growing the pool and trimming it again costs more than the set-up that needed it, so it keeps this share of
 * the device's memory to spare. */
static size_t spare_bytes(const device *gpu) {
  enum { SHARE = 64, LEAST = 64 << 20 };
  return gpu->memory_bytes / SHARE > LEAST ? gpu->memory_bytes / SHARE : LEAST;
}

static weft_status allocated(CUresult result, CUdeviceptr address, size_t bytes, void **block) {
  if (result == CUDA_ERROR_OUT_OF_MEMORY)
    return FAIL(WEFT_ERROR_MEMORY, "out of device memory for %zu bytes", bytes);
  TRY(driver_status(result, "allocate device memory"));
  *block = (void *)(uintptr_t)address;
  return WEFT_OK;
}

weft_status device_allocate(const device *gpu, size_t bytes, void **block) {
  CUdeviceptr address = 0;
  device_visit visit;
  *block = NULL;
  graph_holds_collect();
  TRY(device_enter(gpu, &visit));
  const CUresult result =
      memory_must_fail() ? CUDA_ERROR_OUT_OF_MEMORY : cu.MemAlloc(&address, bytes ? bytes : 1);
  device_leave(&visit);
  return allocated(result, address, bytes, block);
}

void device_free(const device *gpu, void *block) { device_free_all(gpu, &block, block != NULL); }

void device_free_all(const device *gpu, void *const *blocks, int count) {
  device_visit visit;
  if (!count || device_enter(gpu, &visit) != WEFT_OK) return;
  device_wait(gpu);
  for (int i = 0; i < count; i++)
    if (!lender_take_back(blocks[i], NULL)) cu.MemFree(device_address(blocks[i]));
  device_trim(gpu);
  device_leave(&visit);
  graph_holds_collect();
}

weft_status device_borrow(const device *gpu, CUstream stream, size_t bytes, void **block) {
  if (!gpu->pool) return device_allocate(gpu, bytes, block);
  CUdeviceptr address = 0;
  *block = NULL;
  const CUresult result = memory_must_fail()
                              ? CUDA_ERROR_OUT_OF_MEMORY
                              : cu.MemAllocFromPoolAsync(&address, bytes ? bytes : 1, gpu->pool, stream);
  return allocated(result, address, bytes, block);
}

weft_status device_allocate_on(const device *gpu, CUstream stream, size_t bytes, void **block) {
  graph_holds_collect();
  return bytes <= spare_bytes(gpu) / 2 ? device_borrow(gpu, stream, bytes, block)
                                       : device_allocate(gpu, bytes, block);
}

void device_return(const device *gpu, CUstream stream, void *block) {
  if (lender_take_back(block, &stream)) return;
  if (gpu->pool) {
    cu.MemFreeAsync(device_address(block), stream);
  } else {
    cu.StreamSynchronize(stream);
    cu.MemFree(device_address(block));
  }
}

void device_trim(const device *gpu) {
  cuuint64_t used = 0;
  if (gpu->pool && !gpu->hoarders &&
      cu.MemPoolGetAttribute(gpu->pool, CU_MEMPOOL_ATTR_USED_MEM_CURRENT, &used) == CUDA_SUCCESS)
    cu.MemPoolTrimTo(gpu->pool, used + spare_bytes(gpu));
}

void device_return_idle(const device *gpu, void *const *blocks, int count) {
  device_visit visit;
  if (device_enter(gpu, &visit) != WEFT_OK) return;
  bool has_own = false;
  for (int i = 0; i < count; i++) {
    if (!blocks[i] || lender_take_back(blocks[i], NULL)) continue;
    device_return(gpu, gpu->chores, blocks[i]);
    has_own = true;
  }
  if (has_own) {
    cu.StreamSynchronize(gpu->chores);
    device_trim(gpu);
  }
  device_leave(&visit);
}
