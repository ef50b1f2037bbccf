#include "api/sparse_operand.h"

#include "base/algebra.h"
#include "driver/pointer.h"
#include "matrix/encodings.h"

static weft_status blame(const sparse_operand *self, weft_status status) {
  return status == WEFT_OK ? status : FAIL(status, "%s: %s", self->name, weft_last_error());
}

static weft_status check_given(const weft_engine *engine, sparse_operand *self) {
  const weft_operand *operand = self->given;
  const weft_csr *csr = operand->csr;
  TRY(RESERVED_IS_ZERO(operand));
  TRY(check_op(operand->op));
  if (!csr == !operand->matrix) return FAIL(WEFT_ERROR_ARGUMENT, "exactly one of csr and matrix must be set");
  if (csr) {
    TRY(RESERVED_IS_ZERO(csr));
    self->input = input_csr(csr);
    TRY(check_input(&self->input));
    TRY(check_input_place(engine, &self->input));
  } else {
    TRY(check_pair(engine, operand->matrix));
    TRY(check_not_half("the matrix", operand->matrix->given_type));
    const weft_matrix_facts *facts = &operand->matrix->facts;
    self->input = (input_matrix){.size = {facts->rows, facts->cols}, .type = facts->value_type};
  }
  const bool turned = op_transposes(operand->op);
  self->csr = csr_shape(self->input.size[turned], self->input.size[!turned], 0, self->input.type);
  return WEFT_OK;
}

weft_status operand_check(const weft_engine *engine, sparse_operand *self) {
  TRY(REQUIRED(engine));
  if (!self->given) return FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL", self->name);
  return blame(self, check_given(engine, self));
}

bool engine_reaches(const weft_engine *engine, const void *array, size_t alignment) {
  if (!array || (uintptr_t)array % alignment) return false;
  if (engine->facts.device.kind == WEFT_DEVICE_CPU) return true;
  const pointer_facts memory = pointer_find(array);
  return memory.kind == MEMORY_MANAGED ||
         (memory.kind == MEMORY_DEVICE && memory.ordinal == engine->device.ordinal);
}

bool serves_in_place(const weft_engine *engine, const csr_matrix *view) {
  return !view->columns.is_64 && !view->columns.base && engine_reaches(engine, view->offsets.data, 1) &&
         engine_reaches(engine, view->columns.data, 1) &&
         engine_reaches(engine, view->values, weft_type_size(view->type));
}

static bool same_indices(const index_list *a, const index_list *b) {
  return a->data == b->data && a->type == b->type;
}

static bool are_same(const sparse_operand *a, const sparse_operand *b) {
  const input_matrix *x = &a->input, *y = &b->input;
  for (int axis = 0; axis < AXES; axis++)
    if (x->size[axis] != y->size[axis] || !same_indices(&x->along[axis], &y->along[axis])) return false;
  return a->given->matrix == b->given->matrix && a->given->op == b->given->op && x->nnz == y->nnz &&
         x->base == y->base && x->values == y->values && x->type == y->type;
}

/* Arrays that are not canonical may be faulty too, which the sort finds and words. */
static weft_status load(weft_engine *engine, sparse_operand *self, weft_type type) {
  const backend *table = engine->device.table;
  const matrix_variant variant = variant_for(self->given->op, type);
  if (self->given->matrix) {
    TRY(matrix_decode(engine, self->given->matrix, variant, ROWS_SORTED, &self->csr));
  } else {
    bool is_canonical = false, was_sorted = false;
    self->csr = csr_of_input(&self->input);
    if (self->given->op == WEFT_OP_NONE && self->input.type == type && serves_in_place(engine, &self->csr))
      TRY(table->algebra->inspect(engine->backend, &self->csr, &is_canonical));
    if (is_canonical) return WEFT_OK;
    self->csr = (csr_matrix){0};
    TRY(table->csr.sort(engine->backend, &self->input, variant, false, &self->csr, &was_sorted));
  }
  return self->csr.nnz ? table->csr.merge(engine->backend, &self->csr, &(csr_matrix){0}) : WEFT_OK;
}

weft_status operand_load(weft_engine *engine, sparse_operand *self, weft_type type,
                         const sparse_operand *other) {
  if (!other || !are_same(self, other)) return blame(self, load(engine, self, type));
  self->csr = csr_view_of(&other->csr);
  return WEFT_OK;
}
