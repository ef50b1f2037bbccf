/* The module cache: an image is handed to the driver when one of its kernels is first wanted. */
#ifndef WEFT_DRIVER_MODULE_H
#define WEFT_DRIVER_MODULE_H

#include "base/module.h"
#include "driver/device.h"

/* A kernel, loaded for one device and valid while that device is held. */
typedef struct {
  CUfunction function;
  bool can_start_early; /* this device and this build of it have programmatic dependent launch */
} kernel;

/* All are called inside a visit to the device, from any thread. */

/* Hands the image to the driver, unless that has been done. kernel_load() does this too. */
weft_status module_load(module *from);

/* Loads the kernel's code onto the device, so that its first launch neither allocates nor waits. */
weft_status kernel_load(module *from, const char *name, kernel *loaded);

/* Lets launches ask for `bytes` of dynamic shared memory, where 48 KiB is the limit otherwise. */
weft_status kernel_allow_shared(const device *gpu, const kernel *loaded, size_t bytes);

/* How many blocks of this shape fit on a multiprocessor at once. */
weft_status kernel_occupancy(const kernel *loaded, int threads, size_t shared_bytes, int *blocks);

#endif
