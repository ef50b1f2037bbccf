#include "api/operands.h"

#include <inttypes.h>

#include "api/arguments.h"
#include "matrix/encodings.h"

weft_status check_not_negative(const char *name, int64_t size) {
  return size >= 0 ? WEFT_OK : FAIL(WEFT_ERROR_ARGUMENT, "%s is %" PRId64 ", which is negative", name, size);
}

static dense_operand with_op(dense_operand view, bool transpose, bool conjugate) {
  static const weft_op ops[2][2] = {{WEFT_OP_NONE, WEFT_OP_CONJUGATE}, {WEFT_OP_TRANSPOSE, WEFT_OP_ADJOINT}};
  view.op = ops[transpose][conjugate];
  view.conjugate = conjugate;
  view.row_stride = transpose ? view.stride : 1;
  view.col_stride = transpose ? 1 : view.stride;
  return view;
}

dense_operand transposed(dense_operand view) {
  return with_op(view, !op_transposes(view.op), view.conjugate);
}

dense_operand conjugated(dense_operand view) {
  return with_op(view, op_transposes(view.op), !view.conjugate);
}

/* The elements from the first of `count` runs, `stride` apart, to the end of the last; INT64_MAX if too many.
 */
static int64_t span_of(int64_t count, int64_t stride, int64_t run) {
  int64_t span = 0;
  if (count == 0 || run == 0) return 0;
  return __builtin_mul_overflow(count - 1, stride, &span) || __builtin_add_overflow(span, run, &span)
             ? INT64_MAX
             : span;
}

static weft_status check_batch(operand_rules *rules, const char *name, const weft_batch *batch) {
  TRY(REQUIRED(rules->engine));
  if (!batch) return FAIL(WEFT_ERROR_ARGUMENT, "%s is NULL", name);
  TRY(check_reserved(name, batch->reserved, sizeof batch->reserved / sizeof *batch->reserved));
  TRY(check_vector(rules->engine->device, name, batch->vector));
  const bool by_pointers = batch->pointee != WEFT_TYPE_DEFAULT;
  const weft_type type = by_pointers ? batch->pointee : batch->vector->type;
  if (by_pointers && (batch->vector->type != WEFT_I64 || batch->stride || !weft_type_size(type)))
    return FAIL(WEFT_ERROR_ARGUMENT, "%s needs WEFT_I64 addresses, no stride, and a weft_type as its pointee",
                name);
  TRY(check_not_half(name, type));
  if (batch->stride < 0) return FAIL(WEFT_ERROR_ARGUMENT, "the stride of %s is negative", name);
  if (rules->type == WEFT_TYPE_DEFAULT) {
    rules->type = type;
    rules->by_pointers = by_pointers;
  }
  if (type != rules->type)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s is %s, not %s", name, weft_type_name(type),
                weft_type_name(rules->type));
  if (by_pointers != rules->by_pointers)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s mixes a strided batch with a pointer array", name);
  return WEFT_OK;
}

/* Describes `columns` runs of `run` elements, whose starts are `stride` apart in either direction. */
static weft_status place(const operand_rules *rules, const char *name, const weft_batch *batch, int64_t run,
                         int64_t columns, int64_t stride, operand *placed) {
  const weft_vector *vector = batch->vector;
  const int64_t span = span_of(columns, imaxabs(stride), run);
  const int64_t needed = rules->by_pointers ? rules->count : span_of(rules->count, batch->stride, span);
  if (needed == INT64_MAX || span_of(rules->count, span, span) == INT64_MAX)
    return FAIL(WEFT_ERROR_ARGUMENT, "the sizes of %s overflow", name);
  if (needed > vector->size)
    return FAIL(WEFT_ERROR_ARGUMENT, "%s has %" PRId64 " elements, and the call needs %" PRId64, name,
                vector->size, needed);
  const uintptr_t low = (uintptr_t)vector->data;
  *placed = (operand){.name = name,
                      .view = {.data = vector->data,
                               .stride = stride,
                               .item_stride = batch->stride,
                               .first = stride < 0 && span ? span - 1 : 0},
                      .span = span,
                      .gapless = columns == 1 || imaxabs(stride) == run,
                      .low = low,
                      .end = rules->by_pointers ? low : low + (size_t)needed * weft_type_size(vector->type)};
  return WEFT_OK;
}

weft_status column_operand(operand_rules *rules, const char *name, const weft_batch *batch, int64_t n,
                           int64_t increment, operand *column) {
  TRY(check_batch(rules, name, batch));
  if (increment == 0 || increment == INT64_MIN)
    return FAIL(WEFT_ERROR_ARGUMENT, "the increment of %s is %" PRId64, name, increment);
  TRY(place(rules, name, batch, 1, n, increment, column));
  column->view = with_op(column->view, true, false);
  return WEFT_OK;
}

weft_status matrix_operand(operand_rules *rules, const char *name, const weft_batch *batch, weft_order order,
                           weft_op op, int64_t rows, int64_t cols, int64_t ld, operand *matrix) {
  TRY(check_batch(rules, name, batch));
  if ((unsigned)order > WEFT_COLUMN_MAJOR)
    return FAIL(WEFT_ERROR_ARGUMENT, "order is %d, not a weft_order", (int)order);
  if ((unsigned)op > WEFT_OP_CONJUGATE)
    return FAIL(WEFT_ERROR_ARGUMENT, "the op of %s is %d, not a weft_op", name, (int)op);
  const bool transpose = op_transposes(op) != (order == WEFT_ROW_MAJOR);
  const int64_t run = transpose ? cols : rows;
  if (ld < run)
    return FAIL(WEFT_ERROR_ARGUMENT, "the leading dimension of %s is %" PRId64 ", less than %" PRId64, name,
                ld, run);
  TRY(place(rules, name, batch, run, transpose ? rows : cols, ld, matrix));
  const bool conjugate = op == WEFT_OP_ADJOINT || op == WEFT_OP_CONJUGATE;
  matrix->view = with_op(matrix->view, transpose, conjugate && is_complex_type(rules->type));
  return WEFT_OK;
}

static bool is_solid(const operand *o) { return o->gapless && o->view.item_stride <= o->span; }

weft_status check_no_overlap(const operand *output, const operand *input) {
  const uintptr_t low = output->low > input->low ? output->low : input->low;
  if (low >= output->end || low >= input->end) return WEFT_OK;
  if (output->low != input->low && !(is_solid(output) && is_solid(input))) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "%s overlaps %s", output->name, input->name);
}
