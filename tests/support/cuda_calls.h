/* The driver calls that tests make as a user's program would, valid once gpu_open() has found a GPU. */
#ifndef WEFT_TESTS_CUDA_CALLS_H
#define WEFT_TESTS_CUDA_CALLS_H

#include <cudaTypedefs.h>
#include <stdatomic.h>

/* X(name, version of its signature) */
#define TEST_CALLS(X)                                                                                        \
  X(Init, 2000)                                                                                              \
  X(DeviceGet, 2000)                                                                                         \
  X(DevicePrimaryCtxRetain, 7000)                                                                            \
  X(CtxCreate, 3020)                                                                                         \
  X(CtxDestroy, 4000)                                                                                        \
  X(CtxGetCurrent, 4000)                                                                                     \
  X(CtxPushCurrent, 4000)                                                                                    \
  X(CtxPopCurrent, 4000)                                                                                     \
  X(MemAlloc, 3020)                                                                                          \
  X(MemAllocManaged, 6000)                                                                                   \
  X(MemFree, 3020)                                                                                           \
  X(MemHostAlloc, 2020)                                                                                      \
  X(MemFreeHost, 2000)                                                                                       \
  X(MemcpyAsync, 4000)                                                                                       \
  X(StreamCreate, 2000)                                                                                      \
  X(StreamDestroy, 4000)                                                                                     \
  X(StreamSynchronize, 2000)                                                                                 \
  X(StreamWaitEvent, 3020)                                                                                   \
  X(EventCreate, 2000)                                                                                       \
  X(EventRecord, 2000)                                                                                       \
  X(EventDestroy, 4000)                                                                                      \
  X(StreamBeginCapture, 10010)                                                                               \
  X(StreamEndCapture, 10000)                                                                                 \
  X(LaunchHostFunc, 10000)                                                                                   \
  X(GraphInstantiateWithFlags, 11040)                                                                        \
  X(GraphLaunch, 10000)                                                                                      \
  X(GraphExecDestroy, 10000)                                                                                 \
  X(GraphDestroy, 10000)

typedef struct {
#define DECLARE_CALL(name, version) PFN_cu##name##_v##version name;
  TEST_CALLS(DECLARE_CALL)
#undef DECLARE_CALL
} cuda_calls;

extern cuda_calls cuda;

/* CUDA(StreamSynchronize, stream) makes that call, and ends the program if it fails. */
#define CUDA(name, ...) cuda_require(cuda.name(__VA_ARGS__), #name)
void cuda_require(CUresult result, const char *name);

/* Ends a capture. If it is no longer valid the test fails, and this is NULL. */
CUgraphExec cuda_end_capture(CUstream stream);

/* Holds a stream back until it is released, or for so many milliseconds: CUDA(LaunchHostFunc, s,
 * wait_at_gate, &g). */
typedef struct {
  int milliseconds;
  atomic_bool released, passed;
} gate;
void CUDA_CB wait_at_gate(void *argument);

/* Between these two the streams' work is held back. It then runs side by side, on the emulator too, and is
 * complete on return. */
typedef struct {
  CUstream streams[2], keeper;
  CUevent opening;
  gate gate;
} race;
void race_begin(race *r, CUstream first, CUstream second);
void race_run(race *r);

/* Push and pop the primary context. */
void cuda_enter(void);
void cuda_leave(void);

#endif
