#include "driver/cublas.h"

#include <cublas_v2.h>
#include <string.h>

#include "base/library.h"

/* X(field, its name after "cublas" in f32, f64, cf32 and cf64, the rest of the name). The precisions differ
 * only in what their pointers point to, so all four are called through the f64 prototype. */
#define TYPED_CALLS(X)                                                                                       \
  X(copy, Scopy, Dcopy, Ccopy, Zcopy, _v2_64)                                                                \
  X(scal, Sscal, Dscal, Cscal, Zscal, _v2_64)                                                                \
  X(axpy, Saxpy, Daxpy, Caxpy, Zaxpy, _v2_64)                                                                \
  X(dot, Sdot, Ddot, Cdotu, Zdotu, _v2_64)                                                                   \
  X(dotc, Sdot, Ddot, Cdotc, Zdotc, _v2_64)                                                                  \
  X(nrm2, Snrm2, Dnrm2, Scnrm2, Dznrm2, _v2_64)                                                              \
  X(ger, Sger, Dger, Cgeru, Zgeru, _v2_64)                                                                   \
  X(gerc, Sger, Dger, Cgerc, Zgerc, _v2_64)                                                                  \
  X(gemv, Sgemv, Dgemv, Cgemv, Zgemv, _v2_64)                                                                \
  X(gemv_pointers, Sgemv, Dgemv, Cgemv, Zgemv, Batched_64)                                                   \
  X(gemv_strided, Sgemv, Dgemv, Cgemv, Zgemv, StridedBatched_64)                                             \
  X(gemm, Sgemm, Dgemm, Cgemm, Zgemm, _v2_64)                                                                \
  X(gemm_pointers, Sgemm, Dgemm, Cgemm, Zgemm, Batched_64)                                                   \
  X(gemm_strided, Sgemm, Dgemm, Cgemm, Zgemm, StridedBatched_64)

#define HANDLE_CALLS(X)                                                                                      \
  X(Create_v2) X(Destroy_v2) X(SetStream_v2) X(SetWorkspace_v2) X(SetPointerMode_v2) X(GetStatusString)

#define DECLARE_TYPED(field, s, d, c, z, rest) __typeof__(cublas##d##rest) *(field)[TYPE_COUNT];
#define DECLARE(name) __typeof__(cublas##name) *(name);
static struct {
  TYPED_CALLS(DECLARE_TYPED)
  HANDLE_CALLS(DECLARE)
} blas;

