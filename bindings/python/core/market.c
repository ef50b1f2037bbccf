/* A matrix from a file. */
#include "core.h"

#ifndef PyBUF_WRITE /* it joined the stable ABI's headers in 3.11 */
#define PyBUF_WRITE 0x200
#endif

static int64_t read_bytes(void *fill, void *buffer, size_t capacity, const char **Py_UNUSED(reason)) {
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *view = PyErr_Occurred() || PyErr_CheckSignals()
                       ? NULL
                       : PyMemoryView_FromMemory(buffer, (Py_ssize_t)capacity, PyBUF_WRITE);
  PyObject *count = view ? PyObject_CallFunctionObjArgs(fill, view, NULL) : NULL;
  const int64_t result = count ? PyLong_AsLongLong(count) : -1;
  Py_XDECREF(count);
  Py_XDECREF(view);
  PyGILState_Release(gil);
  return result <= (int64_t)capacity ? result : -1;
}

static PyObject *core_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  PyObject *fill = NULL;
  const char *name = NULL;
  weft_market_options reading = {0};
  weft_matrix_options options = {0};
  if (!PyArg_ParseTuple(arguments, "O&pOyii", to_handle, &self, &options.updatable, &fill, &name,
                        &reading.value_type, &reading.format))
    return NULL;
  visit v = {.held = {self}};
  weft_market read;
  visit_without_stream(&v);
  weft_status status = weft_market_read_from(read_bytes, fill, name, &reading, &read);
  if (status == WEFT_OK) status = weft_matrix_from_csr(self->engine, &read.csr, &options, &self->matrix);
  weft_market_free(&read);
  return visit_finish_matrix(&v, status, self);
}

PyMethodDef market_calls[] = {{"read", core_read, METH_VARARGS, NULL}, {0}};
