/* A solver, with Python's callbacks. An exception in one ends the solve and is raised again. */
#include "core.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#define CAPSULE_NAME "weft._core.solver"

/* Those of one call. Set-up too applies the operator and the preconditioner. */
typedef struct {
  PyObject *progress, *multiply, *precondition;
  array work; /* the last two find their vector here, and leave their result */
  void *stream;
} callbacks;

static int to_callbacks(PyObject *tuple, void *result) {
  callbacks *python = result;
  return PyArg_ParseTuple(tuple, "O&OOO&", to_address, &python->stream, &python->multiply,
                          &python->precondition, to_array, &python->work);
}

/* The Python side keeps the handles alive. */
typedef struct {
  handle *owner, *m; /* `m` is that of a preconditioner which is Weft's, or NULL */
  weft_operator *a;
  weft_solver *solver;
  int quiet_interval;
  const callbacks *python; /* during a call */
  double last_look;        /* for Ctrl-C, in seconds */
} solver;

static int to_solver(PyObject *capsule, void *result) {
  *(solver **)result = PyCapsule_GetPointer(capsule, CAPSULE_NAME);
  return *(solver **)result != NULL;
}

int to_solver_options(PyObject *tuple, void *result) {
  weft_solver_options *options = result;
  array near_null;
  *options = (weft_solver_options){0};
  if (!PyArg_ParseTuple(tuple, "iiiiiiiO&", &options->method, &options->restart, &options->preconditioner,
                        &options->block_size, &options->smoother, &options->degree, &options->fill, to_array,
                        &near_null))
    return 0;
  options->near_null = near_null.data;
  options->near_null_count = near_null.data ? (int)fmin(INT_MAX, (double)near_null.columns) : 0;
  return 1;
}

/* Another thread may keep the GIL for milliseconds, so a solve takes it only this often. */
static const double SECONDS_BETWEEN_LOOKS = 0.1;

static bool is_time_to_look(solver *self) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const double seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
  if (seconds - self->last_look < SECONDS_BETWEEN_LOOKS) return false;
  self->last_look = seconds;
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

/* A callback that multiplies the matrix may leave its engine on another stream. */
static weft_status return_to_address(const solver *self) {
  return weft_engine_set_stream(self->owner->engine, self->python->stream);
}

static int report(void *pointer, int64_t iterations, double relative_residual) {
  solver *self = pointer;
  PyObject *progress = self->python->progress;
  if (progress == Py_None && !is_time_to_look(self)) return 0;
  const PyGILState_STATE gil = PyGILState_Ensure();
  int stop = PyErr_Occurred() || PyErr_CheckSignals();
  if (!stop && progress != Py_None) {
    PyObject *answer = PyObject_CallFunction(progress, "Ld", (long long)iterations, relative_residual);
    stop = !answer || PyObject_IsTrue(answer);
    Py_XDECREF(answer);
  }
  PyGILState_Release(gil);
  return stop || return_to_address(self) != WEFT_OK;
}

static weft_status apply(const solver *self, PyObject *function, weft_engine *engine, const weft_vector *x,
                         weft_vector *y) {
  const array *work = &self->python->work;
  weft_status status = weft_vector_download(engine, x, 0, work->size, work->data);
  if (status != WEFT_OK) return status;
  const PyGILState_STATE gil = PyGILState_Ensure();
  PyObject *answer = PyErr_Occurred() ? NULL : PyObject_CallNoArgs(function);
  status = answer ? WEFT_OK : WEFT_ERROR_ARGUMENT;
  Py_XDECREF(answer);
  PyGILState_Release(gil);
  if (status == WEFT_OK) status = return_to_address(self);
  return status == WEFT_OK ? weft_vector_upload(engine, y, 0, work->size, work->data) : status;
}

static weft_status multiply(void *pointer, weft_engine *engine, const weft_vector *x, weft_vector *y) {
  const solver *self = pointer;
  return apply(self, self->python->multiply, engine, x, y);
}

static weft_status precondition(void *pointer, weft_engine *engine, const weft_vector *r, weft_vector *z) {
  const solver *self = pointer;
  return apply(self, self->python->precondition, engine, r, z);
}

/* Until it is given NULL. No callback may update what the solver is using. */
static void call_back(solver *self, const callbacks *python) {
  self->python = python;
  self->owner->solves += python ? 1 : -1;
  if (self->m) self->m->solves += python ? 1 : -1;
}

static void close_solver(solver *self) {
  PyThreadState *thread = PyEval_SaveThread();
  weft_solver_destroy(self->solver);
  weft_operator_destroy(self->a);
  PyEval_RestoreThread(thread);
  free(self);
}

static void close_capsule(PyObject *capsule) { close_solver(PyCapsule_GetPointer(capsule, CAPSULE_NAME)); }

typedef struct {
  long long rows;
  weft_type type;
  weft_op op, m_op;
  weft_solver_options options;
} recipe;

