/* Making a matrix, and what is done with one. The Python side has checked the arrays' shapes and types. */
#include "core.h"

#include <string.h>

static weft_status create_of_blocks(handle *self, const parts *a, const int block[2],
                                    const weft_matrix_options *options) {
  const weft_bsr bsr = {.rows = a->rows,
                        .cols = a->cols,
                        .block_count = a->minor.size,
                        .block_height = block[0],
                        .block_width = block[1],
                        .row_offsets = a->major.data,
                        .columns = a->minor.data,
                        .values = a->values.data,
                        .offset_type = a->major.type,
                        .column_type = a->minor.type,
                        .value_type = a->values.type};
  return weft_matrix_from_bsr(self->engine, &bsr, options, &self->matrix);
}

static weft_status create(handle *self, const parts *a, const int block[2],
                          const weft_matrix_options *options) {
  if (strcmp(a->format, "bsr") == 0) return create_of_blocks(self, a, block, options);
  const weft_csr csr = csr_of(a);
  const weft_csc csc = csc_of(a);
  const weft_coo coo = coo_of(a);
  if (strcmp(a->format, "coo") == 0) return weft_matrix_from_coo(self->engine, &coo, options, &self->matrix);
  if (strcmp(a->format, "csc") == 0) return weft_matrix_from_csc(self->engine, &csc, options, &self->matrix);
  return weft_matrix_from_csr(self->engine, &csr, options, &self->matrix);
}

static PyObject *core_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  weft_matrix_options options = {.drop_unused = 1};
  int block[2] = {0};
  parts a;
  if (!PyArg_ParseTuple(arguments, "O&O&(ppppi)O&|ii", to_handle, &self, to_address, &stream,
                        &options.updatable, &options.sum_duplicates, &options.transient, &options.unchecked,
                        &options.symmetry, to_parts, &a, &block[0], &block[1]))
    return NULL;
  visit v = {.held = {self}, .is_light = true};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK) status = create(self, &a, block, &options);
  return visit_finish_matrix(&v, status, self);
}

static PyObject *core_facts(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  weft_matrix_facts matrix;
  if (!PyArg_ParseTuple(arguments, "O&", to_handle, &self)) return NULL;
  visit v = {.held = {self}};
  visit_without_stream(&v);
  (void)weft_matrix_get_facts(self->matrix, &matrix);
  visit_end(&v);
  return Py_BuildValue("(LL)LiissL", (long long)matrix.rows, (long long)matrix.cols, (long long)matrix.nnz,
                       (int)matrix.value_type, (int)matrix.sorted, weft_layout_name(matrix.layout),
                       matrix.encoding, (long long)matrix.total_bytes);
}

static bool overlap(const array *a, const array *b) {
  const uintptr_t first = (uintptr_t)a->data, second = (uintptr_t)b->data;
  return first < second + (size_t)b->size * weft_type_size(b->type) &&
         second < first + (size_t)a->size * weft_type_size(a->type);
}

static PyObject *core_multiply(PyObject *Py_UNUSED(module), PyObject *arguments) {
  double scalars[4] = {1}; /* alpha and beta, each with its imaginary part */
  handle *self = NULL;
  void *stream = NULL;
  int op = 0;
  array x, y, values = {0};
  if (!PyArg_ParseTuple(arguments, "O&O&iO&O&|ddddO&", to_handle, &self, to_address, &stream, &op, to_array,
                        &x, to_array, &y, &scalars[0], &scalars[1], &scalars[2], &scalars[3], to_array,
                        &values))
    return NULL;
  if (y.size == 0) Py_RETURN_TRUE;
  const bool column_major = x.column_major && y.column_major;
  if (!(column_major || (x.row_major && y.row_major)) || overlap(&x, &y)) Py_RETURN_FALSE;
  const bool single = x.type != WEFT_F64 && x.type != WEFT_CF64;
  const float singles[4] = {(float)scalars[0], (float)scalars[1], (float)scalars[2], (float)scalars[3]};
  const weft_product product = {.op = op,
                                .vector_type = x.type,
                                .alpha = single ? (const void *)singles : scalars,
                                .beta = single ? (const void *)&singles[2] : &scalars[2],
                                .x = x.data,
                                .z = y.data,
                                .columns = x.columns,
                                .order = column_major ? WEFT_COLUMN_MAJOR : WEFT_ROW_MAJOR};
  visit v = {.held = {self}, .is_light = !is_staged(self, &x)};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK && values.data) status = weft_matrix_update(self->engine, self->matrix, values.data);
  /* weft_multiply asks the driver where each scalar is, which takes as long as a small multiply. */
  if (status == WEFT_OK && x.columns == 1 && x.type == self->type)
    status = weft_spmv(self->engine, op, product.alpha, self->matrix, x.data, product.beta, y.data);
  else if (status == WEFT_OK)
    status = weft_multiply(self->engine, self->matrix, &product);
  return visit_finish(&v, status);
}

static PyObject *core_update(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  array values;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", to_handle, &self, to_address, &stream, to_array, &values))
    return NULL;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (self->solves) {
    visit_end(&v);
    return PyErr_Format(PyExc_RuntimeError, "a solver's callback cannot update the matrix");
  }
  if (status == WEFT_OK) status = weft_matrix_update(self->engine, self->matrix, values.data);
  return visit_finish(&v, status);
}

static PyObject *core_export(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  weft_csr_arrays arrays;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", to_handle, &self, to_address, &stream, to_csr_arrays, &arrays))
    return NULL;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK) status = weft_matrix_to_csr(self->engine, self->matrix, &arrays);
  return visit_finish(&v, status);
}

static PyObject *core_indices(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  array rows, columns;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_handle, &self, to_address, &stream, to_array, &rows,
                        to_array, &columns))
    return NULL;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK)
    status = weft_matrix_get_indices(self->engine, self->matrix, rows.type, rows.data, columns.data);
  return visit_finish(&v, status);
}

PyMethodDef matrix_calls[] = {{"create", core_create, METH_VARARGS, NULL},
                              {"facts", core_facts, METH_VARARGS, NULL},
                              {"multiply", core_multiply, METH_VARARGS, NULL},
                              {"update", core_update, METH_VARARGS, NULL},
                              {"export", core_export, METH_VARARGS, NULL},
                              {"indices", core_indices, METH_VARARGS, NULL},
                              {0}};
