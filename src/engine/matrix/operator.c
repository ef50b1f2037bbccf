#include "matrix/operator.h"

#include "base/memory.h"
#include "matrix/encodings.h"

static weft_status multiply(weft_engine *engine, const weft_matrix *a, matrix_variant variant, double alpha,
                            const void *x, const void *y, void *z) {
  const blas_scalar factors[] = {as_blas_scalar(variant.type, (const double[2]){alpha}),
                                 as_blas_scalar(variant.type, (const double[2]){y != NULL})};
  backend_binding *bound = NULL;
  TRY(encodings_bind(engine, a, variant, &bound, NULL));
  if (!(variant.transposed ? a->facts.cols : a->facts.rows)) return WEFT_OK;
  return engine->device.table->multiply(
      bound,
      &(product){.alpha = &factors[0], .x = x, .beta = &factors[1], .y = z, .y_in = y == z ? NULL : y});
}

weft_status matrix_multiply(weft_engine *engine, const weft_matrix *a, double alpha, const void *x,
                            const void *y, void *z) {
  return multiply(engine, a, variant_for(WEFT_OP_NONE, a->facts.value_type), alpha, x, y, z);
}

weft_status matrix_prepare(weft_engine *engine, const weft_matrix *a) {
  backend_binding *bound = NULL;
  return a ? encodings_bind(engine, a, variant_for(WEFT_OP_NONE, a->facts.value_type), &bound, NULL)
           : WEFT_OK;
}

static weft_status prepare(const weft_operator *common, weft_engine *engine) {
  const matrix_operator *self = (const matrix_operator *)common;
  backend_binding *bound = NULL;
  return encodings_bind(engine, self->matrix, self->variant, &bound, NULL);
}

static weft_status apply(const weft_operator *common, weft_engine *engine, const weft_vector *x,
                         weft_vector *y) {
  const matrix_operator *self = (const matrix_operator *)common;
  return multiply(engine, self->matrix, self->variant, 1, x->data, NULL, y->data);
}

static weft_status entries(const weft_operator *common, weft_engine *engine, csr_matrix *csr) {
  const matrix_operator *self = (const matrix_operator *)common;
  const matrix_variant variant = self->variant;
  const bool is_itself =
      !variant.transposed && !variant.conjugated && variant.type == self->matrix->facts.value_type;
  return matrix_decode(engine, self->matrix, variant, is_itself ? ROWS_AS_ENCODED : ROWS_IN_ANY_ORDER, csr);
}

static void destroy(counted *owners) {
  matrix_operator *self = (matrix_operator *)owners;
  counted_release(&self->matrix->owners);
  free(self);
}

matrix_operator matrix_as_operator(const weft_matrix *a, weft_op op, weft_type type) {
  static const operator_table table = {.apply = apply, .prepare = prepare, .entries = entries};
  const bool swapped = op_transposes(op);
  return (matrix_operator){.common = {.table = &table,
                                      .device = a->device,
                                      .rows = swapped ? a->facts.cols : a->facts.rows,
                                      .cols = swapped ? a->facts.rows : a->facts.cols,
                                      .type = type,
                                      .work = a->facts.nnz,
                                      .recordable = true,
                                      .singular_row = -1},
                           .matrix = (weft_matrix *)a, /* only its owners change */
                           .variant = variant_for(op, type)};
}

weft_status matrix_operator_create(const weft_matrix *a, weft_op op, weft_type type, weft_operator **made) {
  matrix_operator *self = NULL;
  TRY(ALLOCATE(self, 1));
  *self = matrix_as_operator(a, op, type);
  self->common.owners = (counted){1, destroy};
  counted_retain(&self->matrix->owners);
  *made = &self->common;
  return WEFT_OK;
}
