#include "api/arguments.h"

#include <inttypes.h>

#include "driver/pointer.h"

weft_status check_reserved(const char *owner, const int64_t *reserved, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (reserved[i])
      return FAIL(WEFT_ERROR_ARGUMENT, "%s->reserved[%zu] is not zero: zero the struct before filling it in",
                  owner, i);
  return WEFT_OK;
}

weft_status check_op(weft_op op) {
  if (op == WEFT_OP_NONE) return WEFT_OK;
  if ((unsigned)op > WEFT_OP_CONJUGATE) return FAIL(WEFT_ERROR_ARGUMENT, "op is %d, not a weft_op", (int)op);
  return FAIL(WEFT_ERROR_UNSUPPORTED, "op is %d, but only WEFT_OP_NONE is supported", (int)op);
}

static weft_status check_size(const char *name, int64_t size, int64_t limit) {
  if (size < 0) return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 ", which is negative", name, size);
  if (size > limit)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "%s is %" PRId64 ", past the limit of %" PRId64, name, size, limit);
  return WEFT_OK;
}

static weft_status check_index_type(const char *name, weft_type *type) {
  if (*type == WEFT_TYPE_DEFAULT) *type = WEFT_I32;
  if (is_index_type(*type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s is %d, not WEFT_I32 or WEFT_I64", name, (int)*type);
}

static weft_status check_value_type(weft_type *type) {
  if (*type == WEFT_TYPE_DEFAULT) *type = WEFT_F64;
  if (precision_of(*type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "value_type is %d, not WEFT_F32, WEFT_F64, WEFT_CF32 or WEFT_CF64",
              (int)*type);
}

weft_status check_csr(const weft_csr *csr, weft_csr *checked) {
  const int64_t max_nnz = INT64_C(1) << 56; /* so that no count of bytes overflows */
  TRY(REQUIRED(csr));
  TRY(RESERVED_IS_ZERO(csr));
  TRY(check_size("rows", csr->rows, WEFT_MAX_DIMENSION));
  TRY(check_size("cols", csr->cols, WEFT_MAX_DIMENSION));
  TRY(check_size("nnz", csr->nnz, max_nnz));
  if (csr->index_base != 0 && csr->index_base != 1)
    return FAIL(WEFT_ERROR_ARGUMENT, "index_base is %d, not 0 or 1", csr->index_base);

  *checked = *csr;
  TRY(check_index_type("offset_type", &checked->offset_type));
  TRY(check_index_type("column_type", &checked->column_type));
  TRY(check_value_type(&checked->value_type));

  const bool needed = csr->nnz > 0;
  TRY(check_array("row_offsets", csr->row_offsets, needed, weft_type_size(checked->offset_type)));
  TRY(check_array("columns", csr->columns, needed, weft_type_size(checked->column_type)));
  return check_array("values", csr->values, needed, value_alignment(precision_of(checked->value_type)));
}

weft_status check_whole_values(const char *name, const void *array, const precision *p) {
  if (!((uintptr_t)array & (p->size - 1)) || pointer_find(array).kind == MEMORY_HOST) return WEFT_OK;
  return check_array(name, array, false, p->size);
}

weft_status check_on_host(const char *name, const void *array) {
  if (!array || !pointer_is_device_only(array)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s is in device memory, which the CPU cannot reach", name);
}

weft_status check_csr_on_host(const weft_csr *csr) {
  TRY(check_on_host("row_offsets", csr->row_offsets));
  TRY(check_on_host("columns", csr->columns));
  return check_on_host("values", csr->values);
}
