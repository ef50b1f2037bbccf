#include "cpu/csr/merge.h"

#include <math.h>

#include "base/memory.h"

/* Returns false if finite values overflow. */
static bool add_value(const csr_matrix *a, int64_t to, int64_t from) {
  bool fits = true;
  for (int part = 0; part < a->parts; part++) {
    const double sum = part_at(a->values, a->type, to * a->parts + part);
    const double term = part_at(a->values, a->type, from * a->parts + part);
    set_part(a->values, a->type, to * a->parts + part, sum + term);
    fits &= !(isfinite(sum) && isfinite(term) && isinf(part_at(a->values, a->type, to * a->parts + part)));
  }
  return fits;
}

void host_merge(csr_matrix *a, int64_t *starts, int64_t overflow[2]) {
  int64_t *offsets = host_offsets(a), kept = 0, next = 0;
  int32_t *columns = host_columns(a);
  char *values = a->values;
  const size_t size = value_size(a);
  bool overflowed = false;
  for (int64_t row = 0; row < a->rows; row++) {
    for (; next < offsets[row + 1]; next++) {
      if (kept == offsets[row] || columns[kept - 1] != columns[next]) {
        columns[kept] = columns[next];
        if (kept < next) copy_value(values + kept * size, values + next * size, size);
        if (starts) starts[kept] = next;
        kept++;
      } else if (!add_value(a, kept - 1, next) && !overflowed) {
        overflowed = true;
        overflow[0] = row;
        overflow[1] = columns[next];
      }
    }
    offsets[row + 1] = kept;
  }
  if (starts) starts[kept] = next;
  a->nnz = kept;
}
