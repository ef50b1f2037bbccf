/* The GPU's peers: the SpMV, SpMM and SDDMM variants of cuSPARSE. */
#define DISABLE_CUSPARSE_DEPRECATED
#define CUSPARSE_ENABLE_EXPERIMENTAL_API
#include <cusparse.h>

#include "measure/forms.h"
#include "measure/gpu.h"
#include "support/values.h"

/* The first versions with sliced ELL (CUDA 12.1.1), with preprocessing for SpMV (CUDA 12.4), whose SpMV
 * takes BSR, and with SpMVOp in this form. */
#define SLICED_ELL_VERSION 12100
#define PREPROCESS_VERSION 12300
#define BSR_VERSION 12603
#define OP_VERSION 12900

#if CUSPARSE_VERSION >= SLICED_ELL_VERSION
#define SLICED_ELL_SYMBOL(X) X(cusparseCreateSlicedEll)
#else
#define SLICED_ELL_SYMBOL(X)
#endif
#if CUSPARSE_VERSION >= PREPROCESS_VERSION
#define PREPROCESS_SYMBOL(X) X(cusparseSpMV_preprocess)
#else
#define PREPROCESS_SYMBOL(X)
#endif
#if CUSPARSE_VERSION >= BSR_VERSION
#define BSR_SYMBOL(X) X(cusparseCreateBsr)
#else
#define BSR_SYMBOL(X)
#endif
#if CUSPARSE_VERSION >= OP_VERSION
#define OP_SYMBOLS(X)                                                                                        \
  X(cusparseSpMVOp)                                                                                          \
  X(cusparseSpMVOp_bufferSize)                                                                               \
  X(cusparseSpMVOp_createDescr)                                                                              \
  X(cusparseSpMVOp_destroyDescr)                                                                             \
  X(cusparseSpMVOp_createPlan)                                                                               \
  X(cusparseSpMVOp_destroyPlan)

/* Its first is NULL if the library that is found lacks them. */
static struct { OP_SYMBOLS(DECLARE_SYMBOL) } spmv_op;
#endif

#define CUSPARSE_SYMBOLS(X)                                                                                  \
  X(cusparseGetErrorString)                                                                                  \
  X(cusparseCreate)                                                                                          \
  X(cusparseDestroy)                                                                                         \
  X(cusparseGetVersion)                                                                                      \
  X(cusparseSetStream)                                                                                       \
  X(cusparseCreateCsr)                                                                                       \
  X(cusparseDestroySpMat)                                                                                    \
  X(cusparseCreateDnVec)                                                                                     \
  X(cusparseDestroyDnVec)                                                                                    \
  X(cusparseSpMV_bufferSize)                                                                                 \
  X(cusparseSpMV)                                                                                            \
  X(cusparseCreateCoo)                                                                                       \
  X(cusparseCreateDnMat)                                                                                     \
  X(cusparseDestroyDnMat)                                                                                    \
  X(cusparseSpMM_bufferSize)                                                                                 \
  X(cusparseSpMM_preprocess)                                                                                 \
  X(cusparseSpMM)                                                                                            \
  X(cusparseSDDMM_bufferSize)                                                                                \
  X(cusparseSDDMM_preprocess)                                                                                \
  X(cusparseSDDMM)                                                                                           \
  SLICED_ELL_SYMBOL(X)                                                                                       \
  PREPROCESS_SYMBOL(X)                                                                                       \
  BSR_SYMBOL(X)

#define VERSIONED(major) "libcusparse.so." SYMBOL_TEXT(major)

static struct { CUSPARSE_SYMBOLS(DECLARE_SYMBOL) } sparse;

static cusparseHandle_t handle;

typedef struct {
  cusparseSpMatDescr_t a;
  cusparseDnVecDescr_t x, y;
  cusparseDnMatDescr_t xs, ys; /* in their place, for several columns */
  cusparseOperation_t op;
  int algorithm;
  cudaDataType type;
  _Alignas(16) scalar alpha; /* as cuDoubleComplex is */
  _Alignas(16) scalar beta;
  void *buffer;
  void *offsets, *columns, *values; /* of a form other than CSR */
  const operands *operands;
  void *description, *plan; /* of SpMVOp */
} variant;

static bool checked(cusparseStatus_t status, const char *call) {
  return status == CUSPARSE_STATUS_SUCCESS || FAIL("%s: %s", call, sparse.cusparseGetErrorString(status));
}

#define SPARSE(name, ...) checked(sparse.name(__VA_ARGS__), #name)
#define SPMV(name, v, last)                                                                                  \
  SPARSE(name, handle, (v)->op, &(v)->alpha, (v)->a, (v)->x, &(v)->beta, (v)->y, (v)->type,                  \
         (cusparseSpMVAlg_t)(v)->algorithm, last)
