/* Operators that apply an inverse: triangles, factors, and a solver's preconditioners by themselves. */
#include "core.h"

static int to_triangular_options(PyObject *tuple, void *result) {
  weft_triangular_options *options = result;
  *options = (weft_triangular_options){0};
  return PyArg_ParseTuple(tuple, "ppi", &options->upper, &options->unit_diagonal, &options->op);
}

static int to_incomplete_options(PyObject *tuple, void *result) {
  weft_incomplete_options *options = result;
  *options = (weft_incomplete_options){0};
  return PyArg_ParseTuple(tuple, "iiidd", &options->kind, &options->level, &options->ordering,
                          &options->shift, &options->most_fill);
}

typedef weft_status reader(handle *self, const weft_operator *a, const void *options);

/* The arguments are a handle, a matrix with its op and a stream, and the options if there are any. */
static PyObject *read_matrix(PyObject *arguments, reader *read, int (*to_options)(PyObject *, void *),
                             void *options) {
  handle *self = NULL, *source = NULL;
  weft_op op = WEFT_OP_NONE;
  void *stream = NULL;
  if (!PyArg_ParseTuple(arguments, to_options ? "O&(O&iO&)O&" : "O&(O&iO&)", to_handle, &self, to_handle,
                        &source, &op, to_address, &stream, to_options, options))
    return NULL;
  weft_operator *a = NULL;
  visit v = {.held = {self, source}};
  weft_status status = visit_begin(&v, stream);
  if (self->solves) {
    visit_end(&v);
    return PyErr_Format(PyExc_RuntimeError, "a solver's callback cannot update the preconditioner");
  }
  if (status == WEFT_OK)
    status = weft_operator_from_matrix(self->engine, source->matrix, op, WEFT_TYPE_DEFAULT, &a);
  if (status == WEFT_OK) status = read(self, a, options);
  weft_operator_destroy(a);
  return visit_finish(&v, status);
}

static weft_status read_triangle(handle *self, const weft_operator *a, const void *options) {
  return weft_operator_triangular(self->engine, a, options, &self->inverse);
}

static PyObject *core_triangle(PyObject *Py_UNUSED(module), PyObject *arguments) {
  return read_matrix(arguments, read_triangle, to_triangular_options, &(weft_triangular_options){0});
}

static weft_status read_incomplete(handle *self, const weft_operator *a, const void *options) {
  return weft_operator_incomplete(self->engine, a, options, &self->inverse);
}

static PyObject *core_incomplete(PyObject *Py_UNUSED(module), PyObject *arguments) {
  return read_matrix(arguments, read_incomplete, to_incomplete_options, &(weft_incomplete_options){0});
}

static weft_status read_preconditioner(handle *self, const weft_operator *a, const void *options) {
  return weft_operator_preconditioner(self->engine, a, options, &self->inverse);
}

static PyObject *core_preconditioner(PyObject *Py_UNUSED(module), PyObject *arguments) {
  return read_matrix(arguments, read_preconditioner, to_solver_options, &(weft_solver_options){0});
}

static weft_status read_new_values(handle *self, const weft_operator *a, const void *Py_UNUSED(options)) {
  return weft_operator_update(self->engine, self->inverse, a);
}

static PyObject *core_refactor(PyObject *Py_UNUSED(module), PyObject *arguments) {
  return read_matrix(arguments, read_new_values, NULL, NULL);
}

static PyObject *core_triangle_from_csr(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  weft_csr csr;
  weft_triangular_options options;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_handle, &self, to_address, &stream, to_csr, &csr,
                        to_triangular_options, &options))
    return NULL;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK) status = weft_triangular_from_csr(self->engine, &csr, &options, &self->inverse);
  return visit_finish(&v, status);
}

