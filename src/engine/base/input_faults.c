#include "base/input_faults.h"

#include <inttypes.h>

#include "base/error.h"

weft_status fault_first_offset(const input_matrix *input, int axis, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT, "%s[0] is %" PRId64 ", but must equal index_base, which is %d",
              input->along[axis].name, offset, input->base);
}

weft_status fault_falling_offset(const input_matrix *input, int axis, int64_t position, int64_t previous,
                                 int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s[%" PRId64 "] is %" PRId64 ", which falls below the %" PRId64 " before it",
              input->along[axis].name, position, offset, previous);
}

weft_status fault_last_offset(const input_matrix *input, int axis, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s[%" PRId64 "] is %" PRId64 ", but nnz is %" PRId64 " and index_base is %d",
              input->along[axis].name, input->size[axis], offset, input->nnz, input->base);
}

weft_status fault_index(const input_matrix *input, int axis, int64_t position, int64_t index) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s[%" PRId64 "] is %" PRId64 ", out of range for %" PRId64 " %s with index_base %d",
              input->along[axis].name, position, index, input->size[axis],
              axis == AXIS_ROW ? "rows" : "columns", input->base);
}

weft_status fault_both_triangles(int64_t above, int64_t below) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "options->symmetry calls for one triangle, but entry %" PRId64
              " is above the diagonal and entry %" PRId64 " is below it",
              above, below);
}
