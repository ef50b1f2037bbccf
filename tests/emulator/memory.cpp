// Device, pinned and managed memory. Device memory lies in one arena that is protected while no operation
// runs, so that host code faults on it as it would with a GPU.
#include <sanitizer/asan_interface.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include <map>
#include <string>

#include "driver.h"

struct CUmemPoolHandle_st {};

namespace emulator {
namespace {

// The arena grows by huge pages: changing its protection takes time for each page.
constexpr size_t ARENA_BYTES = size_t(16) << 30, ARENA_STEP = 2 << 20, ALIGNMENT = 512;

enum class kind { device, pooled, pinned, managed };

struct allocation {
  size_t bytes;
  kind where;
  int ordinal;
  uint64_t id;

  bool in_arena() const { return where == kind::device || where == kind::pooled; }
};

std::map<CUdeviceptr, allocation> allocations;
CUdeviceptr arena;
size_t arena_used; // the most so far
int times_open;

char *bytes_at(CUdeviceptr address) { return reinterpret_cast<char *>(address); }
CUdeviceptr address_of(const void *pointer) { return reinterpret_cast<CUdeviceptr>(pointer); }
size_t round_up(size_t value, size_t step) { return (value + step - 1) / step * step; }

void protect_arena() {
  if (arena_used && mprotect(bytes_at(arena), arena_used, times_open ? PROT_READ | PROT_WRITE : PROT_NONE))
    fault("cannot protect device memory");
}

// The lowest gap that fits, so that addresses are reused as soon as they can be.
CUdeviceptr place_in_arena(size_t bytes) {
  if (!arena) {
    void *mapped = mmap(nullptr, ARENA_BYTES + ARENA_STEP, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED) fault("cannot reserve addresses for device memory");
    arena = round_up(address_of(mapped), ARENA_STEP);
    madvise(bytes_at(arena), ARENA_BYTES, MADV_HUGEPAGE);
  }
  CUdeviceptr place = arena + ALIGNMENT;
  for (const auto &[start, block] : allocations) {
    if (!block.in_arena()) continue;
    if (place + bytes + ALIGNMENT <= start) break;
    place = round_up(start + block.bytes, ALIGNMENT) + ALIGNMENT;
  }
  const size_t needed = round_up(place + bytes + ALIGNMENT - arena, ARENA_STEP);
  if (needed > ARENA_BYTES) return 0;
  if (needed > arena_used) {
    ASAN_POISON_MEMORY_REGION(bytes_at(arena + arena_used), needed - arena_used);
    arena_used = needed;
    protect_arena();
  }
  ASAN_UNPOISON_MEMORY_REGION(bytes_at(place), bytes);
  return place;
}

CUresult allocate(CUdeviceptr *address, size_t bytes, kind where) {
  NEEDS_CONTEXT();
  CHECKED(unsafe_call());
  if (bytes == 0) return CUDA_ERROR_INVALID_VALUE;
  if (bytes > ARENA_BYTES || int64_t(bytes) > emulator_counts.memory_limit - emulator_counts.live_bytes)
    return CUDA_ERROR_OUT_OF_MEMORY;
  const allocation block{bytes, where, current_context()->ordinal, uint64_t(++emulator_counts.allocations)};
  void *host = nullptr;
  if (block.in_arena())
    *address = place_in_arena(bytes);
  else
    *address = posix_memalign(&host, ALIGNMENT, bytes) ? 0 : address_of(host);
  if (!*address) return CUDA_ERROR_OUT_OF_MEMORY;
  const device_memory_open open;
  fill_with_garbage(bytes_at(*address), bytes);
  allocations[*address] = block;
  emulator_counts.live_bytes += int64_t(bytes);
  emulator_counts.live_allocations++;
  emulator_counts.live_objects++;
  return CUDA_SUCCESS;
}

void release(CUdeviceptr address) {
  const auto found = allocations.find(address);
  if (found == allocations.end()) fault("%#llx is freed, and is no allocation", address);
  const allocation block = found->second;
  allocations.erase(found);
  forget_textures_over(block.id);
  if (block.in_arena()) {
    const device_memory_open open;
    fill_with_garbage(bytes_at(address), block.bytes);
    ASAN_POISON_MEMORY_REGION(bytes_at(address), block.bytes);
  } else {
    free(bytes_at(address));
  }
  emulator_counts.live_bytes -= int64_t(block.bytes);
  emulator_counts.live_allocations--;
  emulator_counts.live_objects--;
}

const std::pair<const CUdeviceptr, allocation> *containing(CUdeviceptr address) {
  auto found = allocations.upper_bound(address);
  if (found == allocations.begin()) return nullptr;
  --found;
  return address - found->first < found->second.bytes ? &*found : nullptr;
}

bool is_pageable(CUdeviceptr address, size_t bytes) {
  if (allocation_holding(address, bytes)) return false;
  if (containing(address) || address - arena < (arena ? ARENA_BYTES : 0))
    fault("%zu bytes at %#llx are not within one allocation", bytes, address);
  return true;
}

template <class T>
CUresult fill(CUdeviceptr to, T value, size_t count, CUstream stream) {
  NEEDS_CONTEXT();
  if (count && is_pageable(to, count * sizeof value)) return CUDA_ERROR_INVALID_VALUE;
  return enqueue(stream, [=] { std::fill_n(reinterpret_cast<T *>(to), count, value); });
}

template <class T>
void answer(void *data, T value) {
  memcpy(data, &value, sizeof value);
}

} // namespace

device_memory_open::device_memory_open() {
  if (times_open++ == 0) protect_arena();
}

device_memory_open::~device_memory_open() {
  if (--times_open == 0) protect_arena();
}

uint64_t allocation_holding(CUdeviceptr address, size_t bytes) {
  const auto *found = containing(address);
  return found && bytes <= found->first + found->second.bytes - address ? found->second.id : 0;
}

} // namespace emulator