#define NAME_TYPED(field, s, d, c, z, rest)                                                                  \
  {"cublas" #s #rest, &blas.field[WEFT_F32]}, {"cublas" #d #rest, &blas.field[WEFT_F64]},                    \
      {"cublas" #c #rest, &blas.field[WEFT_CF32]}, {"cublas" #z #rest, &blas.field[WEFT_CF64]},
#define NAME(name) {"cublas" #name, &blas.name},
static const library_symbol symbols[] = {HANDLE_CALLS(NAME) TYPED_CALLS(NAME_TYPED)};

static optional_library library = {.title = "cuBLAS",
                                   .files = {TOOLKIT_LIBRARY("libcublas")},
                                   .symbols = symbols,
                                   .symbol_count = sizeof symbols / sizeof *symbols};

static weft_status checked(cublasStatus_t result) {
  if (result == CUBLAS_STATUS_SUCCESS) return WEFT_OK;
  return FAIL(result == CUBLAS_STATUS_ALLOC_FAILED ? WEFT_ERROR_MEMORY : WEFT_ERROR_DEVICE,
              "cuBLAS failed: %s", blas.GetStatusString(result));
}

/* A new handle uses no atomics and no reduced precision, so its results are repeatable. */
weft_status cublas_open(cublas_handle *handle) {
  cublas_handle made = NULL;
  TRY(library_open(&library));
  TRY(checked(blas.Create_v2(&made)));
  *handle = made;
  return WEFT_OK;
}

void cublas_close(cublas_handle handle) {
  blas.SetStream_v2(handle, NULL); /* the program may have destroyed the last one */
  blas.Destroy_v2(handle);
}

/* Setting the stream drops the workspace, so that comes second. */
static weft_status aim(const cublas_call *call, bool scalars_on_device) {
  TRY(checked(blas.SetStream_v2(call->handle, call->stream)));
  TRY(checked(blas.SetWorkspace_v2(call->handle, call->workspace, call->workspace_bytes)));
  return checked(blas.SetPointerMode_v2(call->handle, scalars_on_device ? CUBLAS_POINTER_MODE_DEVICE
                                                                        : CUBLAS_POINTER_MODE_HOST));
}

static cublasStatus_t vector_call(cublas_handle h, const vector_work *w) {
  const dense_operand x = w->x, y = w->y;
  const weft_type type = w->type == WEFT_I32   ? WEFT_F32
                         : w->type == WEFT_I64 ? WEFT_F64
                                               : w->type; /* for copy */
  switch (w->routine) {
  case DENSE_COPY: return blas.copy[type](h, w->n, x.data, x.stride, y.data, y.stride);
  case DENSE_SCAL: return blas.scal[type](h, w->n, w->alpha, x.data, x.stride);
  case DENSE_AXPY: return blas.axpy[type](h, w->n, w->alpha, x.data, x.stride, y.data, y.stride);
  case DENSE_DOT: return blas.dot[type](h, w->n, x.data, x.stride, y.data, y.stride, w->result);
  case DENSE_DOTC: return blas.dotc[type](h, w->n, x.data, x.stride, y.data, y.stride, w->result);
  default: return blas.nrm2[type](h, w->n, x.data, x.stride, w->result);
  }
}

/* cuBLAS reads and writes a complex number whole, and the caller's may be aligned only like its parts. */
weft_status cublas_vectors(const cublas_call *call, const vector_work *work, bool on_device) {
  vector_work aligned = *work;
  blas_scalar scalar = {0};
  const size_t bytes = weft_type_size(result_type(work));
  if (!on_device && work->alpha) aligned.alpha = memcpy(&scalar, work->alpha, bytes);
  if (!on_device && work->result) aligned.result = &scalar;
  TRY(aim(call, on_device));
  TRY(checked(vector_call(call->handle, &aligned)));
  if (!on_device && work->result) memcpy(work->result, &scalar, bytes);
  return WEFT_OK;
}

static cublasOperation_t operation(weft_op op) {
  return op == WEFT_OP_NONE ? CUBLAS_OP_N : op == WEFT_OP_TRANSPOSE ? CUBLAS_OP_T : CUBLAS_OP_C;
}

static cublasStatus_t gemv(cublas_handle h, const matrix_work *w, const double *alpha, const double *beta) {
  const dense_operand a = w->a, x = w->b, y = w->c;
  const cublasOperation_t op = operation(a.op);
  const int64_t m = op == CUBLAS_OP_N ? w->m : w->k, n = op == CUBLAS_OP_N ? w->k : w->m;
  if (!w->batched)
    return blas.gemv[w->type](h, op, m, n, alpha, a.data, a.stride, x.data, x.stride, beta, y.data, y.stride);
  if (w->by_pointers)
    return blas.gemv_pointers[w->type](h, op, m, n, alpha, a.data, a.stride, x.data, x.stride, beta, y.data,
                                       y.stride, w->count);
  return blas.gemv_strided[w->type](h, op, m, n, alpha, a.data, a.stride, a.item_stride, x.data, x.stride,
                                    x.item_stride, beta, y.data, y.stride, y.item_stride, w->count);
}

static cublasStatus_t ger(cublas_handle h, const matrix_work *w, const double *alpha) {
  const dense_operand x = w->a, y = w->b, a = w->c;
  return (y.conjugate ? blas.gerc : blas.ger)[w->type](h, w->m, w->n, alpha, x.data, x.stride, y.data,
                                                       y.stride, a.data, a.stride);
}

static cublasStatus_t gemm(cublas_handle h, const matrix_work *w, const double *alpha, const double *beta) {
  const dense_operand a = w->a, b = w->b, c = w->c;
  const cublasOperation_t op_a = operation(a.op), op_b = operation(b.op);
  if (!w->batched)
    return blas.gemm[w->type](h, op_a, op_b, w->m, w->n, w->k, alpha, a.data, a.stride, b.data, b.stride,
                              beta, c.data, c.stride);
  if (w->by_pointers)
    return blas.gemm_pointers[w->type](h, op_a, op_b, w->m, w->n, w->k, alpha, a.data, a.stride, b.data,
                                       b.stride, beta, c.data, c.stride, w->count);
  return blas.gemm_strided[w->type](h, op_a, op_b, w->m, w->n, w->k, alpha, a.data, a.stride, a.item_stride,
                                    b.data, b.stride, b.item_stride, beta, c.data, c.stride, c.item_stride,
                                    w->count);
}

weft_status cublas_matrices(const cublas_call *call, const matrix_work *work) {
  const blas_scalar alpha = as_blas_scalar(work->type, work->alpha),
                    beta = as_blas_scalar(work->type, work->beta);
  TRY(aim(call, false));
  if (work->routine == DENSE_GER) return checked(ger(call->handle, work, alpha.doubles));
  return checked(
      (work->routine == DENSE_GEMV ? gemv : gemm)(call->handle, work, alpha.doubles, beta.doubles));
}
