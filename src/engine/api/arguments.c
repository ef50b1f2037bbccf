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
  if ((unsigned)op <= WEFT_OP_CONJUGATE) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "op is %d, not a weft_op", (int)op);
}

weft_status check_extent(const char *name, int64_t size, int64_t limit) {
  if (size < 0) return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 ", which is negative", name, size);
  if (size > limit)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "%s is %" PRId64 ", past the limit of %" PRId64, name, size, limit);
  return WEFT_OK;
}

weft_status check_index_type(const char *name, weft_type *type) {
  if (*type == WEFT_TYPE_DEFAULT) *type = WEFT_I32;
  if (is_index_type(*type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s is %d, not WEFT_I32 or WEFT_I64", name, (int)*type);
}

weft_status check_not_half(const char *name, weft_type type) {
  if (!is_half_type(type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s is %s, and this call takes no 16-bit type", name,
              weft_type_name(type));
}

static weft_status check_value_type(weft_type *type) {
  TRY(check_not_half("value_type", *type));
  if (*type == WEFT_TYPE_DEFAULT) *type = WEFT_F64;
  if (precision_of(*type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "value_type is %d, not WEFT_F32, WEFT_F64, WEFT_CF32 or WEFT_CF64",
              (int)*type);
}

weft_status check_index_base(int base) {
  return base == 0 || base == 1 ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "index_base is %d, not 0 or 1", base);
}

weft_status check_input(input_matrix *input) {
  TRY(check_extent("rows", input->size[AXIS_ROW], WEFT_MAX_DIMENSION));
  TRY(check_extent("cols", input->size[AXIS_COLUMN], WEFT_MAX_DIMENSION));
  TRY(check_extent("nnz", input->nnz, MOST_ENTRIES));
  TRY(check_index_base(input->base));
  for (index_list *list = input->along; list < input->along + AXES; list++) {
    TRY(check_index_type(list->type_name, &list->type));
    TRY(check_array(list->name, list->data, input->nnz > 0, weft_type_size(list->type)));
  }
  TRY(check_value_type(&input->type));
  return check_array("values", input->values, false, type_alignment(input->half ? input->half : input->type));
}

weft_status check_csr(const weft_csr *csr, weft_csr *checked) {
  TRY(REQUIRED(csr));
  TRY(RESERVED_IS_ZERO(csr));
  input_matrix input = input_csr(csr);
  TRY(check_input(&input));
  const csr_matrix view = csr_of_input(&input);
  *checked = csr_as_public(&view);
  return WEFT_OK;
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

weft_status check_place(const weft_engine *engine, const char *name, const void *array) {
  return engine->facts.device.kind == WEFT_DEVICE_CPU ? check_on_host(name, array) : WEFT_OK;
}

weft_status check_input_place(const weft_engine *engine, const input_matrix *input) {
  for (int axis = 0; axis < AXES; axis++)
    TRY(check_place(engine, input->along[axis].name, input->along[axis].data));
  return check_place(engine, "values", input->values);
}

weft_status check_arrays(const weft_engine *engine, int64_t nnz, weft_type type, weft_csr_arrays *arrays) {
  TRY(RESERVED_IS_ZERO(arrays));
  TRY(check_index_base(arrays->index_base));
  TRY(check_index_type("offset_type", &arrays->offset_type));
  TRY(check_index_type("column_type", &arrays->column_type));
  TRY(check_array("row_offsets", arrays->row_offsets, false, weft_type_size(arrays->offset_type)));
  TRY(check_array("columns", arrays->columns, false, weft_type_size(arrays->column_type)));
  TRY(check_array("values", arrays->values, false, type_alignment(type)));
  if ((arrays->columns || arrays->values) && arrays->capacity < nnz)
    return FAIL(WEFT_ERROR_ARGUMENT, "capacity is %" PRId64 ", and the matrix has %" PRId64 " entries",
                arrays->capacity, nnz);
  if (arrays->row_offsets && arrays->offset_type == WEFT_I32 && nnz + arrays->index_base > INT32_MAX)
    return FAIL(WEFT_ERROR_ARGUMENT, "the offsets of %" PRId64 " entries need WEFT_I64", nnz);
  TRY(check_place(engine, "row_offsets", arrays->row_offsets));
  TRY(check_place(engine, "columns", arrays->columns));
  return check_place(engine, "values", arrays->values);
}

weft_status check_pair(const weft_engine *engine, const weft_matrix *matrix) {
  TRY(REQUIRED(engine));
  if (!matrix) return FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL");
  if (same_device(engine->device, matrix->device)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the matrix was made for another device than this engine's, which is %s",
              engine->facts.device.id);
}

weft_status check_vector_type(weft_type type, weft_type matrix_type) {
  if (!precision_of(type))
    return FAIL(WEFT_ERROR_ARGUMENT, "vector_type is %d, not WEFT_F32, WEFT_F64, WEFT_CF32 or WEFT_CF64",
                (int)type);
  if (real_type(type) >= real_type(matrix_type) && is_complex_type(type) >= is_complex_type(matrix_type))
    return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "vector_type is %s, which cannot hold the matrix's %s values",
              weft_type_name(type), weft_type_name(matrix_type));
}

weft_status check_dense_order(weft_order order) {
  if ((unsigned)order <= WEFT_COLUMN_MAJOR) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "order is %d, not a weft_order", (int)order);
}

weft_status check_leading(const char *name, const product *work, int64_t rows, int64_t *ld) {
  const int64_t most_elements = INT64_C(1) << 56; /* so that no count of bytes overflows */
  const dense_runs runs = runs_of(work, rows, *ld);
  if (*ld == 0) *ld = runs.length;
  if (*ld < runs.length)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 ", less than %" PRId64, name, *ld, runs.length);
  if (*ld > most_elements / (runs.count ? runs.count : 1))
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 ", and the sizes overflow", name, *ld);
  return WEFT_OK;
}

/* Whether runs that begin `distance` bytes after those of `first` all lie in its gaps, as columns of one
 * wider matrix do. */
static bool interleave(dense_runs first, dense_runs second, size_t distance, size_t size) {
  if (first.count == 1) return false;
  const size_t stride = (size_t)first.stride * size, start = distance % stride;
  return (second.count == 1 || second.stride == first.stride) && start >= (size_t)first.length * size &&
         start + (size_t)second.length * size <= stride;
}

weft_status check_runs_apart(weft_type type, const char *name, const void *input, dense_runs read,
                             const char *output, const void *result, dense_runs written) {
  const size_t size = weft_type_size(type);
  const uintptr_t in = (uintptr_t)input, in_end = in + (size_t)runs_span(read) * size;
  const uintptr_t out = (uintptr_t)result, out_end = out + (size_t)runs_span(written) * size;
  const uintptr_t first = in > out ? in : out;
  if (!in || first >= in_end || first >= out_end) return WEFT_OK;
  if (in < out ? interleave(read, written, out - in, size) : interleave(written, read, in - out, size))
    return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s overlaps %s, from %s[%zu] and %s[%zu] on", name, output, name,
              (first - in) / size, output, (first - out) / size);
}
