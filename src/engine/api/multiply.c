#include <inttypes.h>
#include <weft/multiply.h>

#include "api/arguments.h"
#include "api/operands.h"
#include "cpu/csr/check.h"
#include "cpu/csr/reference.h"
#include "cpu/csr/sort.h"
#include "driver/pointer.h"
#include "matrix/encodings.h"

/* A call, with its defaults filled in. */
typedef struct {
  matrix_variant variant;
  int64_t rows, cols; /* of op(A) */
  product work;
} call;

static weft_type if_half(weft_type type) { return is_half_type(type) ? type : WEFT_TYPE_DEFAULT; }

static call call_for(weft_op op, weft_type type, int64_t rows, int64_t cols) {
  const bool swapped = op_transposes(op);
  return (call){
      .variant = variant_for(op, type), .rows = swapped ? cols : rows, .cols = swapped ? rows : cols};
}

/* `output` is what the caller knows work.y as. */
static weft_status check_pointers(const call *c, const char *output) {
  const product *work = &c->work;
  const weft_type type = c->variant.type;
  const size_t of_scalars = type_alignment(type), alignment = type_alignment(vector_type_of(work, type));
  TRY(check_array("alpha", work->alpha, true, of_scalars));
  TRY(check_array("beta", work->beta, true, of_scalars));
  TRY(check_array("x", work->x,
                  !work->x && c->cols > 0 && (work->alpha_on_device || !scalar_is_zero(type, work->alpha)),
                  alignment));
  TRY(check_array("y", work->y_in, false, alignment));
  return check_array(output, work->y, c->rows > 0, alignment);
}

static weft_status check_apart(const call *c, const char *name, const void *input, dense_runs read,
                               const char *output) {
  return check_runs_apart(vector_type_of(&c->work, c->variant.type), name, input, read, output, c->work.y,
                          runs_of(&c->work, c->rows, c->work.ldy));
}

static weft_status check_all_apart(const call *c, const char *output) {
  const product *work = &c->work;
  const int64_t elements = work->half_type ? 2 : 1; /* that a scalar is as long as */
  const dense_runs one = {1, elements, elements};
  if (work->y_in) TRY(check_apart(c, "y", work->y_in, runs_of(work, c->rows, work->ldy), output));
  if (work->alpha_on_device) TRY(check_apart(c, "alpha", work->alpha, one, output));
  if (work->beta_on_device) TRY(check_apart(c, "beta", work->beta, one, output));
  return check_apart(c, "x", work->x, runs_of(work, c->cols, work->ldx), output);
}

static weft_status check_vectors_on_host(const call *c, const char *output) {
  TRY(check_on_host("x", c->work.x));
  TRY(check_on_host("y", c->work.y_in));
  return check_on_host(output, c->work.y);
}

static weft_status multiply(weft_engine *engine, const weft_matrix *a, const call *c, const char *output) {
  backend_binding *bound = NULL;
  TRY(check_pointers(c, output));
  TRY(check_all_apart(c, output));
  if (engine->facts.device.kind == WEFT_DEVICE_CPU) TRY(check_vectors_on_host(c, output));
  TRY(encodings_bind(engine, a, c->variant, &bound, NULL));
  return c->rows > 0 ? engine->device.table->multiply(bound, &c->work) : WEFT_OK;
}

weft_status weft_spmv(weft_engine *engine, weft_op op, const void *alpha, const weft_matrix *a, const void *x,
                      const void *beta, void *y) {
  TRY(check_pair(engine, a));
  TRY(check_op(op));
  call c = call_for(op, a->facts.value_type, a->facts.rows, a->facts.cols);
  c.work = (product){.alpha = alpha, .x = x, .beta = beta, .y = y, .half_type = if_half(a->given_type)};
  return multiply(engine, a, &c, "y");
}

static weft_status check_half_vectors(weft_type type, weft_type matrix_type) {
  if (summed_as(matrix_type) == WEFT_F32) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT,
              "vector_type is %s, which is summed in float, and that cannot hold the matrix's %s values",
              weft_type_name(type), weft_type_name(matrix_type));
}

static void choose_encoding(const weft_matrix *a, const product *work, matrix_variant *variant) {
  const backend *table = a->device.table;
  variant->operand = variant->stand_in = work->column_major ? OPERAND_COLUMNS : OPERAND_ROWS;
  if (table->choose_encoding && a->facts.nnz) table->choose_encoding(&a->facts, &a->options, work, variant);
}

