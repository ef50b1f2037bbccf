/* Making a matrix, from arrays or from a file, and taking turns at it. */
#include "core.h"

#include <stdlib.h>
#include <string.h>

#define CAPSULE_NAME "weft._core.handle"

int to_handle(PyObject *capsule, void *result) {
  *(handle **)result = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
  return *(handle **)result != NULL;
}

int to_stream(PyObject *number, void *result) {
  *(void **)result = PyLong_AsVoidPtr(number);
  return !PyErr_Occurred();
}

/* The GIL goes first: the lock's holder may need it for a callback. */
void visit_without_stream(visit *v, handle *self) {
  *v = (visit){self, PyEval_SaveThread()};
  if (lock_take(&self->turn)) self->solves = 0; /* a fork may have cut one short */
}

weft_status visit_begin(visit *v, handle *self, void *stream) {
  visit_without_stream(v, self);
  return weft_engine_set_stream(self->engine, stream);
}

void visit_end(const visit *v) {
  lock_release(&v->self->turn);
  PyEval_RestoreThread(v->thread);
}

static void close_handle(handle *self) {
  PyThreadState *thread = PyEval_SaveThread();
  weft_matrix_destroy(self->matrix);
  weft_engine_destroy(self->engine);
  PyEval_RestoreThread(thread);
  free(self);
}

static void close_capsule(PyObject *capsule) { close_handle(PyCapsule_GetPointer(capsule, CAPSULE_NAME)); }

typedef weft_status builder(handle *self, const void *source, const weft_matrix_options *options);

static PyObject *open_handle(const char *device, void *stream, const weft_matrix_options *options,
                             builder *build, const void *source) {
  handle *self = calloc(1, sizeof *self);
  if (!self) return PyErr_NoMemory();
  PyThreadState *thread = PyEval_SaveThread();
  weft_status status = weft_engine_create(device, &self->engine);
  if (status == WEFT_OK) status = weft_engine_set_stream(self->engine, stream);
  if (status == WEFT_OK && build) status = build(self, source, options);
  weft_matrix_facts facts = {0};
  if (status == WEFT_OK && build) status = weft_matrix_get_facts(self->matrix, &facts);
  self->type = facts.value_type;
  PyEval_RestoreThread(thread);
  PyObject *capsule =
      status == WEFT_OK ? PyCapsule_New(self, CAPSULE_NAME, close_capsule) : raise_status(status);
  if (!capsule) close_handle(self);
  return capsule;
}

PyObject *core_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
  const char *device = NULL;
  return PyArg_ParseTuple(arguments, "s", &device) ? open_handle(device, NULL, NULL, NULL, NULL) : NULL;
}

/* `major` is the offsets, or COO's rows. */
typedef struct {
  const char *format;
  long long rows, cols;
  array major, minor, values;
} sparse_arrays;

static weft_status build_from_arrays(handle *self, const void *source, const weft_matrix_options *options) {
  const sparse_arrays *a = source;
  if (strcmp(a->format, "coo") == 0) {
    const weft_coo coo = {.rows = a->rows,
                          .cols = a->cols,
                          .nnz = a->values.size,
                          .row_indices = a->major.data,
                          .column_indices = a->minor.data,
                          .values = a->values.data,
                          .index_type = a->minor.type,
                          .value_type = a->values.type};
    return weft_matrix_from_coo(self->engine, &coo, options, &self->matrix);
  }
  if (strcmp(a->format, "csc") == 0) {
    const weft_csc csc = {.rows = a->rows,
                          .cols = a->cols,
                          .nnz = a->values.size,
                          .column_offsets = a->major.data,
                          .row_indices = a->minor.data,
                          .values = a->values.data,
                          .offset_type = a->major.type,
                          .index_type = a->minor.type,
                          .value_type = a->values.type};
    return weft_matrix_from_csc(self->engine, &csc, options, &self->matrix);
  }
  const weft_csr csr = {.rows = a->rows,
                        .cols = a->cols,
                        .nnz = a->values.size,
                        .row_offsets = a->major.data,
                        .columns = a->minor.data,
                        .values = a->values.data,
                        .offset_type = a->major.type,
                        .column_type = a->minor.type,
                        .value_type = a->values.type};
  return weft_matrix_from_csr(self->engine, &csr, options, &self->matrix);
}

PyObject *core_create(PyObject *Py_UNUSED(module), PyObject *arguments) {
  sparse_arrays a;
  const char *device = NULL;
  void *stream = NULL;
  weft_matrix_options options = {0};
  if (!PyArg_ParseTuple(arguments, "sO&(pppp)s(LL)O&O&O&", &device, to_stream, &stream, &options.updatable,
                        &options.sum_duplicates, &options.transient, &options.unchecked, &a.format, &a.rows,
                        &a.cols, to_array, &a.major, to_array, &a.minor, to_array, &a.values))
    return NULL;
  return open_handle(device, stream, &options, build_from_arrays, &a);
}

typedef struct {
  PyObject *file;
  const char *name;
  int type;
} market_file;

static int64_t read_bytes(void *file, void *buffer, size_t capacity, const char **Py_UNUSED(reason)) {
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *bytes =
      PyErr_CheckSignals() ? NULL : PyObject_CallMethod(file, "read", "n", (Py_ssize_t)capacity);
  int64_t result = bytes ? PyBytes_Size(bytes) : -1;
  if (result > (int64_t)capacity) result = -1;
  if (result > 0) memcpy(buffer, PyBytes_AsString(bytes), (size_t)result);
  Py_XDECREF(bytes);
  PyGILState_Release(gil);
  return result;
}

static weft_status build_from_file(handle *self, const void *source, const weft_matrix_options *options) {
  const market_file *from = source;
  weft_market read;
  weft_status status = weft_market_read_from(read_bytes, from->file, from->name,
                                             &(weft_market_options){.value_type = from->type}, &read);
  if (status == WEFT_OK) status = weft_matrix_from_csr(self->engine, &read.csr, options, &self->matrix);
  weft_market_free(&read);
  return status;
}

PyObject *core_read(PyObject *Py_UNUSED(module), PyObject *arguments) {
  market_file from;
  const char *device = NULL;
  weft_matrix_options options = {0};
  if (!PyArg_ParseTuple(arguments, "spOyi", &device, &options.updatable, &from.file, &from.name, &from.type))
    return NULL;
  return open_handle(device, NULL, &options, build_from_file, &from);
}
