#include "commands/command.h"
#include "report/device.h"
#include "support/output.h"

typedef struct {
  int count;
  weft_device_facts *devices;
  char no_gpu[MESSAGE_BYTES]; /* why there is none */
} inventory;

static bool take_inventory(inventory *found) {
  if (!succeeded(weft_device_count(&found->count)) || !ALLOCATE(found->devices, found->count)) return false;
  for (int i = 0; i < found->count; i++)
    if (!succeeded(weft_device_get_facts(i, &found->devices[i]))) return false;
  weft_engine *engine = NULL;
  if (found->count == 1 && weft_engine_create("cuda", &engine) != WEFT_OK)
    (void)snprintf(found->no_gpu, sizeof found->no_gpu, "%s", weft_last_error());
  weft_engine_destroy(engine);
  return true;
}

static void print_inventory(const inventory *found) {
  for (const weft_device_facts *d = found->devices; d < found->devices + found->count; d++) {
    printf("%-8s%s, %.1f GiB, ", d->id, d->name, (double)d->memory_bytes / (1 << 30));
    if (d->kind == WEFT_DEVICE_CPU)
      printf("%d thread%s\n", d->multiprocessors, plural(d->multiprocessors));
    else
      printf("%d multiprocessors, compute capability %d.%d, driver for CUDA %d.%d\n", d->multiprocessors,
             d->compute_major, d->compute_minor, d->driver_version / 1000, d->driver_version % 1000 / 10);
  }
  if (found->no_gpu[0]) printf("no GPU: %s\n", found->no_gpu);
}

static bool write_json(FILE *out, const void *content) {
  const inventory *found = content;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_open(&j, "devices", '[');
  for (int i = 0; i < found->count; i++) json_device(&j, NULL, &found->devices[i]);
  json_close(&j, ']');
  if (found->no_gpu[0]) json_text(&j, "no_gpu", found->no_gpu);
  json_close(&j, '}');
  return true;
}

static bool run(const settings *chosen) {
  inventory found = {0};
  bool ok = take_inventory(&found);
  if (ok && prints_text(chosen)) print_inventory(&found);
  ok = ok && output_write(chosen->json, write_json, &found);
  free(found.devices);
  return ok;
}

const command devices_command = {
    .name = "devices",
    .summary = "List the CPU and the GPUs",
    .options = {OPTION_JSON},
    .run = run,
};
