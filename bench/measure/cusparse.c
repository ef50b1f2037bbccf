/* The GPU's peers: every SpMV variant of cuSPARSE. */
#define DISABLE_CUSPARSE_DEPRECATED
#include <cusparse.h>

#include "measure/forms.h"
#include "measure/gpu.h"
#include "support/values.h"

#define CUSPARSE_SYMBOLS(X)                                                                                  \
  X(cusparseGetErrorString)                                                                                  \
  X(cusparseCreate)                                                                                          \
  X(cusparseDestroy)                                                                                         \
  X(cusparseGetVersion)                                                                                      \
  X(cusparseSetStream)                                                                                       \
  X(cusparseCreateCsr)                                                                                       \
  X(cusparseCreateSlicedEll)                                                                                 \
  X(cusparseCreateBsr)                                                                                       \
  X(cusparseDestroySpMat)                                                                                    \
  X(cusparseCreateDnVec)                                                                                     \
  X(cusparseDestroyDnVec)                                                                                    \
  X(cusparseSpMV_bufferSize)                                                                                 \
  X(cusparseSpMV_preprocess)                                                                                 \
  X(cusparseSpMV)

/* The first version whose SpMV takes BSR. */
#define BSR_VERSION 12603
#define VERSIONED(major) "libcusparse.so." SYMBOL_TEXT(major)

static struct { CUSPARSE_SYMBOLS(DECLARE_SYMBOL) } sparse;

static cusparseHandle_t handle;

typedef struct {
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t x, y;
  cusparseSpMVAlg_t algorithm;
  cudaDataType type;
  _Alignas(16) scalar alpha; /* as cuDoubleComplex is */
  _Alignas(16) scalar beta;
  void *buffer;
  void *offsets, *columns, *values; /* of a form other than CSR */
} variant;

static bool checked(cusparseStatus_t status, const char *call) {
  return status == CUSPARSE_STATUS_SUCCESS || FAIL("%s: %s", call, sparse.cusparseGetErrorString(status));
}

#define SPARSE(name, ...) checked(sparse.name(__VA_ARGS__), #name)
#define SPMV(name, v, last)                                                                                  \
  SPARSE(name, handle, CUSPARSE_OPERATION_NON_TRANSPOSE, &(v)->alpha, (v)->a, (v)->x, &(v)->beta, (v)->y,    \
         (v)->type, (v)->algorithm, last)
#define INDICES CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO

static bool multiply(void *state) {
  const variant *v = state;
  return SPMV(cusparseSpMV, v, v->buffer);
}

static void destroy(void *state) {
  variant *v = state;
  if (v->a) (void)sparse.cusparseDestroySpMat(v->a);
  if (v->x) (void)sparse.cusparseDestroyDnVec(v->x);
  if (v->y) (void)sparse.cusparseDestroyDnVec(v->y);
  cuda_platform.release(v->buffer);
  cuda_platform.release(v->offsets);
  cuda_platform.release(v->columns);
  cuda_platform.release(v->values);
  free(v);
}

/* The runner owns the variant. */
static variant *begin(const operands *o, cusparseSpMVAlg_t algorithm, runner *r) {
  static const cudaDataType types[] = {
      [WEFT_F32] = CUDA_R_32F, [WEFT_F64] = CUDA_R_64F, [WEFT_CF32] = CUDA_C_32F, [WEFT_CF64] = CUDA_C_64F};
  const weft_type type = o->device.value_type;
  variant *v = NULL;
  if (!ALLOCATE(v, 1)) return NULL;
  *v = (variant){.algorithm = algorithm,
                 .type = types[type],
                 .alpha = make_scalar(type, 1),
                 .beta = make_scalar(type, 0)};
  *r = (runner){multiply, destroy, v};
  return v;
}

static bool bind_vectors(const operands *o, variant *v) {
  size_t bytes = 0;
  return SPARSE(cusparseCreateDnVec, &v->x, o->device.cols, o->x, v->type) &&
         SPARSE(cusparseCreateDnVec, &v->y, o->device.rows, o->y, v->type) &&
         SPMV(cusparseSpMV_bufferSize, v, &bytes) && cuda_platform.allocate(bytes + 16, &v->buffer);
}

