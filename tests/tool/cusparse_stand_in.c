/* Stands in for cuSPARSE on the emulator: real doubles, alpha = 1 and beta = 0, with each format multiplied
 * as cuSPARSE's manual defines it. STAND_IN_FAULT is "start", "sell" or "sddmm" to make that part go wrong.
 */
#define DISABLE_CUSPARSE_DEPRECATED
#include <cuda.h>
#include <cusparse.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* CSR is BSR with blocks of 1. */
struct cusparseSpMatDescr {
  int64_t rows, size;
  bool sliced, preprocessed;
  const int32_t *offsets, *columns;
  const double *values, *x;
  double *y;
  const struct cusparseDnMatDescr *factors[2];
};

/* Element (i, j) is at i * strides[0] + j * strides[1]. */
struct cusparseDnMatDescr {
  int64_t size[2], strides[2];
  const double *values;
  bool transposed; /* by the last call */
};

static cudaStream_t current_stream;

static bool has_fault(const char *name) {
  const char *fault = getenv("STAND_IN_FAULT");
  return fault && strcmp(fault, name) == 0;
}

static cusparseStatus_t valid_if(bool valid) {
  return valid ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_INVALID_VALUE;
}

static double row_times_x(const struct cusparseSpMatDescr *a, int64_t row) {
  const int64_t size = a->size, first = a->offsets[row / size], end = a->offsets[row / size + 1];
  double sum = a->sliced && has_fault("sell");
  for (int64_t k = first + row % size; a->sliced && k < end; k += size)
    if (a->columns[k] != -1) sum += a->values[k] * a->x[a->columns[k]];
  for (int64_t block = first; !a->sliced && block < end; block++)
    for (int64_t j = 0; j < size; j++)
      sum += a->values[(block * size + row % size) * size + j] * a->x[a->columns[block] * size + j];
  return sum;
}

static void multiply(void *matrix) {
  const struct cusparseSpMatDescr *a = matrix;
  for (int64_t row = 0; row < a->rows; row++) a->y[row] = row_times_x(a, row);
}

static double element(const struct cusparseDnMatDescr *m, int64_t i, int64_t j) {
  return m->values[i * m->strides[m->transposed] + j * m->strides[!m->transposed]];
}

static void sample(void *matrix) {
  const struct cusparseSpMatDescr *c = matrix;
  for (int64_t row = 0; row < c->rows; row++)
    for (int64_t k = c->offsets[row]; k < c->offsets[row + 1]; k++) {
      double sum = has_fault("sddmm") * 1e-9;
      for (int64_t j = 0; j < c->factors[0]->size[1]; j++)
        sum += element(c->factors[0], row, j) * element(c->factors[1], j, c->columns[k]);
      ((double *)c->values)[k] = sum;
    }
}

static cusparseStatus_t create(cusparseSpMatDescr_t *made, struct cusparseSpMatDescr a) {
  *made = malloc(sizeof a);
  if (*made) **made = a;
  return valid_if(*made);
}

/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#define TYPES                                                                                                \
  cusparseIndexType_t offset_type, cusparseIndexType_t column_type, cusparseIndexBase_t base,                \
      cudaDataType type
#define PRODUCT                                                                                              \
  cusparseHandle_t handle, cusparseOperation_t op, const void *alpha, cusparseConstSpMatDescr_t matrix,      \
      cusparseConstDnVecDescr_t x, const void *beta, cusparseDnVecDescr_t y, cudaDataType type,              \
      cusparseSpMVAlg_t algorithm

const char *cusparseGetErrorString(cusparseStatus_t status) { return "invalid value"; }
cusparseStatus_t cusparseCreate(cusparseHandle_t *handle) { return valid_if(!has_fault("start")); }
cusparseStatus_t cusparseDestroy(cusparseHandle_t handle) { return CUSPARSE_STATUS_SUCCESS; }

