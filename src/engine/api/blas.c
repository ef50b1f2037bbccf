#include <inttypes.h>

#include "api/arguments.h"
#include "api/operands.h"

static weft_status check_precision(weft_type type) {
  if (precision_of(type)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the vectors are %s, and this call takes floating point",
              weft_type_name(type));
}

/* A routine of one vector is given it twice. */
static weft_status run_vectors(weft_engine *engine, vector_work work, const weft_vector *x, int64_t incx,
                               const weft_vector *y, int64_t incy) {
  operand_rules rules = {.engine = engine, .count = 1};
  operand first, second;
  const bool reduces = work.routine == DENSE_DOT || work.routine == DENSE_DOTC || work.routine == DENSE_NRM2;
  TRY(check_not_negative("n", work.n));
  TRY(column_operand(&rules, "x", ALONE(x), work.n, incx, &first));
  TRY(column_operand(&rules, "y", ALONE(y), work.n, incy, &second));
  work.type = rules.type;
  work.x = first.view;
  work.y = second.view;
  if (work.routine != DENSE_COPY) {
    TRY(check_precision(work.type));
    TRY(check_scalar(engine, reduces ? "result" : "alpha", reduces ? work.result : work.alpha,
                     result_type(&work)));
  }
  const bool in_place = first.low == second.low && incx == incy;
  if (!reduces && !in_place) TRY(check_no_overlap(&second, &first));
  if ((!reduces && work.n == 0) || (in_place && work.routine == DENSE_COPY)) return WEFT_OK;
  return engine->device.table->dense->vectors(engine->backend, &work);
}

/* Direction means nothing to a routine of one vector, though BLAS then does nothing. */
static int64_t forwards(int64_t increment) { return increment > INT64_MIN ? imaxabs(increment) : increment; }

weft_status weft_copy(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx, weft_vector *y,
                      int64_t incy) {
  return run_vectors(engine, (vector_work){.routine = DENSE_COPY, .n = n}, x, incx, y, incy);
}

weft_status weft_scal(weft_engine *engine, int64_t n, const void *alpha, weft_vector *x, int64_t incx) {
  const vector_work work = {.routine = DENSE_SCAL, .n = n, .alpha = alpha};
  return run_vectors(engine, work, x, forwards(incx), x, forwards(incx));
}

weft_status weft_axpy(weft_engine *engine, int64_t n, const void *alpha, const weft_vector *x, int64_t incx,
                      weft_vector *y, int64_t incy) {
  return run_vectors(engine, (vector_work){.routine = DENSE_AXPY, .n = n, .alpha = alpha}, x, incx, y, incy);
}

weft_status weft_dot(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx, const weft_vector *y,
                     int64_t incy, void *result) {
  return run_vectors(engine, (vector_work){.routine = DENSE_DOT, .n = n, .result = result}, x, incx, y, incy);
}

weft_status weft_dotc(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx,
                      const weft_vector *y, int64_t incy, void *result) {
  return run_vectors(engine, (vector_work){.routine = DENSE_DOTC, .n = n, .result = result}, x, incx, y,
                     incy);
}

weft_status weft_nrm2(weft_engine *engine, int64_t n, const weft_vector *x, int64_t incx, void *result) {
  const vector_work work = {.routine = DENSE_NRM2, .n = n, .result = result};
  return run_vectors(engine, work, x, forwards(incx), x, forwards(incx));
}

/* A product in the making. */
typedef struct {
  operand_rules rules;
  matrix_work work;
  operand a, b, c;
} product_call;

static weft_status begin(product_call *call, weft_engine *engine, matrix_routine routine,
                         const int64_t *count, int64_t m, int64_t n) {
  *call = (product_call){.rules = {.engine = engine, .count = count ? *count : 1},
                         .work = {.routine = routine, .m = m, .n = n, .batched = count != NULL}};
  TRY(check_not_negative("count", call->rules.count));
  TRY(NOT_NEGATIVE(m));
  return NOT_NEGATIVE(n);
}

