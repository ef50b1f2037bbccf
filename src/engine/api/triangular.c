#include <inttypes.h>
#include <math.h>

#include "api/arguments.h"
#include "api/operands.h"
#include "api/operator.h"
#include "api/sparse_operand.h"
#include "factors/foreign.h"
#include "factors/incomplete.h"
#include "factors/substitution.h"

static const weft_triangular_options lower_triangle;

static weft_status begin(const weft_engine *engine, weft_operator **made) {
  TRY(REQUIRED(made));
  *made = NULL;
  return REQUIRED(engine);
}

static weft_status check_shape(const char *name, int64_t rows, int64_t cols) {
  if (rows == cols) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 " x %" PRId64 ", not square", name, rows, cols);
}

static weft_status check_square_csr(const weft_engine *engine, const char *name, const weft_csr *csr,
                                    weft_csr *checked) {
  TRY(check_csr(csr, checked));
  TRY(check_shape(name, csr->rows, csr->cols));
  return engine->facts.device.kind == WEFT_DEVICE_CPU ? check_csr_on_host(csr) : WEFT_OK;
}

static weft_status check_square_operator(const weft_engine *engine, const weft_operator *a) {
  TRY(check_operator(engine, "the operator", a));
  return check_shape("the matrix", a->rows, a->cols);
}

static weft_status check_triangular_options(const weft_triangular_options *options) {
  TRY(RESERVED_IS_ZERO(options));
  return check_op(options->op);
}

weft_status weft_triangular_from_csr(weft_engine *engine, const weft_csr *csr,
                                     const weft_triangular_options *options, weft_operator **made) {
  weft_csr checked;
  if (!options) options = &lower_triangle;
  TRY(begin(engine, made));
  TRY(check_square_csr(engine, "the matrix", csr, &checked));
  TRY(check_triangular_options(options));
  const input_matrix input = input_csr(&checked);
  const csr_matrix view = csr_of_input(&input);
  return substitution_from_input(engine, &input, serves_in_place(engine, &view), options, made);
}

weft_status weft_operator_triangular(weft_engine *engine, const weft_operator *a,
                                     const weft_triangular_options *options, weft_operator **made) {
  if (!options) options = &lower_triangle;
  TRY(begin(engine, made));
  TRY(check_square_operator(engine, a));
  TRY(check_triangular_options(options));
  return substitution_from_operator(engine, a, options, made);
}

static weft_status check_kind(const weft_operator *t) {
  if (as_factors(t)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the operator is neither a triangular solve nor a factorisation");
}

static weft_status check_factors(const weft_engine *engine, const weft_operator *t) {
  TRY(check_operator(engine, "the operator", t));
  return check_kind(t);
}

static weft_status check_values(const weft_engine *engine, const char *name, const void *values,
                                weft_type type) {
  TRY(check_array(name, values, true, type_alignment(type)));
  return check_place(engine, name, values);
}

weft_status weft_triangular_update(weft_engine *engine, weft_operator *t, const void *values) {
  TRY(check_factors(engine, t));
  factors *self = as_factors(t);
  if (!self->from_arrays)
    return FAIL(WEFT_ERROR_ARGUMENT, "the operator was not made by weft_triangular_from_csr");
  if (!self->entries.nnz) return WEFT_OK;
  TRY(check_values(engine, "values", values, t->type));
  return substitution_update(engine, self, values);
}

static weft_status check_not_below_zero(const char *name, double value) {
  if (isfinite(value) && value >= 0) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "options->%s is %g, not a finite number of 0 or more", name, value);
}

weft_status weft_operator_incomplete(weft_engine *engine, const weft_operator *a,
                                     const weft_incomplete_options *options, weft_operator **made) {
  static const weft_incomplete_options defaults;
  if (!options) options = &defaults;
  TRY(begin(engine, made));
  TRY(check_square_operator(engine, a));
  TRY(RESERVED_IS_ZERO(options));
  if ((unsigned)options->kind > WEFT_INCOMPLETE_CHOLESKY)
    return FAIL(WEFT_ERROR_ARGUMENT, "options->kind is %d, not a weft_incomplete_kind", (int)options->kind);
  if (!weft_ordering_name(options->ordering))
    return FAIL(WEFT_ERROR_ARGUMENT, "options->ordering is %d, not a weft_ordering", (int)options->ordering);
  if (options->level < 0 || options->level > WEFT_MAX_FILL_LEVEL)
    return FAIL(WEFT_ERROR_ARGUMENT, "the level of fill is %d, not from 0 to %d", options->level,
                WEFT_MAX_FILL_LEVEL);
  TRY(check_not_below_zero("shift", options->shift));
  TRY(check_not_below_zero("most_fill", options->most_fill));
  return incomplete_create(engine, a, options, made);
}

