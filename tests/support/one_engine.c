#include "one_engine.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "emulator/emulator.h"

weft_engine *engine;
const char *engine_device;
gpu_kind gpu;

int64_t live_objects(void) { return gpu == EMULATED_GPU ? emulator_find()->live_objects : 0; }

int main(int argc, char **argv) {
  static const char *const backends[] = {[NO_GPU] = "cpu", [EMULATED_GPU] = "emulator", [REAL_GPU] = "gpu"};
  if (argc < 2) {
    fprintf(stderr, "usage: %s cpu|emulator|gpu [FILTER]\n", argv[0]);
    return 2;
  }
  gpu = strcmp(argv[1], "cpu") == 0 ? NO_GPU : gpu_open();
  engine_device = gpu == NO_GPU ? "cpu" : "cuda:0";
  if (gpu == NO_GPU && strcmp(argv[1], "gpu") == 0) {
    puts("skipped: there is no GPU, or this build has no CUDA back end");
    return CHECK_EXIT_SKIPPED;
  }
  const int64_t before = live_objects();
  if (!CHECK(strcmp(argv[1], backends[gpu]) == 0) || !CHECK_OK(weft_engine_create(engine_device, &engine)))
    return EXIT_FAILURE;
  const int status = check_run(argv[2]);
  weft_engine_destroy(engine);
  return CHECK(live_objects() == before) ? status : EXIT_FAILURE;
}