static PyObject *core_factors(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  weft_factors factors = {.unit_lower = 1};
  array rows, columns;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&O&", to_handle, &self, to_address, &stream, to_csr,
                        &factors.lower, to_csr, &factors.upper, to_array, &rows, to_array, &columns))
    return NULL;
  factors.row_positions = rows.data;
  factors.column_positions = columns.data;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK) status = weft_operator_from_factors(self->engine, &factors, &self->inverse);
  return visit_finish(&v, status);
}

static PyObject *core_substitute(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  array b, x;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_handle, &self, to_address, &stream, to_array, &b, to_array,
                        &x))
    return NULL;
  if (x.size == 0) Py_RETURN_TRUE;
  const weft_order order = b.column_major && x.column_major ? WEFT_COLUMN_MAJOR : WEFT_ROW_MAJOR;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK)
    status = weft_triangular_solve(self->engine, self->inverse, order, b.columns, b.data, 0, x.data, 0);
  return visit_finish(&v, status);
}

static weft_status apply_to(const handle *self, const array *b, const array *x, bool copies) {
  weft_engine *engine = self->engine;
  weft_vector *in = NULL, *out = NULL;
  weft_status status = copies ? weft_vector_create(engine, b->type, b->size, b->data, &in)
                              : weft_vector_wrap(engine, b->type, b->size, b->data, &in);
  if (status == WEFT_OK)
    status = copies ? weft_vector_create(engine, x->type, x->size, NULL, &out)
                    : weft_vector_wrap(engine, x->type, x->size, x->data, &out);
  if (status == WEFT_OK) status = weft_operator_apply(engine, self->inverse, in, out);
  if (status == WEFT_OK && copies) status = weft_vector_download(engine, out, 0, x->size, x->data);
  weft_vector_destroy(in);
  weft_vector_destroy(out);
  return status;
}

static PyObject *core_apply(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  array b, x;
  int copies = 0;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&p", to_handle, &self, to_address, &stream, to_array, &b, to_array,
                        &x, &copies))
    return NULL;
  visit v = {.held = {self}};
  const weft_status status = visit_begin(&v, stream);
  return visit_finish(&v, status == WEFT_OK ? apply_to(self, &b, &x, copies) : status);
}

static PyObject *core_factor_facts(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  weft_triangular_facts facts;
  if (!PyArg_ParseTuple(arguments, "O&", to_handle, &self)) return NULL;
  visit v = {.held = {self}};
  visit_without_stream(&v);
  const weft_status status = weft_triangular_get_facts(self->inverse, &facts);
  visit_end(&v);
  if (status != WEFT_OK) return raise_status(status);
  return Py_BuildValue("LLd", (long long)facts.lower_nnz, (long long)facts.upper_nnz, facts.shift);
}

static PyObject *core_export_factors(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  void *stream = NULL;
  weft_csr_arrays lower, upper;
  array positions;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&O&", to_handle, &self, to_address, &stream, to_csr_arrays, &lower,
                        to_csr_arrays, &upper, to_array, &positions))
    return NULL;
  visit v = {.held = {self}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK)
    status = weft_incomplete_to_csr(self->engine, self->inverse, &lower, &upper, positions.data);
  return visit_finish(&v, status);
}

PyMethodDef inverse_calls[] = {{"triangle", core_triangle, METH_VARARGS, NULL},
                               {"triangle_from_csr", core_triangle_from_csr, METH_VARARGS, NULL},
                               {"incomplete", core_incomplete, METH_VARARGS, NULL},
                               {"preconditioner", core_preconditioner, METH_VARARGS, NULL},
                               {"factors", core_factors, METH_VARARGS, NULL},
                               {"refactor", core_refactor, METH_VARARGS, NULL},
                               {"substitute", core_substitute, METH_VARARGS, NULL},
                               {"apply", core_apply, METH_VARARGS, NULL},
                               {"factor_facts", core_factor_facts, METH_VARARGS, NULL},
                               {"export_factors", core_export_factors, METH_VARARGS, NULL},
                               {0}};
