/* A GPU: its primary context and its limits. Engines and matrices share one object a device. */
#ifndef WEFT_DRIVER_DEVICE_H
#define WEFT_DRIVER_DEVICE_H

#include <stdbool.h>
#include <weft/engine.h>

#include "driver/libcuda.h"

typedef struct {
  int compute_major, compute_minor;
  int multiprocessors;
  int threads_per_multiprocessor;
  int clock_khz, memory_clock_khz, memory_bus_bits;
  int l2_bytes;
  int shared_per_block; /* bytes, after kernel_allow_shared() */
  int shared_per_multiprocessor;
  int texture_alignment, max_texels;
  int has_pools;
  int pci_domain, pci_bus, pci_device;
} device_limits;

typedef struct device {
  int ordinal;
  device_limits limits;
  size_t memory_bytes;
  CUdevice handle;
  CUcontext context;
  CUmemoryPool pool;    /* for temporaries; NULL if the device has no pools */
  _Atomic int hoarders; /* while there are any, the pool is not trimmed */
  CUstream chores;      /* for allocating, clearing and freeing beside the engines' streams */
  struct work_mark *marks;
  int references;
  struct device *next;
} device;

/* These two start the driver but make no context. Without a GPU they fail, saying why. */
weft_status device_count(int *count);
weft_status device_facts(int ordinal, weft_device_facts *facts);

/* Each open or retain is matched by a release, from any thread. NULL is released as nothing. */
weft_status device_open(int ordinal, device **gpu);
device *device_retain(device *gpu);
void device_release(device *gpu);

/* What the calling thread had before it entered a device. */
typedef struct {
  bool pushed;
  CUstreamCaptureMode capture_mode;
} device_visit;

/* Between these two the device's context is current, and allocating or waiting does not invalidate a graph
 * that the program is capturing on some other stream. Visits nest. A failed entry is not left. */
weft_status device_enter(const device *gpu, device_visit *visit);
void device_leave(device_visit *visit);

/* Whether code that was compiled for the `count` architectures in `built`, with PTX for the last, runs on a
 * device of that architecture. Each is 10 * major + minor. */
bool code_runs_on(const int *built, size_t count, int architecture);

#endif
