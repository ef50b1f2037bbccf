#include "api/arguments.h"
#include "api/bindings.h"
#include "base/memory.h"

static weft_status check_options(const weft_matrix_options *options) {
  TRY(RESERVED_IS_ZERO(options));
  if (!weft_layout_name(options->layout))
    return FAIL(WEFT_ERROR_ARGUMENT, "options->layout is %d, not a weft_layout", (int)options->layout);
  if (!weft_gather_name(options->gather))
    return FAIL(WEFT_ERROR_ARGUMENT, "options->gather is %d, not a weft_gather", (int)options->gather);
  return WEFT_OK;
}

static weft_status create(weft_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                          weft_matrix **result) {
  weft_status status = WEFT_OK;
  weft_matrix *matrix = NULL;
  backend_matrix *encoded = NULL;
  TRY_OR_DONE(ALLOCATE_ZEROED(matrix, 1));
  matrix->device = engine->device;
  matrix->precision = precision_of(csr->value_type);
  matrix->facts = (weft_matrix_facts){
      .rows = csr->rows, .cols = csr->cols, .nnz = csr->nnz, .value_type = csr->value_type};
  TRY_OR_DONE(engine->device.table->encode(engine->backend, csr, options, &encoded, &matrix->facts));
  matrix->backend = encoded;
  TRY_OR_DONE(weft_matrix_prepare(engine, matrix, WEFT_OP_NONE));
  *result = matrix;
done:
  if (status != WEFT_OK) weft_matrix_destroy(matrix);
  return status;
}

weft_status weft_matrix_from_csr(weft_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                                 weft_matrix **matrix) {
  static const weft_matrix_options defaults;
  weft_csr checked;
  TRY(REQUIRED(matrix));
  *matrix = NULL;
  TRY(REQUIRED(engine));
  TRY(check_csr(csr, &checked));
  if (options) TRY(check_options(options));
  TRY(engine->facts.device.kind == WEFT_DEVICE_CPU
          ? check_csr_on_host(&checked)
          : check_whole_values("values", checked.values, precision_of(checked.value_type)));
  return create(engine, &checked, options ? options : &defaults, matrix);
}

weft_status weft_matrix_prepare(weft_engine *engine, const weft_matrix *matrix, weft_op op) {
  backend_binding *bound = NULL;
  TRY(REQUIRED(engine));
  TRY(REQUIRED(matrix));
  TRY(check_op(op));
  return bindings_get(engine, matrix, &bound);
}

weft_status weft_matrix_get_facts(const weft_matrix *matrix, weft_matrix_facts *facts) {
  TRY(REQUIRED(matrix));
  TRY(REQUIRED(facts));
  *facts = matrix->facts;
  return WEFT_OK;
}

void weft_matrix_destroy(weft_matrix *matrix) {
  if (!matrix) return;
  bindings_drop_matrix(matrix);
  if (matrix->backend) matrix->device.table->release(matrix->backend);
  free(matrix);
}
