/* Opening and closing a handle, and taking turns at it. */
#include "core.h"

#include <stdlib.h>

#define CAPSULE_NAME "weft._core.handle"

int to_handle(PyObject *capsule, void *result) {
  *(handle **)result = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, CAPSULE_NAME);
  return capsule == Py_None || *(handle **)result != NULL;
}

int to_address(PyObject *number, void *result) {
  *(void **)result = PyLong_AsVoidPtr(number);
  return !PyErr_Occurred();
}

/* The GIL goes first: a lock's holder may need it for a callback. Every thread takes locks in the order of
 * their addresses, so that A @ B and B @ A cannot wait for each other. */
void visit_without_stream(visit *v) {
  v->thread = PyEval_SaveThread();
  for (int i = 0; i < MOST_HANDLES; i++) {
    for (int later = i + 1; later < MOST_HANDLES; later++) {
      handle *other = v->held[later];
      if ((uintptr_t)other >= (uintptr_t)v->held[i]) continue;
      v->held[later] = v->held[i];
      v->held[i] = other;
    }
    if (v->held[i] && lock_take(&v->held[i]->turn))
      v->held[i]->solves = 0; /* a fork may have cut one short */
  }
}

weft_status visit_begin(visit *v, void *stream) {
  weft_status status = WEFT_OK;
  visit_without_stream(v);
  for (int i = 0; i < MOST_HANDLES && status == WEFT_OK; i++)
    if (v->held[i]) status = weft_engine_set_stream(v->held[i]->engine, stream);
  return status;
}

void visit_end(const visit *v) {
  for (int i = 0; i < MOST_HANDLES; i++)
    if (v->held[i]) lock_release(&v->held[i]->turn);
  PyEval_RestoreThread(v->thread);
}

PyObject *visit_finish(const visit *v, weft_status status) {
  visit_end(v);
  return status == WEFT_OK ? Py_NewRef(Py_True) : raise_status(status);
}

PyObject *visit_finish_matrix(const visit *v, weft_status status, handle *self) {
  weft_matrix_facts facts;
  if (status == WEFT_OK) status = weft_matrix_get_facts(self->matrix, &facts);
  if (status == WEFT_OK) self->type = facts.value_type;
  return visit_finish(v, status);
}

static void close_handle(handle *self) {
  PyThreadState *thread = PyEval_SaveThread();
  weft_matrix_destroy(self->matrix);
  weft_operator_destroy(self->inverse);
  weft_engine_destroy(self->engine);
  PyEval_RestoreThread(thread);
  free(self);
}

static void close_capsule(PyObject *capsule) { close_handle(PyCapsule_GetPointer(capsule, CAPSULE_NAME)); }

static PyObject *core_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
  const char *device = NULL;
  weft_engine_facts facts;
  if (!PyArg_ParseTuple(arguments, "s", &device)) return NULL;
  handle *self = calloc(1, sizeof *self);
  if (!self) return PyErr_NoMemory();
  PyThreadState *thread = PyEval_SaveThread();
  weft_status status = weft_engine_create(device, &self->engine);
  if (status == WEFT_OK) status = weft_engine_get_facts(self->engine, &facts);
  PyEval_RestoreThread(thread);
  PyObject *capsule =
      status == WEFT_OK ? PyCapsule_New(self, CAPSULE_NAME, close_capsule) : raise_status(status);
  if (capsule) return Py_BuildValue("Ns", capsule, facts.device.id);
  close_handle(self);
  return NULL;
}

PyMethodDef handle_calls[] = {{"open", core_open, METH_VARARGS, NULL}, {0}};
