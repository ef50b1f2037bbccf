/* gemv, ger and gemm, single and batched. Each is checked as C = alpha op(A) op(B) + beta C by one plain
 * loop. */
#include <math.h>

#include "arrays.h"

typedef enum { GEMV, GER, GEMM } routine;
typedef enum { SINGLE, STRIDED, POINTERS } batching;

typedef struct {
  routine routine;
  batching batching;
  weft_type type;
  weft_order order;
  weft_op op_a, op_b;
  int64_t m, n, k, count;
  int64_t gap, increment; /* of the matrices, and of the vectors */
  number alpha, beta;
} trial;

/* The items of one operand: matrices of `shape`, or vectors if `increment` is set. */
typedef struct {
  array data;
  shape shape;
  weft_op op;
  int64_t length, increment, step, stride;
  weft_vector *addresses;
  weft_batch batch;
} operand;

static bool transposes(weft_op op) { return op == WEFT_OP_TRANSPOSE || op == WEFT_OP_ADJOINT; }

static operand operand_new(const trial *t, weft_op op, int64_t rows, int64_t cols, int64_t increment) {
  operand o = {.op = op, .length = rows * cols, .increment = increment};
  o.shape = shape_of(t->order, transposes(op) ? cols : rows, transposes(op) ? rows : cols, t->gap);
  const int64_t size = increment ? strided_size(o.length, increment) : o.shape.size;
  o.step = increment ? increment : o.shape.ld;
  o.stride = size + t->gap;
  o.data = array_new(t->type, (t->count - 1) * o.stride + size);
  o.batch = (weft_batch){.vector = o.data.vector, .stride = o.stride};
  if (t->batching != POINTERS) return o;
  int64_t *addresses = test_allocate(t->count, sizeof *addresses);
  for (int64_t i = 0; i < t->count; i++) /* backwards, which no stride can be */
    addresses[t->count - 1 - i] =
        (intptr_t)weft_vector_data(o.data.vector) + i * o.stride * (int64_t)weft_type_size(t->type);
  CHECK_OK(weft_vector_create(engine, WEFT_I64, t->count, addresses, &o.addresses));
  o.batch = (weft_batch){.vector = o.addresses, .pointee = t->type};
  free(addresses);
  return o;
}

static number *element(const operand *o, int64_t item, int64_t i, int64_t j) {
  number *first = o->data.expected + item * o->stride;
  if (o->increment) return first + strided(i + j, o->length, o->increment);
  return first + (transposes(o->op) ? at(&o->shape, j, i) : at(&o->shape, i, j));
}

static number value(const operand *o, int64_t item, int64_t i, int64_t j) {
  const number stored = *element(o, item, i, j);
  return o->op == WEFT_OP_ADJOINT || o->op == WEFT_OP_CONJUGATE ? conj(stored) : stored;
}

static weft_status call(const trial *t, const operand *a, const operand *b, const operand *c) {
  const scalar alpha = scalar_of(t->type, t->alpha), beta = scalar_of(t->type, t->beta);
  const weft_vector *av = a->data.vector, *bv = b->data.vector;
  weft_vector *cv = c->data.vector;
  const int64_t rows = a->shape.rows, cols = a->shape.cols;
  if (t->routine == GEMV)
    return t->batching ? weft_gemv_batched(engine, t->order, t->op_a, rows, cols, &alpha, &a->batch, a->step,
                                           &b->batch, b->step, &beta, &c->batch, c->step, t->count)
                       : weft_gemv(engine, t->order, t->op_a, rows, cols, &alpha, av, a->step, bv, b->step,
                                   &beta, cv, c->step);
  if (t->routine == GER)
    return t->batching ? weft_ger_batched(engine, t->order, t->op_b, t->m, t->n, &alpha, &a->batch, a->step,
                                          &b->batch, b->step, &c->batch, c->step, t->count)
                       : weft_ger(engine, t->order, t->op_b, t->m, t->n, &alpha, av, a->step, bv, b->step, cv,
                                  c->step);
  return t->batching
             ? weft_gemm_batched(engine, t->order, t->op_a, t->op_b, t->m, t->n, t->k, &alpha, &a->batch,
                                 a->step, &b->batch, b->step, &beta, &c->batch, c->step, t->count)
             : weft_gemm(engine, t->order, t->op_a, t->op_b, t->m, t->n, t->k, &alpha, av, a->step, bv,
                         b->step, &beta, cv, c->step);
}

