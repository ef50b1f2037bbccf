#include "formats/coo.h"

#include <string.h>

#include "base/memory.h"

weft_status resize_array(void *array, int64_t count, size_t size) {
  void *block = NULL;
  memcpy(&block, array, sizeof block);
  block = memory_resize(block, (size_t)count, size);
  if (!block) return WEFT_ERROR_MEMORY;
  memcpy(array, &block, sizeof block);
  return WEFT_OK;
}

weft_status coo_reserve(coo *entries, int64_t capacity) {
  if (entries->values && capacity <= entries->capacity) return WEFT_OK;
  capacity += capacity / 2; /* pages that are never written cost nothing */
  TRY(resize_array(&entries->row, capacity, sizeof *entries->row));
  TRY(resize_array(&entries->column, capacity, sizeof *entries->column));
  TRY(resize_array(&entries->values, capacity, weft_type_size(entries->type)));
  entries->capacity = capacity;
  return WEFT_OK;
}

void coo_append_from(coo *entries, int64_t from, int64_t count) {
  const int64_t to = entries->count;
  const size_t size = weft_type_size(entries->type);
  entries->count += count;
  if (from == to) return;
  memmove(entries->row + to, entries->row + from, count * sizeof *entries->row);
  memmove(entries->column + to, entries->column + from, count * sizeof *entries->column);
  memmove(entries->values + to * size, entries->values + from * size, count * size);
}

double coo_peak_bytes(const coo *entries, int64_t count) {
  const double index = sizeof(int32_t), value = (double)weft_type_size(entries->type);
  const double copies = entries->symmetry == WEFT_SYMMETRY_GENERAL ? 1 : 2;
  return (double)count * (2 * index + value + copies * value) +
         (double)entries->rows * (sizeof(int64_t) + value) + (double)entries->cols * value;
}

void coo_free(coo *entries) {
  free(entries->row);
  free(entries->column);
  free(entries->values);
}
