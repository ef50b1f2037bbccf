#include "support/values.h"

#include "support/failure.h"

int compare_columns(const void *left, const void *right) {
  const int32_t a = *(const int32_t *)left, b = *(const int32_t *)right;
  return (a > b) - (a < b);
}

void *random_vector(weft_type type, int64_t length, uint64_t stream) {
  void *vector = allocate(length, weft_type_size(type));
  for (int64_t i = 0; vector && i < length; i++)
    set_value(vector, type, i, uniform(stream, 2 * i) - 0.5 + (uniform(stream, 2 * i + 1) - 0.5) * I);
  return vector;
}
