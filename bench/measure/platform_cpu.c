#include <complex.h>
#include <math.h>
#include <omp.h>
#include <string.h>
#include <unistd.h>

#include "measure/platform.h"

#define VALUE float
#define LOOP loop_f32
#include "measure/plain_loop.inc"
#define VALUE double
#define LOOP loop_f64
#include "measure/plain_loop.inc"
#define VALUE float complex
#define LOOP loop_cf32
#include "measure/plain_loop.inc"
#define VALUE double complex
#define LOOP loop_cf64
#include "measure/plain_loop.inc"

static bool create_loop(const operands *o, runner *r) {
  static bool (*const loops[])(void *) = {
      [WEFT_F32] = loop_f32, [WEFT_F64] = loop_f64, [WEFT_CF32] = loop_cf32, [WEFT_CF64] = loop_cf64};
  *r = (runner){.call = loops[o->device.value_type], .state = (void *)o};
  return true;
}

static bool open_peers(const bench_call *call, peer_library *library) {
  (void)call;
  *library = (peer_library){"a plain OpenMP loop", {{"omp-csr", create_loop, false}}};
  return true;
}

static bool open_host(weft_engine *engine, const weft_device_facts *device) {
  (void)engine, (void)device;
  return true;
}

static void close_host(void) {}

static bool allocate_host(size_t bytes, void **block) {
  *block = allocate((int64_t)bytes, 1);
  return *block != NULL;
}

static bool copy(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
  return true;
}

static bool stopwatch(const runner *r, int calls, bool graph, double *microseconds) {
  (void)graph;
  double start = 0;
  for (int i = -2; i < calls; i++) {
    if (i == 0) start = omp_get_wtime();
    if (!r->call(r->state)) return false;
  }
  *microseconds = 1e6 * (omp_get_wtime() - start) / calls;
  return true;
}

/* The best of a few sums over an array several times the size of the last cache. Each thread reads four
 * streams, as a multiply reads several, because one does not saturate a core. */
static bool bandwidth(double *bytes_per_second) {
  enum { PASSES = 4, STREAMS = 4 };
  const double bytes = fmax(4 * (double)sysconf(_SC_LEVEL3_CACHE_SIZE), 256 << 20);
  const int64_t length = (int64_t)(bytes / STREAMS / sizeof(uint64_t));
  uint64_t *words = NULL, sum = 0;
  if (!ALLOCATE(words, STREAMS * length)) return false;
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++)
    for (int stream = 0; stream < STREAMS; stream++) words[stream * length + i] = 1;
  double best = INFINITY;
  for (int pass = 0; pass < PASSES; pass++) {
    const double start = omp_get_wtime();
#pragma omp parallel for reduction(+ : sum)
    for (int64_t i = 0; i < length; i++)
      for (int stream = 0; stream < STREAMS; stream++) sum += words[stream * length + i];
    best = fmin(best, omp_get_wtime() - start);
  }
  *bytes_per_second = (double)(sum * sizeof *words) / PASSES / best; /* the sum counts the words read */
  free(words);
  return true;
}

const platform cpu_platform = {
    .open = open_host,
    .close = close_host,
    .open_peers = open_peers,
    .allocate = allocate_host,
    .release = free,
    .copy = copy,
    .stopwatch = stopwatch,
    .bandwidth = bandwidth,
};
