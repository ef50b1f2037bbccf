// The driver's entry points, its devices and their contexts.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"

emulator_counters emulator_counts;

namespace emulator {
namespace {

constexpr int MAX_DEVICES = 8, MAX_NESTING = 16;

pthread_mutex_t the_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
CUctx_st primaries[MAX_DEVICES];
thread_local CUcontext context_stack[MAX_NESTING];
thread_local int context_depth;

int64_t setting(const char *variable, int64_t otherwise) {
  const char *text = getenv(variable);
  return text ? strtoll(text, nullptr, 10) : otherwise;
}

int device_count() { return int(setting("WEFT_EMULATOR_DEVICES", 1)); }
int multiprocessors() { return int(setting("WEFT_EMULATOR_MULTIPROCESSORS", 4)); }
int shared_bytes() { return int(setting("WEFT_EMULATOR_SHARED", 227 << 10)); }
int64_t memory_bytes() { return setting("WEFT_EMULATOR_MEMORY", int64_t(4) << 30); }

CUresult check_device(CUdevice device) {
  NEEDS_DRIVER();
  return device >= 0 && device < device_count() && device < MAX_DEVICES ? CUDA_SUCCESS
                                                                        : CUDA_ERROR_INVALID_DEVICE;
}

} // namespace

bool initialised;

locked::locked() { pthread_mutex_lock(&the_lock); }
locked::~locked() { pthread_mutex_unlock(&the_lock); }

CUcontext current_context() {
  CUcontext top = context_depth ? context_stack[context_depth - 1] : nullptr;
  return top && top->holds ? top : nullptr;
}

size_t max_texels() { return size_t(setting("WEFT_EMULATOR_TEXELS", 1 << 28)); }

// An H100's limits, but few multiprocessors, a small cache, and a compute capability that any build has code
// for. -1 is an attribute that is not emulated.
int limit(CUdevice_attribute attribute) {
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: return int(setting("WEFT_EMULATOR_MAJOR", 12));
  case CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID:
  case CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID:
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: return 0;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: return multiprocessors();
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: return 1980000;
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE:
    return 24250 * multiprocessors(); // an H200's bandwidth for each
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: return 6016;
  case CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR: return 2048;
  case CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR: return 32;
  case CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE: return int(setting("WEFT_EMULATOR_L2", 1 << 20));
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK: return 48 << 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: return shared_bytes();
  case CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK: return 1 << 10;
  case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: return shared_bytes() + (1 << 10);
  case CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT: return 512;
  case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: return int(setting("WEFT_EMULATOR_POOLS", 1));
  default: return -1;
  }
}

} // namespace emulator

using namespace emulator;

// Each call has one version here: the second, where there are several.
CUresult cuGetProcAddress(const char *symbol, void **pfn, int, cuuint64_t,
                          CUdriverProcAddressQueryResult *symbolStatus) {
  static void *const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  char second[128];
  snprintf(second, sizeof second, "%s_v2", symbol);
  *pfn = dlsym(self, second);
  if (!*pfn) *pfn = dlsym(self, symbol);
  if (symbolStatus) *symbolStatus = *pfn ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
  return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **pStr) {
  switch (error) {
  case CUDA_ERROR_INVALID_VALUE: *pStr = "invalid argument"; break;
  case CUDA_ERROR_OUT_OF_MEMORY: *pStr = "out of memory"; break;
  case CUDA_ERROR_NO_DEVICE: *pStr = "no CUDA-capable device is detected"; break;
  case CUDA_ERROR_INVALID_IMAGE: *pStr = "device kernel image is invalid"; break;
  case CUDA_ERROR_INVALID_CONTEXT: *pStr = "invalid device context"; break;
  case CUDA_ERROR_INVALID_HANDLE: *pStr = "invalid resource handle"; break;
  default: *pStr = "see CUresult in cuda.h";
  }
  return CUDA_SUCCESS;
}

// NVRTC asks the driver for its cache of compiled code, and does without.
CUresult cuGetExportTable(const void **, const CUuuid *) { return CUDA_ERROR_NOT_SUPPORTED; }

CUresult cuInit(unsigned) {
  const locked lock;
  if (device_count() == 0) return CUDA_ERROR_NO_DEVICE;
  if (!initialised) emulator_counts.memory_limit = memory_bytes();
  initialised = true;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int *driverVersion) {
  *driverVersion = std::max(CUDA_VERSION, 12040); // the first that has every call Weft can use
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count) {
  NEEDS_DRIVER();
  *count = device_count();
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  *device = ordinal;
  return check_device(ordinal);
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev) {
  snprintf(name, len, EMULATOR_DEVICE_NAME);
  return check_device(dev);
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev) {
  *bytes = memory_bytes();
  return check_device(dev);
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev) {
  *pi = attrib == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID ? dev : limit(attrib);
  return *pi < 0 ? CUDA_ERROR_INVALID_VALUE : check_device(dev);
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *maxWidthInElements, CUarray_format, unsigned,
                                            CUdevice dev) {
  *maxWidthInElements = max_texels();
  return check_device(dev);
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev) {
  NEEDS_DRIVER();
  CHECKED(check_device(dev));
  *pctx = &primaries[dev];
  primaries[dev] = {dev, primaries[dev].holds + 1};
  emulator_counts.live_objects++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev) {
  NEEDS_DRIVER();
  CHECKED(check_device(dev));
  if (primaries[dev].holds == 0) fault("the primary context is released once too often");
  if (primaries[dev].holds == 1) run_context(&primaries[dev]);
  primaries[dev].holds--;
  emulator_counts.live_objects--;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active) {
  NEEDS_DRIVER();
  CHECKED(check_device(dev));
  *flags = 0;
  *active = primaries[dev].holds > 0;
  return CUDA_SUCCESS;
}

EXPORTED cuCtxCreate_v2(CUcontext *pctx, unsigned, CUdevice dev) {
  NEEDS_DRIVER();
  CHECKED(check_device(dev));
  *pctx = created<CUctx_st>();
  **pctx = {dev, 1};
  return cuCtxPushCurrent(*pctx);
}

CUresult cuCtxDestroy(CUcontext ctx) {
  NEEDS_DRIVER();
  run_context(ctx);
  if (ctx == current_context()) cuCtxPopCurrent(nullptr);
  return destroyed(ctx);
}

CUresult cuCtxGetCurrent(CUcontext *pctx) {
  NEEDS_DRIVER();
  *pctx = context_depth ? context_stack[context_depth - 1] : nullptr;
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext ctx) {
  NEEDS_DRIVER();
  if (!ctx) return CUDA_ERROR_INVALID_VALUE;
  if (context_depth == MAX_NESTING) fault("contexts are pushed and not popped");
  context_stack[context_depth++] = ctx;
  return CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *pctx) {
  NEEDS_DRIVER();
  if (context_depth == 0) return CUDA_ERROR_INVALID_CONTEXT;
  context_depth--;
  if (pctx) *pctx = context_stack[context_depth];
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx) {
  NEEDS_DRIVER();
  if (context_depth) context_depth--;
  return ctx ? cuCtxPushCurrent(ctx) : CUDA_SUCCESS;
}
