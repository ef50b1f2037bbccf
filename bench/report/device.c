#include "report/device.h"

#include <string.h>

void json_device(json *j, const char *key, const weft_device_facts *device) {
  json_open(j, key, '{');
  json_text(j, "id", device->id);
  json_text(j, "name", device->name);
  json_integer(j, "memory_bytes", device->memory_bytes);
  json_integer(j, device->kind == WEFT_DEVICE_CPU ? "threads" : "multiprocessors", device->multiprocessors);
  if (device->kind == WEFT_DEVICE_CUDA) {
    json_integer(j, "compute_major", device->compute_major);
    json_integer(j, "compute_minor", device->compute_minor);
    json_integer(j, "driver_version", device->driver_version);
  }
  json_close(j, '}');
}

void print_engine(const weft_engine_facts *engine, const char *asked) {
  const weft_device_facts *d = &engine->device;
  printf("%s: %s", d->id, d->name);
  if (d->kind == WEFT_DEVICE_CPU) printf(", %d thread%s", d->multiprocessors, plural(d->multiprocessors));
  printf("\n");
  if (d->kind == WEFT_DEVICE_CPU && (!asked || strcmp(asked, d->id) != 0)) printf("  %s\n", engine->reason);
}
