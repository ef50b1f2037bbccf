/* What the driver's tests share: an engine on the first GPU, real or emulated. */
#ifndef WEFT_TESTS_RIG_H
#define WEFT_TESTS_RIG_H

#include "check.h"
#include "cuda/engine.h"
#include "emulator/emulator.h"
#include "gpu.h"
#include "modules/probes.h"
#include "probes.h"

enum { OUT_WORDS = 1 << 16 };

typedef struct {
  backend_engine *handle;
  cuda_engine *engine;
  uint32_t *out; /* OUT_WORDS of device memory, zero at first */
  uint32_t seen[OUT_WORDS];
} test_rig;

extern test_rig rig;
extern emulator_counters *emulated; /* NULL on a real GPU */

#define NEEDS_EMULATOR()                                                                                     \
  if (!emulated) SKIP("needs the emulator")

/* Opens an engine and begins a call on it. Closing ends that, and on the emulator checks that nothing leaked.
 */
void rig_open(void);
void rig_close(void);

/* Waits, and copies `out` to `seen`. */
void rig_read(void);

#endif