#define SPMM(name, v, last)                                                                                  \
  SPARSE(name, handle, (v)->op, CUSPARSE_OPERATION_NON_TRANSPOSE, &(v)->alpha, (v)->a, (v)->xs, &(v)->beta,  \
         (v)->ys, (v)->type, (cusparseSpMMAlg_t)(v)->algorithm, last)
#define SDDMM(name, v, last)                                                                                 \
  SPARSE(name, handle, CUSPARSE_OPERATION_NON_TRANSPOSE, (v)->op, &(v)->alpha, (v)->xs, (v)->ys, &(v)->beta, \
         (v)->a, (v)->type, CUSPARSE_SDDMM_ALG_DEFAULT, last)
#define INDICES CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO

static bool multiply(void *state) {
  const variant *v = state;
  return v->xs ? SPMM(cusparseSpMM, v, v->buffer) : SPMV(cusparseSpMV, v, v->buffer);
}

static void destroy(void *state) {
  variant *v = state;
#if CUSPARSE_VERSION >= OP_VERSION
  if (v->plan) (void)spmv_op.cusparseSpMVOp_destroyPlan(v->plan);
  if (v->description) (void)spmv_op.cusparseSpMVOp_destroyDescr(v->description);
#endif
  if (v->a) (void)sparse.cusparseDestroySpMat(v->a);
  if (v->x) (void)sparse.cusparseDestroyDnVec(v->x);
  if (v->y) (void)sparse.cusparseDestroyDnVec(v->y);
  if (v->xs) (void)sparse.cusparseDestroyDnMat(v->xs);
  if (v->ys) (void)sparse.cusparseDestroyDnMat(v->ys);
  cuda_platform.release(v->buffer);
  cuda_platform.release(v->offsets);
  cuda_platform.release(v->columns);
  cuda_platform.release(v->values);
  free(v);
}

/* The runner owns the variant. */
static variant *begin(const operands *o, int algorithm, runner *r) {
  static const cudaDataType types[] = {
      [WEFT_F32] = CUDA_R_32F, [WEFT_F64] = CUDA_R_64F, [WEFT_CF32] = CUDA_C_32F, [WEFT_CF64] = CUDA_C_64F};
  const weft_type type = o->device.value_type;
  variant *v = NULL;
  if (!ALLOCATE(v, 1)) return NULL;
  *v = (variant){.op = !call_transposes(&o->call) ? CUSPARSE_OPERATION_NON_TRANSPOSE
                       : o->call.op == WEFT_OP_ADJOINT && is_complex(type)
                           ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
                           : CUSPARSE_OPERATION_TRANSPOSE,
                 .algorithm = algorithm,
                 .operands = o,
                 .type = types[type],
                 .alpha = make_scalar(type, 1),
                 .beta = make_scalar(type, 0)};
  *r = (runner){.call = multiply, .destroy = destroy, .state = v};
  return v;
}

static bool bind_columns(const operands *o, variant *v) {
  const bench_call *call = &o->call;
  const cusparseOrder_t order = call->order == WEFT_ROW_MAJOR ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
  const int64_t rows = o->applied->rows, cols = o->applied->cols;
  size_t bytes = 0;
  return SPARSE(cusparseCreateDnMat, &v->xs, cols, call->columns, call_leading(call, cols), o->x, v->type,
                order) &&
         SPARSE(cusparseCreateDnMat, &v->ys, rows, call->columns, call_leading(call, rows), o->y, v->type,
                order) &&
         SPMM(cusparseSpMM_bufferSize, v, &bytes) && cuda_platform.allocate(bytes + 16, &v->buffer);
}

static bool describe_vectors(const operands *o, variant *v) {
  return SPARSE(cusparseCreateDnVec, &v->x, o->applied->cols, o->x, v->type) &&
         SPARSE(cusparseCreateDnVec, &v->y, o->applied->rows, o->y, v->type);
}

static bool bind_vectors(const operands *o, variant *v) {
  size_t bytes = 0;
  if (o->call.columns > 1) return bind_columns(o, v);
  return describe_vectors(o, v) && SPMV(cusparseSpMV_bufferSize, v, &bytes) &&
         cuda_platform.allocate(bytes + 16, &v->buffer);
}

static bool preprocess(const variant *v) {
#if CUSPARSE_VERSION >= PREPROCESS_VERSION
  if (!v->xs) return SPMV(cusparseSpMV_preprocess, v, v->buffer);
#endif
  return !v->xs || SPMM(cusparseSpMM_preprocess, v, v->buffer);
}

static bool describe_csr(const operands *o, variant *v) {
  const weft_csr *a = &o->device;
  return SPARSE(cusparseCreateCsr, &v->a, a->rows, a->cols, a->nnz, (void *)a->row_offsets,
                (void *)a->columns, (void *)a->values, INDICES, v->type);
}