static void expect(const trial *t, const operand *a, const operand *b, const operand *c) {
  const number alpha = rounded(t->type, t->alpha), beta = rounded(t->type, t->beta);
  for (int64_t item = 0; item < t->count; item++)
    for (int64_t i = 0; i < t->m; i++)
      for (int64_t j = 0; j < t->n; j++) {
        number sum = 0, *out = element(c, item, i, j);
        for (int64_t l = 0; alpha != 0 && l < t->k; l++) sum += value(a, item, i, l) * value(b, item, l, j);
        *out = alpha * sum + (beta != 0 ? beta * *out : 0);
      }
}

/* What must not be read is NaN. */
static void run(const trial *t) {
  check_context("routine %d, batching %d, %s, order %d, ops %d %d, %ld x %ld x %ld, gap %ld, increment %ld",
                t->routine, t->batching, weft_type_name(t->type), t->order, t->op_a, t->op_b, (long)t->m,
                (long)t->n, (long)t->k, (long)t->gap, (long)t->increment);
  operand all[] = {operand_new(t, t->op_a, t->m, t->k, t->routine == GER ? t->increment : 0),
                   operand_new(t, t->op_b, t->k, t->n, t->routine == GEMM ? 0 : 2 * t->increment - 1),
                   operand_new(t, WEFT_OP_NONE, t->m, t->n, t->routine == GEMV ? t->increment : 0)};
  if (t->alpha == 0) array_fill(&all[0].data, NAN);
  if (t->beta == 0) array_fill(&all[2].data, NAN);
  CHECK_OK(call(t, &all[0], &all[1], &all[2]));
  expect(t, &all[0], &all[1], &all[2]);
  for (int i = 0; i < 3; i++) {
    array_finish(&all[i].data);
    weft_vector_destroy(all[i].addresses);
  }
}

static bool takes_ops(routine r, int op_a, int op_b) {
  if (r == GEMV) return op_b == WEFT_OP_NONE;
  if (r == GER) return op_a == WEFT_OP_NONE && transposes(op_b);
  return op_a != WEFT_OP_CONJUGATE && op_b != WEFT_OP_CONJUGATE;
}

/* Every precision, order and op. Gaps, increments, beta and the kind of batch take turns. */
static void run_all(routine r, bool batched, int64_t m, int64_t n, int64_t k, number alpha) {
  static const int64_t increments[] = {1, 2, -1, 1, 3};
  static int turn;
  EACH_PRECISION(type) {
    EACH_ORDER(order) {
      for (int ops = 0; ops < 16; ops++) {
        if (!takes_ops(r, ops / 4, ops % 4)) continue;
        turn++;
        const number beta = r == GER ? 1 : turn % 7 < 2 ? 0 : turn % 7 == 2 ? 1 : -1 + 2 * I;
        run(&(trial){.routine = r,
                     .batching = batched ? STRIDED + turn % 11 % 2 : SINGLE,
                     .type = type,
                     .order = order,
                     .op_a = ops / 4,
                     .op_b = ops % 4,
                     .m = m,
                     .n = n,
                     .k = k,
                     .count = batched ? 11 : 1,
                     .gap = turn % 3,
                     .increment = increments[turn % 5],
                     .alpha = alpha,
                     .beta = beta});
      }
    }
  }
}

static const number ALPHA = 2 - I;

TEST(gemv) {
  NEEDS_CUBLAS();
  for (int round = 0; round < 5; round++) run_all(GEMV, false, 5, 1, 7, ALPHA);
  run_all(GEMV, false, 1, 1, 300, ALPHA);
  run_all(GEMV, false, 130, 1, 70, ALPHA);
}

TEST(ger) {
  NEEDS_CUBLAS();
  for (int round = 0; round < 5; round++) run_all(GER, false, 5, 7, 1, ALPHA);
  run_all(GER, false, 70, 1, 1, ALPHA);
}

