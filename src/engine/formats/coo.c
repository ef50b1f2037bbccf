#include "formats/coo.h"

#include <inttypes.h>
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

weft_status check_size(const char *what, int64_t size, int64_t largest) {
  if (size < 0) return FAIL(WEFT_ERROR_FORMAT, "the %s is negative: %" PRId64, what, size);
  if (size > largest)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the %s, %" PRId64 ", is too large: Weft's limit is %" PRId64, what,
                size, largest);
  return WEFT_OK;
}

weft_status coo_set_shape(coo *entries, int64_t rows, int64_t cols, int64_t count, double memory_limit) {
  TRY(check_size("number of rows", rows, WEFT_MAX_DIMENSION));
  TRY(check_size("number of columns", cols, WEFT_MAX_DIMENSION));
  if (entries->symmetry != WEFT_SYMMETRY_GENERAL && rows != cols)
    return FAIL(WEFT_ERROR_FORMAT, "a %s matrix must be square, not %" PRId64 " x %" PRId64,
                weft_symmetry_name(entries->symmetry), rows, cols);
  entries->rows = rows;
  entries->cols = cols;
  const double needed = coo_peak_bytes(entries, count);
  if (needed <= memory_limit) return WEFT_OK;
  return FAIL(WEFT_ERROR_MEMORY,
              "a %" PRId64 " x %" PRId64 " matrix is too large: with its vectors it needs %.3g GB of memory, "
              "and there is %.3g GB",
              rows, cols, needed / 1e9, memory_limit / 1e9);
}

weft_status coo_position_dense(coo *entries, bool by_columns) {
  TRY(resize_array(&entries->row, entries->count, sizeof *entries->row));
  TRY(resize_array(&entries->column, entries->count, sizeof *entries->column));
  entries->dense = true;
  int32_t *lines = by_columns ? entries->column : entries->row;
  int32_t *places = by_columns ? entries->row : entries->column;
  const int64_t length = by_columns ? entries->rows : entries->cols;
  const bool general = entries->symmetry == WEFT_SYMMETRY_GENERAL;
  const int below = entries->symmetry == WEFT_SYMMETRY_SKEW;
  for (int64_t line = 0, k = 0; k < entries->count; line++)
    for (int64_t place = general ? 0 : line + below; place < length; place++, k++) {
      lines[k] = (int32_t)line;
      places[k] = (int32_t)place;
    }
  return WEFT_OK;
}

weft_status expand_offsets(const int64_t *offsets, int64_t count, int32_t **indices) {
  TRY(ALLOCATE(*indices, offsets[count]));
  memory_prefer_huge_pages(*indices, offsets[count] * sizeof **indices);
  for (int64_t i = 0; i < count; i++)
    for (int64_t k = offsets[i]; k < offsets[i + 1]; k++) (*indices)[k] = (int32_t)i;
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
  free(entries->offsets);
  free(entries->values);
  *entries = (coo){0};
}
