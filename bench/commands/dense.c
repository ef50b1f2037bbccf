#include "measure/dense.h"

#include <math.h>

#include "commands/command.h"
#include "report/device.h"
#include "support/output.h"

enum { FULL_MEGABYTES = 256, MAX_MEGABYTES = 4096, FULL_BATCH = 100000 };
enum { LEAST_GEMV = 4, GEMV_SIZES = 29 };

typedef struct {
  testbed bed;
  weft_type type;
  int megabytes, batch, count;
  double bandwidth;
  dense_timing timings[2 + 2 * GEMV_SIZES];
} dense_report;

static double share_of_bandwidth(const dense_report *r, const dense_timing *t) {
  return 1e6 * t->bytes / t->microseconds / r->bandwidth;
}

static bool measure(dense_report *r) {
  const int64_t n = ((int64_t)r->megabytes << 20) / (int64_t)weft_type_size(r->type);
  gemv_peer *peer_call = NULL;
  if (r->bed.platform->is_gpu && !cublas_peer_open(&peer_call)) complain("no peer: %s", last_failure());
  bool ok = r->bed.platform->bandwidth(&r->bandwidth) &&
            time_take(&r->bed, r->type, n, &r->timings[r->count++]) &&
            time_argmax(&r->bed, r->type, n, &r->timings[r->count++]);
  for (int i = 0; ok && i < 2 * GEMV_SIZES; i++) {
    const gemv_batch shape = {.type = r->type,
                              .op = i % 2 ? WEFT_OP_TRANSPOSE : WEFT_OP_NONE,
                              .n = LEAST_GEMV + i / 2,
                              .count = r->batch};
    progress("gemv %d x %d", shape.n, shape.n);
    ok = time_batched_gemv(&r->bed, peer_call, shape, &r->timings[r->count++]);
  }
  progress_clear();
  cublas_peer_close();
  return ok;
}

static void print_report(const dense_report *r, const char *asked) {
  print_engine(&r->bed.facts, asked);
  printf("%s; vectors of %d MiB, batches of %d; memory bandwidth %.1f GB/s, measured\n\n",
         weft_type_name(r->type), r->megabytes, r->batch, r->bandwidth / 1e9);
  printf("%-26s%10s%7s%11s%7s\n", "call", "time us", "% bw", "cuBLAS us", "ratio");
  for (const dense_timing *t = r->timings; t < r->timings + r->count; t++) {
    printf("%-26s%10.1f%7.0f", t->name, t->microseconds, 100 * share_of_bandwidth(r, t));
    if (!isnan(t->peer_microseconds))
      printf("%11.1f%7.2f", t->peer_microseconds, t->peer_microseconds / t->microseconds);
    printf("\n");
  }
}

static bool write_json(FILE *out, const void *content) {
  const dense_report *r = content;
  json j = {.out = out};
  json_open(&j, NULL, '{');
  json_device(&j, "device", &r->bed.facts.device);
  json_text(&j, "precision", weft_type_name(r->type));
  json_integer(&j, "vector_mebibytes", r->megabytes);
  json_integer(&j, "batch", r->batch);
  json_number(&j, "bandwidth_bytes_per_second", r->bandwidth);
  json_open(&j, "calls", '[');
  for (const dense_timing *t = r->timings; t < r->timings + r->count; t++) {
    json_open(&j, NULL, '{');
    json_text(&j, "name", t->name);
    json_number(&j, "microseconds", t->microseconds);
    json_number(&j, "bandwidth_share", share_of_bandwidth(r, t));
    json_number(&j, "cublas_microseconds", t->peer_microseconds);
    json_close(&j, '}');
  }
  json_close(&j, ']');
  json_close(&j, '}');
  return true;
}

static bool run(const settings *chosen) {
  char *end = NULL;
  const long megabytes = chosen->input_count ? strtol(chosen->inputs[0], &end, 10) : FULL_MEGABYTES;
  if ((end && *end) || megabytes < 1 || megabytes > MAX_MEGABYTES)
    return FAIL("the size is a whole number of mebibytes from 1 to %d, not \"%s\"", MAX_MEGABYTES,
                chosen->inputs[0]);
  dense_report r = {.type = chosen->input.precision ? chosen->input.precision : WEFT_F64,
                    .megabytes = (int)megabytes,
                    .batch = (int)(FULL_BATCH * megabytes / FULL_MEGABYTES)};
  bool ok = testbed_open(chosen->device, &r.bed) && measure(&r);
  if (ok && prints_text(chosen)) print_report(&r, chosen->device);
  ok = ok && output_write(chosen->json, write_json, &r);
  testbed_close(&r.bed);
  return ok;
}

const command dense_command = {
    .name = "dense",
    .arguments = "[MEBIBYTES]",
    .summary = "Check and time take, argmax and batched gemv",
    .details =
        "The vectors have 256 MiB and the batches 100,000 matrices; another size scales both. On a GPU, "
        "gemv is timed beside cuBLAS's.",
    .argument_kind = NO_FILES,
    .most_inputs = 1,
    .options = {OPTION_DEVICE, OPTION_PRECISION, OPTION_JSON},
    .run = run,
};
