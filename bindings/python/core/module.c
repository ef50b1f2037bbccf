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

static PyMethodDef methods[] = {{"version", core_version, METH_NOARGS, NULL},
                                {"device_count", core_device_count, METH_NOARGS, NULL},
                                {"create", core_create, METH_VARARGS, NULL},
                                {"read", core_read, METH_VARARGS, NULL},
                                {"facts", core_facts, METH_VARARGS, NULL},
                                {"multiply", core_multiply, METH_VARARGS, NULL},
                                {"update", core_update, METH_VARARGS, NULL},
                                {"export", core_export, METH_VARARGS, NULL},
                                {"solve", core_solve, METH_VARARGS, NULL},
                                {"open", core_open, METH_VARARGS, NULL},
                                {0}};

/* As `_core.F64`, for WEFT_F64. */
#define CONSTANT(name)                                                                                       \
  { #name, WEFT_##name }

static int add_constants(PyObject *module) {
  static const struct {
    const char *name;
    int value;
  } constants[] = {CONSTANT(F32),
                   CONSTANT(F64),
                   CONSTANT(CF32),
                   CONSTANT(CF64),
                   CONSTANT(OP_NONE),
                   CONSTANT(OP_TRANSPOSE),
                   CONSTANT(OP_ADJOINT),
                   CONSTANT(OP_CONJUGATE),
                   CONSTANT(METHOD_CG),
                   CONSTANT(METHOD_BICGSTAB),
                   CONSTANT(METHOD_GMRES),
                   CONSTANT(PRECONDITIONER_NONE),
                   CONSTANT(PRECONDITIONER_JACOBI),
                   CONSTANT(PRECONDITIONER_CALLBACK)};
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value)) return -1;
  return 0;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, __extension__(void *) add_constants},
#ifdef Py_GIL_DISABLED
                                   {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                                   {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weft._core", .m_methods = methods,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