static weft_status read_scalar(const char *name, weft_type type, const void *scalar, double parts[2]) {
  const precision *p = precision_of(type);
  TRY(check_array(name, scalar, true, type_alignment(type)));
  TRY(check_on_host(name, scalar));
  for (int i = 0; i < p->parts; i++) parts[i] = part_at(scalar, type, i);
  return WEFT_OK;
}

/* The same product as c^T = op(b)^T op(a)^T. */
static void transpose_all(matrix_work *work) {
  const matrix_work before = *work;
  work->m = before.n;
  work->n = before.m;
  work->a = transposed(before.b);
  work->b = transposed(before.a);
  work->c = transposed(before.c);
}

/* BLAS wants a column-major c. What its gemv and ger cannot conjugate, its gemm can, with a vector as a
 * matrix of one row whose leading dimension is the increment. */
static void put_in_blas_terms(matrix_work *work) {
  if (work->routine != DENSE_GEMV && work->c.op == WEFT_OP_TRANSPOSE) transpose_all(work);
  if (work->batched || work->k == 0 || blas_can_do(work)) return;
  if (work->a.stride < 0 || work->b.stride < 0 || work->c.stride < 0) return;
  if (work->routine == DENSE_GEMV) transpose_all(work);
  work->routine = DENSE_GEMM;
}

static weft_status run_product(product_call *call, const void *alpha, const void *beta) {
  const operand_rules *rules = &call->rules;
  matrix_work *work = &call->work;
  TRY(check_precision(rules->type));
  TRY(read_scalar("alpha", rules->type, alpha, work->alpha));
  if (work->routine != DENSE_GER) TRY(read_scalar("beta", rules->type, beta, work->beta));
  if (work->m == 0 || work->n == 0 || rules->count == 0) return WEFT_OK;
  TRY(check_no_overlap(&call->c, &call->a));
  TRY(check_no_overlap(&call->c, &call->b));
  if (rules->count > 1 && !rules->by_pointers &&
      call->c.view.item_stride < (call->c.gapless ? call->c.span : 1))
    return FAIL(WEFT_ERROR_ARGUMENT, "the items of %s overlap: its stride is %" PRId64, call->c.name,
                call->c.view.item_stride);
  if (scalar_is_zero(rules->type, alpha)) work->k = 0;
  work->type = rules->type;
  work->count = rules->count;
  work->by_pointers = rules->by_pointers;
  work->a = call->a.view;
  work->b = call->b.view;
  work->c = call->c.view;
  put_in_blas_terms(work);
  return rules->engine->device.table->dense->matrices(rules->engine->backend, work);
}

/* In these three, `count` is NULL unless the call is batched. */
static weft_status gemv(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                        const void *alpha, const weft_batch *a, int64_t lda, const weft_batch *x,
                        int64_t incx, const void *beta, const weft_batch *y, int64_t incy,
                        const int64_t *count) {
  product_call call;
  TRY(begin(&call, engine, DENSE_GEMV, count, m, n));
  const bool transpose = op == WEFT_OP_TRANSPOSE || op == WEFT_OP_ADJOINT;
  call.work.m = transpose ? n : m;
  call.work.k = transpose ? m : n;
  call.work.n = 1;
  TRY(matrix_operand(&call.rules, "a", a, order, op, call.work.m, call.work.k, lda, &call.a));
  TRY(column_operand(&call.rules, "x", x, call.work.k, incx, &call.b));
  TRY(column_operand(&call.rules, "y", y, call.work.m, incy, &call.c));
  return run_product(&call, alpha, beta);
}

