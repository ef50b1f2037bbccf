#include "gpu.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "check.h"
#include "cuda_calls.h"
#include "emulator/emulator.h"

cuda_calls cuda;

static CUcontext primary;
static CUstream copies;

void cuda_require(CUresult result, const char *name) {
  if (result == CUDA_SUCCESS) return;
  (void)fprintf(stderr, "cu%s failed with CUDA error %d\n", name, (int)result);
  abort();
}

void cuda_enter(void) { CUDA(CtxPushCurrent, primary); }

void cuda_leave(void) { CUDA(CtxPopCurrent, &(CUcontext){NULL}); }

static void find_call(PFN_cuGetProcAddress_v12000 find, const char *name, int version, void **call) {
  cuda_require(find(name, call, version, CU_GET_PROC_ADDRESS_LEGACY_STREAM, NULL), "GetProcAddress");
}

gpu_kind gpu_open(void) {
  void *library = dlopen("libcuda.so.1", RTLD_NOW);
  const PFN_cuGetProcAddress_v12000 find =
      library ? (PFN_cuGetProcAddress_v12000)dlsym(library, "cuGetProcAddress_v2") : NULL;
  if (!find) return NO_GPU;
#define FIND_CALL(name, version) find_call(find, "cu" #name, version, (void **)&cuda.name);
  TEST_CALLS(FIND_CALL)

  CUdevice first = 0;
  if (cuda.Init(0) != CUDA_SUCCESS || cuda.DeviceGet(&first, 0) != CUDA_SUCCESS) return NO_GPU;
  CUDA(DevicePrimaryCtxRetain, &primary, first);
  copies = gpu_stream_new();
  return emulator_find() ? EMULATED_GPU : REAL_GPU;
}

void *gpu_allocate(place where, size_t bytes) {
  CUdeviceptr address = 0;
  void *pinned = NULL;
  cuda_enter();
  if (where == DEVICE) CUDA(MemAlloc, &address, bytes);
  if (where == MANAGED) CUDA(MemAllocManaged, &address, bytes, CU_MEM_ATTACH_GLOBAL);
  if (where == PINNED) CUDA(MemHostAlloc, &pinned, bytes, 0);
  cuda_leave();
  return pinned ? pinned : (void *)(uintptr_t)address;
}

void gpu_free(place where, void *block) {
  cuda_enter();
  if (where == PINNED)
    CUDA(MemFreeHost, block);
  else
    CUDA(MemFree, (uintptr_t)block);
  cuda_leave();
}

void gpu_copy(void *to, const void *from, size_t bytes) {
  cuda_enter();
  CUDA(MemcpyAsync, (uintptr_t)to, (uintptr_t)from, bytes, copies);
  CUDA(StreamSynchronize, copies);
  cuda_leave();
}

void *gpu_stream_new(void) {
  CUstream stream = NULL;
  cuda_enter();
  CUDA(StreamCreate, &stream, CU_STREAM_NON_BLOCKING);
  cuda_leave();
  return stream;
}

void gpu_stream_free(void *stream) {
  cuda_enter();
  CUDA(StreamDestroy, stream);
  cuda_leave();
}

CUgraphExec cuda_end_capture(CUstream stream) {
  CUgraph graph = NULL;
  CUgraphExec runnable = NULL;
  if (!CHECK(cuda.StreamEndCapture(stream, &graph) == CUDA_SUCCESS)) return NULL;
  CUDA(GraphInstantiateWithFlags, &runnable, graph, 0);
  CUDA(GraphDestroy, graph);
  return runnable;
}

void CUDA_CB wait_at_gate(void *argument) {
  gate *g = argument;
  for (int waited = 0; waited < g->milliseconds && !g->released; waited++) usleep(1000);
  g->passed = true;
}

void race_begin(race *r, CUstream first, CUstream second) {
  *r = (race){.streams = {first, second}, .keeper = gpu_stream_new(), .gate.milliseconds = 50};
  if (emulator_find()) emulator_find()->overlaps = true;
  CUDA(EventCreate, &r->opening, CU_EVENT_DISABLE_TIMING);
  CUDA(LaunchHostFunc, r->keeper, wait_at_gate, &r->gate);
  CUDA(EventRecord, r->opening, r->keeper);
  for (int i = 0; i < 2; i++) CUDA(StreamWaitEvent, r->streams[i], r->opening, 0);
}

void race_run(race *r) {
  r->gate.released = true;
  for (int i = 0; i < 2; i++) CUDA(StreamSynchronize, r->streams[i]);
  if (emulator_find()) emulator_find()->overlaps = false;
  CUDA(EventDestroy, r->opening);
  gpu_stream_free(r->keeper);
}