static weft_status check_positions(const weft_engine *engine, const char *name, const int32_t *positions) {
  TRY(check_array(name, positions, false, sizeof *positions));
  return check_place(engine, name, positions);
}

weft_status weft_operator_from_factors(weft_engine *engine, const weft_factors *given, weft_operator **made) {
  TRY(begin(engine, made));
  TRY(REQUIRED(given));
  TRY(RESERVED_IS_ZERO(given));
  weft_factors checked = *given;
  TRY(check_square_csr(engine, "L", &given->lower, &checked.lower));
  TRY(check_square_csr(engine, "U", &given->upper, &checked.upper));
  if (checked.lower.rows != checked.upper.rows || checked.lower.value_type != checked.upper.value_type)
    return FAIL(WEFT_ERROR_ARGUMENT, "L has %" PRId64 " rows in %s, and U has %" PRId64 " in %s",
                checked.lower.rows, weft_type_name(checked.lower.value_type), checked.upper.rows,
                weft_type_name(checked.upper.value_type));
  TRY(check_positions(engine, "row_positions", given->row_positions));
  TRY(check_positions(engine, "column_positions", given->column_positions));
  return foreign_create(engine, &checked, made);
}

weft_status weft_triangular_solve(weft_engine *engine, const weft_operator *t, weft_order order,
                                  int64_t columns, const void *b, int64_t ldb, void *x, int64_t ldx) {
  TRY(check_factors(engine, t));
  TRY(check_dense_order(order));
  TRY(NOT_NEGATIVE(columns));
  if (!columns || !t->rows) return WEFT_OK;
  product work = {
      .x = b, .y = x, .column_major = order == WEFT_COLUMN_MAJOR, .columns = columns, .ldx = ldb, .ldy = ldx};
  TRY(check_leading("ldb", &work, t->rows, &work.ldx));
  TRY(check_leading("ldx", &work, t->rows, &work.ldy));
  TRY(check_values(engine, "b", b, t->type));
  TRY(check_values(engine, "x", x, t->type));
  if (b != x || work.ldx != work.ldy)
    TRY(check_runs_apart(t->type, "b", b, runs_of(&work, t->rows, work.ldx), "x", x,
                         runs_of(&work, t->rows, work.ldy)));
  return factors_solve(engine, as_factors(t), work);
}

weft_status weft_triangular_get_facts(const weft_operator *t, weft_triangular_facts *facts) {
  TRY(REQUIRED(t));
  TRY(REQUIRED(facts));
  TRY(check_kind(t));
  *facts = *factors_facts(t);
  return WEFT_OK;
}

weft_status weft_incomplete_to_csr(weft_engine *engine, const weft_operator *incomplete,
                                   const weft_csr_arrays *lower, const weft_csr_arrays *upper,
                                   int32_t *positions) {
  TRY(check_factors(engine, incomplete));
  const factors *self = as_factors(incomplete);
  if (!self->by_level)
    return FAIL(WEFT_ERROR_ARGUMENT, "the operator was not made by weft_operator_incomplete");
  weft_csr_arrays l = lower ? *lower : (weft_csr_arrays){0}, u = upper ? *upper : (weft_csr_arrays){0};
  TRY(check_arrays(engine, self->facts.lower_nnz, incomplete->type, &l));
  TRY(check_arrays(engine, self->facts.upper_nnz, incomplete->type, &u));
  TRY(check_positions(engine, "positions", positions));
  return incomplete_write(engine, self, lower ? &l : NULL, upper ? &u : NULL, positions);
}

const char *weft_ordering_name(weft_ordering ordering) {
  return ordering == WEFT_ORDERING_GIVEN ? "given" : ordering == WEFT_ORDERING_COLORED ? "colored" : NULL;
}
