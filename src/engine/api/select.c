#include <inttypes.h>

#include "api/arguments.h"
#include "api/operands.h"
#include "driver/pointer.h"

static weft_status report_bad_index(weft_engine *engine, const weft_vector *indices, int64_t position,
                                    int64_t rows) {
  union {
    int32_t i32;
    int64_t i64;
  } index;
  TRY(weft_vector_get(engine, indices, position, &index));
  return FAIL(WEFT_ERROR_ARGUMENT,
              "indices[%" PRId64 "] is %" PRId64 ", out of range for a length of %" PRId64, position,
              index_at(&index, indices->type, 0), rows);
}

weft_status weft_take_rows(weft_engine *engine, weft_order order, int64_t rows, int64_t cols,
                           const weft_vector *source, int64_t ld_source, const weft_vector *indices,
                           weft_vector *out, int64_t ld_out, int64_t *bad_position) {
  operand_rules rules = {.engine = engine, .count = 1}, index_rules = rules;
  operand from, picks, to;
  const int64_t count = weft_vector_size(indices);
  int64_t own_position = -1;
  TRY(NOT_NEGATIVE(rows));
  TRY(NOT_NEGATIVE(cols));
  TRY(matrix_operand(&rules, "source", ALONE(source), order, WEFT_OP_NONE, rows, cols, ld_source, &from));
  TRY(column_operand(&index_rules, "indices", ALONE(indices), count, 1, &picks));
  TRY(matrix_operand(&rules, "out", ALONE(out), order, WEFT_OP_NONE, count, cols, ld_out, &to));
  if (!is_index_type(index_rules.type))
    return FAIL(WEFT_ERROR_ARGUMENT, "indices is %s, not i32 or i64", weft_type_name(index_rules.type));
  TRY(check_no_overlap(&to, &from));
  TRY(check_no_overlap(&to, &picks));
  if (bad_position) TRY(check_scalar(engine, "bad_position", bad_position, WEFT_I64));

  const take_work work = {.rows = rows,
                          .cols = cols,
                          .count = count,
                          .element_bytes = (int)weft_type_size(rules.type),
                          .indices_are_64 = index_rules.type == WEFT_I64,
                          .indices = picks.view.data,
                          .source = from.view,
                          .out = to.view,
                          .bad_position = bad_position ? bad_position : &own_position};
  TRY(engine->device.table->dense->take(engine->backend, &work));
  if (bad_position && engine->facts.device.kind == WEFT_DEVICE_CUDA &&
      pointer_find(bad_position).kind != MEMORY_HOST)
    return WEFT_OK;
  return *work.bad_position < 0 ? WEFT_OK : report_bad_index(engine, indices, *work.bad_position, rows);
}

weft_status weft_take(weft_engine *engine, const weft_vector *source, const weft_vector *indices,
                      weft_vector *out, int64_t *bad_position) {
  return weft_take_rows(engine, WEFT_ROW_MAJOR, weft_vector_size(source), 1, source, 1, indices, out, 1,
                        bad_position);
}

static weft_status find_maxima(weft_engine *engine, weft_comparison by, maxima_work work) {
  if ((unsigned)by > WEFT_BY_MAGNITUDE)
    return FAIL(WEFT_ERROR_ARGUMENT, "by is %d, not a weft_comparison", (int)by);
  if (by == WEFT_BY_VALUE && is_complex_type(work.type))
    return FAIL(WEFT_ERROR_ARGUMENT, "complex numbers have no order: compare them WEFT_BY_MAGNITUDE");
  if (work.cols == 0) return FAIL(WEFT_ERROR_ARGUMENT, "there is no maximum of no elements");
  work.by_magnitude = by == WEFT_BY_MAGNITUDE;
  return work.rows ? engine->device.table->dense->maxima(engine->backend, &work) : WEFT_OK;
}

weft_status weft_argmax(weft_engine *engine, weft_comparison by, int64_t n, const weft_vector *x,
                        int64_t incx, void *maximum, int64_t *position) {
  operand_rules rules = {.engine = engine, .count = 1};
  operand column;
  TRY(NOT_NEGATIVE(n));
  TRY(column_operand(&rules, "x", ALONE(x), n, incx, &column));
  if (maximum) TRY(check_scalar(engine, "maximum", maximum, rules.type));
  if (position) TRY(check_scalar(engine, "position", position, WEFT_I64));
  return find_maxima(engine, by,
                     (maxima_work){.type = rules.type,
                                   .rows = 1,
                                   .cols = n,
                                   .a = transposed(column.view),
                                   .maxima = maximum,
                                   .positions = position});
}

weft_status weft_argmax_along(weft_engine *engine, weft_comparison by, weft_order order, int64_t rows,
                              int64_t cols, const weft_vector *a, int64_t lda, int axis, weft_vector *maxima,
                              weft_vector *positions) {
  operand_rules rules = {.engine = engine, .count = 1};
  operand_rules position_rules = {.engine = engine, .type = WEFT_I64, .count = 1};
  operand matrix, values = {0}, places = {0};
  TRY(NOT_NEGATIVE(rows));
  TRY(NOT_NEGATIVE(cols));
  if (axis != 0 && axis != 1) return FAIL(WEFT_ERROR_ARGUMENT, "axis is %d, not 0 or 1", axis);
  const int64_t results = axis ? rows : cols;
  TRY(matrix_operand(&rules, "a", ALONE(a), order, WEFT_OP_NONE, rows, cols, lda, &matrix));
  if (maxima) TRY(column_operand(&rules, "maxima", ALONE(maxima), results, 1, &values));
  if (positions) TRY(column_operand(&position_rules, "positions", ALONE(positions), results, 1, &places));
  TRY(check_no_overlap(&values, &matrix));
  TRY(check_no_overlap(&places, &matrix));
  TRY(check_no_overlap(&places, &values));
  return find_maxima(engine, by,
                     (maxima_work){.type = rules.type,
                                   .rows = results,
                                   .cols = axis ? cols : rows,
                                   .a = axis ? matrix.view : transposed(matrix.view),
                                   .maxima = values.view.data,
                                   .positions = places.view.data});
}
