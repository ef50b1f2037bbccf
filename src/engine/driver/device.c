#include "driver/device.h"

#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static device *open_devices;

weft_status device_count(int *count) {
  TRY(driver_start());
  TRY(CU(DeviceGetCount, count));
  return *count > 0 ? WEFT_OK : FAIL(WEFT_ERROR_UNAVAILABLE, "the NVIDIA driver finds no GPU");
}

/* The driver takes long to find the clocks. */
static weft_status find_device(int ordinal, bool with_clocks, CUdevice *handle, device_limits *limits) {
  const struct {
    int *value;
    CUdevice_attribute attribute;
  } queries[] = {
      {&limits->compute_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
      {&limits->compute_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
      {&limits->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
      {&limits->threads_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR},
      {&limits->clock_khz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE},
      {&limits->memory_clock_khz, CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE},
      {&limits->memory_bus_bits, CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH},
      {&limits->l2_bytes, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE},
      {&limits->shared_per_block, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN},
      {&limits->shared_per_multiprocessor, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR},
      {&limits->texture_alignment, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
      {&limits->pci_domain, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID},
      {&limits->pci_bus, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID},
      {&limits->pci_device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID},
      {&limits->has_pools, CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED},
  };
  int count = 0;
  TRY(device_count(&count));
  if (ordinal < 0 || ordinal >= count)
    return FAIL(WEFT_ERROR_UNAVAILABLE, "there is no cuda:%d: the last GPU is cuda:%d", ordinal, count - 1);
  TRY(CU(DeviceGet, handle, ordinal));
  for (size_t i = 0; i < sizeof queries / sizeof *queries; i++)
    if (with_clocks ||
        (queries[i].value != &limits->clock_khz && queries[i].value != &limits->memory_clock_khz))
      TRY(CU(DeviceGetAttribute, queries[i].value, queries[i].attribute, *handle));
  return WEFT_OK;
}

weft_status device_facts(int ordinal, weft_device_facts *facts) {
  CUdevice handle = 0;
  device_limits limits = {0};
  size_t bytes = 0;
  TRY(find_device(ordinal, false, &handle, &limits));
  TRY(CU(DeviceTotalMem, &bytes, handle));
  *facts = (weft_device_facts){.kind = WEFT_DEVICE_CUDA,
                               .memory_bytes = (int64_t)bytes,
                               .bus_address =
                                   (int64_t)limits.pci_domain << 16 | limits.pci_bus << 8 | limits.pci_device,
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
  TRY(CU(MemPoolCreate, &gpu->pool, &properties));
  return CU(MemPoolSetAttribute, gpu->pool, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &until_trimmed);
}

/* The least for texels of one, two and four words. */
static weft_status find_max_texels(device *gpu) {
  gpu->limits.max_texels = INT32_MAX;
  for (unsigned words = 1; words <= 4; words *= 2) {
    size_t most = 0;
    TRY(CU(DeviceGetTexture1DLinearMaxWidth, &most, CU_AD_FORMAT_UNSIGNED_INT32, words, gpu->handle));
    if (most < (size_t)gpu->limits.max_texels) gpu->limits.max_texels = (int)most;
  }
  return WEFT_OK;
}

static weft_status furnish(device *gpu) {
  TRY(find_max_texels(gpu));
  TRY(CU(DeviceTotalMem, &gpu->memory_bytes, gpu->handle));
  TRY(CU(StreamCreate, &gpu->chores, CU_STREAM_NON_BLOCKING));
  return gpu->limits.has_pools ? make_pool(gpu) : WEFT_OK;
}

static void destroy(device *gpu) {
  device_visit visit;
  if (gpu->chores && device_enter(gpu, &visit) == WEFT_OK) {
    cu.StreamSynchronize(gpu->chores);
    cu.StreamDestroy(gpu->chores);
    if (gpu->pool) cu.MemPoolDestroy(gpu->pool);
    device_leave(&visit);
  }
  if (gpu->context) cu.DevicePrimaryCtxRelease(gpu->handle);
  free(gpu);
}

/* Machine code runs on later minor versions, but CUDA does not promise that to or from Jetson Orin. PTX runs
 * on all that follow it. */
bool code_runs_on(const int *built, size_t count, int architecture) {
  enum { ORIN = 87 };
  for (size_t i = 0; i < count; i++) {
    const bool later_minor = built[i] < architecture && built[i] / 10 == architecture / 10;
    if (built[i] == architecture || (later_minor && built[i] != ORIN && architecture != ORIN)) return true;
  }
  return built[count - 1] < architecture;
}

static weft_status check_architecture(const device *gpu) {
  static const int built[] = {WEFT_ARCHITECTURES};
  const int major = gpu->limits.compute_major, minor = gpu->limits.compute_minor;
  if (code_runs_on(built, sizeof built / sizeof *built, 10 * major + minor)) return WEFT_OK;
  return FAIL(WEFT_ERROR_UNAVAILABLE,
              "cuda:%d has compute capability %d.%d, for which this build of Weft has no "
              "kernels (see WEFT_CUDA_ARCHITECTURES)",
              gpu->ordinal, major, minor);
}

static weft_status create(int ordinal, device **created) {
  weft_status status = WEFT_OK;
  device *gpu = NULL;
  device_visit visit;
  TRY(ALLOCATE_ZEROED(gpu, 1));
  gpu->ordinal = ordinal;
  TRY_OR_DONE(find_device(ordinal, true, &gpu->handle, &gpu->limits));
  TRY_OR_DONE(check_architecture(gpu));
  TRY_OR_DONE(driver_status(cu.DevicePrimaryCtxRetain(&gpu->context, gpu->handle), "open the GPU"));
  TRY_OR_DONE(device_enter(gpu, &visit));
  status = furnish(gpu);
  device_leave(&visit);
  if (status == WEFT_OK) *created = gpu;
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
