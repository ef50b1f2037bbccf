/* What the API asks of a back end for dense work. The API has checked every size, type and range, and that
 * vectors are on the engine's device. Kernels take these structs as they are. */
#ifndef WEFT_BASE_DENSE_H
#define WEFT_BASE_DENSE_H

#include <weft/select.h>

#include "base/backend.h"
#include "base/precision.h"

/* A column-major matrix, or a batch of them. A vector is a matrix of one row, and transposed if it is a
 * column.
 */
typedef struct {
  /* As BLAS has it. `data` is the lowest address, or else a pointer array. */
  void *data;
  int64_t stride;      /* the increment, or the leading dimension */
  int64_t item_stride; /* between the items of a batch */
  weft_op op;

  /* As a loop has it: element (i, j) of op(item) is at first + i * row_stride + j * col_stride. */
  int64_t first, row_stride, col_stride;
  bool conjugate;
} dense_operand;

typedef enum { DENSE_COPY, DENSE_SCAL, DENSE_AXPY, DENSE_DOT, DENSE_DOTC, DENSE_NRM2 } vector_routine;

/* x and y are columns. scal and nrm2 have only x. `alpha` and `result` may be in the device's memory. */
typedef struct {
  vector_routine routine;
  weft_type type;
  int64_t n;
  const void *alpha;
  dense_operand x, y;
  void *result;
} vector_work;

typedef enum { DENSE_GEMV, DENSE_GER, DENSE_GEMM } matrix_routine;

/* c = alpha op(a) op(b) + beta c for each item, where c is m x n, and not empty, and op(a) is m x k. In gemv,
 * b and c are columns. In ger, a is a column and b a row. If alpha is zero, so is k. */
typedef struct {
  matrix_routine routine;
  weft_type type;
  int64_t m, n, k, count;
  bool batched, by_pointers;
  double alpha[2], beta[2];
  dense_operand a, b, c;
} matrix_work;

/* Row i of `out` is row indices[i] of `source`. */
typedef struct {
  int64_t rows, cols, count;
  int element_bytes;
  bool indices_are_64;
  const void *indices;
  dense_operand source, out;
  int64_t *bad_position;
} take_work;

/* The first maximum of each of a's rows, which are not empty. Either result may be NULL. */
typedef struct {
  weft_type type;
  bool by_magnitude;
  int64_t rows, cols;
  dense_operand a;
  void *maxima;
  int64_t *positions;
} maxima_work;

/* A hold on a device, which keeps its memory valid after the engine has gone. */
typedef struct backend_hold backend_hold;

typedef struct dense_backend {
  backend_hold *(*hold)(backend_engine *engine);
  /* Waits for work in flight and frees `block`, unless that is NULL, and lets the device go. */
  void (*let_go)(backend_hold *hold, void *block);

  /* These two are complete on return. `from` is host or device memory, or NULL for zeros. */
  weft_status (*allocate)(backend_engine *engine, size_t bytes, const void *from, void **block);
  weft_status (*transfer)(backend_engine *engine, void *to, const void *from, size_t bytes);

  weft_status (*vectors)(backend_engine *engine, const vector_work *work);
  weft_status (*matrices)(backend_engine *engine, const matrix_work *work);
  weft_status (*take)(backend_engine *engine, const take_work *work);
  weft_status (*maxima)(backend_engine *engine, const maxima_work *work);
} dense_backend;

/* The type of a norm. */
static inline weft_type real_type(weft_type type) {
  return type == WEFT_CF32 ? WEFT_F32 : type == WEFT_CF64 ? WEFT_F64 : type;
}

static inline weft_type result_type(const vector_work *work) {
  return work->routine == DENSE_NRM2 ? real_type(work->type) : work->type;
}

/* alpha or beta as BLAS takes it, in the work's own precision. */
typedef union {
  double doubles[2] __attribute__((aligned(16)));
  float floats[2];
} blas_scalar;

static inline blas_scalar as_blas_scalar(weft_type type, const double parts[2]) {
  blas_scalar narrowed = {{parts[0], parts[1]}};
  if (is_single_type(type))
    for (int i = 0; i < 2; i++) narrowed.floats[i] = (float)parts[i];
  return narrowed;
}

/* Whether BLAS has a call for the work and gives what Weft promises. Its gemv and ger cannot conjugate
 * their first operand as it lies, and gemv skips beta when a sum is empty. */
static inline bool blas_can_do(const matrix_work *work) {
  return work->k > 0 && work->a.op != WEFT_OP_CONJUGATE && !(work->routine == DENSE_GER && work->a.conjugate);
}

#endif
