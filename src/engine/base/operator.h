/* What stands behind a weft_operator: anything that is applied to a vector. */
#ifndef WEFT_BASE_OPERATOR_H
#define WEFT_BASE_OPERATOR_H

#include <weft/solver.h>

#include "base/counted.h"
#include "base/vector.h"

typedef struct {
  /* The vectors have been checked. */
  weft_status (*apply)(const weft_operator *self, weft_engine *engine, const weft_vector *x, weft_vector *y);

  /* In place of that, for an operator that works in `scratch_bytes` of the engine's memory, which its caller
   * provides. So applications that overlap share nothing. */
  weft_status (*apply_in)(const weft_operator *self, weft_engine *engine, const void *x, void *y,
                          char *scratch);

  /* The rest are optional. `prepare` does what a first `apply` on that engine would, and could not be
   * recorded. */
  weft_status (*prepare)(const weft_operator *self, weft_engine *engine);
  weft_status (*update)(weft_operator *self, weft_engine *engine, const weft_operator *a);

  /* As CSR of the operator's type, in any order. Free it even if this fails. */
  weft_status (*entries)(const weft_operator *self, weft_engine *engine, csr_matrix *csr);

  /* Fills in what a solver says of its preconditioner. */
  void (*describe)(const weft_operator *self, weft_solver_facts *facts);
} operator_table;

/* The first member of each kind's own struct. */
struct weft_operator {
  counted owners;
  const operator_table *table;
  device_handle device;
  int64_t rows, cols;
  weft_type type;
  int64_t work;     /* about how many entries an application reads */
  int64_t launches; /* and how many kernels it takes one after another; 0 counts as 1 */
  int64_t scratch_bytes;
  bool recordable; /* an application is the same launches each time, and nothing else */

  /* Unless NULL, the operator is this diagonal, padded as a sweep's vectors are, and a method fuses it into
   * its sweeps. */
  const char *diagonal;
  int64_t singular_row; /* unless negative, the operator divides by zero there, and must not be applied */
};

/* The common part of a recordable preconditioner for `a`, with one owner. */
static inline weft_operator preconditioner_of(const weft_operator *a, const operator_table *table,
                                              void (*destroy)(counted *owners)) {
  return (weft_operator){.owners = {1, destroy},
                         .table = table,
                         .device = a->device,
                         .rows = a->rows,
                         .cols = a->rows,
                         .type = a->type,
                         .work = a->rows,
                         .recordable = true,
                         .singular_row = -1};
}

/* If the operator works in scratch and that is NULL, the call borrows some, and is complete on return. */
weft_status operator_apply(const weft_operator *a, weft_engine *engine, const weft_vector *x, weft_vector *y,
                           char *scratch);

/* NULL needs nothing. */
static inline weft_status operator_prepare(const weft_operator *a, weft_engine *engine) {
  return a && a->table->prepare ? a->table->prepare(a, engine) : WEFT_OK;
}

#endif
