/* What a test can ask the emulator, the stand-in for libcuda.so.1. docs/building.md describes it. */
#ifndef WEFT_EMULATOR_H
#define WEFT_EMULATOR_H

#include <dlfcn.h>
#include <stddef.h>
#include <stdint.h>

#define EMULATOR_DEVICE_NAME "Weft emulator"

/* Work is queued, and runs only when something waits for it. Read these while no other thread is calling. */
typedef struct {
  /* Since the process began. */
  int64_t launches, early_launches; /* asked for, also into a graph; early: by dependent launch */
  int64_t kernels_run;
  int64_t allocations;
  int64_t synchronizations; /* calls that may block the host */
  int64_t modules_loaded, kernels_loaded;
  int64_t textures_made, texture_fetches;
  int64_t graphs_instantiated;

  /* Now. */
  int64_t queued; /* operations that have not run yet */
  int64_t live_bytes, live_allocations, live_textures;
  int64_t live_objects; /* allocations, textures, events, streams, pools, graphs and holds on a context */

  int64_t memory_limit; /* a test may lower this: device allocations fail when live_bytes would pass it */

  /* A test may set this. Launches are then cut in two, and a wait for one stream lets every stream that is
   * not waiting itself take turns with it, half a launch at a time. */
  int64_t overlaps;
} emulator_counters;

/* NULL unless the emulator is the driver that this process has loaded. */
static inline emulator_counters *emulator_find(void) { // NOLINT(clang-diagnostic-unused-function)
  void *driver = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  return driver ? (emulator_counters *)dlsym(driver, "emulator_counts") : NULL;
}

#endif
