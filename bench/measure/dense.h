/* Timings of the dense helpers, each of which checks its result first. */
#ifndef WEFT_BENCH_DENSE_H
#define WEFT_BENCH_DENSE_H

#include "measure/platform.h"
#include "support/values.h"

typedef struct {
  char name[64];
  double bytes; /* that the call must move */
  double microseconds;
  double peer_microseconds; /* cuBLAS's; NaN if there is none */
} dense_timing;

bool time_take(const testbed *t, weft_type type, int64_t n, dense_timing *timing);
bool time_argmax(const testbed *t, weft_type type, int64_t n, dense_timing *timing);

/* y = op(A) x for `count` packed, column-major matrices of n x n. */
typedef struct {
  weft_engine *engine;
  weft_type type;
  weft_op op;
  int n, count;
  weft_vector *a, *x, *y;
  _Alignas(16) scalar alpha; /* as cuDoubleComplex is */
  _Alignas(16) scalar beta;
} gemv_batch;

/* `peer` may be NULL. Its state is a gemv_batch. */
typedef bool gemv_peer(void *state);
bool time_batched_gemv(const testbed *t, gemv_peer *peer_call, gemv_batch shape, dense_timing *timing);

/* cuBLAS's strided batched gemv, on the testbed's stream. Close it even if opening fails. */
bool cublas_peer_open(gemv_peer **peer_call);
void cublas_peer_close(void);

#endif
