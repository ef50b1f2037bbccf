/* Takes canonical CSR to where a weft_result says, without a copy if the user's arrays can hold it as it is.
 */
#ifndef WEFT_API_SPARSE_RESULT_H
#define WEFT_API_SPARSE_RESULT_H

#include <weft/algebra.h>

#include "base/algebra.h"

typedef struct {
  weft_engine *engine;
  const weft_result *given;
  csr_destination to; /* for `csr` */
  csr_matrix csr;
  weft_csr_arrays arrays;
} sparse_result;

/* Comes before any other check, so that every failure leaves the matrix NULL. */
weft_status result_begin(weft_engine *engine, const weft_result *c, sparse_result *self);

/* Delivers the `csr`, which is complete, unless `status` is a failure, and frees it. */
weft_status result_end(sparse_result *self, weft_status status);

#endif
