/* The matrix routines, from whichever CBLAS is installed. It is opened at first use, because OpenBLAS starts
 * threads when it is loaded. CBLAS's interface is fixed, so its header is not needed either. */
#include <inttypes.h>
#include <omp.h>

#include "base/library.h"
#include "base/threads.h"
#include "cpu/dense/dense.h"

enum { COLUMN_MAJOR = 102, NO_TRANSPOSE = 111 };

/* A real routine takes alpha and beta by value, and a complex one by address. */
#define ROUTINES(scalar)                                                                                     \
  struct {                                                                                                   \
    void (*gemv)(int order, int op, int m, int n, scalar alpha, const void *a, int lda, const void *x,       \
                 int incx, scalar beta, void *y, int incy);                                                  \
    void (*ger[2])(int order, int m, int n, scalar alpha, const void *x, int incx, const void *y, int incy,  \
                   void *a, int lda);                                                                        \
    void (*gemm)(int order, int op_a, int op_b, int m, int n, int k, scalar alpha, const void *a, int lda,   \
                 const void *b, int ldb, scalar beta, void *c, int ldc);                                     \
  }
static ROUTINES(float) s;
static ROUTINES(double) d;
static ROUTINES(const void *) c, z;

static const library_symbol symbols[] = {
    {"cblas_sgemv", &s.gemv},   {"cblas_sger", &s.ger[0]},  {"cblas_sgemm", &s.gemm},
    {"cblas_dgemv", &d.gemv},   {"cblas_dger", &d.ger[0]},  {"cblas_dgemm", &d.gemm},
    {"cblas_cgemv", &c.gemv},   {"cblas_cgeru", &c.ger[0]}, {"cblas_cgerc", &c.ger[1]},
    {"cblas_cgemm", &c.gemm},   {"cblas_zgemv", &z.gemv},   {"cblas_zgeru", &z.ger[0]},
    {"cblas_zgerc", &z.ger[1]}, {"cblas_zgemm", &z.gemm}};

static optional_library cblas = {.title = "a CBLAS library such as OpenBLAS",
                                 .files = {"libopenblas.so.0", "libcblas.so.3", "libblas.so.3"},
                                 .symbols = symbols,
                                 .symbol_count = sizeof symbols / sizeof *symbols};

/* Not only must each size fit: CBLAS also multiplies a vector's length by its increment in an int. */
bool cblas_fits(const matrix_work *work) {
  const int64_t longest = work->routine == DENSE_GEMM ? 1 : work->m + work->n + work->k;
  const int64_t steps[] = {work->routine == DENSE_GEMV ? 1 : work->a.stride, work->b.stride,
                           work->routine == DENSE_GER ? 1 : work->c.stride};
  for (int i = 0; i < 3; i++)
    if (imaxabs(steps[i]) > INT32_MAX / longest) return false;
  return blas_can_do(work) &&
         (work->m | work->n | work->k | imaxabs(work->a.stride) | imaxabs(work->c.stride)) <= INT32_MAX;
}

/* One call in any precision. ARGUMENTS(alpha, beta) lists its arguments. */
#define CALL(routine, ARGUMENTS)                                                                             \
  (work->type == WEFT_F32   ? s.routine(ARGUMENTS(alpha.floats[0], beta.floats[0]))                          \
   : work->type == WEFT_F64 ? d.routine(ARGUMENTS(alpha.doubles[0], beta.doubles[0]))                        \
                            : (work->type == WEFT_CF32 ? c : z).routine(ARGUMENTS(&alpha, &beta)))

static void run_item(const matrix_work *work, int64_t item) {
  const blas_scalar alpha = as_blas_scalar(work->type, work->alpha),
                    beta = as_blas_scalar(work->type, work->beta);
  const void *left = batch_item(work, &work->a, item), *right = batch_item(work, &work->b, item);
  void *out = batch_item(work, &work->c, item);
  const int m = (int)work->m, n = (int)work->n, k = (int)work->k;
  const int a_stride = (int)work->a.stride, b_stride = (int)work->b.stride, c_stride = (int)work->c.stride;
  /* CBLAS numbers its transposes in the order of weft_op. */
  const int op_a = NO_TRANSPOSE + (int)work->a.op, op_b = NO_TRANSPOSE + (int)work->b.op;
  const int rows = op_a == NO_TRANSPOSE ? m : k, cols = op_a == NO_TRANSPOSE ? k : m;
#define GEMV(alpha, beta)                                                                                    \
  COLUMN_MAJOR, op_a, rows, cols, alpha, left, a_stride, right, b_stride, beta, out, c_stride
#define GER(alpha, beta) COLUMN_MAJOR, m, n, alpha, left, a_stride, right, b_stride, out, c_stride
#define GEMM(alpha, beta)                                                                                    \
  COLUMN_MAJOR, op_a, op_b, m, n, k, alpha, left, a_stride, right, b_stride, beta, out, c_stride
  switch (work->routine) {
  case DENSE_GEMV: CALL(gemv, GEMV); break;
  case DENSE_GER: CALL(ger[work->b.conjugate], GER); break;
  case DENSE_GEMM: CALL(gemm, GEMM); break;
  }
}

weft_status cblas_run(const matrix_work *work) {
  TRY(library_open(&cblas));
  const int usual = omp_get_max_threads(), threads = threads_if(true); /* the library may use OpenMP too */
  if (threads != usual) omp_set_num_threads(threads);
  for (int64_t item = 0; item < work->count; item++) run_item(work, item);
  if (threads != usual) omp_set_num_threads(usual);
  return WEFT_OK;
}
