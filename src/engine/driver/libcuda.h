/* The CUDA driver, opened at run time: cuMemAlloc(...) is written cu.MemAlloc(...). */
#ifndef WEFT_DRIVER_LIBCUDA_H
#define WEFT_DRIVER_LIBCUDA_H

#include <cudaTypedefs.h>
#include <stdbool.h>

#include "base/error.h"

/* X(name, version of its signature). The version is pinned because newer drivers change signatures. */
#define DRIVER_CALLS(X)                                                                                      \
  X(GetErrorString, 6000)                                                                                    \
  X(Init, 2000)                                                                                              \
  X(DriverGetVersion, 2020)                                                                                  \
  X(DeviceGetCount, 2000)                                                                                    \
  X(DeviceGet, 2000)                                                                                         \
  X(DeviceGetName, 2000)                                                                                     \
  X(DeviceTotalMem, 3020)                                                                                    \
  X(DeviceGetAttribute, 2000)                                                                                \
  X(DeviceGetTexture1DLinearMaxWidth, 11010)                                                                 \
  X(DevicePrimaryCtxRetain, 7000)                                                                            \
  X(DevicePrimaryCtxRelease, 11000)                                                                          \
  X(CtxGetCurrent, 4000)                                                                                     \
  X(CtxPushCurrent, 4000)                                                                                    \
  X(CtxPopCurrent, 4000)                                                                                     \
  X(ThreadExchangeStreamCaptureMode, 10010)                                                                  \
  X(MemAlloc, 3020)                                                                                          \
  X(MemFree, 3020)                                                                                           \
  X(MemPoolCreate, 11020)                                                                                    \
  X(MemPoolSetAttribute, 11020)                                                                              \
  X(MemPoolGetAttribute, 11020)                                                                              \
  X(MemPoolTrimTo, 11020)                                                                                    \
  X(MemPoolDestroy, 11020)                                                                                   \
  X(MemAllocFromPoolAsync, 11020)                                                                            \
  X(MemFreeAsync, 11020)                                                                                     \
  X(MemcpyAsync, 4000)                                                                                       \
  X(MemsetD8Async, 3020)                                                                                     \
  X(PointerGetAttributes, 7000)                                                                              \
  X(StreamCreate, 2000)                                                                                      \
  X(StreamDestroy, 4000)                                                                                     \
  X(StreamGetId, 12000)                                                                                      \
  X(StreamGetCtx, 9020)                                                                                      \
  X(StreamGetCaptureInfo, 11030)                                                                             \
  X(StreamWaitEvent, 3020)                                                                                   \
  X(StreamSynchronize, 2000)                                                                                 \
  X(EventCreate, 2000)                                                                                       \
  X(EventRecord, 2000)                                                                                       \
  X(EventQuery, 2000)                                                                                        \
  X(EventSynchronize, 2000)                                                                                  \
  X(EventDestroy, 4000)                                                                                      \
  X(LibraryLoadData, 12000)                                                                                  \
  X(LibraryGetModule, 12000)                                                                                 \
  X(LibraryUnload, 12000)                                                                                    \
  X(LibraryGetKernel, 12000)                                                                                 \
  X(KernelGetFunction, 12000)                                                                                \
  X(FuncGetAttribute, 2020)                                                                                  \
  X(FuncSetAttribute, 9000)                                                                                  \
  X(OccupancyMaxActiveBlocksPerMultiprocessor, 6050)                                                         \
  X(LaunchKernelEx, 11060)                                                                                   \
  X(GraphCreate, 10000)                                                                                      \
  X(GraphAddKernelNode, 12000)                                                                               \
  X(GraphInstantiateWithFlags, 11040)                                                                        \
  X(GraphLaunch, 10000)                                                                                      \
  X(GraphExecDestroy, 10000)                                                                                 \
  X(GraphDestroy, 10000)                                                                                     \
  X(UserObjectCreate, 11030)                                                                                 \
  X(UserObjectRelease, 11030)                                                                                \
  X(GraphRetainUserObject, 11030)                                                                            \
  X(TexObjectCreate, 5000)                                                                                   \
  X(TexObjectDestroy, 5000)

typedef struct {
#define DECLARE_CALL(name, version) PFN_cu##name##_v##version name;
  DRIVER_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
  /* NULL before CUDA 12.4, whose headers do not have its prototype either. */
  CUresult (*FuncGetParamInfo)(CUfunction function, size_t index, size_t *offset, size_t *size);
  /* The same before CUDA 12.3. `edges` is an array of CUgraphEdgeData. */
  CUresult (*GraphAddDependencies)(CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
                                   const void *edges, size_t count);
  int version; /* of the driver: 1000 * major + 10 * minor */
  bool forked; /* this process is the child of one that had started the driver */
} driver_calls;

/* Valid once driver_start() has succeeded. */
extern driver_calls cu;

/* Opens and initialises the driver, once a process, or fails saying why. */
weft_status driver_start(void);

/* Fails in the child of a fork, where the driver's threads are gone and a call to it may never return. */
weft_status driver_refuse_fork(void);

/* Sets the last error to "cannot `action`: ..." and gives the status that stands for `result`. */
weft_status driver_failure(CUresult result, const char *action);

static inline weft_status driver_status(CUresult result, const char *action) {
  if (result == CUDA_SUCCESS) return WEFT_OK;
  const weft_status status = driver_failure(result, action);
  if (status == WEFT_OK) __builtin_unreachable();
  return status;
}

/* CU(MemsetD8Async, ...) makes that call and has the value of a status. */
#define CU(name, ...) driver_status(cu.name(__VA_ARGS__), "complete cu" #name)

/* The files to try for one of the toolkit's libraries: the loader's, then that of the toolkit Weft was built
 * with. */
#define TOOLKIT_LIBRARY(name)                                                                                \
  name ".so." WEFT_TOOLKIT_MAJOR, WEFT_TOOLKIT_LIBRARIES "/" name ".so." WEFT_TOOLKIT_MAJOR

/* Device memory is held in ordinary pointers, which kernels and the host can share in a struct. */
static inline CUdeviceptr device_address(const void *pointer) { return (CUdeviceptr)(uintptr_t)pointer; }

#endif
