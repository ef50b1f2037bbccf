#include "formats/csr_check.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/threads.h"

/* Fewer indices than this are checked sooner than threads wake. */
enum { PARALLEL_INDICES = 1 << 16 };

weft_status fault_first_offset(const given_matrix *given, int axis, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT, "%s[0] is %" PRId64 ", but must equal index_base, which is %d",
              given->along[axis].name, offset, given->base);
}

weft_status fault_falling_offset(const given_matrix *given, int axis, int64_t position, int64_t previous,
                                 int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s[%" PRId64 "] is %" PRId64 ", which falls below the %" PRId64 " before it",
              given->along[axis].name, position, offset, previous);
}

weft_status fault_last_offset(const given_matrix *given, int axis, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s[%" PRId64 "] is %" PRId64 ", but nnz is %" PRId64 " and index_base is %d",
              given->along[axis].name, given->size[axis], offset, given->nnz, given->base);
}

weft_status fault_index(const given_matrix *given, int axis, int64_t position, int64_t index) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "%s[%" PRId64 "] is %" PRId64 ", out of range for %" PRId64 " %s with index_base %d",
              given->along[axis].name, position, index, given->size[axis],
              axis == AXIS_ROW ? "rows" : "columns", given->base);
}

weft_status fault_both_triangles(int64_t above, int64_t below) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "options->symmetry calls for one triangle, but entry %" PRId64
              " is above the diagonal and entry %" PRId64 " is below it",
              above, below);
}

static weft_status check_offsets(const given_matrix *given, int axis) {
  const void *offsets = given->along[axis].data;
  const weft_type type = given->along[axis].type;
  const int64_t count = given->size[axis];
  if (!offsets) return WEFT_OK;
  if (index_at(offsets, type, 0) != given->base)
    return fault_first_offset(given, axis, index_at(offsets, type, 0));

  int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(threads_if(count >= PARALLEL_INDICES))
  for (int64_t i = 1; i <= count; i++)
    if (index_at(offsets, type, i) < index_at(offsets, type, i - 1) && i < first) first = i;
  if (first != INT64_MAX)
    return fault_falling_offset(given, axis, first, index_at(offsets, type, first - 1),
                                index_at(offsets, type, first));

  const int64_t last = index_at(offsets, type, count);
  return last - given->base == given->nnz ? WEFT_OK : fault_last_offset(given, axis, last);
}

static weft_status check_indices(const given_matrix *given, int axis) {
  const void *indices = given->along[axis].data;
  const weft_type type = given->along[axis].type;
  const uint64_t base = (uint64_t)given->base, size = (uint64_t)given->size[axis];

  int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(threads_if(given->nnz >= PARALLEL_INDICES))
  for (int64_t k = 0; k < given->nnz; k++)
    if ((uint64_t)index_at(indices, type, k) - base >= size && k < first) first = k;
  return first == INT64_MAX ? WEFT_OK : fault_index(given, axis, first, index_at(indices, type, first));
}

weft_status given_check(const given_matrix *given) {
  for (int axis = 0; axis < AXES; axis++)
    if (given->along[axis].compressed) TRY(check_offsets(given, axis));
  for (int axis = 0; axis < AXES; axis++)
    if (!given->along[axis].compressed) TRY(check_indices(given, axis));
  return WEFT_OK;
}

weft_status csr_check(const weft_csr *csr) {
  const given_matrix given = given_csr(csr);
  return given_check(&given);
}
