#include <cuda.h>
#include <dlfcn.h>
#include <string.h>

#include "measure/gpu.h"

#define DRIVER_SYMBOLS(X)                                                                                    \
  X(cuGetErrorString)                                                                                        \
  X(cuDeviceGet)                                                                                             \
  X(cuDevicePrimaryCtxRetain)                                                                                \
  X(cuDevicePrimaryCtxRelease)                                                                               \
  X(cuCtxSetCurrent)                                                                                         \
  X(cuStreamCreate)                                                                                          \
  X(cuStreamDestroy)                                                                                         \
  X(cuStreamSynchronize)                                                                                     \
  X(cuStreamBeginCapture)                                                                                    \
  X(cuStreamEndCapture)                                                                                      \
  X(cuGraphInstantiate)                                                                                      \
  X(cuGraphLaunch)                                                                                           \
  X(cuGraphExecDestroy)                                                                                      \
  X(cuGraphDestroy)                                                                                          \
  X(cuEventCreate)                                                                                           \
  X(cuEventDestroy)                                                                                          \
  X(cuEventRecord)                                                                                           \
  X(cuEventSynchronize)                                                                                      \
  X(cuEventElapsedTime)                                                                                      \
  X(cuLibraryLoadData)                                                                                       \
  X(cuLibraryUnload)                                                                                         \
  X(cuLibraryGetKernel)                                                                                      \
  X(cuKernelGetFunction)                                                                                     \
  X(cuLaunchKernelEx)                                                                                        \
  X(cuMemAlloc)                                                                                              \
  X(cuMemFree)                                                                                               \
  X(cuMemcpyAsync)

static struct { DRIVER_SYMBOLS(DECLARE_SYMBOL) } driver;

static struct {
  CUdevice device;
  CUcontext context;
  CUstream stream;
  CUevent start, stop;
  CUlibrary library;
  CUfunction rewrite;
  size_t memory_bytes;
} gpu;

__asm__(".pushsection .rodata\n.balign 64\nrewrite_image:\n.incbin \"" BENCH_REWRITE_IMAGE "\"\n.popsection");
extern const char rewrite_image[] __attribute__((visibility("hidden")));

bool load_symbols(const char *const *paths, const char *const *names, size_t count, void *pointers) {
  void *library = NULL;
  for (const char *const *path = paths; *path && !library; path++) {
    library = dlopen(*path, RTLD_NOW | RTLD_LOCAL);
    if (!library && path == paths) set_failure("%s", dlerror());
  }
  for (size_t i = 0; library && i < count; i++) {
    void *symbol = dlsym(library, names[i]);
    if (!symbol) return FAIL("%s is too old: it has no %s", paths[0], names[i]);
    memcpy((char *)pointers + i * sizeof symbol, &symbol, sizeof symbol);
  }
  return library != NULL;
}

static bool checked(CUresult result, const char *call) {
  const char *words = NULL;
  if (result == CUDA_SUCCESS) return true;
  (void)driver.cuGetErrorString(result, &words);
  return FAIL("%s: %s", call, words ? words : "unknown error");
}

#define CU(name, ...) checked(driver.name(__VA_ARGS__), #name)

void *gpu_stream(void) { return gpu.stream; }

static bool load_rewrite(void) {
  CUkernel portable = NULL;
  return CU(cuLibraryLoadData, &gpu.library, rewrite_image, NULL, NULL, 0, NULL, NULL, 0) &&
         CU(cuLibraryGetKernel, &portable, gpu.library, "rewrite") &&
         CU(cuKernelGetFunction, &gpu.rewrite, portable);
}

static bool rewrite(void *x, size_t x_bytes, void *y, size_t y_bytes) {
  enum { THREADS = 256, THREAD_BYTES = 16, MOST_BLOCKS = 4096 };
  struct {
    void *x;
    size_t x_count;
    void *y;
    size_t y_count, zero;
  } arguments = {x, x_bytes / THREAD_BYTES, y, y_bytes / THREAD_BYTES, 0};
  size_t size = sizeof arguments;
  const size_t blocks = (x_bytes > y_bytes ? x_bytes : y_bytes) / THREAD_BYTES / THREADS + 1;
  const CUlaunchConfig config = {.gridDimX = blocks < MOST_BLOCKS ? (unsigned)blocks : MOST_BLOCKS,
                                 .gridDimY = 1,
                                 .gridDimZ = 1,
                                 .blockDimX = THREADS,
                                 .blockDimY = 1,
                                 .blockDimZ = 1,
                                 .hStream = gpu.stream};
  void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &arguments, CU_LAUNCH_PARAM_BUFFER_SIZE, &size,
                    CU_LAUNCH_PARAM_END};
  return CU(cuLaunchKernelEx, &config, gpu.rewrite, NULL, packed);
}

