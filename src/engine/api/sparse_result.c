#include "api/sparse_result.h"

#include <inttypes.h>

#include "api/sparse_operand.h"
#include "base/arena.h"

static weft_status allocate(void *context, csr_matrix *c) {
  sparse_result *self = context;
  weft_csr_arrays *arrays = &self->arrays;
  if (self->given->matrix) return csr_allocate(self->engine, c);
  const weft_status status = self->given->allocate(self->given->context, c->nnz, arrays);
  if (status != WEFT_OK) return FAIL(status, "c->allocate gave no arrays for %" PRId64 " entries", c->nnz);
  TRY(check_arrays(self->engine, c->nnz, c->type, arrays));
  csr_matrix view = *c;
  view.offsets = (index_array){arrays->row_offsets, arrays->offset_type == WEFT_I64, arrays->index_base};
  view.columns = (index_array){arrays->columns, arrays->column_type == WEFT_I64, arrays->index_base};
  view.values = arrays->values;
  if (!serves_in_place(self->engine, &view)) return csr_allocate(self->engine, c);
  *c = view;
  return WEFT_OK;
}

weft_status result_begin(weft_engine *engine, const weft_result *c, sparse_result *self) {
  *self = (sparse_result){.engine = engine, .given = c, .to = {allocate, self}};
  TRY(REQUIRED(c));
  if (c->matrix) *c->matrix = NULL;
  TRY(RESERVED_IS_ZERO(c));
  if (!c->matrix == !c->allocate)
    return FAIL(WEFT_ERROR_ARGUMENT, "exactly one of c->matrix and c->allocate must be set");
  if (c->value_type && !precision_of(c->value_type))
    return FAIL(WEFT_ERROR_ARGUMENT, "c->value_type is %d, not WEFT_F32, WEFT_F64, WEFT_CF32 or WEFT_CF64",
                (int)c->value_type);
  if (c->options && c->options->symmetry)
    return FAIL(WEFT_ERROR_ARGUMENT, "c->options->symmetry must be general, as a result has both triangles");
  return WEFT_OK;
}

static weft_status deliver(const sparse_result *self) {
  weft_engine *engine = self->engine;
  if (!self->given->matrix)
    return self->csr.release ? engine->device.table->csr.write(engine->backend, &self->csr, &self->arrays)
                             : WEFT_OK;
  const weft_csr csr = csr_as_public(&self->csr);
  weft_matrix_options options = self->given->options ? *self->given->options : (weft_matrix_options){0};
  options.sum_duplicates |= options.transient; /* which then borrows no arrays */
  return weft_matrix_from_csr(engine, &csr, &options, self->given->matrix);
}

weft_status result_end(sparse_result *self, weft_status status) {
  if (status == WEFT_OK) status = deliver(self);
  csr_free(&self->csr);
  return status;
}
