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
                                {0}};

/* As `_core.F64`, for WEFT_F64. */
#define CONSTANT(name)                                                                                       \
  { #name, WEFT_##name }

static int add_constants(PyObject *module) {
  static const struct {
    const char *name;
    int value;
  } constants[] = {CONSTANT(I32),           CONSTANT(I64),           CONSTANT(F32),
                   CONSTANT(F64),           CONSTANT(CF32),          CONSTANT(CF64),
                   CONSTANT(F16),           CONSTANT(BF16),          CONSTANT(OP_NONE),
                   CONSTANT(OP_TRANSPOSE),  CONSTANT(OP_ADJOINT),    CONSTANT(OP_CONJUGATE),
                   CONSTANT(MAP_SAME),      CONSTANT(MAP_ABS),       CONSTANT(MAP_REAL),
                   CONSTANT(MAP_IMAGINARY), CONSTANT(INCOMPLETE_LU), CONSTANT(INCOMPLETE_CHOLESKY)};
  for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
    if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value)) return -1;
  return 0;
}

/* As `_core.SYMMETRIES`: a tuple of the names of an enum's values, in their order. */
static int add_names(PyObject *module, const char *title, const char *(*name_of)(int value)) {
  int count = 0;
  while (name_of(count)) count++;
  PyObject *names = PyTuple_New(count);
  for (int value = 0; names && value < count; value++) {
    PyObject *name = PyUnicode_FromString(name_of(value));
    if (!name || PyTuple_SetItem(names, value, name)) Py_CLEAR(names);
  }
  const int failed = PyModule_AddObjectRef(module, title, names);
  Py_XDECREF(names);
  return failed;
}

static const char *symmetry_name(int value) { return weft_symmetry_name(value); }
static const char *format_name(int value) { return weft_format_name(value); }
static const char *method_name(int value) { return weft_method_name(value); }
static const char *preconditioner_name(int value) { return weft_preconditioner_name(value); }
static const char *ordering_name(int value) { return weft_ordering_name(value); }

static int fill_module(PyObject *module) {
  PyMethodDef *const calls[] = {algebra_calls, allocator_calls, handle_calls,  inverse_calls,
                                market_calls,  matrix_calls,    sampled_calls, solver_calls};
  for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++)
    if (PyModule_AddFunctions(module, calls[i])) return -1;
  const bool failed = add_constants(module) || add_names(module, "SYMMETRIES", symmetry_name) ||
                      add_names(module, "FORMATS", format_name) ||
                      add_names(module, "METHODS", method_name) ||
                      add_names(module, "PRECONDITIONERS", preconditioner_name) ||
                      add_names(module, "ORDERINGS", ordering_name);
  return failed ? -1 : 0;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, __extension__(void *) fill_module},
#ifdef Py_GIL_DISABLED
                                   {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
                                   {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "weft._core", .m_methods = methods,
                                 .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