/* The vectors and the buffer are kept from call to call. */
static bool multiply_transient(void *state) {
  variant *v = state;
  size_t bytes = 0;
  (void)sparse.cusparseDestroySpMat(v->a);
  v->a = NULL;
  return describe_csr(v->operands, v) && (v->xs || SPMV(cusparseSpMV_bufferSize, v, &bytes)) && multiply(v);
}

static bool create_csr(const operands *o, int algorithm, runner *r) {
  variant *v = begin(o, algorithm, r);
  if (v && o->call.transient) r->call = multiply_transient;
  return v && describe_csr(o, v) && bind_vectors(o, v) && (o->call.transient || preprocess(v));
}

static bool sample(void *state) {
  const variant *v = state;
  return SDDMM(cusparseSDDMM, v, v->buffer);
}

/* Y^T is either a transpose of a row-major matrix, or a column-major one. The manual recommends both. */
static bool create_sampled(const operands *o, bool transposes, runner *r) {
  const int64_t width = o->call.columns, rows = o->host->rows, cols = o->host->cols;
  operands into_y = *o;
  into_y.device.values = o->y;
  variant *v = begin(o, 0, r);
  size_t bytes = 0;
  if (!v) return false;
  r->call = sample;
  if (transposes) v->op = CUSPARSE_OPERATION_TRANSPOSE;
  return describe_csr(&into_y, v) &&
         SPARSE(cusparseCreateDnMat, &v->xs, rows, width, width, o->x, v->type, CUSPARSE_ORDER_ROW) &&
         SPARSE(cusparseCreateDnMat, &v->ys, transposes ? cols : width, transposes ? width : cols, width,
                sampled_y(o), v->type, transposes ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL) &&
         SDDMM(cusparseSDDMM_bufferSize, v, &bytes) && cuda_platform.allocate(bytes + 16, &v->buffer) &&
         SDDMM(cusparseSDDMM_preprocess, v, v->buffer);
}

static bool create_sampled_row(const operands *o, runner *r) { return create_sampled(o, true, r); }
static bool create_sampled_col(const operands *o, runner *r) { return create_sampled(o, false, r); }

#if CUSPARSE_VERSION >= OP_VERSION
#define SPMV_OP(name, ...) checked(spmv_op.name(__VA_ARGS__), #name)

static bool multiply_by_plan(void *state) {
  const variant *v = state;
  return SPMV_OP(cusparseSpMVOp, handle, v->plan, &v->alpha, &v->beta, v->x, v->y, v->y);
}

static bool create_op(const operands *o, cusparseSpMVOpAlg_t algorithm, runner *r) {
  if (is_complex(o->device.value_type)) return true;
  variant *v = begin(o, algorithm, r);
  size_t bytes = 0;
  if (!v) return false;
  r->call = multiply_by_plan;
  return describe_csr(o, v) && describe_vectors(o, v) &&
         SPMV_OP(cusparseSpMVOp_bufferSize, handle, v->op, v->a, v->x, v->y, v->y, v->type, algorithm,
                 &bytes) &&
         cuda_platform.allocate(bytes + 16, &v->buffer) &&
         SPMV_OP(cusparseSpMVOp_createDescr, handle, (cusparseSpMVOpDescr_t *)&v->description, v->op, v->a,
                 v->x, v->y, v->y, v->type, algorithm, v->buffer) &&
         SPMV_OP(cusparseSpMVOp_createPlan, handle, v->description, (cusparseSpMVOpPlan_t *)&v->plan, NULL,
                 0);
}

static bool create_op_1(const operands *o, runner *r) { return create_op(o, CUSPARSE_SPMVOP_ALG1, r); }
static bool create_op_2(const operands *o, runner *r) { return create_op(o, CUSPARSE_SPMVOP_ALG2, r); }
#endif

static bool create_csr_1(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMV_CSR_ALG1, r); }
static bool create_csr_2(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMV_CSR_ALG2, r); }

static bool create_spmm_1(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMM_CSR_ALG1, r); }
static bool create_spmm_2(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMM_CSR_ALG2, r); }

static bool create_spmm_3(const operands *o, runner *r) { return create_csr(o, CUSPARSE_SPMM_CSR_ALG3, r); }

/* For several columns, the algorithm that the manual recommends for their order. */
static bool create_coordinates(const operands *o, runner *r) {
  const weft_csr *a = &o->device;
  const int for_columns = o->call.order == WEFT_ROW_MAJOR ? CUSPARSE_SPMM_COO_ALG4 : CUSPARSE_SPMM_COO_ALG1;
  variant *v = begin(o, o->call.columns > 1 ? for_columns : CUSPARSE_SPMV_COO_ALG1, r);
  int32_t *rows = NULL;
  if (!v || !ALLOCATE(rows, a->nnz)) return false;
  for (int32_t row = 0; row < a->rows; row++)
    for (int64_t k = row_start(o->host, row); k < row_start(o->host, row + 1); k++) rows[k] = row;
  const bool ok = copy_to_device(&cuda_platform, rows, a->nnz * sizeof *rows, &v->offsets) &&
                  SPARSE(cusparseCreateCoo, &v->a, a->rows, a->cols, a->nnz, v->offsets, (void *)a->columns,
                         (void *)a->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, v->type) &&
                  bind_vectors(o, v);
  free(rows);
  return ok;
}

