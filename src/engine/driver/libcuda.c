#include "driver/libcuda.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

driver_calls cu;

static char why_not_started[512];

static weft_status find_call(PFN_cuGetProcAddress_v12000 find, const char *name, int version, void **call) {
  /* A missing symbol is reported as success with a null pointer. */
  if (find(name, call, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL) == CUDA_SUCCESS && *call)
    return WEFT_OK;
  return FAIL(WEFT_ERROR_UNAVAILABLE, "the NVIDIA driver lacks %s", name);
}

static weft_status open_driver(void) {
#define DESCRIBE_CALL(name, version) {"cu" #name, version, (void **)&cu.name},
  static const struct {
    const char *name;
    int version;
    void **call;
  } calls[] = {DRIVER_CALLS(DESCRIBE_CALL)};

  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library) return FAIL(WEFT_ERROR_UNAVAILABLE, "no NVIDIA driver is installed (%s)", dlerror());
  const PFN_cuGetProcAddress_v12000 find = (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2");
  if (!find) return FAIL(WEFT_ERROR_UNAVAILABLE, "the NVIDIA driver is older than CUDA 12");
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
    TRY(find_call(find, calls[i].name, calls[i].version, calls[i].call));
  TRY(CU(DriverGetVersion, &cu.version));
  if (cu.version / 1000 < CUDA_VERSION / 1000)
    return FAIL(WEFT_ERROR_UNAVAILABLE, "the NVIDIA driver is for CUDA %d, and Weft was built with CUDA %d",
                cu.version / 1000, CUDA_VERSION / 1000);
  if (cu.version >= 12030)
    TRY(find_call(find, "cuGraphAddDependencies", 12030, (void **)&cu.GraphAddDependencies));
  if (cu.version >= 12040) TRY(find_call(find, "cuFuncGetParamInfo", 12040, (void **)&cu.FuncGetParamInfo));
  return driver_status(cu.Init(0), "start the NVIDIA driver");
}

static void note_fork(void) { cu.forked = true; }

weft_status driver_refuse_fork(void) {
  if (!cu.forked) return WEFT_OK;
  return FAIL(WEFT_ERROR_UNAVAILABLE,
              "CUDA cannot be used in a process that was forked after CUDA had started");
}

static void start_once(void) {
  pthread_atfork(NULL, NULL, note_fork);
  if (open_driver() != WEFT_OK)
    (void)snprintf(why_not_started, sizeof why_not_started, "%s", weft_last_error());
}

weft_status driver_start(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_once);
  return why_not_started[0] ? FAIL(WEFT_ERROR_UNAVAILABLE, "%s", why_not_started) : driver_refuse_fork();
}

weft_status driver_failure(CUresult result, const char *action) {
  const char *words = NULL;
  if (cu.GetErrorString(result, &words) != CUDA_SUCCESS) words = "unknown error";
  error_set("cannot %s: %s (CUDA error %d)", action, words, (int)result);
  switch (result) {
  case CUDA_ERROR_OUT_OF_MEMORY: return WEFT_ERROR_MEMORY;
  case CUDA_ERROR_INVALID_IMAGE:
  case CUDA_ERROR_INVALID_PTX: return WEFT_ERROR_FORMAT;
  case CUDA_ERROR_NO_DEVICE:
  case CUDA_ERROR_DEVICE_UNAVAILABLE:
  case CUDA_ERROR_NO_BINARY_FOR_GPU:
  case CUDA_ERROR_UNSUPPORTED_PTX_VERSION: return WEFT_ERROR_UNAVAILABLE;
  default: return WEFT_ERROR_DEVICE;
  }
}
