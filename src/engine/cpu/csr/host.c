#include "cpu/csr/host.h"

#include <sys/mman.h>

#include "base/memory.h"

static void release(csr_matrix *a) {
  free(a->offsets.data);
  free(a->columns.data);
  free(a->values);
  free(a->origins.data);
}

csr_matrix host_csr(int64_t rows, int64_t cols, int64_t nnz, weft_type type) {
  csr_matrix a = csr_shape(rows, cols, nnz, type);
  a.offsets.is_64 = a.origins.is_64 = true;
  a.release = release;
  return a;
}

weft_status host_allocate_scattered(int64_t count, size_t size, void **array) {
  *array = memory_allocate_large((size_t)count, size);
  return *array ? WEFT_OK : WEFT_ERROR_MEMORY;
}

void host_discard(const void *array, size_t size, int64_t first, int64_t last, int64_t end) {
  const uintptr_t page = 2 << 20, start = (uintptr_t)array;
  const uintptr_t lowest = (start + first * size + page - 1) / page, next = (start + last * size) / page;
  const uintptr_t from = next > lowest ? next : lowest, to = (start + end * size) / page;
  if (from < to) (void)madvise((char *)array + (from * page - start), (to - from) * page, MADV_DONTNEED);
}

void host_give_back(void *array, int64_t count, size_t size) {
  if (array) host_discard(array, size, 0, 0, count);
  free(array);
}

weft_status host_allocate(csr_matrix *a) {
  TRY(host_allocate_scattered(a->rows + 1, sizeof(int64_t), &a->offsets.data));
  TRY(host_allocate_scattered(a->nnz, sizeof(int32_t), &a->columns.data));
  return host_allocate_scattered(a->nnz, value_size(a), &a->values);
}

int64_t host_row_at(const csr_matrix *a, int64_t work) {
  int64_t low = 0, high = a->rows;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if (index_in(&a->offsets, middle) + middle < work)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

void host_trace_origins(const csr_matrix *sorted, const int64_t *earlier) {
  int64_t *origins = host_origins(sorted);
  for (int64_t k = 0; origins && earlier && k < sorted->nnz; k++) origins[k] = earlier[origins[k]];
}

static void put_index(void *indices, weft_type type, int64_t position, int64_t index) {
  if (type == WEFT_I64)
    ((int64_t *)indices)[position] = index;
  else
    ((int32_t *)indices)[position] = (int32_t)index;
}

weft_status host_write(const csr_matrix *a, const weft_csr_arrays *arrays) {
  for (int64_t row = 0; arrays->row_offsets && row <= a->rows; row++)
    put_index(arrays->row_offsets, arrays->offset_type, row, host_offsets(a)[row] + arrays->index_base);
  const int32_t *columns = host_columns(a);
  const weft_csr_arrays to = *arrays; /* which no store can alias, so that the loop vectorises */
  for (int64_t k = 0, nnz = to.columns ? a->nnz : 0; k < nnz; k++)
    put_index(to.columns, to.column_type, k, columns[k] + to.index_base);
  if (arrays->values) memcpy(arrays->values, a->values, (size_t)a->nnz * value_size(a));
  return WEFT_OK;
}
