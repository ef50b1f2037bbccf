/* What stands behind a weft_operator: anything that is applied to a vector. */
#ifndef WEFT_BASE_OPERATOR_H
#define WEFT_BASE_OPERATOR_H

#include <weft/operator.h>

#include "base/counted.h"
#include "base/vector.h"

typedef struct {
  /* The vectors have been checked. */
  weft_status (*apply)(const weft_operator *self, weft_engine *engine, const weft_vector *x, weft_vector *y);

  /* The rest are optional. `prepare` does what a first `apply` on that engine would, and could not be
   * recorded. */
  weft_status (*prepare)(const weft_operator *self, weft_engine *engine);
  weft_status (*update)(weft_operator *self, weft_engine *engine, const weft_operator *a);

  /* As CSR of the operator's type, in any order. Free it even if this fails. */
  weft_status (*entries)(const weft_operator *self, weft_engine *engine, csr_matrix *csr);
} operator_table;

/* The first member of each kind's own struct. */
struct weft_operator {
  counted owners;
  const operator_table *table;
  device_handle device;
  int64_t rows, cols;
  weft_type type;
  int64_t work;    /* about how many entries an application reads */
  bool recordable; /* an application is the same launches each time, and nothing else */

  /* Unless NULL, the operator is this diagonal, padded as a sweep's vectors are, and a method fuses it into
   * its sweeps. */
  const char *diagonal;
  int64_t singular_row; /* unless negative, the operator divides by zero there, and must not be applied */
};

/* NULL needs nothing. */
static inline weft_status operator_prepare(const weft_operator *a, weft_engine *engine) {
  return a && a->table->prepare ? a->table->prepare(a, engine) : WEFT_OK;
}

#endif
