#include <stdio.h>
#include <string.h>

#include "api/arguments.h"
#include "base/memory.h"
#include "cpu/backend.h"
#include "cuda/backend.h"
#include "matrix/bindings.h"

static const device_handle the_cpu = {&cpu_backend, 0};

weft_status weft_device_count(int *count) {
  TRY(REQUIRED(count));
  int gpus = 0;
  *count = cuda_backend.device_count(&gpus) == WEFT_OK ? 1 + gpus : 1;
  return WEFT_OK;
}

static weft_status describe(device_handle which, weft_device_facts *facts) {
  *facts = (weft_device_facts){0};
  return which.table->device_facts(which.ordinal, facts);
}

weft_status weft_device_get_facts(int index, weft_device_facts *facts) {
  int count = 0;
  TRY(REQUIRED(facts));
  TRY(weft_device_count(&count));
  if (index < 0 || index >= count)
    return FAIL(WEFT_ERROR_ARGUMENT, "there is no device %d: the last is %d", index, count - 1);
  return describe(index == 0 ? the_cpu : (device_handle){&cuda_backend, index - 1}, facts);
}

static weft_status open_on(weft_engine *engine, device_handle which) {
  engine->device = which;
  TRY(describe(which, &engine->facts.device));
  return which.table->open(which.ordinal, &engine->backend);
}

static weft_status open_first_gpu(weft_engine *engine) {
  int gpus = 0;
  weft_status status = cuda_backend.device_count(&gpus);
  for (int ordinal = 0; ordinal < gpus; ordinal++) {
    status = open_on(engine, (device_handle){&cuda_backend, ordinal});
    if (status == WEFT_OK) break;
  }
  return status;
}

static weft_status open_gpu(weft_engine *engine, long ordinal) {
  int gpus = 0;
  TRY(cuda_backend.device_count(&gpus));
  if (ordinal >= gpus)
    return FAIL(WEFT_ERROR_UNAVAILABLE, "there is no cuda:%ld: the last GPU is cuda:%d", ordinal, gpus - 1);
  return open_on(engine, (device_handle){&cuda_backend, (int)ordinal});
}

static weft_status open_best(weft_engine *engine) {
  char *reason = engine->facts.reason;
  if (open_first_gpu(engine) == WEFT_OK) {
    (void)snprintf(reason, sizeof engine->facts.reason, "the first usable GPU");
    return WEFT_OK;
  }
  (void)snprintf(reason, sizeof engine->facts.reason, "no usable GPU: %s", weft_last_error());
  return open_on(engine, the_cpu);
}

/* The N of "cuda:N", or -1. */
static long gpu_ordinal(const char *name) {
  static const char prefix[] = "cuda:";
  if (strncmp(name, prefix, strlen(prefix)) != 0) return -1;
  const char *digits = name + strlen(prefix);
  return *digits && !digits[strspn(digits, "0123456789")] ? strtol(digits, NULL, 10) : -1;
}

static weft_status open_named(weft_engine *engine, const char *name) {
  if (!name || strcmp(name, "auto") == 0) return open_best(engine);
  (void)snprintf(engine->facts.reason, sizeof engine->facts.reason, "asked for \"%s\"", name);
  if (strcmp(name, "cpu") == 0) return open_on(engine, the_cpu);
  if (strcmp(name, "cuda") == 0) return open_first_gpu(engine);
  if (gpu_ordinal(name) >= 0) return open_gpu(engine, gpu_ordinal(name));
  return FAIL(WEFT_ERROR_ARGUMENT, "the device \"%s\" is not \"auto\", \"cpu\", \"cuda\" or \"cuda:N\"",
              name);
}

weft_status weft_engine_create(const char *device, weft_engine **engine) {
  TRY(REQUIRED(engine));
  TRY(ALLOCATE_ZEROED(*engine, 1));
  const weft_status status = open_named(*engine, device);
  if (status != WEFT_OK) {
    free(*engine);
    *engine = NULL;
  }
  return status;
}

weft_status weft_engine_get_facts(const weft_engine *engine, weft_engine_facts *facts) {
  TRY(REQUIRED(engine));
  TRY(REQUIRED(facts));
  *facts = engine->facts;
  return WEFT_OK;
}

weft_status weft_engine_set_stream(weft_engine *engine, void *cuda_stream) {
  TRY(REQUIRED(engine));
  return engine->device.table->set_stream(engine->backend, cuda_stream);
}

weft_status weft_engine_set_allocator(weft_engine *engine, const weft_allocator *allocator) {
  TRY(REQUIRED(engine));
  if (allocator) {
    TRY(RESERVED_IS_ZERO(allocator));
    TRY(REQUIRED(allocator->allocate));
    TRY(REQUIRED(allocator->release));
  }
  if (engine->device.table->set_allocator)
    return engine->device.table->set_allocator(engine->backend, allocator);
  if (allocator && allocator->destroy) allocator->destroy(allocator->context);
  return WEFT_OK;
}

weft_status weft_engine_synchronize(weft_engine *engine) {
  TRY(REQUIRED(engine));
  return engine->device.table->synchronize(engine->backend);
}

void weft_engine_destroy(weft_engine *engine) {
  if (!engine) return;
  bindings_drop_engine(engine);
  engine->device.table->close(engine->backend);
  free(engine);
}
