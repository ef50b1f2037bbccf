/* weft._core: the calls that the Python package makes. weft/_core.pyi gives their arguments. */
#ifndef WEFT_PYTHON_CORE_H
#define WEFT_PYTHON_CORE_H

#include <pyconfig.h>
#ifndef Py_GIL_DISABLED /* free-threaded Python has no stable ABI */
#define Py_LIMITED_API 0x030A0000
#endif

#include <Python.h>
#include <stdbool.h>
#include <weft/weft.h>

#include "lock.h"

/* In the headers of 3.12 and early 3.13 these take no reference, which older Pythons need. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#undef Py_RETURN_NOTIMPLEMENTED
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)
#define Py_RETURN_NOTIMPLEMENTED return Py_NewRef(Py_NotImplemented)

/* A vector or a block without gaps, borrowed from a DLPack capsule for as long as that lives. */
typedef struct {
  void *data;
  weft_type type;
  int64_t size, columns;
  bool row_major, column_major; /* a vector is both */
} array;

/* A matrix with an engine of its own, or only an engine, held in a capsule. */
typedef struct {
  weft_engine *engine;
  weft_matrix *matrix;
  weft_type type;
  lock turn;
  int solves; /* under way */
} handle;

/* Converters for PyArg_ParseTuple's "O&": to an array, a handle pointer, and a stream. */
int to_array(PyObject *capsule, void *result);
int to_handle(PyObject *capsule, void *result);
int to_stream(PyObject *number, void *result);

/* Raises the exception that goes with a failure, unless a callback has raised one, and returns NULL. */
PyObject *raise_status(weft_status status);

/* A call on a handle: between these two the GIL is released and the handle is locked. */
typedef struct {
  handle *self;
  PyThreadState *thread;
} visit;

void visit_without_stream(visit *v, handle *self);
weft_status visit_begin(visit *v, handle *self, void *stream);
void visit_end(const visit *v);

PyObject *core_open(PyObject *module, PyObject *arguments);
PyObject *core_create(PyObject *module, PyObject *arguments);
PyObject *core_read(PyObject *module, PyObject *arguments);
PyObject *core_facts(PyObject *module, PyObject *arguments);
PyObject *core_multiply(PyObject *module, PyObject *arguments);
PyObject *core_update(PyObject *module, PyObject *arguments);
PyObject *core_export(PyObject *module, PyObject *arguments);
PyObject *core_solve(PyObject *module, PyObject *arguments);

#endif
