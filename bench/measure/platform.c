#include "measure/platform.h"

#include <math.h>

bool testbed_open(const char *device, testbed *t) {
  if (!succeeded(weft_engine_create(device, &t->engine)) ||
      !succeeded(weft_engine_get_facts(t->engine, &t->facts)))
    return false;
  if (t->facts.device.kind == WEFT_DEVICE_CPU) t->platform = &cpu_platform;
#ifdef BENCH_CUDA
  else
    t->platform = &cuda_platform;
#endif
  return t->platform ? t->platform->open(t->engine, &t->facts.device)
                     : FAIL("this weft was built without CUDA and cannot time a GPU: choose --device cpu");
}

void testbed_close(testbed *t) {
  weft_engine_destroy(t->engine);
  if (t->platform) t->platform->close();
}

bool copy_to_device(const platform *p, const void *from, size_t bytes, void **block) {
  return p->allocate(bytes, block) && p->copy(*block, from, bytes);
}

bool csr_to_device(const platform *p, const weft_csr *host, weft_csr *device) {
  void *offsets = NULL, *columns = NULL, *values = NULL;
  const bool ok =
      copy_to_device(p, host->row_offsets, (host->rows + 1) * weft_type_size(host->offset_type), &offsets) &&
      copy_to_device(p, host->columns, host->nnz * weft_type_size(host->column_type), &columns) &&
      copy_to_device(p, host->values, host->nnz * weft_type_size(host->value_type), &values);
  *device = *host;
  device->row_offsets = offsets;
  device->columns = columns;
  device->values = values;
  return ok;
}

void csr_release(const platform *p, weft_csr *device) {
  p->release((void *)device->row_offsets);
  p->release((void *)device->columns);
  p->release((void *)device->values);
  *device = (weft_csr){0};
}

static int compare_doubles(const void *left, const void *right) {
  const double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

double median(double *values, int count) {
  qsort(values, count, sizeof *values, compare_doubles);
  return count ? (values[(count - 1) / 2] + values[count / 2]) / 2 : NAN;
}

/* An even number of calls, from 2 to 200, that fills a round's time; 0 if the runner fails. */
static int calls_a_round(const platform *p, const runner *r) {
  const double round_microseconds = p->is_gpu ? 4e3 : 2e4;
  double one = 0;
  if (!r->call || !p->stopwatch(r, 2, false, &one)) return 0;
  return (int)fmin(fmax(round_microseconds / one, 2), 200) / 2 * 2;
}

void race(const platform *p, const runner *runners, int count, double *microseconds) {
  enum { ROUNDS = 5 };
  int calls[MAX_RUNNERS];
  double times[MAX_RUNNERS][2][ROUNDS];
  for (int i = 0; i < count; i++) calls[i] = calls_a_round(p, &runners[i]);
  for (int round = 0; round < ROUNDS; round++)
    for (int i = 0; i < count; i++)
      for (int graph = 0; calls[i] && graph <= (p->is_gpu && !runners[i].plain_only); graph++)
        if (!p->stopwatch(&runners[i], calls[i], graph, &times[i][graph][round])) calls[i] = 0;
  for (int i = 0; i < count; i++)
    microseconds[i] = calls[i] ? fmin(median(times[i][0], ROUNDS),
                                      median(times[i][p->is_gpu && !runners[i].plain_only], ROUNDS))
                               : NAN;
}
