#include "cpu/csr/check.h"

#include "base/error.h"
#include "base/input_faults.h"
#include "base/threads.h"

/* Fewer indices than this are checked sooner than threads wake. */
enum { PARALLEL_INDICES = 1 << 16, STRETCH = 1024 };

static weft_status check_offsets(const input_matrix *input, int axis) {
  const void *offsets = input->along[axis].data;
  const weft_type type = input->along[axis].type;
  const int64_t count = input->size[axis];
  if (!offsets) return WEFT_OK;
  if (index_at(offsets, type, 0) != input->base)
    return fault_first_offset(input, axis, index_at(offsets, type, 0));

  int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(threads_if(count >= PARALLEL_INDICES))
  for (int64_t i = 1; i <= count; i++)
    if (index_at(offsets, type, i) < index_at(offsets, type, i - 1) && i < first) first = i;
  if (first != INT64_MAX)
    return fault_falling_offset(input, axis, first, index_at(offsets, type, first - 1),
                                index_at(offsets, type, first));

  const int64_t last = index_at(offsets, type, count);
  return last - input->base == input->nnz ? WEFT_OK : fault_last_offset(input, axis, last);
}

/* Without a branch for each index, so that it vectorises. */
static bool all_within(const void *indices, weft_type type, int64_t first, int64_t end, int base,
                       int64_t size) {
  uint32_t outside = 0;
  if (type == WEFT_I64)
    for (int64_t k = first; k < end; k++) outside |= ((const uint64_t *)indices)[k] - base >= (uint64_t)size;
  else
    for (int64_t k = first; k < end; k++) outside |= ((const uint32_t *)indices)[k] - base >= (uint32_t)size;
  return !outside;
}

static weft_status check_indices(const input_matrix *input, int axis) {
  const void *indices = input->along[axis].data;
  const weft_type type = input->along[axis].type;
  const int64_t size = input->size[axis], nnz = input->nnz;

  int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(threads_if(nnz >= PARALLEL_INDICES))
  for (int64_t start = 0; start < nnz; start += STRETCH) {
    if (start > first ||
        all_within(indices, type, start, nnz - start < STRETCH ? nnz : start + STRETCH, input->base, size))
      continue;
    for (first = start; all_within(indices, type, first, first + 1, input->base, size);) first++;
  }
  return first == INT64_MAX ? WEFT_OK : fault_index(input, axis, first, index_at(indices, type, first));
}

weft_status input_check(const input_matrix *input) {
  for (int axis = 0; axis < AXES; axis++)
    if (input->along[axis].compressed) TRY(check_offsets(input, axis));
  for (int axis = 0; axis < AXES; axis++)
    if (!input->along[axis].compressed) TRY(check_indices(input, axis));
  return WEFT_OK;
}

bool rows_are_sorted(const csr_matrix *a) {
  bool falls = false;
#pragma omp parallel for reduction(| : falls) num_threads(threads_if(a->nnz >= PARALLEL_INDICES))
  for (int64_t row = 0; row < (a->nnz ? a->rows : 0); row++)
    for (int64_t k = index_in(&a->offsets, row) + 1, end = index_in(&a->offsets, row + 1); k < end; k++)
      falls |= index_in(&a->columns, k) < index_in(&a->columns, k - 1);
  return !falls;
}

weft_status csr_check(const weft_csr *csr) {
  const input_matrix input = input_csr(csr);
  return input_check(&input);
}