/* Everything but the pointers. */
static weft_status describe(const weft_engine *engine, const weft_matrix *a, const weft_product *given,
                            call *c) {
  TRY(check_pair(engine, a));
  if (!given) return FAIL(WEFT_ERROR_ARGUMENT, "the product is NULL");
  TRY(check_reserved("product", given->reserved, sizeof given->reserved / sizeof *given->reserved));
  TRY(check_op(given->op));
  TRY(check_not_negative("columns", given->columns));
  TRY(check_dense_order(given->order));
  const weft_type type = given->vector_type ? given->vector_type : a->given_type;
  TRY(is_half_type(type) ? check_half_vectors(type, a->facts.value_type)
                         : check_vector_type(type, a->facts.value_type));

  *c = call_for(given->op, summed_as(type), a->facts.rows, a->facts.cols);
  product *work = &c->work;
  *work = (product){.half_type = if_half(type),
                    .column_major = given->order == WEFT_COLUMN_MAJOR,
                    .columns = given->columns ? given->columns : 1,
                    .ldx = given->ldx,
                    .ldy = given->ldy};
  TRY(check_leading("ldx", work, c->cols, &work->ldx));
  TRY(check_leading("ldy", work, c->rows, &work->ldy));
  if (work->columns == 1 && (work->column_major || (work->ldx <= 1 && work->ldy <= 1))) work->columns = 0;
  if (work->columns) choose_encoding(a, work, &c->variant);
  return WEFT_OK;
}

static weft_status find_scalar(const weft_engine *engine, const char *name, const void *scalar,
                               weft_type type, bool *on_device) {
  *on_device = scalar && pointer_find(scalar).kind != MEMORY_HOST;
  if (*on_device) TRY(check_scalar(engine, name, scalar, real_type(type)));
  *on_device &= engine->facts.device.kind != WEFT_DEVICE_CPU;
  return WEFT_OK;
}

static weft_status multiply_in_general(weft_engine *engine, const weft_matrix *a, const weft_product *given,
                                       const char *output) {
  call c;
  TRY(describe(engine, a, given, &c));
  c.work.alpha = given->alpha;
  c.work.beta = given->beta;
  c.work.x = given->x;
  c.work.y = given->z;
  c.work.y_in = given->y == given->z ? NULL : given->y;
  TRY(find_scalar(engine, "alpha", given->alpha, c.variant.type, &c.work.alpha_on_device));
  TRY(find_scalar(engine, "beta", given->beta, c.variant.type, &c.work.beta_on_device));
  return multiply(engine, a, &c, output);
}

weft_status weft_multiply(weft_engine *engine, const weft_matrix *a, const weft_product *given) {
  return multiply_in_general(engine, a, given, "z");
}

weft_status weft_spmm(weft_engine *engine, weft_order order, weft_op op, int64_t columns, const void *alpha,
                      const weft_matrix *a, const void *x, int64_t ldx, const void *beta, void *y,
                      int64_t ldy) {
  const weft_product given = {.op = op,
                              .alpha = alpha,
                              .beta = beta,
                              .x = x,
                              .z = y,
                              .columns = columns,
                              .order = order,
                              .ldx = ldx,
                              .ldy = ldy};
  call unused;
  return columns ? multiply_in_general(engine, a, &given, "y") : describe(engine, a, &given, &unused);
}

weft_status weft_multiply_prepare(weft_engine *engine, const weft_matrix *a, const weft_product *given,
                                  weft_matrix_facts *facts) {
  backend_binding *bound = NULL;
  call c;
  TRY(describe(engine, a, given, &c));
  TRY(encodings_bind(engine, a, c.variant, &bound, facts));
  return engine->device.table->prepare_call ? engine->device.table->prepare_call(bound, &c.work) : WEFT_OK;
}

static weft_status validate(const weft_csr *csr, const call *c, const void *y_before,
                            weft_validation *validation) {
  const input_matrix input = input_csr(csr);
  const bool as_it_is = csr->values && !c->variant.transposed && !c->variant.conjugated;
  csr_matrix changed = {0};
  const weft_status status = as_it_is ? WEFT_OK : host_sort(&input, c->variant, false, &changed);
  const weft_csr a = as_it_is ? *csr : csr_as_public(&changed);
  if (status == WEFT_OK) *validation = reference_validate(&a, &c->work, y_before);
  csr_free(&changed);
  return status;
}

weft_status weft_spmv_validate(weft_op op, const void *alpha, const weft_csr *a, const void *x,
                               const void *beta, const void *y_before, const void *y,
                               weft_validation *validation) {
  weft_csr csr;
  TRY(REQUIRED(validation));
  TRY(check_op(op));
  TRY(check_csr(a, &csr));
  call c = call_for(op, csr.value_type, csr.rows, csr.cols);
  c.work = (product){.alpha = alpha, .x = x, .beta = beta, .y = (void *)y};
  TRY(check_pointers(&c, "y"));
  TRY(check_array("y_before", y_before, c.rows > 0 && !scalar_is_zero(csr.value_type, beta),
                  type_alignment(csr.value_type)));
  TRY(check_csr_on_host(&csr));
  TRY(check_vectors_on_host(&c, "y"));
  TRY(check_on_host("y_before", y_before));
  TRY(csr_check(&csr));
  return validate(&csr, &c, y_before, validation);
}
