#include "driver/device.h"

#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"

/* The pool keeps this much between encodings, so that small matrices need not wait for the driver. */
enum { POOL_KEEPS_BYTES = 32 << 20 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device *open_devices;

weft_status device_count(int *count) {
  TRY(driver_start());
  TRY(CU(DeviceGetCount, count));
  return *count > 0 ? WEFT_OK : FAIL(WEFT_ERROR_UNAVAILABLE, "the NVIDIA driver finds no GPU");
}

static weft_status find_device(int ordinal, CUdevice *handle, device_limits *limits) {
  const struct {
    int *value;
    CUdevice_attribute attribute;
  } queries[] = {
      {&limits->compute_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&limits->compute_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&limits->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {&limits->threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {&limits->l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
      {&limits->shared_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {&limits->shared_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {&limits->texture_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
      {&limits->max_texels, CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH},
      {&limits->has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
  };
  int count = 0;
  TRY(device_count(&count));
  if (ordinal < 0 || ordinal >= count)
    return FAIL(WEFT_ERROR_UNAVAILABLE, "there is no cuda:%d: the last GPU is cuda:%d", ordinal, count - 1);
  TRY(CU(DeviceGet, handle, ordinal));
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    TRY(CU(DeviceGetAttribute, queries[i].value, queries[i].attribute, *handle));
  return WEFT_OK;
}

weft_status device_facts(int ordinal, weft_device_facts *facts) {
  CUdevice handle = 0;
  device_limits limits = {0};
  size_t bytes = 0;
  TRY(find_device(ordinal, &handle, &limits));
  TRY(CU(DeviceTotalMem, &bytes, handle));
  *facts = (weft_device_facts){.kind = WEFT_DEVICE_CUDA,
                               .memory_bytes = (int64_t)bytes,
                               .multiprocessors = limits.multiprocessors,
                               .compute_major = limits.compute_major,
                               .compute_minor = limits.compute_minor,
                               .driver_version = cu.version};
  (void)snprintf(facts->id, sizeof facts->id, "cuda:%d", ordinal);
  return CU(DeviceGetName, facts->name, sizeof facts->name, handle);
}

weft_status device_enter(const device *gpu, device_visit *visit) {
  CUcontext current = NULL;
  TRY(driver_refuse_fork());
  TRY(CU(CtxGetCurrent, &current));
  *visit = (device_visit){.pushed = current != gpu->context, .capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED};
  if (visit->pushed) TRY(CU(CtxPushCurrent, gpu->context));
  cu.ThreadExchangeStreamCaptureMode(&visit->capture_mode);
  return WEFT_OK;
}

void device_leave(device_visit *visit) {
  CUcontext ours = NULL;
  cu.ThreadExchangeStreamCaptureMode(&visit->capture_mode);
  if (visit->pushed) cu.CtxPopCurrent(&ours);
}

/* A pool of our own leaves the settings of the program's default pool alone. */
static weft_status make_pool(device *gpu) {
  const CUmemPoolProps properties = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE, .id = gpu->ordinal}};
  cuuint64_t until_trimmed = UINT64_MAX;
  device_visit visit;
  TRY(device_enter(gpu, &visit));
  weft_status status = CU(MemPoolCreate, &gpu->pool, &properties);
  if (status == WEFT_OK)
    status = CU(MemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &until_trimmed);
  device_leave(&visit);
  return status;
}

static void destroy(device *gpu) {
  device_visit visit;
  if (gpu->pool && device_enter(gpu, &visit) == WEFT_OK) {
    cu.MemPoolDestroy(gpu->pool);
    device_leave(&visit);
  }
  if (gpu->context) cu.DevicePrimaryCtxRelease(gpu->handle);
  free(gpu);
}

/* Machine code runs on later minor versions, and the PTX of the last architecture on all that follow it. */
static weft_status check_architecture(const device *gpu) {
  static const int built[] = {WEFT_ARCHITECTURES};
  const size_t count = sizeof built / sizeof *built;
  const int major = gpu->limits.compute_major, minor = gpu->limits.compute_minor;
  for (size_t i = 0; i < count; i++)
    if (built[i] <= 10 * major + minor && (built[i] / 10 == major || i == count - 1)) return WEFT_OK;
  return FAIL(WEFT_ERROR_UNAVAILABLE,
              "cuda:%d has compute capability %d.%d, for which this build of Weft has no "
              "kernels (see WEFT_CUDA_ARCHITECTURES)",
              gpu->ordinal, major, minor);
}

static weft_status create(int ordinal, device **created) {
  weft_status status = WEFT_OK;
  device *gpu = NULL;
  TRY(ALLOCATE_ZEROED(gpu, 1));
  gpu->ordinal = ordinal;
  TRY_OR_DONE(find_device(ordinal, &gpu->handle, &gpu->limits));
  TRY_OR_DONE(check_architecture(gpu));
  TRY_OR_DONE(driver_status(cu.DevicePrimaryCtxRetain(&gpu->context, gpu->handle), "open the GPU"));
  if (gpu->limits.has_pools) TRY_OR_DONE(make_pool(gpu));
  *created = gpu;
done:
  if (status != WEFT_OK) destroy(gpu);
  return status;
}

/* The link that points at this device, or the list's last. */
static device **link_to(int ordinal) {
  device **link = &open_devices;
  while (*link && (*link)->ordinal != ordinal) link = &(*link)->next;
  return link;
}

weft_status device_open(int ordinal, device **gpu) {
  pthread_mutex_lock(&lock);
  device **link = link_to(ordinal);
  const weft_status status = *link ? WEFT_OK : create(ordinal, link);
  if (status == WEFT_OK) (*link)->references++;
  *gpu = *link;
  pthread_mutex_unlock(&lock);
  return status;
}

device *device_retain(device *gpu) {
  pthread_mutex_lock(&lock);
  gpu->references++;
  pthread_mutex_unlock(&lock);
  return gpu;
}

void device_release(device *gpu) {
  if (!gpu || driver_refuse_fork() != WEFT_OK) return;
  pthread_mutex_lock(&lock);
  if (--gpu->references == 0) {
    *link_to(gpu->ordinal) = gpu->next;
    destroy(gpu);
  }
  pthread_mutex_unlock(&lock);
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
  TRY(device_enter(gpu, &visit));
  const CUresult result =
      memory_must_fail() ? CUDA_ERROR_OUT_OF_MEMORY : cu.MemAlloc(&address, bytes ? bytes : 1);
  device_leave(&visit);
  return allocated(result, address, bytes, block);
}

void device_free(const device *gpu, void *block) {
  device_visit visit;
  if (!block || device_enter(gpu, &visit) != WEFT_OK) return;
  cu.MemFree(device_address(block));
  device_leave(&visit);
}

/* cuMemFree waits as cuCtxSynchronize does, but without invalidating every capture in the context. */
void device_wait(const device *gpu) {
  CUdeviceptr token = 0;
  device_visit visit;
  if (device_enter(gpu, &visit) != WEFT_OK) return;
  if (cu.MemAlloc(&token, 1) == CUDA_SUCCESS)
    cu.MemFree(token);
  else
    cu.CtxSynchronize();
  device_leave(&visit);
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

void device_return(const device *gpu, CUstream stream, void *block) {
  if (gpu->pool)
    cu.MemFreeAsync(device_address(block), stream);
  else
    device_free(gpu, block);
}

void device_trim(const device *gpu) {
  if (gpu->pool) cu.MemPoolTrimTo(gpu->pool, POOL_KEEPS_BYTES);
}
