/* The main() of a suite that runs on one engine, which its first argument names: cpu, emulator or gpu. */
#ifndef WEFT_TESTS_ONE_ENGINE_H
#define WEFT_TESTS_ONE_ENGINE_H

#include "check.h"
#include "gpu.h"

extern weft_engine *engine;
extern const char *engine_device; /* as weft_engine_create takes it */
extern gpu_kind gpu;

#define EACH_PRECISION(type) for (weft_type type = WEFT_F32; (type) <= WEFT_CF64; (type)++)
#define NEEDS_CUDA()                                                                                         \
  if (gpu == NO_GPU) SKIP("needs a CUDA engine")

/* Of the emulator; elsewhere 0. */
int64_t live_objects(void);

#endif
