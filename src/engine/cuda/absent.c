/* Stands in for the rest of this folder in a CPU-only build. */
#include "base/error.h"
#include "cuda/backend.h"

static weft_status absent(void) {
  return FAIL(WEFT_ERROR_UNAVAILABLE, "this build of Weft is CPU-only: it was made without nvcc (WEFT_CUDA)");
}

static weft_status no_count(int *count) {
  *count = 0;
  return absent();
}

static weft_status no_facts(int ordinal, weft_device_facts *facts) {
  (void)ordinal, (void)facts;
  return absent();
}

static weft_status no_engine(int ordinal, backend_engine **engine) {
  (void)ordinal, (void)engine;
  return absent();
}

const backend cuda_backend = {.device_count = no_count, .device_facts = no_facts, .open = no_engine};
