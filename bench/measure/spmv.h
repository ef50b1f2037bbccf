/* The benchmark of a multiply on one matrix. */
#ifndef WEFT_BENCH_SPMV_H
#define WEFT_BENCH_SPMV_H

#include "measure/platform.h"

typedef struct {
  weft_matrix_facts facts;
  double microseconds, setup_microseconds;
  double update_microseconds;          /* NaN unless the matrix is updatable */
  double peer_microseconds[MAX_PEERS]; /* NaN for a peer that did not run, or was wrong */
} timing;

/* Validates Weft, times it beside the peers, and validates all of them on another x. A wrong result of Weft's
 * is a failure; a peer that fails is left out, with a complaint that begins with `name`. */
bool time_spmv(const testbed *t, const peer_library *library, const char *name, const weft_csr *a,
               const bench_call *call, const weft_matrix_options *options, timing *result);

#endif
