#include "core.h"

PyObject *raise_status(weft_status status) {
  if (PyErr_Occurred()) return NULL;
  PyObject *type = PyExc_RuntimeError;
  if (status == WEFT_ERROR_ARGUMENT || status == WEFT_ERROR_UNSUPPORTED || status == WEFT_ERROR_FORMAT)
    type = PyExc_ValueError;
  if (status == WEFT_ERROR_MEMORY) type = PyExc_MemoryError;
  if (status == WEFT_ERROR_IO) type = PyExc_OSError;
  return PyErr_Format(type, "%s", weft_last_error());
}

static PyObject *core_version(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
  return PyUnicode_FromString(weft_version());
}

static PyObject *core_device_count(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(none)) {
  int count = 0;
  PyThreadState *thread = PyEval_SaveThread();
  const weft_status status = weft_device_count(&count);
  PyEval_RestoreThread(thread);
  return status == WEFT_OK ? PyLong_FromLong(count) : raise_status(status);
}

static PyMethodDef methods[] = {
    {"version", core_version, METH_NOARGS, NULL}, {"device_count", core_device_count, METH_NOARGS, NULL},
    {"create", core_create, METH_VARARGS, NULL},  {"read", core_read, METH_VARARGS, NULL},
    {"facts", core_facts, METH_VARARGS, NULL},    {"multiply", core_multiply, METH_VARARGS, NULL},
    {"update", core_update, METH_VARARGS, NULL},  {"export", core_export, METH_VARARGS, NULL},
    {"solve", core_solve, METH_VARARGS, NULL},    {0}};

static PyModuleDef_Slot slots[] = {
#ifdef Py_GIL_DISABLED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weft._core", .m_methods = methods,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
