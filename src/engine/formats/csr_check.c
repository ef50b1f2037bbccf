#include "formats/csr_check.h"

#include <inttypes.h>

#include "base/error.h"
#include "base/precision.h"
#include "base/threads.h"

/* Fewer indices than this are checked sooner than threads wake. */
enum { PARALLEL_INDICES = 1 << 16 };

weft_status csr_fault_first_offset(const weft_csr *csr, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT, "row_offsets[0] is %" PRId64 ", but must equal index_base, which is %d",
              offset, csr->index_base);
}

weft_status csr_fault_falling_offset(int64_t position, int64_t previous, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "row_offsets[%" PRId64 "] is %" PRId64 ", which falls below the %" PRId64 " before it",
              position, offset, previous);
}

weft_status csr_fault_last_offset(const weft_csr *csr, int64_t offset) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "row_offsets[%" PRId64 "] is %" PRId64 ", but nnz is %" PRId64 " and index_base is %d",
              csr->rows, offset, csr->nnz, csr->index_base);
}

weft_status csr_fault_column(const weft_csr *csr, int64_t position, int64_t column) {
  return FAIL(WEFT_ERROR_ARGUMENT,
              "columns[%" PRId64 "] is %" PRId64 ", out of range for %" PRId64 " columns with index_base %d",
              position, column, csr->cols, csr->index_base);
}

static int64_t offset_at(const weft_csr *csr, int64_t position) {
  return index_at(csr->row_offsets, csr->offset_type, position);
}

weft_status csr_check_offsets(const weft_csr *csr) {
  if (!csr->row_offsets) return WEFT_OK;
  if (offset_at(csr, 0) != csr->index_base) return csr_fault_first_offset(csr, offset_at(csr, 0));

  int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(threads_if(csr->rows >= PARALLEL_INDICES))
  for (int64_t i = 1; i <= csr->rows; i++)
    if (offset_at(csr, i) < offset_at(csr, i - 1) && i < first) first = i;
  if (first != INT64_MAX)
    return csr_fault_falling_offset(first, offset_at(csr, first - 1), offset_at(csr, first));

  const int64_t last = offset_at(csr, csr->rows);
  return last - csr->index_base == csr->nnz ? WEFT_OK : csr_fault_last_offset(csr, last);
}

weft_status csr_check(const weft_csr *csr) {
  TRY(csr_check_offsets(csr));
  const void *columns = csr->columns;
  const weft_type type = csr->column_type;
  const uint64_t base = (uint64_t)csr->index_base, cols = (uint64_t)csr->cols;

  int64_t first = INT64_MAX;
#pragma omp parallel for reduction(min : first) num_threads(threads_if(csr->nnz >= PARALLEL_INDICES))
  for (int64_t k = 0; k < csr->nnz; k++)
    if ((uint64_t)index_at(columns, type, k) - base >= cols && k < first) first = k;
  return first == INT64_MAX ? WEFT_OK : csr_fault_column(csr, first, index_at(columns, type, first));
}
