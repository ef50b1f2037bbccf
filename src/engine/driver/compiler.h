/* NVRTC, opened at first use. */
#ifndef WEFT_DRIVER_COMPILER_H
#define WEFT_DRIVER_COMPILER_H

#include "driver/device.h"

/* Compiles CUDA C++ into an image for the device, which the caller frees, also after a failure. `options` is
 * NULL or ends in NULL. */
weft_status compile_for(const device *gpu, const char *source, const char *const *options, char **image);

#endif