cusparseStatus_t cusparseGetVersion(cusparseHandle_t handle, int *version) {
  *version = CUSPARSE_VERSION;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseSetStream(cusparseHandle_t handle, cudaStream_t stream) {
  current_stream = stream;
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateCsr(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols, int64_t nnz,
                                   void *offsets, void *columns, void *values, TYPES) {
  return create(
      a, (struct cusparseSpMatDescr){rows, 1, .offsets = offsets, .columns = columns, .values = values});
}

cusparseStatus_t cusparseCreateSlicedEll(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols, int64_t nnz,
                                         int64_t slots, int64_t slice, void *offsets, void *columns,
                                         void *values, TYPES) {
  return create(a, (struct cusparseSpMatDescr){rows, slice, true, .offsets = offsets, .columns = columns,
                                               .values = values});
}

cusparseStatus_t cusparseCreateBsr(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols, int64_t blocks,
                                   int64_t height, int64_t width, void *offsets, void *columns, void *values,
                                   TYPES, cusparseOrder_t order) {
  return create(a, (struct cusparseSpMatDescr){rows * height, width, .offsets = offsets, .columns = columns,
                                               .values = values});
}

cusparseStatus_t cusparseDestroySpMat(cusparseConstSpMatDescr_t a) {
  free((void *)a);
  return CUSPARSE_STATUS_SUCCESS;
}

cusparseStatus_t cusparseCreateDnVec(cusparseDnVecDescr_t *vector, int64_t size, void *values,
                                     cudaDataType type) {
  *vector = values;
  return valid_if(type == CUDA_R_64F);
}

cusparseStatus_t cusparseDestroyDnVec(cusparseConstDnVecDescr_t vector) { return CUSPARSE_STATUS_SUCCESS; }

cusparseStatus_t cusparseSpMV_bufferSize(PRODUCT, size_t *bytes) {
  *bytes = 0;
  return valid_if(*(const double *)alpha == 1 && *(const double *)beta == 0);
}

cusparseStatus_t cusparseSpMV_preprocess(PRODUCT, void *buffer) {
  ((cusparseSpMatDescr_t)matrix)->preprocessed = true;
  return valid_if(buffer);
}

/* CSR that could have been preprocessed, and has not, would be a weakened peer. */
cusparseStatus_t cusparseSpMV(PRODUCT, void *buffer) {
  cusparseSpMatDescr_t a = (cusparseSpMatDescr_t)matrix;
  a->x = (const double *)x;
  a->y = (double *)y;
  return valid_if((a->size > 1 || a->preprocessed || CUSPARSE_VERSION < 12300) &&
                  cuLaunchHostFunc(current_stream, multiply, a) == CUDA_SUCCESS);
}

cusparseStatus_t cusparseCreateDnMat(cusparseDnMatDescr_t *x, int64_t rows, int64_t cols, int64_t ld,
                                     void *values, cudaDataType type, cusparseOrder_t order) {
  const bool by_rows = order == CUSPARSE_ORDER_ROW;
  *x = malloc(sizeof **x);
  if (*x)
    **x = (struct cusparseDnMatDescr){{rows, cols}, {by_rows ? ld : 1, by_rows ? 1 : ld}, values, false};
  return valid_if(*x && type == CUDA_R_64F && ld >= (by_rows ? cols : rows));
}

cusparseStatus_t cusparseDestroyDnMat(cusparseConstDnMatDescr_t x) {
  free((void *)x);
  return CUSPARSE_STATUS_SUCCESS;
}

#define SAMPLING                                                                                             \
  cusparseHandle_t handle, cusparseOperation_t op_a, cusparseOperation_t op_b, const void *alpha,            \
      cusparseConstDnMatDescr_t a, cusparseConstDnMatDescr_t b, const void *beta, cusparseSpMatDescr_t c,    \
      cudaDataType type, cusparseSDDMMAlg_t algorithm

cusparseStatus_t cusparseSDDMM_bufferSize(SAMPLING, size_t *bytes) {
  *bytes = 0;
  return valid_if(*(const double *)alpha == 1 && *(const double *)beta == 0 && a->size[0] == c->rows &&
                  a->size[1] == b->size[op_b != CUSPARSE_OPERATION_NON_TRANSPOSE]);
}

cusparseStatus_t cusparseSDDMM_preprocess(SAMPLING, void *buffer) {
  c->preprocessed = true;
  return valid_if(buffer);
}

cusparseStatus_t cusparseSDDMM(SAMPLING, void *buffer) {
  c->factors[0] = a;
  c->factors[1] = b;
  ((cusparseDnMatDescr_t)b)->transposed = op_b != CUSPARSE_OPERATION_NON_TRANSPOSE;
  return valid_if(c->preprocessed && cuLaunchHostFunc(current_stream, sample, c) == CUDA_SUCCESS);
}

/* The tool looks these up, and here they have nothing to offer. */
#define BLOCK_PRODUCT                                                                                        \
  cusparseHandle_t handle, cusparseOperation_t op, cusparseOperation_t op_x, const void *alpha,              \
      cusparseConstSpMatDescr_t matrix, cusparseConstDnMatDescr_t x, const void *beta,                       \
      cusparseDnMatDescr_t y, cudaDataType type, cusparseSpMMAlg_t algorithm
cusparseStatus_t cusparseSpMM_bufferSize(BLOCK_PRODUCT, size_t *bytes) { return valid_if(false); }
cusparseStatus_t cusparseSpMM_preprocess(BLOCK_PRODUCT, void *buffer) { return valid_if(false); }
cusparseStatus_t cusparseSpMM(BLOCK_PRODUCT, void *buffer) { return valid_if(false); }

cusparseStatus_t cusparseCreateCoo(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols, int64_t nnz,
                                   void *row_indices, void *columns, void *values,
                                   cusparseIndexType_t index_type, cusparseIndexBase_t base,
                                   cudaDataType type) {
  return valid_if(false);
}
/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
