#include "core.h"
#include "dlpack.h"

static const dlpack_tensor *tensor_in(PyObject *capsule) {
  if (PyCapsule_IsValid(capsule, "dltensor")) return PyCapsule_GetPointer(capsule, "dltensor");
  const dlpack_versioned_tensor *versioned = PyCapsule_GetPointer(capsule, "dltensor_versioned");
  return versioned ? &versioned->tensor : NULL;
}

static weft_type type_of(const dlpack_tensor *tensor) {
  static const uint8_t codes[] = {
      [WEFT_I32] = DLPACK_INT,   [WEFT_I64] = DLPACK_INT,      [WEFT_F32] = DLPACK_FLOAT,
      [WEFT_F64] = DLPACK_FLOAT, [WEFT_CF32] = DLPACK_COMPLEX, [WEFT_CF64] = DLPACK_COMPLEX,
      [WEFT_F16] = DLPACK_FLOAT, [WEFT_BF16] = DLPACK_BFLOAT};
  for (weft_type type = WEFT_I32; type <= WEFT_BF16; type++)
    if (tensor->code == codes[type] && tensor->bits == 8 * weft_type_size(type)) return type;
  return WEFT_TYPE_DEFAULT;
}

/* Whether `fast` is the axis along which elements are adjacent. An axis of one element has any stride. */
static bool runs_along(const dlpack_tensor *tensor, int fast) {
  const int64_t *shape = tensor->shape, *strides = tensor->strides;
  if (!strides) return fast == tensor->ndim - 1;
  return (shape[fast] == 1 || strides[fast] == 1) &&
         (tensor->ndim == 1 || shape[1 - fast] == 1 || strides[1 - fast] == shape[fast]);
}

/* From its address, size and type, and the object that keeps it alive. */
static int to_vector(PyObject *tuple, array *found) {
  PyObject *owner = NULL;
  long long size = 0;
  if (!PyArg_ParseTuple(tuple, "O&LiO", to_address, &found->data, &size, &found->type, &owner)) return 0;
  *found = (array){size ? found->data : NULL, found->type, size, 1, true, true, false};
  return 1;
}

int to_array(PyObject *capsule, void *result) {
  array *found = result;
  *found = (array){0};
  if (capsule == Py_None) return 1;
  if (PyTuple_Check(capsule)) return to_vector(capsule, found);
  const dlpack_tensor *tensor = tensor_in(capsule);
  if (!tensor) return 0;
  const int place = tensor->device_type;
  if (place != DLPACK_CPU && place != DLPACK_CUDA && place != DLPACK_CUDA_HOST &&
      place != DLPACK_CUDA_MANAGED) {
    PyErr_SetString(PyExc_ValueError, "the array is neither in host memory nor on a CUDA device");
    return 0;
  }
  found->type = type_of(tensor);
  found->on_host = place != DLPACK_CUDA;
  if (tensor->ndim == 1 || tensor->ndim == 2) {
    found->columns = tensor->ndim == 2 ? tensor->shape[1] : 1;
    found->size = tensor->shape[0] * found->columns;
    found->data = found->size ? (char *)tensor->data + tensor->byte_offset : NULL;
    found->row_major = !found->size || runs_along(tensor, tensor->ndim - 1);
    found->column_major = !found->size || runs_along(tensor, 0);
  }
  if (found->type && (found->row_major || found->column_major)) return 1;
  PyErr_SetString(PyExc_ValueError, "the array is not a contiguous vector or block of a type that Weft has");
  return 0;
}

int to_parts(PyObject *tuple, void *result) {
  parts *a = result;
  return PyArg_ParseTuple(tuple, "s(LL)O&O&O&", &a->format, &a->rows, &a->cols, to_array, &a->major, to_array,
                          &a->minor, to_array, &a->values);
}

weft_csr csr_of(const parts *a) {
  return (weft_csr){.rows = a->rows,
                    .cols = a->cols,
                    .nnz = a->values.size,
                    .row_offsets = a->major.data,
                    .columns = a->minor.data,
                    .values = a->values.data,
                    .offset_type = a->major.type,
                    .column_type = a->minor.type,
                    .value_type = a->values.type};
}

weft_csc csc_of(const parts *a) {
  return (weft_csc){.rows = a->rows,
                    .cols = a->cols,
                    .nnz = a->values.size,
                    .column_offsets = a->major.data,
                    .row_indices = a->minor.data,
                    .values = a->values.data,
                    .offset_type = a->major.type,
                    .index_type = a->minor.type,
                    .value_type = a->values.type};
}

weft_coo coo_of(const parts *a) {
  return (weft_coo){.rows = a->rows,
                    .cols = a->cols,
                    .nnz = a->values.size,
                    .row_indices = a->major.data,
                    .column_indices = a->minor.data,
                    .values = a->values.data,
                    .index_type = a->minor.type,
                    .value_type = a->values.type};
}

int to_csr(PyObject *tuple, void *result) {
  parts a;
  if (!to_parts(tuple, &a)) return 0;
  *(weft_csr *)result = csr_of(&a);
  return 1;
}

int to_csr_arrays(PyObject *tuple, void *result) {
  parts a;
  if (!to_parts(tuple, &a)) return 0;
  *(weft_csr_arrays *)result = (weft_csr_arrays){.row_offsets = a.major.data,
                                                 .columns = a.minor.data,
                                                 .values = a.values.data,
                                                 .capacity = a.values.size,
                                                 .offset_type = a.major.type,
                                                 .column_type = a.minor.type};
  return 1;
}
