#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

test_rig rig;
emulator_counters *emulated;

static int64_t objects_before;

void rig_open(void) {
  objects_before = emulated ? emulated->live_objects : 0;
  if (!CHECK_OK(cuda_engine_open(0, &rig.handle))) _Exit(EXIT_FAILURE);
  rig.engine = as_cuda_engine(rig.handle);
  CHECK_OK(device_allocate(rig.engine->gpu, sizeof rig.seen, (void **)&rig.out));
  CHECK_OK(cuda_engine_begin(rig.engine));
  CHECK_OK(cuda_engine_fill(rig.engine, rig.out, 0, sizeof rig.seen));
  CHECK_OK(cuda_engine_wait(rig.engine));
}

void rig_close(void) {
  CHECK_OK(cuda_engine_end(rig.engine, WEFT_OK));
  device_free(rig.engine->gpu, rig.out);
  cuda_engine_close(rig.handle);
  if (emulated) CHECK(emulated->live_objects == objects_before);
}

void rig_read(void) { CHECK_OK(cuda_engine_read(rig.engine, rig.seen, rig.out, sizeof rig.seen)); }

int main(int argc, char **argv) {
  if (argc < 2) {
    fputs("usage: driver_tests emulator|gpu [FILTER]\n", stderr);
    return 2;
  }
  const bool wants_emulator = strcmp(argv[1], "emulator") == 0;
  if (wants_emulator) setenv("WEFT_EMULATOR_DEVICES", "2", 1);
  if (gpu_open() == NO_GPU && !wants_emulator) {
    puts("skipped: there is no GPU");
    return CHECK_EXIT_SKIPPED;
  }
  emulated = emulator_find();
  if (!CHECK(wants_emulator == (emulated != NULL))) return EXIT_FAILURE;
  return check_run(argv[2]);
}
