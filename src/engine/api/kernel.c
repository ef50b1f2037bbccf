#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "api/arguments.h"
#include "api/vector.h"
#include "base/memory.h"

enum { VALUE_BYTES = 4096, NAME_BYTES = 128, FAILURE_BYTES = 512, READ_BYTES = 1 << 16 };

struct weft_module {
  counted owners; /* the handle, and its kernels */
  device_handle device;
  backend_module *backend;
};

/* What has been pushed since the last launch. */
typedef struct {
  int count, held_count;
  size_t value_bytes;
  weft_status status; /* of the first push that failed */
} pushed;

struct weft_kernel {
  weft_module *module;
  backend_kernel *backend;
  char name[NAME_BYTES];

  pushed so_far;
  user_argument arguments[MAX_USER_ARGUMENTS];
  vector_storage *held[MAX_USER_ARGUMENTS];
  char values[VALUE_BYTES];
  char failure[FAILURE_BYTES];
};

static weft_status check_module_call(const weft_engine *engine, weft_module **module) {
  TRY(REQUIRED(module));
  *module = NULL;
  TRY(REQUIRED(engine));
  if (engine->facts.device.kind == WEFT_DEVICE_CUDA) return WEFT_OK;
  return FAIL(WEFT_ERROR_UNSUPPORTED, "kernels need a CUDA engine, and this one is on the CPU");
}

static void destroy_module(counted *owners) {
  weft_module *module = (weft_module *)owners;
  module->device.table->user_kernels->unload(module->backend);
  free(module);
}

/* Takes the back end's module over, even in failure. */
static weft_status make_module(const weft_engine *engine, backend_module *loaded, weft_module **module) {
  const weft_status status = ALLOCATE(*module, 1);
  if (status == WEFT_OK)
    **module = (weft_module){.owners = {1, destroy_module}, .device = engine->device, .backend = loaded};
  else
    engine->device.table->user_kernels->unload(loaded);
  return status;
}

/* The caller frees `*image`, also after a failure. */
static weft_status read_all(FILE *file, char **image, size_t *bytes) {
  do {
    char *larger = memory_resize(*image, 2 * *bytes + READ_BYTES + 1, 1);
    if (!larger) return WEFT_ERROR_MEMORY;
    *image = larger;
    *bytes += fread(larger + *bytes, 1, *bytes + READ_BYTES, file);
    if (ferror(file)) return FAIL(WEFT_ERROR_IO, "%s", strerror(errno));
  } while (!feof(file));
  (*image)[*bytes] = '\0';
  return WEFT_OK;
}

weft_status weft_module_load(weft_engine *engine, const char *path, weft_module **module) {
  char *image = NULL;
  size_t bytes = 0;
  backend_module *loaded = NULL;
  TRY(check_module_call(engine, module));
  TRY(REQUIRED(path));
  FILE *file = fopen(path, "rbe");
  weft_status status = file ? read_all(file, &image, &bytes) : FAIL(WEFT_ERROR_IO, "%s", strerror(errno));
  if (status == WEFT_OK)
    status = engine->device.table->user_kernels->load(engine->backend, image, bytes, &loaded);
  if (file) fclose(file);
  free(image);
  return status == WEFT_OK ? make_module(engine, loaded, module)
                           : FAIL(status, "%s: %s", path, weft_last_error());
}

weft_status weft_module_compile(weft_engine *engine, const char *source, const char *const *options,
                                weft_module **module) {
  backend_module *loaded = NULL;
  TRY(check_module_call(engine, module));
  TRY(REQUIRED(source));
  TRY(engine->device.table->user_kernels->compile(engine->backend, source, options, &loaded));
  return make_module(engine, loaded, module);
}

void weft_module_destroy(weft_module *module) {
  if (module) counted_release(&module->owners);
}

weft_status weft_kernel_find(weft_module *module, const char *name, weft_kernel **kernel) {
  weft_kernel *found = NULL;
  TRY(REQUIRED(kernel));
  *kernel = NULL;
  TRY(REQUIRED(module));
  TRY(REQUIRED(name));
  TRY(ALLOCATE_ZEROED(found, 1));
  found->module = module;
  counted_retain(&module->owners);
  snprintf(found->name, sizeof found->name, "%s", name);
  const weft_status status = module->device.table->user_kernels->find(module->backend, name, &found->backend);
  if (status == WEFT_OK)
    *kernel = found;
  else
    weft_kernel_destroy(found);
  return status;
}

static void forget_arguments(weft_kernel *kernel) {
  for (int i = 0; i < kernel->so_far.held_count; i++) counted_release(&kernel->held[i]->owners);
  kernel->so_far = (pushed){0};
}

void weft_kernel_destroy(weft_kernel *kernel) {
  if (!kernel) return;
  forget_arguments(kernel);
  free(kernel->backend);
  weft_module_destroy(kernel->module);
  free(kernel);
}