TEST(gemm) {
  NEEDS_CUBLAS();
  run_all(GEMM, false, 5, 7, 3, ALPHA);
  run_all(GEMM, false, 1, 9, 1, ALPHA);
  run_all(GEMM, false, 40, 33, 20, ALPHA);
}

TEST(batched_gemv_of_small_matrices) {
  static const int sizes[][2] = {{1, 1}, {4, 4},  {3, 5},  {8, 8},   {9, 2},
                                 {6, 9}, {7, 17}, {5, 23}, {31, 16}, {32, 32}};
  for (size_t i = 0; i < COUNT(sizes); i++) run_all(GEMV, true, sizes[i][0], 1, sizes[i][1], ALPHA);
}

TEST(batched_gemv_of_larger_matrices) {
  NEEDS_CUBLAS();
  run_all(GEMV, true, 33, 1, 5, ALPHA);
  run_all(GEMV, true, 20, 1, 70, ALPHA);
}

TEST(batched_ger) {
  run_all(GER, true, 4, 4, 1, ALPHA);
  run_all(GER, true, 13, 37, 1, ALPHA);
}

TEST(batched_gemm) {
  NEEDS_CUBLAS();
  run_all(GEMM, true, 4, 4, 4, ALPHA);
  run_all(GEMM, true, 5, 9, 7, ALPHA);
  run(&(trial){GEMM, POINTERS, WEFT_F64, .m = 40, .n = 33, .k = 35, .count = 2, .alpha = 1});
}

TEST(zero_alpha_and_empty_sums_leave_beta_c) {
  for (int batched = 0; batched < 2; batched++) {
    run_all(GEMV, batched, 5, 1, 3, 0);
    run_all(GER, batched, 5, 3, 1, 0);
    run_all(GEMV, batched, 5, 1, 0, ALPHA);
    run_all(GEMM, batched, 3, 4, 0, ALPHA);
    run_all(GEMM, batched, 0, 4, 2, ALPHA);
  }
}

TEST(one_matrix_may_serve_a_whole_batch) {
  array a = array_new(WEFT_F64, 6), x = array_new(WEFT_F64, 30), y = array_new(WEFT_F64, 20);
  CHECK_OK(weft_gemv_batched(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, 2, 3, &(double){1},
                             &(weft_batch){.vector = a.vector}, 3,
                             &(weft_batch){.vector = x.vector, .stride = 3}, 1, &(double){1},
                             &(weft_batch){.vector = y.vector, .stride = 2}, 1, 10));
  for (int i = 0; i < 20; i++)
    for (int j = 0; j < 3; j++) y.expected[i] += a.expected[i % 2 * 3 + j] * x.expected[i / 2 * 3 + j];
  array_finish(&a);
  array_finish(&x);
  array_finish(&y);
}

/* On a GPU a call may start before the last has ended. Each of these rotates what the last one wrote. */
static void rotate_in_a_chain(weft_order order, int64_t n) {
  enum { ITEMS = 100, STEPS = 41 };
  const shape s = shape_of(order, n, n, 0);
  array a = array_new(WEFT_F64, s.size);
  array v[2] = {array_new(WEFT_F64, ITEMS * n), array_new(WEFT_F64, ITEMS * n)};
  array_fill(&a, 0);
  for (int64_t i = 0; i < n; i++) a.expected[at(&s, i, (i + 1) % n)] = 1;
  array_upload(&a);
  for (int step = 0; step < STEPS; step++)
    CHECK_OK(weft_gemv_batched(engine, order, WEFT_OP_NONE, n, n, &(double){1},
                               &(weft_batch){.vector = a.vector}, s.ld,
                               &(weft_batch){.vector = v[step % 2].vector, .stride = n}, 1, &(double){0},
                               &(weft_batch){.vector = v[1 - step % 2].vector, .stride = n}, 1, ITEMS));
  for (int step = 0; step < STEPS; step++)
    for (int64_t i = 0; i < ITEMS * n; i++)
      v[1 - step % 2].expected[i] = v[step % 2].expected[i - i % n + (i + 1) % n];
  array_finish(&a);
  array_finish(&v[0]);
  array_finish(&v[1]);
}

