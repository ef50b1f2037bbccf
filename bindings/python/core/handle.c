/* Opening and closing a handle, and taking turns at it. */
#include "core.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#define CAPSULE_NAME "weft._core.handle"

/* Reusable handles without a matrix. A network's layers have a matrix each, and all go together. */
enum { SPARES = 8 };
static handle *_Atomic spares[SPARES];

int to_handle(PyObject *capsule, void *result) {
  *(handle **)result = capsule == Py_None ? NULL : PyCapsule_GetPointer(capsule, CAPSULE_NAME);
  return capsule == Py_None || *(handle **)result != NULL;
}

int to_address(PyObject *number, void *result) {
  *(void **)result = PyLong_AsVoidPtr(number);
  return !PyErr_Occurred();
}

bool is_staged(const handle *self, const array *x) {
  return !x->row_major || (x->on_host && strcmp(self->device, "cpu") != 0);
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
  for (int i = 0; i < MOST_HANDLES && status == WEFT_OK; i++) {
    handle *self = v->held[i];
    if (!self) continue;
    self->reusable &= v->is_light && (!self->has_stream || self->stream == stream);
    self->has_stream = true;
    self->stream = stream;
    status = weft_engine_set_stream(self->engine, stream);
  }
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

static void discard(handle *self) {
  if (self) weft_engine_destroy(self->engine);
  free(self);
}

static void keep_spare(handle *self) {
  for (int i = 0; i < SPARES && self; i++) self = atomic_exchange(&spares[i], self);
  discard(self);
}

static handle *take_spare(const char *device) {
  for (int i = 0; i < SPARES; i++) {
    handle *spare = spares[i] ? atomic_exchange(&spares[i], NULL) : NULL;
    if (spare && strcmp(spare->device, device) == 0) return spare;
    if (spare) discard(atomic_exchange(&spares[i], spare));
  }
  return NULL;
}

static void close_handle(handle *self) {
  PyThreadState *thread = PyEval_SaveThread();
  weft_matrix_destroy(self->matrix);
  weft_operator_destroy(self->inverse);
  self->matrix = NULL;
  self->inverse = NULL;
  self->has_stream = false;
  /* In a forked child, a thread that did not come along may have been using the engine. */
  (self->reusable && !self->turn.depth ? keep_spare : discard)(self);
  PyEval_RestoreThread(thread);
}

static void close_capsule(PyObject *capsule) { close_handle(PyCapsule_GetPointer(capsule, CAPSULE_NAME)); }

static weft_status open_handle(const char *device, bool reusable, handle **opened) {
  weft_engine_facts facts;
  *opened = reusable ? take_spare(device) : NULL;
  if (*opened) return WEFT_OK;
  handle *self = *opened = calloc(1, sizeof *self);
  if (!self) return WEFT_ERROR_MEMORY;
  weft_status status = weft_engine_create(device, &self->engine);
  if (status == WEFT_OK) status = weft_engine_get_facts(self->engine, &facts);
  if (status != WEFT_OK) return status;
  memcpy(self->device, facts.device.id, sizeof self->device);
  self->reusable = reusable;
  return WEFT_OK;
}

static PyObject *core_open(PyObject *Py_UNUSED(module), PyObject *arguments) {
  const char *device = NULL;
  int reusable = 0;
  handle *self = NULL;
  if (!PyArg_ParseTuple(arguments, "s|p", &device, &reusable)) return NULL;
  PyThreadState *thread = PyEval_SaveThread();
  const weft_status status = open_handle(device, reusable, &self);
  PyEval_RestoreThread(thread);
  if (!self) return PyErr_NoMemory();
  PyObject *capsule =
      status == WEFT_OK ? PyCapsule_New(self, CAPSULE_NAME, close_capsule) : raise_status(status);
  if (capsule) return Py_BuildValue("Ns", capsule, self->device);
  close_handle(self);
  return NULL;
}

PyMethodDef handle_calls[] = {{"open", core_open, METH_VARARGS, NULL}, {0}};