/* cuSPARSE works in the current context, so the engine's, which is the primary one, stays current. */
static bool open_gpu(weft_engine *engine, const weft_device_facts *device) {
  static const char *const names[] = {DRIVER_SYMBOLS(SYMBOL_NAME)};
  const int ordinal = (int)strtol(device->id + strlen("cuda:"), NULL, 10);
  gpu.memory_bytes = (size_t)device->memory_bytes;
  return load_symbols((const char *[]){"libcuda.so.1", NULL}, names, sizeof names / sizeof *names, &driver) &&
         CU(cuDeviceGet, &gpu.device, ordinal) && CU(cuDevicePrimaryCtxRetain, &gpu.context, gpu.device) &&
         CU(cuCtxSetCurrent, gpu.context) && CU(cuStreamCreate, &gpu.stream, CU_STREAM_NON_BLOCKING) &&
         CU(cuEventCreate, &gpu.start, CU_EVENT_DEFAULT) && CU(cuEventCreate, &gpu.stop, CU_EVENT_DEFAULT) &&
         load_rewrite() && succeeded(weft_engine_set_stream(engine, gpu.stream));
}

static void close_gpu(void) {
  cusparse_close();
  if (gpu.library) (void)driver.cuLibraryUnload(gpu.library);
  if (gpu.start) (void)driver.cuEventDestroy(gpu.start);
  if (gpu.stop) (void)driver.cuEventDestroy(gpu.stop);
  if (gpu.stream) (void)driver.cuStreamDestroy(gpu.stream);
  if (gpu.context) (void)driver.cuDevicePrimaryCtxRelease(gpu.device);
}

static bool allocate_device(size_t bytes, void **block) {
  CUdeviceptr address = 0;
  const bool ok = CU(cuMemAlloc, &address, bytes ? bytes : 1);
  *block = (void *)address;
  return ok;
}

static void release(void *block) {
  if (block) (void)driver.cuMemFree((CUdeviceptr)block);
}

static bool copy(void *to, const void *from, size_t bytes) {
  return CU(cuMemcpyAsync, (CUdeviceptr)to, (CUdeviceptr)from, bytes, gpu.stream) &&
         CU(cuStreamSynchronize, gpu.stream);
}

static bool repeat(const runner *r, int calls) {
  for (int i = 0; i < calls; i++)
    if (!r->call(r->state)) return false;
  return true;
}

/* Ends the capture even after a failed call, so that the stream stays usable. */
static bool capture(const runner *r, int calls, CUgraph *graph) {
  if (!CU(cuStreamBeginCapture, gpu.stream, CU_STREAM_CAPTURE_MODE_GLOBAL)) return false;
  const bool called = repeat(r, calls);
  const CUresult ended = driver.cuStreamEndCapture(gpu.stream, graph);
  return called && checked(ended, "cuStreamEndCapture");
}

static bool stopwatch(const runner *r, int calls, bool graph, double *microseconds) {
  CUgraph captured = NULL;
  CUgraphExec replay = NULL;
  float milliseconds = 0;
  bool ok = repeat(r, 2);
  if (graph)
    ok = ok && capture(r, calls, &captured) && CU(cuGraphInstantiate, &replay, captured, 0) &&
         CU(cuGraphLaunch, replay, gpu.stream);
  ok = ok && CU(cuEventRecord, gpu.start, gpu.stream) &&
       (graph ? CU(cuGraphLaunch, replay, gpu.stream) : repeat(r, calls)) &&
       CU(cuEventRecord, gpu.stop, gpu.stream) && CU(cuEventSynchronize, gpu.stop) &&
       CU(cuEventElapsedTime, &milliseconds, gpu.start, gpu.stop);
  if (replay) (void)driver.cuGraphExecDestroy(replay);
  if (captured) (void)driver.cuGraphDestroy(captured);
  *microseconds = 1e3 * milliseconds / calls;
  return ok;
}

typedef struct {
  void *from, *to;
  size_t bytes;
} transfer;

static bool copy_on_device(void *state) {
  const transfer *t = state;
  return CU(cuMemcpyAsync, (CUdeviceptr)t->to, (CUdeviceptr)t->from, t->bytes, gpu.stream);
}

/* The bytes read and written by a copy far larger than the L2 cache. */
static bool bandwidth(double *bytes_per_second) {
  enum { COPIES = 8, SHARE_OF_MEMORY = 64, ALIGNMENT = 1 << 20 };
  transfer t = {.bytes = (gpu.memory_bytes / SHARE_OF_MEMORY / ALIGNMENT + 1) * ALIGNMENT};
  double microseconds = 0;
  const bool ok = allocate_device(t.bytes, &t.from) && allocate_device(t.bytes, &t.to) &&
                  stopwatch(&(runner){.call = copy_on_device, .state = &t}, COPIES, false, &microseconds);
  release(t.from);
  release(t.to);
  *bytes_per_second = 2e6 * (double)t.bytes / microseconds;
  return ok;
}

const platform cuda_platform = {
    .open = open_gpu,
    .close = close_gpu,
    .open_peers = cusparse_open,
    .allocate = allocate_device,
    .release = release,
    .copy = copy,
    .rewrite = rewrite,
    .stopwatch = stopwatch,
    .bandwidth = bandwidth,
    .is_gpu = true,
};
