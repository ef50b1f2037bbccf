/* What is done with a matrix. The Python side has checked the arrays' shapes and types. */
#include "core.h"

static PyObject *finish(const visit *v, weft_status status) {
  visit_end(v);
  return status == WEFT_OK ? Py_NewRef(Py_True) : raise_status(status);
}

PyObject *core_facts(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  weft_engine_facts engine;
  weft_matrix_facts matrix;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&", to_handle, &self)) return NULL;
  visit_without_stream(&v, self);
  (void)weft_engine_get_facts(self->engine, &engine);
  (void)weft_matrix_get_facts(self->matrix, &matrix);
  visit_end(&v);
  return Py_BuildValue("s(LL)LissL", engine.device.id, (long long)matrix.rows, (long long)matrix.cols,
                       (long long)matrix.nnz, (int)matrix.value_type, weft_layout_name(matrix.layout),
                       matrix.encoding, (long long)matrix.bytes);
}

static bool overlap(const array *a, const array *b) {
  const uintptr_t first = (uintptr_t)a->data, second = (uintptr_t)b->data;
  return first < second + (size_t)b->size * weft_type_size(b->type) &&
         second < first + (size_t)a->size * weft_type_size(a->type);
}

PyObject *core_multiply(PyObject *Py_UNUSED(module), PyObject *arguments) {
  static const float single_one[2] = {1, 0};
  static const double double_one[2] = {1, 0}, zero[2] = {0, 0};
  handle *self = NULL;
  void *stream = NULL;
  int op = 0;
  array x, y;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&O&iO&O&", to_handle, &self, to_stream, &stream, &op, to_array, &x,
                        to_array, &y))
    return NULL;
  if (y.size == 0) Py_RETURN_TRUE;
  const bool column_major = x.column_major && y.column_major;
  if (!(column_major || (x.row_major && y.row_major)) || overlap(&x, &y)) Py_RETURN_FALSE;
  const bool single = x.type == WEFT_F32 || x.type == WEFT_CF32;
  const weft_product product = {.op = op,
                                .vector_type = x.type,
                                .alpha = single ? (const void *)single_one : double_one,
                                .beta = zero,
                                .x = x.data,
                                .z = y.data,
                                .columns = x.columns,
                                .order = column_major ? WEFT_COLUMN_MAJOR : WEFT_ROW_MAJOR};
  weft_status status = visit_begin(&v, self, stream);
  /* weft_multiply asks the driver where each scalar is, which takes as long as a small multiply. */
  if (status == WEFT_OK && x.columns == 1 && x.type == self->type)
    status = weft_spmv(self->engine, op, product.alpha, self->matrix, x.data, zero, y.data);
  else if (status == WEFT_OK)
    status = weft_multiply(self->engine, self->matrix, &product);
  return finish(&v, status);
}

PyObject *core_update(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  array values;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", to_handle, &self, to_stream, &stream, to_array, &values))
    return NULL;
  weft_status status = visit_begin(&v, self, stream);
  if (self->solves) {
    visit_end(&v);
    return PyErr_Format(PyExc_RuntimeError, "a solver's callback cannot update the matrix");
  }
  if (status == WEFT_OK) status = weft_matrix_update(self->engine, self->matrix, values.data);
  return finish(&v, status);
}

PyObject *core_export(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  array offsets, columns, values;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_handle, &self, to_array, &offsets, to_array, &columns,
                        to_array, &values))
    return NULL;
  const weft_csr_arrays arrays = {.row_offsets = offsets.data,
                                  .columns = columns.data,
                                  .values = values.data,
                                  .capacity = values.size,
                                  .offset_type = offsets.type,
                                  .column_type = columns.type};
  weft_status status = visit_begin(&v, self, NULL);
  if (status == WEFT_OK) status = weft_matrix_to_csr(self->engine, self->matrix, &arrays);
  return finish(&v, status);
}
