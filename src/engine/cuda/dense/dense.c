/* Vectors' memory, and BLAS. */
#include "cuda/dense/dense.h"

#include <string.h>

#include "cuda/dense/select.h"
#include "cuda/engine.h"
#include "kernels/dense/dense.h"
#include "modules/products.h"

/* Up to this many rows and columns, our batched gemv is at least as fast as cuBLAS's: see docs/dense.md. */
enum { SMALL_GEMV = WARP };

/* Bytes. For matrices these are what cuBLAS recommends, before compute capability 9.0 and from then on. */
enum { VECTOR_WORKSPACE = 256 << 10, MATRIX_WORKSPACE = 4 << 20, HOPPER_WORKSPACE = 32 << 20 };

static backend_hold *hold(backend_engine *engine) {
  return (backend_hold *)device_retain(as_cuda_engine(engine)->gpu);
}

static void let_go(backend_hold *held, void *block) {
  device_free((device *)held, block);
  device_release((device *)held);
}

static weft_status copy_or_clear(cuda_engine *engine, void *to, const void *from, size_t bytes) {
  TRY(cuda_engine_refuse_capture(engine, "create, upload or download a vector"));
  engine->must_wait = true;
  return from ? cuda_engine_copy(engine, to, from, bytes) : cuda_engine_fill(engine, to, 0, bytes);
}

static weft_status transfer(backend_engine *engine, void *to, const void *from, size_t bytes) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, copy_or_clear(self, to, from, bytes));
}

static weft_status allocate_filled(cuda_engine *engine, size_t bytes, const void *from, void **block) {
  TRY(cuda_engine_refuse_capture(engine, "create, upload or download a vector"));
  TRY(cuda_engine_allocate(engine, AS_SEPARATE, bytes, block));
  return copy_or_clear(engine, *block, from, bytes);
}

static weft_status allocate(backend_engine *engine, size_t bytes, const void *from, void **block) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, allocate_filled(self, bytes, from, block));
}

/* Without a workspace, cuBLAS would share one between graphs, or make each allocate whenever it runs. Its
 * size can decide the algorithm, so a plain call gets the same. */
static weft_status prepare_cublas(cuda_engine *engine, size_t workspace_bytes, cublas_call *call) {
  TRY(recorder_refuse("call cuBLAS"));
  if (!engine->blas) {
    TRY(cuda_engine_refuse_capture(engine, "make an engine's first call to cuBLAS"));
    TRY(cublas_open(&engine->blas));
  }
  *call = (cublas_call){.handle = engine->blas, .stream = engine->stream, .workspace_bytes = workspace_bytes};
  return cuda_engine_shared_scratch(engine, workspace_bytes, &call->workspace);
}

static weft_status run_vectors(cuda_engine *engine, const vector_work *work) {
  const size_t size = weft_type_size(result_type(work));
  const void *scalar = work->result ? work->result : work->alpha;
  const bool on_device = scalar && pointer_find(scalar).kind != MEMORY_HOST;
  if (work->result && !on_device) TRY(cuda_engine_refuse_capture(engine, "give a result in host memory"));
  if (work->routine == DENSE_COPY && work->x.stride == 1 && work->y.stride == 1)
    return cuda_engine_copy(engine, work->y.data, work->x.data, (size_t)work->n * size);
  if (work->n == 0 && work->result) {
    if (!on_device) memset(work->result, 0, size);
    return on_device ? cuda_engine_fill(engine, work->result, 0, size) : WEFT_OK;
  }
  if (work->routine == DENSE_AXPY && !on_device && scalar_is_zero(work->type, work->alpha)) return WEFT_OK;
  cublas_call call;
  TRY(prepare_cublas(engine, VECTOR_WORKSPACE, &call));
  return cublas_vectors(&call, work, on_device);
}

static weft_status vectors(backend_engine *engine, const vector_work *work) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, run_vectors(self, work));
}

static weft_status run_by_element(cuda_engine *engine, const matrix_work *work) {
  const char *name = work->k <= 1 ? "by_element_1" : work->k <= 4 ? "by_element_4" : "by_element_8";
  return RUN(engine, &products_modules[work->type], name, *work, .threads = DENSE_THREADS,
             .blocks = divide_up(work->count * work->m * work->n, DENSE_THREADS));
}

static weft_status run_by_teams(cuda_engine *engine, const matrix_work *work, int64_t team) {
  const char *name = team == 1 ? "by_teams_1" : team == 2 ? "by_teams_2" : "by_teams_4";
  return RUN(engine, &products_modules[work->type], name, *work, .threads = DENSE_THREADS,
             .blocks = divide_up(work->count * work->m * team, DENSE_THREADS), .start_early = true);
}

static weft_status run_small_gemv(cuda_engine *engine, const matrix_work *work) {
  if (work->a.row_stride == 1) return run_by_teams(engine, work, 1);
  const gemv_view view = {.work = *work, .lanes = lanes_for(work->k, 4)};
  /* With over a quarter of those lanes idle, it is faster to give each lane up to six terms of one row. */
  if (4 * work->k < 3 * (int64_t)view.lanes) return run_by_teams(engine, work, divide_up(view.lanes, 8));
  return RUN(engine, &products_modules[work->type], view.lanes == 4 ? "by_lanes_4" : "by_lanes_8", view,
             .threads = DENSE_THREADS, .blocks = divide_up(work->count * view.lanes, DENSE_THREADS),
             .start_early = true);
}

/* cuBLAS has no batched ger, and does not promise that a batch may have negative increments. */
static weft_status run_matrices(cuda_engine *engine, const matrix_work *work) {
  const bool batched_gemv = work->batched && work->routine == DENSE_GEMV;
  if (batched_gemv && work->k > 0 && work->k <= SMALL_GEMV && work->m <= SMALL_GEMV)
    return run_small_gemv(engine, work);
  if (!blas_can_do(work) ||
      (work->batched && (work->routine == DENSE_GER || work->b.stride < 0 || work->c.stride < 0)))
    return run_by_element(engine, work);
  cublas_call call;
  TRY(prepare_cublas(engine, engine->gpu->limits.compute_major >= 9 ? HOPPER_WORKSPACE : MATRIX_WORKSPACE,
                     &call));
  return cublas_matrices(&call, work);
}

static weft_status matrices(backend_engine *engine, const matrix_work *work) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, run_matrices(self, work));
}

const dense_backend cuda_dense_backend = {.hold = hold,
                                          .let_go = let_go,
                                          .allocate = allocate,
                                          .transfer = transfer,
                                          .vectors = vectors,
                                          .matrices = matrices,
                                          .take = cuda_take,
                                          .maxima = cuda_maxima};