TEST(batched_gemv_sees_what_the_last_call_wrote) {
  EACH_ORDER(order) {
    rotate_in_a_chain(order, 8);
    rotate_in_a_chain(order, 10);
  }
}

static weft_status gemv_4x4(weft_batch a, int64_t lda, weft_batch y, int64_t count) {
  const double one = 1;
  return weft_gemv_batched(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, 4, 4, &one, &a, lda, &a, 1, &one, &y, 1,
                           count);
}

TEST(bad_products_change_nothing) {
  array a = array_new(WEFT_F64, 32), y = array_new(WEFT_F64, 8), addresses = array_new(WEFT_I64, 2);
  const weft_batch as = {.vector = a.vector, .stride = 16}, ys = {.vector = y.vector, .stride = 4};
  const weft_batch pointers = {.vector = addresses.vector, .pointee = WEFT_F64};
  const double one = 1;
  const weft_status wrong = WEFT_ERROR_ARGUMENT;
  CHECK_FAILS(gemv_4x4(as, 4, ys, 3), wrong, "a has 32 elements, and the call needs 48");
  CHECK_FAILS(gemv_4x4(as, 3, ys, 2), wrong, "leading dimension");
  CHECK_FAILS(gemv_4x4(as, 4, ys, -1), wrong, "count");
  CHECK_FAILS(gemv_4x4(as, 4, as, 2), wrong, "y overlaps a");
  CHECK_FAILS(gemv_4x4(as, 4, (weft_batch){.vector = y.vector, .stride = 3}, 2), wrong, "items of y overlap");
  CHECK_FAILS(gemv_4x4(as, 4, pointers, 2), wrong, "mixes");
  CHECK_FAILS(gemv_4x4(pointers, 4, pointers, 3), wrong, "a has 2 elements");
  CHECK_FAILS(gemv_4x4((weft_batch){.vector = a.vector, .pointee = WEFT_F64}, 4, pointers, 2), wrong,
              "WEFT_I64");
  CHECK_FAILS(gemv_4x4((weft_batch){.vector = a.vector, .reserved = {1}}, 4, ys, 2), wrong, "reserved");
  CHECK_OK(gemv_4x4(as, 4, ys, 0));
  CHECK_FAILS(
      weft_ger(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, 2, 2, &one, y.vector, 1, y.vector, 1, a.vector, 2),
      wrong, "op");
  CHECK_FAILS(weft_gemv(engine, (weft_order)101, WEFT_OP_NONE, 2, 2, &one, a.vector, 2, a.vector, 1, &one,
                        y.vector, 1),
              wrong, "order");
  CHECK_FAILS(weft_gemv(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, 2, 2, &one, a.vector, 2, a.vector, 1, NULL,
                        y.vector, 1),
              wrong, "beta");
  CHECK_FAILS(weft_gemm(engine, WEFT_ROW_MAJOR, WEFT_OP_CONJUGATE, WEFT_OP_NONE, 2, 2, 2, &one, a.vector, 2,
                        a.vector, 2, &one, y.vector, 2),
              WEFT_ERROR_UNSUPPORTED, "WEFT_OP_CONJUGATE");
  array_finish(&a);
  array_finish(&y);
  array_finish(&addresses);
}

/* The one element of each vector is all that a huge increment reaches. */
TEST(increments_may_pass_32_bits) {
  NEEDS_CUBLAS();
  const int64_t huge = INT64_C(1) << 32;
  array a = array_new(WEFT_F64, 1), x = array_new(WEFT_F64, 1), y = array_new(WEFT_F64, 1);
  CHECK_OK(weft_gemv(engine, WEFT_ROW_MAJOR, WEFT_OP_NONE, 1, 1, &(double){1}, a.vector, huge, x.vector, huge,
                     &(double){1}, y.vector, huge));
  y.expected[0] += a.expected[0] * x.expected[0];
  array_finish(&a);
  array_finish(&x);
  array_finish(&y);
}
