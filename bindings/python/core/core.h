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

/* A vector or a block without gaps, borrowed from a DLPack capsule or a tuple for as long as that lives. */
typedef struct {
  void *data;
  weft_type type;
  int64_t size, columns;
  bool row_major, column_major; /* a vector is both */
  bool on_host;
} array;

/* CSR, CSC or COO. `major` is the offsets, or COO's rows. */
typedef struct {
  const char *format;
  long long rows, cols;
  array major, minor, values;
} parts;

/* An engine, by itself or with a matrix or an operator, held in a capsule. */
typedef struct {
  weft_engine *engine;
  weft_matrix *matrix;
  weft_operator *inverse;
  weft_type type; /* of the matrix */
  lock turn;
  int solves;         /* under way */
  const void *memory; /* the table of PyTorch's allocator, if the engine has that */

  /* Opening a GPU's engine takes longer than a small product, and closing one waits for its work. So that of
   * a transient matrix serves the next, unless it has gathered memory or worked on a second stream. */
  char device[sizeof((weft_device_facts *)0)->id];
  bool reusable, has_stream;
  void *stream;
} handle;

/* Converters for PyArg_ParseTuple's "O&". None is an array without elements, and a NULL handle pointer. */
int to_array(PyObject *capsule, void *result);
int to_parts(PyObject *tuple, void *result);
int to_csr(PyObject *tuple, void *result);
int to_csr_arrays(PyObject *tuple, void *result);
int to_handle(PyObject *capsule, void *result);
int to_address(PyObject *number, void *result);
int to_solver_options(PyObject *tuple, void *result);

weft_csr csr_of(const parts *a);
weft_csc csc_of(const parts *a);
weft_coo coo_of(const parts *a);

/* Whether the engine may copy the array to memory that it then keeps. */
bool is_staged(const handle *self, const array *x);

/* Raises the exception that goes with a failure, unless a callback has raised one, and returns NULL. */
PyObject *raise_status(weft_status status);

/* A call on some handles: between its beginning and its end the GIL is released, and they are locked. */
enum { MOST_HANDLES = 3 };
typedef struct {
  handle *held[MOST_HANDLES]; /* the caller's to set; NULL and repeats are allowed */
  bool is_light;              /* the caller's too: the engines keep little memory afterwards */
  PyThreadState *thread;
} visit;

void visit_without_stream(visit *v);

/* Orders the stream after each one's earlier work. End the visit even if this fails. */
weft_status visit_begin(visit *v, void *stream);
void visit_end(const visit *v);

/* Ends a visit, and returns True or raises. */
PyObject *visit_finish(const visit *v, weft_status status);

/* The same for one that has made a handle's matrix. */
PyObject *visit_finish_matrix(const visit *v, weft_status status, handle *self);

/* Each file's part of the module. */
extern PyMethodDef algebra_calls[], allocator_calls[], handle_calls[], inverse_calls[], market_calls[],
    matrix_calls[], sampled_calls[], solver_calls[];

#endif
