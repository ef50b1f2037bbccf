// What the parts of the emulated driver share.
#ifndef WEFT_EMULATOR_DRIVER_H
#define WEFT_EMULATOR_DRIVER_H

#pragma GCC visibility push(default)
#include "emulator.h"
#include <cuda.h>
extern "C" emulator_counters emulator_counts;
#pragma GCC visibility pop

#include <algorithm>
#include <functional>
#include <vector>

#include "grid.h"

// Defines a call that this version of cuda.h may not declare.
#define EXPORTED extern "C" __attribute__((visibility("default"))) CUresult

#define CHECKED(call)                                                                                        \
  do {                                                                                                       \
    if (const CUresult failure = (call)) return failure;                                                     \
  } while (0)

// Begins every call: takes the one lock, and fails unless the driver is initialised, or a context is current.
#define NEEDS_DRIVER()                                                                                       \
  const emulator::locked lock;                                                                               \
  if (!emulator::initialised) return CUDA_ERROR_NOT_INITIALIZED
#define NEEDS_CONTEXT()                                                                                      \
  NEEDS_DRIVER();                                                                                            \
  if (!emulator::current_context()) return CUDA_ERROR_INVALID_CONTEXT

struct CUctx_st {
  int ordinal, holds;
};

namespace emulator {

// device.cpp
struct locked {
  locked();
  ~locked();
};
extern bool initialised;
CUcontext current_context();
int limit(CUdevice_attribute attribute);
size_t max_texels();

// memory.cpp
struct device_memory_open { // the host can touch device memory only while one of these exists
  device_memory_open();
  ~device_memory_open();
};
// The id of the allocation that holds all these bytes, or 0.
uint64_t allocation_holding(CUdeviceptr address, size_t bytes);

// streams.cpp
using operation = std::function<void()>;
CUresult enqueue(CUstream stream, operation work);
CUresult run_stream(CUstream stream);
bool is_captured(CUstream stream);
void run_context(CUcontext context);
// Fails, and invalidates captures, as a call does that is "potentially unsafe" under the capture modes.
CUresult unsafe_call();

// kernels.cpp
using kernel_run = std::function<void(bool starts_early, grid_part part)>;
CUresult prepare_launch(const CUlaunchConfig &config, CUfunction f, void **parameters, void **extra,
                        kernel_run &run);
std::vector<operation> operations_of(const kernel_run &run, bool starts_early);
void forget_textures_over(uint64_t allocation);

template <class T>
T *created() {
  emulator_counts.live_objects++;
  return new T{};
}

template <class T>
CUresult destroyed(T *object) {
  if (!object) return CUDA_ERROR_INVALID_HANDLE;
  emulator_counts.live_objects--;
  delete object;
  return CUDA_SUCCESS;
}

} // namespace emulator

#endif