static bool create_csr(const operands *o, cusparseSpMVAlg_t algorithm, runner *r) {
  const weft_csr *a = &o->device;
  variant *v = begin(o, algorithm, r);
  return v &&
         SPARSE(cusparseCreateCsr, &v->a, a->rows, a->cols, a->nnz, (void *)a->row_offsets,
                (void *)a->columns, (void *)a->values, INDICES, v->type) &&
         bind_vectors(o, v) && SPMV(cusparseSpMV_preprocess, v, v->buffer);
}

static bool create_csr_1(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMV_CSR_ALG1, r); }
static bool create_csr_2(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMV_CSR_ALG2, r); }

static bool upload_form(const form *f, weft_type type, variant *v) {
  return copy_to_device(&cuda_platform, f->offsets, f->offset_count * sizeof *f->offsets, &v->offsets) &&
         copy_to_device(&cuda_platform, f->columns, f->column_count * sizeof *f->columns, &v->columns) &&
         copy_to_device(&cuda_platform, f->values, f->value_count * weft_type_size(type), &v->values);
}

static bool create_sliced_ell(const operands *o, runner *r) {
  const weft_csr *a = o->host;
  form f = {0};
  bool ok = form_sliced_ell(a, &f);
  if (ok && f.size) {
    variant *v = begin(o, CUSPARSE_SPMV_SELL_ALG1, r);
    ok = v && upload_form(&f, a->value_type, v) &&
         SPARSE(cusparseCreateSlicedEll, &v->a, a->rows, a->cols, a->nnz, f.value_count, f.size, v->offsets,
                v->columns, v->values, INDICES, v->type) &&
         bind_vectors(o, v);
  }
  form_free(&f);
  return ok;
}

#if CUSPARSE_VERSION >= BSR_VERSION
static bool create_blocks(const operands *o, runner *r) {
  const weft_csr *a = o->host;
  form f = {0};
  bool ok = form_blocks(a, &f);
  if (ok && f.size) {
    variant *v = begin(o, CUSPARSE_SPMV_BSR_ALG1, r);
    ok = v && upload_form(&f, a->value_type, v) &&
         SPARSE(cusparseCreateBsr, &v->a, a->rows / f.size, a->cols / f.size, f.column_count, f.size, f.size,
                v->offsets, v->columns, v->values, INDICES, v->type, CUSPARSE_ORDER_ROW) &&
         bind_vectors(o, v);
  }
  form_free(&f);
  return ok;
}
#endif

bool cusparse_open(peer_library *library) {
  static const char *const names[] = {CUSPARSE_SYMBOLS(SYMBOL_NAME)};
  static const char *const paths[] = {VERSIONED(CUSPARSE_VER_MAJOR),
                                      BENCH_CUDA_LIBRARIES "/" VERSIONED(CUSPARSE_VER_MAJOR), NULL};
  int version = 0;
  if (!load_symbols(paths, names, sizeof names / sizeof *names, &sparse))
    return FAIL("cuSPARSE is missing (%s): put its folder on LD_LIBRARY_PATH", last_failure());
  if (!SPARSE(cusparseCreate, &handle) || !SPARSE(cusparseGetVersion, handle, &version) ||
      !SPARSE(cusparseSetStream, handle, gpu_stream()))
    return false;
  *library = (peer_library){
      .peers = {{"csr-alg1", create_csr_1}, {"csr-alg2", create_csr_2}, {"sell", create_sliced_ell}}};
#if CUSPARSE_VERSION >= BSR_VERSION
  if (version >= BSR_VERSION) library->peers[3] = (peer){"bsr", create_blocks};
#endif
  (void)snprintf(library->name, sizeof library->name, "cuSPARSE %d.%d.%d", version / 1000,
                 version % 1000 / 100, version % 100);
  return true;
}

void cusparse_close(void) {
  if (handle) (void)sparse.cusparseDestroy(handle);
}
