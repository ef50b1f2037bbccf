#include "support/values.h"

#include <unistd.h>

#include "support/failure.h"

/* The system would grant more than it has, and then kill the process. */
bool has_room_for(const weft_csr *a, int matrices, int vectors) {
  const double value = (double)weft_type_size(a->value_type), offset = (double)weft_type_size(a->offset_type);
  const double matrix = (double)a->nnz * (sizeof(int32_t) + value) + (double)a->rows * offset;
  const double needed = matrices * matrix + vectors * (double)(a->rows + a->cols) * value;
  const double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  return needed <= memory ||
         FAIL("the matrix is too large: this needs about %.3g GB of memory, and there is %.3g GB",
              needed / 1e9, memory / 1e9);
}

void arrays_free(const weft_csr *a) {
  free((void *)a->row_offsets);
  free((void *)a->columns);
  free((void *)a->values);
}

int compare_columns(const void *left, const void *right) {
  const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
  return (a > b) - (a < b);
}

void *random_vector(weft_type type, int64_t length, uint64_t stream) {
  void *vector = allocate(length, weft_type_size(type));
  if (!vector) return NULL;
#pragma omp parallel for
  for (int64_t i = 0; i < length; i++)
    set_value(vector, type, i, uniform(stream, 2 * i) - 0.5 + (uniform(stream, 2 * i + 1) - 0.5) * I);
  return vector;
}

void *ones(weft_type type, int64_t length) {
  void *vector = allocate(length, weft_type_size(type));
  for (int64_t i = 0; vector && i < length; i++) set_value(vector, type, i, 1);
  return vector;
}
