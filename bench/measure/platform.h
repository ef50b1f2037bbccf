/* What a benchmark needs of the device beside an engine: its memory, a stopwatch and the peers. */
#ifndef WEFT_BENCH_PLATFORM_H
#define WEFT_BENCH_PLATFORM_H

#include "measure/call.h"

/* Something to time. */
typedef struct {
  bool (*call)(void *state);
  void (*destroy)(void *state);
  void *state;
  bool plain_only; /* it cannot be captured into a graph */
} runner;

/* With 32-bit offsets. */
typedef struct {
  bench_call call;
  const weft_csr *host, *applied; /* A and op(A), in the host's memory; the rest is in the device's */
  weft_csr device;
  void *x, *y; /* for SDDMM: X and then Y, and the values */
} operands;

static inline void *sampled_y(const operands *o) {
  return (char *)o->x + call_y_row(o->host) * o->call.columns * weft_type_size(o->host->value_type);
}

typedef struct {
  const char *name;
  /* Leaves `call` NULL if the peer has no form for the matrix. Destroy the runner even if this fails. */
  bool (*create)(const operands *o, runner *r);
  bool written_out; /* it is given op(A) as a matrix of its own */
} peer;

enum { MAX_PEERS = 10 };

typedef struct {
  char name[64];         /* "cuSPARSE 12.6.3" */
  peer peers[MAX_PEERS]; /* the unused have no name */
} peer_library;

typedef struct {
  bool (*open)(weft_engine *engine, const weft_device_facts *device);
  void (*close)(void); /* after the engine has gone, and also if `open` failed */
  bool (*open_peers)(const bench_call *call, peer_library *library);

  bool (*allocate)(size_t bytes, void **block);
  void (*release)(void *block); /* NULL does nothing */
  /* To or from the host: ordered with the engine's work, and complete on return. */
  bool (*copy)(void *to, const void *from, size_t bytes);

  /* Queues a kernel that reads and writes both arrays, and changes neither. NULL on the CPU. */
  bool (*rewrite)(void *x, size_t x_bytes, void *y, size_t y_bytes);

  /* Microseconds a call over `calls` back-to-back calls, after two to warm up. With `graph` they are captured
   * and replayed twice, and the second replay is timed. */
  bool (*stopwatch)(const runner *r, int calls, bool graph, double *microseconds);
  bool (*bandwidth)(double *bytes_per_second);
  bool is_gpu;
} platform;

extern const platform cpu_platform, cuda_platform;

/* An engine on a device, with the platform open beside it. */
typedef struct {
  weft_engine *engine;
  weft_engine_facts facts;
  const platform *platform;
} testbed;

/* Close it even if this fails. */
bool testbed_open(const char *device, testbed *t);
void testbed_close(testbed *t);

/* A new block on the device with a copy of host memory. Release the block even if this fails. */
bool copy_to_device(const platform *p, const void *from, size_t bytes, void **block);
bool csr_to_device(const platform *p, const weft_csr *host, weft_csr *device);
void csr_release(const platform *p, weft_csr *device);

/* Times several runners against each other: for each, the median of five interleaved rounds, and on a GPU the
 * better of plain launches and graph replay. One that has no `call`, or whose call fails, gets NaN. */
enum { MAX_RUNNERS = MAX_PEERS + 3 };
void race(const platform *p, const runner *runners, int count, double *microseconds);

/* Sorts the values. */
double median(double *values, int count);

#endif
