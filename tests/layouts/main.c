#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls.h"
#include "rig.h"

weft_engine *engine;
gpu_kind gpu;
int multiprocessors;

weft_matrix_facts exercise(const sample *a, weft_type type, weft_layout layout) {
  trial t = trial_open(
      &(setting){
          .engine = engine, .options.layout = layout, .type = type, .arrays = DEVICE, .vectors = DEVICE},
      a);
  const weft_matrix_facts facts = t.facts;
  trial_exercise(&t);
  if (t.matrix) check_round_trip(&t.setting, t.matrix, a);
  trial_close(&t);
  return facts;
}

sample sample_band(int64_t rows, int64_t cols, int64_t length, int64_t spread) {
  sample a = {.rows = rows, .cols = cols};
  uint64_t seed = 1;
  for (int64_t row = 0; row < rows; row++)
    for (int64_t k = 0; k < length; k++)
      sample_add(&a, row, (row * cols / rows + random_below(&seed, spread)) % cols, random_number(&seed));
  return a;
}

int main(int argc, char **argv) {
  weft_engine_facts facts;
  if (argc < 2) {
    fputs("usage: layout_tests emulator|gpu [FILTER]\n", stderr);
    return 2;
  }
  const bool real = strcmp(argv[1], "gpu") == 0;
  gpu = gpu_open();
  if (real && gpu == NO_GPU) {
    puts("skipped: there is no GPU");
    return CHECK_EXIT_SKIPPED;
  }
  if (!CHECK(gpu == (real ? REAL_GPU : EMULATED_GPU)) || !CHECK_OK(weft_engine_create("cuda", &engine)) ||
      !CHECK_OK(weft_engine_get_facts(engine, &facts)))
    return EXIT_FAILURE;
  multiprocessors = facts.device.multiprocessors;
  const int status = check_run(argv[2]);
  weft_engine_destroy(engine);
  return status;
}
