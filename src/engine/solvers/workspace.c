/* Makes and destroys solvers. */
#include <inttypes.h>

#include "api/arguments.h"
#include "base/memory.h"
#include "matrix/encodings.h"
#include "solvers/solver.h"

enum { DEFAULT_RESTART = 30 };

static weft_status check_options(const weft_solver_options *options) {
  TRY(RESERVED_IS_ZERO(options));
  if (!weft_method_name(options->method))
    return FAIL(WEFT_ERROR_ARGUMENT, "method is %d, not a weft_method", (int)options->method);
  if (!weft_preconditioner_name(options->preconditioner))
    return FAIL(WEFT_ERROR_ARGUMENT, "preconditioner is %d, not a weft_preconditioner",
                (int)options->preconditioner);
  if ((options->preconditioner == WEFT_PRECONDITIONER_CALLBACK) != (options->precondition != NULL))
    return FAIL(WEFT_ERROR_ARGUMENT,
                "`precondition` must be set for WEFT_PRECONDITIONER_CALLBACK, and only for that");
  if (options->restart < 0 || options->restart > WEFT_MAX_RESTART)
    return FAIL(WEFT_ERROR_ARGUMENT, "restart is %d, not from 1 to %d", options->restart, WEFT_MAX_RESTART);
  return WEFT_OK;
}

/* Hands out consecutive parts of the workspace. Without a `base` it only measures. */
typedef struct {
  char *base;
  int64_t used;
} carving;

static void *carve(carving *c, int64_t count, int64_t size) {
  char *part = c->base ? c->base + c->used : NULL;
  c->used += count * size;
  return part;
}

static void carve_vectors(carving *c, const weft_solver_options *options, pass_vectors *v) {
  const bool preconditioned = options->preconditioner != WEFT_PRECONDITIONER_NONE;
  v->x = carve(c, 1, v->stride);
  v->b = carve(c, 1, v->stride);
  v->best = carve(c, 1, v->stride);
  v->e = carve(c, 1, v->stride);
  v->r = carve(c, 1, v->stride);
  v->q = carve(c, 1, v->stride);
  if (options->method == WEFT_METHOD_GMRES) { /* r and q are the first two of the basis */
    v->basis = v->r;
    carve(c, options->restart - 1, v->stride);
  } else {
    v->p = carve(c, 1, v->stride);
  }
  if (options->method == WEFT_METHOD_BICGSTAB) {
    v->t = carve(c, 1, v->stride);
    v->shadow = carve(c, 1, v->stride);
    v->y = preconditioned ? carve(c, 1, v->stride) : v->p;
  }
  const bool keeps_z = options->method == WEFT_METHOD_CG ? options->precondition != NULL : preconditioned;
  v->z = keeps_z ? carve(c, 1, v->stride) : v->r;
  v->count = (int)(c->used / v->stride);
  if (options->preconditioner == WEFT_PRECONDITIONER_JACOBI) v->inverse_diagonal = carve(c, 1, v->stride);
}

static void carve_workspace(carving *c, weft_solver *solver) {
  const int m = solver->options.restart, most_sums = m > MOST_SUMS ? m : MOST_SUMS;
  least_squares *gmres = &solver->common.gmres;
  carve_vectors(c, &solver->options, &solver->common.vectors);
  for (int i = 0; i < HANDOVERS; i++) {
    solver->handovers[i].state = carve(c, 1, sizeof(round_state));
    solver->handovers[i].sums = carve(c, (int64_t)most_sums * solver->common.pieces, sizeof(wide));
  }
  gmres->right_side = carve(c, m + 1, sizeof(wide));
  gmres->cosines = carve(c, m, sizeof(wide));
  gmres->sines = carve(c, m, sizeof(wide));
  gmres->projections = carve(c, m, sizeof(wide));
  gmres->corrections = carve(c, m, sizeof(wide));
  gmres->triangle = carve(c, m * (m + 1) / 2, sizeof(wide));
}

static weft_status make_workspace(weft_engine *engine, weft_solver *solver) {
  /* An odd number of tiles, so that the vectors do not all fall into the same sets of a cache. */
  const int64_t tiles =
      (solver->rows * (int64_t)weft_type_size(solver->type) + TILE_BYTES - 1) / TILE_BYTES | 1;
  carving measured = {0};
  solver->common.vectors.stride = tiles * TILE_BYTES;
  solver->common.vectors.packs = (int)(tiles * TILE_PACKS);
  solver->common.pieces = solver->backend->pieces(engine->backend, solver->common.vectors.packs);
  carve_workspace(&measured, solver);
  TRY(weft_vector_create(engine, WEFT_I64, measured.used / (int64_t)sizeof(int64_t), NULL,
                         &solver->workspace));
  carve_workspace(&(carving){.base = weft_vector_data(solver->workspace)}, solver);
  return WEFT_OK;
}

static int cycle_length(const weft_solver_options *options, int64_t rows) {
  const int wanted = options->restart ? options->restart : DEFAULT_RESTART;
  if (options->method != WEFT_METHOD_GMRES) return 0;
  return rows > 0 && rows < wanted ? (int)rows : wanted;
}

weft_status weft_solver_create(weft_engine *engine, const weft_matrix *a, const weft_solver_options *options,
                               weft_solver **solver) {
  static const weft_solver_options defaults;
  weft_solver *made = NULL;
  TRY(REQUIRED(solver));
  *solver = NULL;
  TRY(check_pair(engine, a));
  if (!options) options = &defaults;
  TRY(check_options(options));
  if (a->facts.rows != a->facts.cols)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "the matrix is %" PRId64 " x %" PRId64 ", and a solver needs a square one", a->facts.rows,
                a->facts.cols);
  TRY(weft_matrix_prepare(engine, a, WEFT_OP_NONE));

  TRY(ALLOCATE_ZEROED(made, 1));
  made->device = engine->device;
  made->backend = pass_backend_of(engine->device);
  made->options = *options;
  made->options.restart = cycle_length(options, a->facts.rows);
  made->type = a->facts.value_type;
  made->rows = a->facts.rows;
  made->zero_row = -1;
  weft_status status = make_workspace(engine, made);
  if (status == WEFT_OK) status = weft_solver_update(engine, made, a);
  if (status == WEFT_OK)
    *solver = made;
  else
    weft_solver_destroy(made);
  return status;
}

void weft_solver_destroy(weft_solver *solver) {
  if (!solver) return;
  weft_vector_destroy(solver->workspace);
  if (solver->replay) solver->backend->forget(solver->replay);
  free(solver);
}
