/* The solver's peer: CG made of cuSPARSE's multiply and cuBLAS's calls, with its scalars on the device.
 *
 * It keeps the direction divided by r.r, which spares it the scaling of p and leaves the fewest calls that
 * BLAS allows:  q = A p;  x += p / p.q;  r -= q / p.q;  p += r / r.r. */
#include "measure/solve.h"

#ifdef BENCH_CUBLAS
#include <math.h>
#include <string.h>

#include "measure/cublas.h"
#include "support/values.h"

/* What cuBLAS recommends. Without a workspace of its own, a handle allocates inside a captured graph. */
enum { WORKSPACE_BYTES = 32 << 20 };

/* Rounding moves CG's residual this much, at one iteration, between two ways of writing it. */
enum { RESIDUAL_SLACK = 100 };

/* BLAS has no division. */
static const char invert_source[] = "extern \"C\" __global__ void invert(REAL *s) {\n"
                                    "  s[1] = 1 / s[0];\n"
                                    "  s[2] = -s[1];\n"
                                    "}\n";
enum { DOT, INVERSE, NEGATED_INVERSE, SCALARS };

typedef struct {
  const testbed *bed;
  int n;
  size_t size; /* of a value */
  cublasHandle_t handle;
  weft_kernel *invert;
  void *workspace, *scalars, *x, *r;
  operands operands; /* whose x is p, and whose y is q */
} cg;

typedef struct {
  const cg *cg;
  runner multiply;
} variant;

static bool axpy(const cg *c, int scalar_index, const void *x, void *y) {
  const void *alpha = (const char *)c->scalars + scalar_index * c->size;
  return blas_checked(c->size == sizeof(float) ? blas.cublasSaxpy(c->handle, c->n, alpha, x, 1, y, 1)
                                               : blas.cublasDaxpy(c->handle, c->n, alpha, x, 1, y, 1));
}

static bool invert_dot(const cg *c, const void *x, const void *y) {
  return blas_checked(c->size == sizeof(float) ? blas.cublasSdot(c->handle, c->n, x, 1, y, 1, c->scalars)
                                               : blas.cublasDdot(c->handle, c->n, x, 1, y, 1, c->scalars)) &&
         succeeded(WEFT_KERNEL_PUSH(c->invert, c->scalars)) &&
         succeeded(weft_kernel_launch(c->bed->engine, c->invert, &(weft_launch){.grid = {1}, .block = {1}}));
}

static bool turn(const cg *c) { return invert_dot(c, c->r, c->r) && axpy(c, INVERSE, c->r, c->operands.x); }

static bool iterate(void *state) {
  const variant *v = state;
  const cg *c = v->cg;
  const void *p = c->operands.x, *q = c->operands.y;
  return v->multiply.call(v->multiply.state) && invert_dot(c, p, q) && axpy(c, INVERSE, p, c->x) &&
         axpy(c, NEGATED_INVERSE, q, c->r) && turn(c);
}

static bool start(const cg *c, const cg_problem *problem) {
  const size_t bytes = c->n * c->size;
  memset(problem->x, 0, bytes);
  return cuda_platform.copy(c->x, problem->x, bytes) && cuda_platform.copy(c->operands.x, c->x, bytes) &&
         cuda_platform.copy(c->r, problem->b, bytes) && turn(c);
}

static bool open_cg(cg *c) {
  const char *options[] = {c->size == sizeof(float) ? "-DREAL=float" : "-DREAL=double", NULL};
  const size_t bytes = c->n * c->size;
  weft_module *module = NULL;
  const bool ok = blas_open(&c->handle) && cuda_platform.allocate(WORKSPACE_BYTES, &c->workspace) &&
                  blas_checked(blas.cublasSetWorkspace(c->handle, c->workspace, WORKSPACE_BYTES)) &&
                  blas_checked(blas.cublasSetPointerMode(c->handle, CUBLAS_POINTER_MODE_DEVICE)) &&
                  succeeded(weft_module_compile(c->bed->engine, invert_source, options, &module)) &&
                  succeeded(weft_kernel_find(module, "invert", &c->invert)) &&
                  cuda_platform.allocate(SCALARS * c->size, &c->scalars) &&
                  cuda_platform.allocate(bytes, &c->x) && cuda_platform.allocate(bytes, &c->r) &&
                  cuda_platform.allocate(bytes, &c->operands.x) &&
                  cuda_platform.allocate(bytes, &c->operands.y);
  weft_module_destroy(module);
  return ok;
}

static void close_cg(const cg *c) {
  void *blocks[] = {c->workspace, c->scalars, c->x, c->r, c->operands.x, c->operands.y};
  blas_close(c->handle);
  weft_kernel_destroy(c->invert);
  for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) cuda_platform.release(blocks[i]);
}

/* It has to get about as far as Weft did in as many iterations. */
static bool validate(variant *v, const cg_problem *problem, const solve_timing *timing) {
  bool ok = start(v->cg, problem);
  for (int64_t i = 0; ok && i < timing->iterations; i++) ok = iterate(v);
  if (!ok || !cuda_platform.copy(problem->x, v->cg->x, v->cg->n * v->cg->size)) return false;
  const double residual = relative_residual(problem);
  return residual <= RESIDUAL_SLACK * timing->relative_residual ||
         FAIL("WRONG: its relative residual is %.3g", residual);
}

static bool compete(const cg *c, const peer_library *library, const cg_problem *problem, variant *variants,
                    solve_timing *timing) {
  runner runners[MAX_PEERS] = {0};
  double times[MAX_PEERS];
  int best = 0;
  for (int i = 0; i < MAX_PEERS && library->peers[i].name; i++) {
    variants[i].cg = c;
    if (!library->peers[i].create(&c->operands, &variants[i].multiply)) return false;
    if (variants[i].multiply.call) runners[i] = (runner){.call = iterate, .state = &variants[i]};
  }
  if (!start(c, problem)) return false;
  race(&cuda_platform, runners, MAX_PEERS, times);
  for (int i = 0; i < MAX_PEERS; i++) {
    if (runners[i].call && isnan(times[i])) return false;
    if (times[i] < times[best]) best = i;
  }
  if (!validate(&variants[best], problem, timing)) return false;
  timing->best_peer = library->peers[best].name;
  timing->peer_microseconds = times[best];
  return true;
}

bool time_cg_peer(const testbed *t, const peer_library *library, const cg_problem *problem,
                  solve_timing *timing) {
  const weft_csr *a = problem->a;
  if (is_complex(a->value_type) || a->offset_type != WEFT_I32)
    return FAIL("it takes real matrices of fewer than 2^31 non-zeros");
  cg c = {.bed = t,
          .n = (int)a->rows,
          .size = weft_type_size(a->value_type),
          .operands = {.call.columns = 1, .host = a, .applied = a, .device = problem->device}};
  variant variants[MAX_PEERS] = {0};
  const bool ok = open_cg(&c) && compete(&c, library, problem, variants, timing);
  for (const variant *v = variants; v < variants + MAX_PEERS; v++)
    if (v->multiply.destroy) v->multiply.destroy(v->multiply.state);
  close_cg(&c);
  return ok;
}

#else

bool time_cg_peer(const testbed *t, const peer_library *library, const cg_problem *problem,
                  solve_timing *timing) {
  (void)t, (void)library, (void)problem, (void)timing;
  return FAIL("this weft was built without cublas_v2.h");
}

#endif
