/* A solve, with Python's callbacks. An exception in one ends the solve and is raised again. */
#include "core.h"

#include <math.h>
#include <time.h>

typedef struct {
  PyObject *progress, *multiply, *precondition;
  array work; /* the last two find their vector here, and leave their result */
  void *stream;
} callbacks;

/* A callback that multiplies the matrix may leave its engine on another stream. */
typedef struct {
  const callbacks *python;
  weft_engine *engine;
  double last_look; /* for Ctrl-C, in seconds */
} context;

/* Another thread may keep the GIL for milliseconds, so a solve takes it only this often. */
static const double SECONDS_BETWEEN_LOOKS = 0.1;

static bool is_time_to_look(context *c) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const double seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  if (seconds - c->last_look < SECONDS_BETWEEN_LOOKS) return false;
  c->last_look = seconds;
  return true;
}

/* The iterations between reports that only look for Ctrl-C. A report makes the host wait for a GPU, so there
 * they are as many as a slow one does in a fraction of a second. */
static int quiet_interval(const handle *self, const weft_solver_options *kind) {
  enum { LONGEST_INTERVAL = 256, LEAST_VECTORS = 150, BASIS_READS = 5 };
  static const double ELEMENTS_BETWEEN_LOOKS = 4e9;
  weft_engine_facts engine;
  weft_matrix_facts a;
  if (!self->matrix || weft_engine_get_facts(self->engine, &engine) ||
      weft_matrix_get_facts(self->matrix, &a) || engine.device.kind == WEFT_DEVICE_CPU)
    return 1;
  const double vectors = fmax(LEAST_VECTORS, BASIS_READS * (double)kind->restart);
  return (int)fmin(LONGEST_INTERVAL,
                   1 + ELEMENTS_BETWEEN_LOOKS / (1 + 2 * (double)a.nnz + vectors * (double)a.rows));
}

static int report(void *pointer, int64_t iterations, double relative_residual) {
  context *c = pointer;
  if (c->python->progress == Py_None && !is_time_to_look(c)) return 0;
  const PyGILState_STATE gil = PyGILState_Ensure();
  int stop = PyErr_Occurred() || PyErr_CheckSignals();
  if (!stop && c->python->progress != Py_None) {
    PyObject *answer =
        PyObject_CallFunction(c->python->progress, "Ld", (long long)iterations, relative_residual);
    stop = !answer || PyObject_IsTrue(answer);
    Py_XDECREF(answer);
  }
  PyGILState_Release(gil);
  return stop || weft_engine_set_stream(c->engine, c->python->stream) != WEFT_OK;
}

static weft_status apply(const callbacks *python, PyObject *function, weft_engine *engine,
                         const weft_vector *x, weft_vector *y) {
  weft_status status = weft_vector_download(engine, x, 0, python->work.size, python->work.data);
  if (status != WEFT_OK) return status;
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *answer = PyErr_Occurred() ? NULL : PyObject_CallNoArgs(function);
  status = answer ? WEFT_OK : WEFT_ERROR_ARGUMENT;
  Py_XDECREF(answer);
  PyGILState_Release(gil);
  if (status == WEFT_OK) status = weft_engine_set_stream(engine, python->stream);
  return status == WEFT_OK ? weft_vector_upload(engine, y, 0, python->work.size, python->work.data) : status;
}

static weft_status multiply(void *pointer, weft_engine *engine, const weft_vector *x, weft_vector *y) {
  const callbacks *python = ((const context *)pointer)->python;
  return apply(python, python->multiply, engine, x, y);
}

static weft_status precondition(void *pointer, weft_engine *engine, const weft_vector *r, weft_vector *z) {
  const callbacks *python = ((const context *)pointer)->python;
  return apply(python, python->precondition, engine, r, z);
}

static weft_status make_operator(const handle *self, weft_op op, const array *b, context *c,
                                 weft_operator **a) {
  const weft_operator_callbacks in_python = {
      .rows = b->size, .cols = b->size, .type = b->type, .apply = multiply, .context = c};
  return self->matrix ? weft_operator_from_matrix(self->engine, self->matrix, op, b->type, a)
                      : weft_operator_from_callbacks(self->engine, &in_python, a);
}

PyObject *core_solve(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *self = NULL;
  array b, x;
  callbacks python;
  int op = 0, method = 0, preconditioner = 0;
  long long max_iterations = 0;
  weft_solver_options kind = {0};
  weft_solve_options options = {.progress = report};
  if (!PyArg_ParseTuple(arguments, "O&O&iOO&O&piiiOO&ddLO", to_handle, &self, to_stream, &python.stream, &op,
                        &python.multiply, to_array, &b, to_array, &x, &options.use_guess, &method,
                        &kind.restart, &preconditioner, &python.precondition, to_array, &python.work,
                        &options.rtol, &options.atol, &max_iterations, &python.progress))
    return NULL;
  context c = {&python, self->engine, 0};
  kind.method = method;
  kind.preconditioner = preconditioner;
  kind.precondition = preconditioner == WEFT_PRECONDITIONER_CALLBACK ? precondition : NULL;
  kind.context = options.context = &c;
  options.max_iterations = max_iterations;

  visit v;
  weft_operator *a = NULL;
  weft_solver *solver = NULL;
  weft_solve_result result = {0};
  weft_status status = visit_begin(&v, self, python.stream);
  self->solves++;
  if (status == WEFT_OK)
    options.progress_interval = python.progress == Py_None ? quiet_interval(self, &kind) : 1;
  if (status == WEFT_OK) status = make_operator(self, op, &b, &c, &a);
  if (status == WEFT_OK) status = weft_solver_for_operator(self->engine, a, &kind, &solver);
  if (status == WEFT_OK)
    status = weft_solve_operator(self->engine, solver, a, b.data, x.data, &options, &result);
  weft_solver_destroy(solver);
  weft_operator_destroy(a);
  self->solves--;
  visit_end(&v);
  if (PyErr_Occurred() || (status != WEFT_OK && status != WEFT_ERROR_NOT_CONVERGED))
    return raise_status(status);
  return Py_BuildValue("z(sLdd)", status == WEFT_OK ? NULL : weft_last_error(),
                       weft_outcome_name(result.outcome), (long long)result.iterations, result.residual,
                       result.relative_residual);
}