#if CUSPARSE_VERSION >= SLICED_ELL_VERSION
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
#endif

#if CUSPARSE_VERSION >= BSR_VERSION
static bool create_blocks(const operands *o, runner *r) {
  const weft_csr *a = o->host;
  form f = {0};
  bool ok = form_blocks(a, &f);
  if (ok && f.size) {
    variant *v = begin(o, o->call.columns > 1 ? (int)CUSPARSE_SPMM_BSR_ALG1 : (int)CUSPARSE_SPMV_BSR_ALG1, r);
    ok = v && upload_form(&f, a->value_type, v) &&
         SPARSE(cusparseCreateBsr, &v->a, a->rows / f.size, a->cols / f.size, f.column_count, f.size, f.size,
                v->offsets, v->columns, v->values, INDICES, v->type, CUSPARSE_ORDER_ROW) &&
         bind_vectors(o, v);
  }
  form_free(&f);
  return ok;
}
#endif

#define PEER(name, create) ((peer){written_out ? name "-explicit" : (name), create, written_out})

/* Returns the place after them. The last few take no transpose. */
static peer *add_peers(peer *next, const bench_call *call, int version, bool written_out) {
  const bool several = call->columns > 1, transposes = call_transposes(call) && !written_out;
  *next++ = PEER("csr-alg1", several ? create_spmm_1 : create_csr_1);
  *next++ = PEER("csr-alg2", several ? create_spmm_2 : create_csr_2);
  if (call->transient) return next;
#if CUSPARSE_VERSION >= SLICED_ELL_VERSION
  if (!several) *next++ = PEER("sell", create_sliced_ell);
#endif
  if (several || transposes) *next++ = PEER("coo", create_coordinates);
  if (transposes) return next;
  if (several) *next++ = PEER("csr-alg3", create_spmm_3);
#if CUSPARSE_VERSION >= BSR_VERSION
  if (version >= BSR_VERSION) *next++ = PEER("bsr", create_blocks);
#endif
#if CUSPARSE_VERSION >= OP_VERSION
  if (!several && spmv_op.cusparseSpMVOp) *next++ = PEER("op-alg1", create_op_1);
  if (!several && spmv_op.cusparseSpMVOp) *next++ = PEER("op-alg2", create_op_2);
#endif
  (void)version;
  return next;
}

/* cuSPARSE cannot conjugate without transposing. */
static peer_library peers_for(const bench_call *call, int version) {
  peer_library library = {0};
  if (call->sampled)
    return (peer_library){
        .peers = {{"sddmm-row", create_sampled_row, false}, {"sddmm-col", create_sampled_col, false}}};
  peer *next = call->op == WEFT_OP_CONJUGATE ? library.peers : add_peers(library.peers, call, version, false);
  if (call->op && !call->transient) add_peers(next, call, version, true);
  return library;
}

bool cusparse_open(const bench_call *call, peer_library *library) {
  static const char *const names[] = {CUSPARSE_SYMBOLS(SYMBOL_NAME)};
  static const char *const paths[] = {VERSIONED(CUSPARSE_VER_MAJOR),
                                      BENCH_CUDA_LIBRARIES "/" VERSIONED(CUSPARSE_VER_MAJOR), NULL};
  int version = 0;
  if (!load_symbols(paths, names, sizeof names / sizeof *names, &sparse))
    return FAIL("cuSPARSE is missing (%s): put its folder on LD_LIBRARY_PATH", last_failure());
  if (!SPARSE(cusparseCreate, &handle) || !SPARSE(cusparseGetVersion, handle, &version) ||
      !SPARSE(cusparseSetStream, handle, gpu_stream()))
    return false;
#if CUSPARSE_VERSION >= OP_VERSION
  static const char *const op_names[] = {OP_SYMBOLS(SYMBOL_NAME)};
  if (version < OP_VERSION || !load_symbols(paths, op_names, sizeof op_names / sizeof *op_names, &spmv_op))
    spmv_op.cusparseSpMVOp = NULL;
#endif
  *library = peers_for(call, version);
  (void)snprintf(library->name, sizeof library->name, "cuSPARSE %d.%d.%d", version / 1000,
                 version % 1000 / 100, version % 100);
  return true;
}

void cusparse_close(void) {
  if (handle) (void)sparse.cusparseDestroy(handle);
}
