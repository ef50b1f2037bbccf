/* Functions of sparse matrices. Each takes a handle whose engine does the work, a stream, and two operands.
 */
#include "core.h"

typedef struct {
  weft_operand given;
  weft_csr csr;
  handle *matrix; /* or NULL */
} operand;

/* From None, or from CSR arrays or a handle, with an op. */
static int to_operand(PyObject *tuple, void *result) {
  operand *a = result;
  PyObject *source = NULL;
  *a = (operand){0};
  if (tuple == Py_None) return 1;
  if (!PyArg_ParseTuple(tuple, "Oi", &source, &a->given.op)) return 0;
  if (PyTuple_Check(source)) {
    a->given.csr = &a->csr;
    return to_csr(source, &a->csr);
  }
  if (!to_handle(source, &a->matrix)) return 0;
  a->given.matrix = a->matrix->matrix;
  return 1;
}

typedef struct {
  handle *self;
  void *stream;
  operand a, b;
} call;

static int to_call(PyObject *tuple, void *result) {
  call *c = result;
  return PyArg_ParseTuple(tuple, "O&O&O&O&", to_handle, &c->self, to_address, &c->stream, to_operand, &c->a,
                          to_operand, &c->b);
}

static weft_status begin(visit *v, call *c) {
  *v = (visit){.held = {c->self, c->a.matrix, c->b.matrix}};
  return visit_begin(v, c->stream);
}

/* The Python side keeps the arrays that its function gives. */
static weft_status allocate(void *function, int64_t nnz, weft_csr_arrays *arrays) {
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *made = PyObject_CallFunction(function, "L", (long long)nnz);
  const bool is_made = made && to_csr_arrays(made, arrays);
  Py_XDECREF(made);
  PyGILState_Release(gil);
  return is_made ? WEFT_OK : WEFT_ERROR_MEMORY;
}

/* A call that gives a sparse matrix: in the arrays of a function, or without one as the handle's own. */
typedef struct {
  call call;
  weft_matrix_options options;
  weft_result result;
} making;

static int to_making(PyObject *tuple, void *result) {
  making *m = result;
  PyObject *function = NULL;
  *m = (making){.options.drop_unused = 1};
  if (!PyArg_ParseTuple(tuple, "O&iOp", to_call, &m->call, &m->result.value_type, &function,
                        &m->options.updatable))
    return 0;
  if (function == Py_None) {
    m->result.matrix = &m->call.self->matrix;
    m->result.options = &m->options;
  } else {
    m->result.allocate = allocate;
    m->result.context = function;
  }
  return 1;
}

static PyObject *finish(const visit *v, weft_status status, const making *m) {
  return m->result.matrix ? visit_finish_matrix(v, status, m->call.self) : visit_finish(v, status);
}

/* Without b, the square of a. */
static PyObject *core_spgemm(PyObject *Py_UNUSED(module), PyObject *arguments) {
  making m;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&", to_making, &m)) return NULL;
  call *c = &m.call;
  const bool is_square = !c->b.matrix && !c->b.given.csr;
  weft_status status = begin(&v, c);
  if (status == WEFT_OK)
    status = weft_spgemm(c->self->engine, &c->a.given, is_square ? &c->a.given : &c->b.given, &m.result);
  return finish(&v, status, &m);
}

static PyObject *core_add(PyObject *Py_UNUSED(module), PyObject *arguments) {
  making m;
  array beta;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&O&", to_making, &m, to_array, &beta)) return NULL;
  call *c = &m.call;
  weft_status status = begin(&v, c);
  if (status == WEFT_OK)
    status = weft_sparse_add(c->self->engine, NULL, &c->a.given, beta.data, &c->b.given, &m.result);
  return finish(&v, status, &m);
}

static PyObject *core_scale(PyObject *Py_UNUSED(module), PyObject *arguments) {
  making m;
  array alpha, left, right;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_making, &m, to_array, &alpha, to_array, &left, to_array,
                        &right))
    return NULL;
  weft_status status = begin(&v, &m.call);
  if (status == WEFT_OK)
    status =
        weft_sparse_scale(m.call.self->engine, alpha.data, left.data, &m.call.a.given, right.data, &m.result);
  return finish(&v, status, &m);
}

static PyObject *core_map(PyObject *Py_UNUSED(module), PyObject *arguments) {
  making m;
  weft_map function = WEFT_MAP_SAME;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&i", to_making, &m, &function)) return NULL;
  weft_status status = begin(&v, &m.call);
  if (status == WEFT_OK) status = weft_sparse_map(m.call.self->engine, function, &m.call.a.given, &m.result);
  return finish(&v, status, &m);
}

/* If the earlier result is a matrix, it is the handle's. */
static PyObject *core_spgemm_values(PyObject *Py_UNUSED(module), PyObject *arguments) {
  call c;
  operand earlier;
  array values;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&O&O&", to_call, &c, to_operand, &earlier, to_array, &values))
    return NULL;
  weft_status status = begin(&v, &c);
  if (status == WEFT_OK)
    status = weft_spgemm_values(c.self->engine, &c.a.given, &c.b.given, &earlier.given, values.data);
  return visit_finish(&v, status);
}

static PyObject *core_diagonal(PyObject *Py_UNUSED(module), PyObject *arguments) {
  call c;
  long long offset = 0;
  array diagonal;
  visit v;
  if (!PyArg_ParseTuple(arguments, "O&LO&", to_call, &c, &offset, to_array, &diagonal)) return NULL;
  weft_status status = begin(&v, &c);
  if (status == WEFT_OK) status = weft_sparse_diagonal(c.self->engine, &c.a.given, offset, diagonal.data);
  return visit_finish(&v, status);
}

PyMethodDef algebra_calls[] = {{"spgemm", core_spgemm, METH_VARARGS, NULL},
                               {"add", core_add, METH_VARARGS, NULL},
                               {"scale", core_scale, METH_VARARGS, NULL},
                               {"map", core_map, METH_VARARGS, NULL},
                               {"spgemm_values", core_spgemm_values, METH_VARARGS, NULL},
                               {"diagonal", core_diagonal, METH_VARARGS, NULL},
                               {0}};