static weft_status ger(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                       const void *alpha, const weft_batch *x, int64_t incx, const weft_batch *y,
                       int64_t incy, const weft_batch *a, int64_t lda, const int64_t *count) {
  product_call call;
  TRY(begin(&call, engine, DENSE_GER, count, m, n));
  if (op != WEFT_OP_TRANSPOSE && op != WEFT_OP_ADJOINT)
    return FAIL(WEFT_ERROR_ARGUMENT, "op is %d, not WEFT_OP_TRANSPOSE or WEFT_OP_ADJOINT", (int)op);
  call.work.k = 1;
  call.work.beta[0] = 1;
  TRY(column_operand(&call.rules, "x", x, m, incx, &call.a));
  TRY(column_operand(&call.rules, "y", y, n, incy, &call.b));
  TRY(matrix_operand(&call.rules, "a", a, order, WEFT_OP_NONE, m, n, lda, &call.c));
  call.b.view = transposed(call.b.view);
  if (op == WEFT_OP_ADJOINT && is_complex_type(call.rules.type)) call.b.view = conjugated(call.b.view);
  return run_product(&call, alpha, NULL);
}

static weft_status gemm(weft_engine *engine, weft_order order, weft_op op_a, weft_op op_b, int64_t m,
                        int64_t n, int64_t k, const void *alpha, const weft_batch *a, int64_t lda,
                        const weft_batch *b, int64_t ldb, const void *beta, const weft_batch *c, int64_t ldc,
                        const int64_t *count) {
  product_call call;
  TRY(begin(&call, engine, DENSE_GEMM, count, m, n));
  TRY(NOT_NEGATIVE(k));
  if (op_a == WEFT_OP_CONJUGATE || op_b == WEFT_OP_CONJUGATE)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "gemm does not take WEFT_OP_CONJUGATE");
  call.work.k = k;
  TRY(matrix_operand(&call.rules, "a", a, order, op_a, m, k, lda, &call.a));
  TRY(matrix_operand(&call.rules, "b", b, order, op_b, k, n, ldb, &call.b));
  TRY(matrix_operand(&call.rules, "c", c, order, WEFT_OP_NONE, m, n, ldc, &call.c));
  return run_product(&call, alpha, beta);
}

weft_status weft_gemv(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                      const void *alpha, const weft_vector *a, int64_t lda, const weft_vector *x,
                      int64_t incx, const void *beta, weft_vector *y, int64_t incy) {
  return gemv(engine, order, op, m, n, alpha, ALONE(a), lda, ALONE(x), incx, beta, ALONE(y), incy, NULL);
}

weft_status weft_ger(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                     const void *alpha, const weft_vector *x, int64_t incx, const weft_vector *y,
                     int64_t incy, weft_vector *a, int64_t lda) {
  return ger(engine, order, op, m, n, alpha, ALONE(x), incx, ALONE(y), incy, ALONE(a), lda, NULL);
}

weft_status weft_gemm(weft_engine *engine, weft_order order, weft_op op_a, weft_op op_b, int64_t m, int64_t n,
                      int64_t k, const void *alpha, const weft_vector *a, int64_t lda, const weft_vector *b,
                      int64_t ldb, const void *beta, weft_vector *c, int64_t ldc) {
  return gemm(engine, order, op_a, op_b, m, n, k, alpha, ALONE(a), lda, ALONE(b), ldb, beta, ALONE(c), ldc,
              NULL);
}

weft_status weft_gemv_batched(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                              const void *alpha, const weft_batch *a, int64_t lda, const weft_batch *x,
                              int64_t incx, const void *beta, const weft_batch *y, int64_t incy,
                              int64_t count) {
  return gemv(engine, order, op, m, n, alpha, a, lda, x, incx, beta, y, incy, &count);
}

weft_status weft_ger_batched(weft_engine *engine, weft_order order, weft_op op, int64_t m, int64_t n,
                             const void *alpha, const weft_batch *x, int64_t incx, const weft_batch *y,
                             int64_t incy, const weft_batch *a, int64_t lda, int64_t count) {
  return ger(engine, order, op, m, n, alpha, x, incx, y, incy, a, lda, &count);
}

weft_status weft_gemm_batched(weft_engine *engine, weft_order order, weft_op op_a, weft_op op_b, int64_t m,
                              int64_t n, int64_t k, const void *alpha, const weft_batch *a, int64_t lda,
                              const weft_batch *b, int64_t ldb, const void *beta, const weft_batch *c,
                              int64_t ldc, int64_t count) {
  return gemm(engine, order, op_a, op_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, &count);
}
