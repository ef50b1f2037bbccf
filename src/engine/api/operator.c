#include "api/operator.h"

#include <inttypes.h>

#include "api/arguments.h"
#include "api/operands.h"
#include "base/memory.h"
#include "matrix/operator.h"
#include "preconditioners/jacobi.h"

weft_status check_operator(const weft_engine *engine, const char *name, const weft_operator *a) {
  TRY(REQUIRED(engine));
  if (!a) return FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL", name);
  if (same_device(engine->device, a->device)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s was made for another device than %s", name, engine->facts.device.id);
}

weft_status check_square(const weft_engine *engine, const char *name, const weft_operator *a, int64_t rows,
                         weft_type type) {
  TRY(check_operator(engine, name, a));
  if (a->rows == rows && a->cols == rows && a->type == type) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s is %" PRId64 " x %" PRId64 " in %s, not %" PRId64 " x %" PRId64 " in %s", name, a->rows,
              a->cols, weft_type_name(a->type), rows, rows, weft_type_name(type));
}

weft_status fail_singular(weft_status status, const weft_operator *a) {
  return FAIL(status, "the diagonal is zero%s in row %" PRId64 " (counting from 0), so %s cannot be used",
              a->diagonal ? "" : ", or its block is singular,", a->singular_row,
              a->diagonal ? "Jacobi" : "this preconditioner");
}

typedef struct {
  weft_operator common;
  weft_operator_callbacks callbacks;
  const char *name;
} callback_operator;

static weft_status reported(const callback_operator *self, weft_status status) {
  return status == WEFT_OK ? WEFT_OK : FAIL(status, "%s failed: %s", self->name, weft_last_error());
}

static weft_status call_apply(const weft_operator *common, weft_engine *engine, const weft_vector *x,
                              weft_vector *y) {
  const callback_operator *self = (const callback_operator *)common;
  error_set("it gave no reason");
  return reported(self, self->callbacks.apply(self->callbacks.context, engine, x, y));
}

static weft_status call_update(weft_operator *common, weft_engine *engine, const weft_operator *a) {
  const callback_operator *self = (const callback_operator *)common;
  if (!self->callbacks.update) return WEFT_OK;
  error_set("it gave no reason");
  return reported(self, self->callbacks.update(self->callbacks.context, engine, a));
}

static void call_destroy(counted *owners) {
  callback_operator *self = (callback_operator *)owners;
  if (self->callbacks.destroy) self->callbacks.destroy(self->callbacks.context);
  free(self);
}

weft_status callback_operator_create(const weft_engine *engine, const weft_operator_callbacks *callbacks,
                                     const char *name, weft_operator **made) {
  static const operator_table table = {.apply = call_apply, .update = call_update};
  callback_operator *self = NULL;
  TRY(ALLOCATE(self, 1));
  *self = (callback_operator){.common = {.owners = {1, call_destroy},
                                         .table = &table,
                                         .device = engine->device,
                                         .rows = callbacks->rows,
                                         .cols = callbacks->cols,
                                         .type = callbacks->type,
                                         .work = callbacks->rows,
                                         .recordable = callbacks->replayable != 0,
                                         .singular_row = -1},
                              .callbacks = *callbacks,
                              .name = name};
  *made = &self->common;
  return WEFT_OK;
}

static weft_status begin_making(weft_operator **made) {
  TRY(REQUIRED(made));
  *made = NULL;
  return WEFT_OK;
}

weft_status weft_operator_from_matrix(weft_engine *engine, const weft_matrix *a, weft_op op,
                                      weft_type vector_type, weft_operator **made) {
  TRY(begin_making(made));
  TRY(check_pair(engine, a));
  TRY(check_op(op));
  if (!vector_type) vector_type = a->given_type;
  if (is_half_type(vector_type))
    return FAIL(WEFT_ERROR_ARGUMENT,
                "an operator or a solver takes no %s vectors: set vector_type to WEFT_F32 or a wider type",
                weft_type_name(vector_type));
  TRY(check_vector_type(vector_type, a->facts.value_type));
  return matrix_operator_create(a, op, vector_type, made);
}

weft_status weft_operator_from_callbacks(weft_engine *engine, const weft_operator_callbacks *callbacks,
                                         weft_operator **made) {
  weft_csr shape;
  TRY(begin_making(made));
  TRY(REQUIRED(engine));
  TRY(REQUIRED(callbacks));
  TRY(RESERVED_IS_ZERO(callbacks));
  TRY(REQUIRED(callbacks->apply));
  TRY(check_csr(&(weft_csr){.rows = callbacks->rows, .cols = callbacks->cols, .value_type = callbacks->type},
                &shape));
  weft_operator_callbacks completed = *callbacks;
  completed.type = shape.value_type;
  return callback_operator_create(engine, &completed, "the operator", made);
}

weft_status weft_operator_jacobi(weft_engine *engine, const weft_operator *a, weft_operator **made) {
  TRY(begin_making(made));
  TRY(check_operator(engine, "the operator", a));
  TRY(check_square(engine, "the operator", a, a->rows, a->type));
  return jacobi_create(engine, a, false, made);
}

static weft_status check_operand(operand_rules *rules, const char *name, const weft_vector *vector,
                                 int64_t length, operand *checked) {
  TRY(column_operand(rules, name, ALONE(vector), length, 1, checked));
  if (vector->size == length) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s has %" PRId64 " elements, and the call needs %" PRId64, name,
              vector->size, length);
}

weft_status weft_operator_apply(weft_engine *engine, const weft_operator *a, const weft_vector *x,
                                weft_vector *y) {
  operand in, out;
  TRY(check_operator(engine, "the operator", a));
  operand_rules rules = {.engine = engine, .type = a->type, .count = 1};
  TRY(check_operand(&rules, "x", x, a->cols, &in));
  TRY(check_operand(&rules, "y", y, a->rows, &out));
  TRY(check_no_overlap(&out, &in));
  if (a->singular_row >= 0) return fail_singular(WEFT_ERROR_ARGUMENT, a);
  return operator_apply(a, engine, x, y, NULL);
}

weft_status weft_operator_update(weft_engine *engine, weft_operator *preconditioner, const weft_operator *a) {
  TRY(check_operator(engine, "the preconditioner", preconditioner));
  TRY(check_square(engine, "the operator", a, preconditioner->rows, preconditioner->type));
  return preconditioner->table->update ? preconditioner->table->update(preconditioner, engine, a) : WEFT_OK;
}

weft_status weft_operator_get_facts(const weft_operator *a, weft_operator_facts *facts) {
  TRY(REQUIRED(a));
  TRY(REQUIRED(facts));
  *facts =
      (weft_operator_facts){.rows = a->rows, .cols = a->cols, .type = a->type, .replayable = a->recordable};
  return WEFT_OK;
}

void weft_operator_destroy(weft_operator *a) {
  if (a) counted_release(&a->owners);
}
