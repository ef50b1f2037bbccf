/* The entries above the diagonal, taken row after row, meet each row's entries below it in their order. So a
 * count for each row takes the place of a search for each entry. */
#include "cpu/csr/symmetric.h"

#include "base/integers.h"
#include "base/memory.h"

/* Where the rows outnumber the entries, a row's count goes by its first entry. An empty row then shares
 * another's, which does no harm: whatever it is, nothing lies between the row's start and end. */
static inline int64_t count_of(const csr_matrix *a, int64_t row) {
  return a->rows > a->nnz ? host_offsets(a)[row] : row;
}

static inline __attribute__((always_inline)) bool all_are_met(const csr_matrix *a, int64_t *met,
                                                              size_t size) {
  const int64_t *offsets = host_offsets(a);
  const int32_t *columns = host_columns(a);
  const char *values = a->values;
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t k = offsets[row] + met[count_of(a, row)], end = offsets[row + 1]; k < end; k++) {
      const int64_t column = columns[k];
      if (column == row) continue;
      const int64_t mirror = offsets[column] + met[count_of(a, column)]++;
      if (column < row || mirror >= offsets[column + 1] || columns[mirror] != row ||
          memcmp(values + k * size, values + mirror * size, size) != 0)
        return false;
    }
  return true;
}

weft_status host_is_symmetric(const csr_matrix *a, bool *is_symmetric) {
  const size_t size = value_size(a);
  int64_t *met = NULL;
  TRY(ALLOCATE_ZEROED(met, smaller(a->rows, a->nnz) + 1));
  *is_symmetric = size == sizeof(float)    ? all_are_met(a, met, sizeof(float))
                  : size == sizeof(double) ? all_are_met(a, met, sizeof(double))
                                           : all_are_met(a, met, 2 * sizeof(double));
  free(met);
  return WEFT_OK;
}
