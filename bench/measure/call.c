#include "measure/call.h"

#include <string.h>

#include "support/values.h"

const char *op_name(weft_op op) {
  static const char *const names[] = {"none", "transpose", "adjoint", "conjugate"};
  return op <= WEFT_OP_CONJUGATE ? names[op] : NULL;
}

const char *order_name(weft_order order) {
  static const char *const names[] = {"row", "column"};
  return order <= WEFT_COLUMN_MAJOR ? names[order] : NULL;
}

call_words call_in_words(const bench_call *call) {
  static const char *const matrices[] = {"A", "A^T", "A^H", "conj(A)"};
  call_words words;
  if (call->sampled)
    (void)snprintf(words.text, sizeof words.text, "X Y^T on the pattern of A, %d columns", call->columns);
  else if (call->columns == 1)
    (void)snprintf(words.text, sizeof words.text, "y = %s x", matrices[call->op]);
  else
    (void)snprintf(words.text, sizeof words.text, "Y = %s X, %d columns, %s-major", matrices[call->op],
                   call->columns, order_name(call->order));
  return words;
}

bool write_out_op(const bench_call *call, const weft_csr *a, weft_csr *applied) {
  const bool swapped = call_transposes(call), conjugated = call->op >= WEFT_OP_ADJOINT;
  if (a->offset_type != WEFT_I32) return FAIL("--op takes fewer than 2^31 non-zeros");
  *applied = (weft_csr){.rows = swapped ? a->cols : a->rows,
                        .cols = swapped ? a->rows : a->cols,
                        .nnz = a->nnz,
                        .offset_type = WEFT_I32,
                        .column_type = WEFT_I32,
                        .value_type = a->value_type};
  int32_t *offsets = allocate(applied->rows + 2, sizeof *offsets),
          *columns = allocate(a->nnz, sizeof *columns);
  void *values = allocate(a->nnz, weft_type_size(a->value_type));
  applied->row_offsets = offsets;
  applied->columns = columns;
  applied->values = values;
  if (!offsets || !columns || !values) return false;

  /* offsets[row + 1] is first the row's start, and as its entries arrive becomes its end. */
  memset(offsets, 0, (size_t)(applied->rows + 2) * sizeof *offsets);
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t k = row_start(a, row); k < row_start(a, row + 1); k++)
      offsets[(swapped ? column_at(a, k) : row) + 2]++;
  for (int64_t row = 0; row < applied->rows; row++) offsets[row + 2] += offsets[row + 1];
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t k = row_start(a, row); k < row_start(a, row + 1); k++) {
      const double complex value = value_at(a->values, a->value_type, k);
      const int32_t place = offsets[(swapped ? column_at(a, k) : row) + 1]++;
      columns[place] = swapped ? (int32_t)row : column_at(a, k);
      set_value(values, a->value_type, place, conjugated ? conj(value) : value);
    }
  return true;
}

const char *timing_name(const bench_call *call) { return call->back_to_back ? "back to back" : "in a loop"; }