/* An owner without a matrix stands for an operator in Python. */
static weft_status create(solver *self, recipe *from) {
  weft_engine *engine = self->owner->engine;
  weft_solver_options *options = &from->options;
  const weft_type type = from->type;
  const weft_operator_callbacks in_python = {
      .rows = from->rows, .cols = from->rows, .type = type, .apply = multiply, .context = self};
  weft_operator *m = NULL;
  weft_status status = self->owner->matrix
                           ? weft_operator_from_matrix(engine, self->owner->matrix, from->op, type, &self->a)
                           : weft_operator_from_callbacks(engine, &in_python, &self->a);
  if (status == WEFT_OK && self->m && self->m->matrix)
    status = weft_operator_from_matrix(engine, self->m->matrix, from->m_op, type, &m);
  options->preconditioner_operator = self->m && !m ? self->m->inverse : m;
  options->precondition = options->preconditioner == WEFT_PRECONDITIONER_CALLBACK ? precondition : NULL;
  options->context = self;
  if (status == WEFT_OK) status = weft_solver_for_operator(engine, self->a, options, &self->solver);
  weft_operator_destroy(m);
  self->quiet_interval = quiet_interval(self->owner, options);
  return status;
}

static PyObject *core_solver(PyObject *Py_UNUSED(module), PyObject *arguments) {
  handle *owner = NULL, *m = NULL;
  callbacks python;
  recipe from = {0};
  if (!PyArg_ParseTuple(arguments, "(O&i)(O&i)LiO&O&", to_handle, &owner, &from.op, to_handle, &m, &from.m_op,
                        &from.rows, &from.type, to_solver_options, &from.options, to_callbacks, &python))
    return NULL;
  solver *self = malloc(sizeof *self);
  if (!self) return PyErr_NoMemory();
  *self = (solver){.owner = owner, .m = m};
  visit v = {.held = {owner, m}};
  weft_status status = visit_begin(&v, python.stream);
  call_back(self, &python);
  if (status == WEFT_OK) status = create(self, &from);
  call_back(self, NULL);
  visit_end(&v);
  PyObject *capsule = status == WEFT_OK ? PyCapsule_New(self, CAPSULE_NAME, close_capsule) : NULL;
  if (capsule) return capsule;
  raise_status(status);
  close_solver(self);
  return NULL;
}

static PyObject *core_solve(PyObject *Py_UNUSED(module), PyObject *arguments) {
  solver *self = NULL;
  array b, x, iterate;
  callbacks python;
  long long max_iterations = 0;
  weft_solve_options options = {.progress = report};
  if (!PyArg_ParseTuple(arguments, "O&O&O&pddLO&OO&", to_solver, &self, to_array, &b, to_array, &x,
                        &options.use_guess, &options.rtol, &options.atol, &max_iterations, to_callbacks,
                        &python, &python.progress, to_array, &iterate))
    return NULL;
  options.context = self;
  options.iterate = iterate.data;
  options.max_iterations = max_iterations;
  options.progress_interval = python.progress == Py_None ? self->quiet_interval : 1;

  weft_solve_result result = {0};
  visit v = {.held = {self->owner, self->m}};
  weft_status status = visit_begin(&v, python.stream);
  const bool is_nested = self->owner->solves && self->python; /* a fork may have left the second behind */
  if (status == WEFT_OK && !is_nested) {
    call_back(self, &python);
    status =
        weft_solve_operator(self->owner->engine, self->solver, self->a, b.data, x.data, &options, &result);
    call_back(self, NULL);
  }
  visit_end(&v);
  if (is_nested) return PyErr_Format(PyExc_RuntimeError, "a solver's callback cannot use the same solver");
  if (PyErr_Occurred() || (status != WEFT_OK && status != WEFT_ERROR_NOT_CONVERGED))
    return raise_status(status);
  return Py_BuildValue("z(sLdd)", status == WEFT_OK ? NULL : weft_last_error(),
                       weft_outcome_name(result.outcome), (long long)result.iterations, result.residual,
                       result.relative_residual);
}

static PyObject *core_renew(PyObject *Py_UNUSED(module), PyObject *arguments) {
  solver *self = NULL;
  void *stream = NULL;
  if (!PyArg_ParseTuple(arguments, "O&O&", to_solver, &self, to_address, &stream)) return NULL;
  visit v = {.held = {self->owner}};
  weft_status status = visit_begin(&v, stream);
  if (status == WEFT_OK) status = weft_solver_update_operator(self->owner->engine, self->solver, self->a);
  return visit_finish(&v, status);
}

static PyObject *core_solver_facts(PyObject *Py_UNUSED(module), PyObject *arguments) {
  solver *self = NULL;
  weft_solver_facts facts;
  if (!PyArg_ParseTuple(arguments, "O&", to_solver, &self)) return NULL;
  visit v = {.held = {self->owner}};
  visit_without_stream(&v);
  (void)weft_solver_get_facts(self->solver, &facts);
  visit_end(&v);
  PyObject *levels = PyTuple_New(facts.levels);
  for (int i = 0; levels && i < facts.levels; i++) {
    PyObject *level = Py_BuildValue("LL", (long long)facts.level_rows[i], (long long)facts.level_nnz[i]);
    if (!level || PyTuple_SetItem(levels, i, level)) Py_CLEAR(levels);
  }
  return Py_BuildValue("sssNiiidLL", weft_method_name(facts.method),
                       weft_preconditioner_name(facts.preconditioner), facts.reason, levels,
                       (int)facts.level_type, facts.block_size, facts.fill, facts.shift,
                       (long long)facts.bytes, (long long)facts.workspace_bytes);
}

PyMethodDef solver_calls[] = {{"solver", core_solver, METH_VARARGS, NULL},
                              {"solve", core_solve, METH_VARARGS, NULL},
                              {"renew", core_renew, METH_VARARGS, NULL},
                              {"solver_facts", core_solver_facts, METH_VARARGS, NULL},
                              {0}};