using namespace emulator;

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize) { return allocate(dptr, bytesize, kind::device); }

CUresult cuMemAllocManaged(CUdeviceptr *dptr, size_t bytesize, unsigned) {
  return allocate(dptr, bytesize, kind::managed);
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned) {
  CUdeviceptr address = 0;
  CHECKED(allocate(&address, bytesize, kind::pinned));
  *pp = bytes_at(address);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr) {
  NEEDS_CONTEXT();
  CHECKED(unsafe_call());
  if (!dptr) return CUDA_SUCCESS;
  emulator_counts.synchronizations++; // a driver may wait here, and does not promise to
  release(dptr);
  return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *p) { return cuMemFree(address_of(p)); }

CUresult cuMemPoolCreate(CUmemoryPool *pool, const CUmemPoolProps *) {
  NEEDS_DRIVER();
  *pool = created<CUmemPoolHandle_st>();
  return CUDA_SUCCESS;
}

// A pool here keeps nothing back, so there is nothing to set or to trim.
CUresult cuMemPoolSetAttribute(CUmemoryPool, CUmemPool_attribute, void *) { return CUDA_SUCCESS; }
CUresult cuMemPoolGetAttribute(CUmemoryPool, CUmemPool_attribute, void *) { return CUDA_SUCCESS; }
CUresult cuMemPoolTrimTo(CUmemoryPool, size_t) { return CUDA_SUCCESS; }

CUresult cuMemPoolDestroy(CUmemoryPool pool) {
  NEEDS_DRIVER();
  return destroyed(pool);
}

CUresult cuMemAllocFromPoolAsync(CUdeviceptr *dptr, size_t bytesize, CUmemoryPool, CUstream hStream) {
  NEEDS_CONTEXT();
  if (is_captured(hStream)) fault("a graph would own an allocation");
  return allocate(dptr, bytesize, kind::pooled);
}

CUresult cuMemFreeAsync(CUdeviceptr dptr, CUstream hStream) {
  NEEDS_CONTEXT();
  return enqueue(hStream, [=] { release(dptr); });
}

// As in the real driver, a pageable source is read at once, and a pageable destination is waited for.
CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream) {
  NEEDS_CONTEXT();
  if (ByteCount == 0) return CUDA_SUCCESS;
  const bool from_pageable = is_pageable(src, ByteCount), to_pageable = is_pageable(dst, ByteCount);
  const bool direct = !is_captured(hStream);
  if (from_pageable && direct)
    CHECKED(enqueue(hStream, [dst, held = std::string(bytes_at(src), ByteCount)] {
      memcpy(bytes_at(dst), held.data(), held.size());
    }));
  else
    CHECKED(enqueue(hStream, [=] { memcpy(bytes_at(dst), bytes_at(src), ByteCount); }));
  return to_pageable && direct ? run_stream(hStream) : CUDA_SUCCESS;
}

CUresult cuMemcpy(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount) {
  NEEDS_CONTEXT();
  CHECKED(cuMemcpyAsync(dst, src, ByteCount, nullptr));
  return run_stream(nullptr);
}

CUresult cuMemcpyHtoD(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount) {
  return cuMemcpy(dstDevice, address_of(srcHost), ByteCount);
}

CUresult cuMemcpyDtoH(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount) {
  return cuMemcpy(address_of(dstHost), srcDevice, ByteCount);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream) {
  return cuMemcpyAsync(dstDevice, srcDevice, ByteCount, hStream);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream) {
  return fill(dstDevice, uc, N, hStream);
}

CUresult cuMemsetD8(CUdeviceptr dstDevice, unsigned char uc, size_t N) {
  return fill(dstDevice, uc, N, nullptr);
}

CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes, void **data,
                                CUdeviceptr ptr) {
  NEEDS_DRIVER();
  const auto *found = containing(ptr);
  const allocation block = found ? found->second : allocation{};
  const unsigned type = block.where == kind::pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
  for (unsigned i = 0; i < numAttributes; i++) {
    switch (attributes[i]) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE: answer(data[i], found ? type : 0); break;
    case CU_POINTER_ATTRIBUTE_IS_MANAGED: answer(data[i], unsigned(block.where == kind::managed)); break;
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      answer(data[i], found ? block.ordinal : CU_DEVICE_INVALID);
      break;
    case CU_POINTER_ATTRIBUTE_BUFFER_ID: answer(data[i], block.id); break;
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR: answer(data[i], found ? found->first : 0); break;
    default: return CUDA_ERROR_INVALID_VALUE;
    }
  }
  return CUDA_SUCCESS;
}