/* Gives the status of a push back, having kept the first failure for the launch. */
static weft_status kept(weft_kernel *kernel, weft_status status) {
  if (status == WEFT_OK || kernel->so_far.status != WEFT_OK) return status;
  kernel->so_far.status = status;
  snprintf(kernel->failure, sizeof kernel->failure, "argument %d: %s", kernel->so_far.count,
           weft_last_error());
  return status;
}

static weft_status push(weft_kernel *kernel, user_argument argument) {
  if (kernel->so_far.count == MAX_USER_ARGUMENTS)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a kernel can have %d arguments", MAX_USER_ARGUMENTS);
  kernel->arguments[kernel->so_far.count++] = argument;
  return WEFT_OK;
}

static weft_status push_value(weft_kernel *kernel, const void *value, size_t size, size_t alignment) {
  char *copy = kernel->values + kernel->so_far.value_bytes;
  TRY(REQUIRED(value));
  TRY(check_on_host("value", value));
  if (size == 0 || alignment == 0 || alignment > VALUE_BYTES || alignment & (alignment - 1))
    return FAIL(WEFT_ERROR_ARGUMENT, "no value has a size of %zu and an alignment of %zu", size, alignment);
  if (size > VALUE_BYTES - kernel->so_far.value_bytes)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a kernel's arguments can take %d bytes", VALUE_BYTES);
  memcpy(copy, value, size);
  kernel->so_far.value_bytes += size;
  return push(kernel, (user_argument){ARGUMENT_VALUE, copy, size, alignment});
}

static weft_status push_vector(weft_kernel *kernel, const weft_vector *vector, bool as_texture) {
  TRY(check_vector(kernel->module->device, "the vector", vector));
  vector_storage *storage = vector->storage;
  uint64_t handle = (uintptr_t)vector->data;
  if (as_texture) TRY(check_not_half("the texture's vector", vector->type));
  if (as_texture)
    TRY(storage->device.table->user_kernels->texture(storage->hold, &storage->textures, vector->type,
                                                     vector->data, vector->size, &handle));
  TRY(push_value(kernel, &handle, sizeof handle, sizeof handle));
  counted_retain(&storage->owners);
  kernel->held[kernel->so_far.held_count++] = storage;
  return WEFT_OK;
}

static weft_status push_host(weft_kernel *kernel, argument_kind kind, const void *array, size_t bytes) {
  TRY(check_array("array", array, bytes > 0, 1));
  TRY(check_on_host("array", array));
  return push(kernel, (user_argument){kind, array, bytes, sizeof array});
}

weft_status weft_kernel_push_scalar(weft_kernel *kernel, const void *value, size_t size, size_t alignment) {
  TRY(REQUIRED(kernel));
  return kept(kernel, push_value(kernel, value, size, alignment));
}

weft_status weft_kernel_push_vector(weft_kernel *kernel, const weft_vector *vector) {
  TRY(REQUIRED(kernel));
  return kept(kernel, push_vector(kernel, vector, false));
}

weft_status weft_kernel_push_texture(weft_kernel *kernel, const weft_vector *vector) {
  TRY(REQUIRED(kernel));
  return kept(kernel, push_vector(kernel, vector, true));
}

weft_status weft_kernel_push_host(weft_kernel *kernel, void *array, size_t bytes) {
  TRY(REQUIRED(kernel));
  return kept(kernel, push_host(kernel, ARGUMENT_HOST, array, bytes));
}

weft_status weft_kernel_push_host_input(weft_kernel *kernel, const void *array, size_t bytes) {
  TRY(REQUIRED(kernel));
  return kept(kernel, push_host(kernel, ARGUMENT_HOST_INPUT, array, bytes));
}

static weft_status launch_pushed(weft_engine *engine, const weft_kernel *kernel, const weft_launch *launch) {
  const device_handle device = kernel->module->device;
  TRY(REQUIRED(engine));
  TRY(REQUIRED(launch));
  TRY(RESERVED_IS_ZERO(launch));
  if (kernel->so_far.status != WEFT_OK) return FAIL(kernel->so_far.status, "%s", kernel->failure);
  if (!same_device(engine->device, device))
    return FAIL(WEFT_ERROR_ARGUMENT, "its module was loaded for another device");
  return engine->device.table->user_kernels->launch(engine->backend, kernel->backend, launch,
                                                    kernel->arguments, kernel->so_far.count);
}

weft_status weft_kernel_launch(weft_engine *engine, weft_kernel *kernel, const weft_launch *launch) {
  TRY(REQUIRED(kernel));
  const weft_status status = launch_pushed(engine, kernel, launch);
  forget_arguments(kernel);
  return status == WEFT_OK ? status : FAIL(status, "%s: %s", kernel->name, weft_last_error());
}
