#include "formats/numbers.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>

#include "base/memory.h"
#include "base/threads.h"

enum { GROWTH = 64, LEAST_CAPACITY = 1 << 12, CHUNK_BYTES = 1 << 15, STRETCH = 1 << 20, PAGE_BYTES = 4096 };

int64_t number_at(const void *bytes, number_format format) {
  uint64_t bits = 0;
  memcpy(&bits, bytes, (size_t)format.bytes);
  const int spare = 64 - 8 * format.bytes;
  const uint64_t high = format.big_endian ? be64toh(bits) : le64toh(bits) << spare;
  return format.kind == 'i' ? (int64_t)high >> spare : (int64_t)(high >> spare);
}

static inline double real_at(const void *bytes, number_format format) {
  const int64_t bits = number_at(bytes, format);
  if (format.kind != 'f') return format.kind == 'u' ? (double)(uint64_t)bits : (double)bits;
  const uint32_t low = (uint32_t)bits;
  float single = 0;
  double full = 0;
  memcpy(&single, &low, sizeof single);
  memcpy(&full, &bits, sizeof full);
  return format.bytes == sizeof single ? single : full;
}

__attribute__((always_inline)) static inline weft_status convert_each(const char *bytes, number_format format,
                                                                      int64_t count, const numbers *array) {
  for (int64_t i = 0, place = array->count; i < count; i++, place++, bytes += format.bytes) {
    if (array->type == WEFT_F64) {
      ((double *)array->data)[place] = real_at(bytes, format);
      continue;
    }
    const int64_t number = number_at(bytes, format);
    if (array->type == WEFT_I64)
      ((int64_t *)array->data)[place] = number;
    else if (number == (int32_t)number)
      ((int32_t *)array->data)[place] = (int32_t)number;
    else
      return FAIL(WEFT_ERROR_FORMAT, "%" PRId64 ", in the %s, is out of range", number, array->what);
  }
  return WEFT_OK;
}

/* With a constant size, each number is one load. */
static weft_status convert(const char *bytes, number_format format, int64_t count, numbers array) {
  if (format.bytes == 4)
    return convert_each(bytes, (number_format){format.kind, 4, format.big_endian}, count, &array);
  if (format.bytes == 8)
    return convert_each(bytes, (number_format){format.kind, 8, format.big_endian}, count, &array);
  return convert_each(bytes, format, count, &array);
}

static weft_status fill(stream *s, number_format format, int64_t end, numbers *array) {
  const size_t size = weft_type_size(array->type);
  const bool as_they_are = format.kind == (array->type == WEFT_F64 ? 'f' : 'i') &&
                           (size_t)format.bytes == size && format.big_endian == (BYTE_ORDER == BIG_ENDIAN);
  char chunk[CHUNK_BYTES];
  while (array->count < end) {
    const int64_t left = end - array->count, most = CHUNK_BYTES / format.bytes;
    const int64_t count = as_they_are || left < most ? left : most;
    TRY(stream_need(s, as_they_are ? (char *)array->data + array->count * size : chunk,
                    (size_t)count * format.bytes, array->what));
    if (!as_they_are) TRY(convert(chunk, format, count, *array));
    array->count += count;
  }
  return WEFT_OK;
}

static int64_t stretch_end(int64_t first, int64_t capacity) {
  return capacity - first < STRETCH ? capacity : first + STRETCH;
}

/* The system takes as long to clear new pages as a stored file takes to read, so a second thread touches the
 * next stretch while the caller's fills this one. */
static weft_status fill_in_stretches(stream *s, number_format format, int64_t capacity, numbers *array) {
  const size_t size = weft_type_size(array->type);
  char *data = array->data;
  weft_status status = WEFT_OK;
#pragma omp parallel num_threads(threads_if(capacity - array->count > 2 * STRETCH) > 1 ? 2 : 1)
#pragma omp master
  while (status == WEFT_OK && array->count < capacity) {
    const int64_t end = stretch_end(array->count, capacity);
#pragma omp task
    for (size_t at = end * size; at < stretch_end(end, capacity) * size; at += PAGE_BYTES) data[at] = 0;
    status = fill(s, format, end, array);
#pragma omp taskwait
  }
  return status;
}

/* A new block and a copy, since realloc cannot move huge pages. The copies add up to a 63rd. */
static weft_status grow(numbers *array, int64_t capacity) {
  const size_t size = weft_type_size(array->type);
  void *larger = memory_allocate((size_t)capacity, size);
  if (!larger) return WEFT_ERROR_MEMORY;
  memory_prefer_huge_pages(larger, (size_t)capacity * size);
  if (array->count) memcpy(larger, array->data, (size_t)array->count * size);
  free(array->data);
  array->data = larger;
  return WEFT_OK;
}

weft_status numbers_read(stream *s, number_format format, int64_t count, const read_request *request,
                         numbers *array) {
  if (format.kind == 'f' && array->type != WEFT_F64)
    return FAIL(WEFT_ERROR_FORMAT, "the %s are not integers", array->what);
  if (((double)array->count + (double)count) * (double)weft_type_size(array->type) > request->memory_limit)
    return FAIL(WEFT_ERROR_MEMORY,
                "the %" PRId64 " %s that the file announces are too many for %.3g GB of memory", count,
                array->what, request->memory_limit / 1e9);
  const int64_t total = array->count + count;
  do {
    int64_t capacity = total;
    while (capacity / GROWTH > array->count && capacity / GROWTH >= LEAST_CAPACITY) capacity /= GROWTH;
    TRY(grow(array, capacity));
    TRY(fill_in_stretches(s, format, capacity, array));
  } while (array->count < total);
  return WEFT_OK;
}

void *numbers_release(numbers *array) {
  void *data = array->data;
  array->data = NULL;
  array->count = 0;
  return data;
}

weft_status numbers_become_values(numbers *array, int parts, coo *entries) {
  const weft_type type = entries->type;
  if (parts == parts_of(type) && !is_single_type(type)) {
    entries->values = numbers_release(array);
    return WEFT_OK;
  }
  TRY(ALLOCATE(entries->values, entries->count * weft_type_size(type)));
  const double *given = array->data;
  for (int64_t k = 0; k < entries->count; k++, given += parts) {
    const double value[2] = {given[0], parts == 2 ? given[1] : 0};
    TRY(check_imaginary(type, value[1]));
    for (int part = 0; part < parts_of(type); part++) {
      if (is_single_type(type) && isinf((float)value[part]) && !isinf(value[part]))
        return FAIL(WEFT_ERROR_FORMAT, "value %" PRId64 " is too large for single precision", k + 1);
      set_part(entries->values, type, k * parts_of(type) + part, value[part]);
    }
  }
  free(numbers_release(array));
  return WEFT_OK;
}

weft_status numbers_check_offsets(const numbers *offsets, int64_t count, int64_t entries) {
  const int64_t *at = offsets->data;
  if (offsets->count != count + 1)
    return FAIL(WEFT_ERROR_FORMAT, "there are %" PRId64 " %s, but the shape calls for %" PRId64,
                offsets->count, offsets->what, count + 1);
  for (int64_t i = 0; i <= count; i++)
    if (i ? at[i] < at[i - 1] || at[i] > entries : at[i] != 0)
      return FAIL(WEFT_ERROR_FORMAT,
                  "the %s must rise from the first entry to the last of %" PRId64 ", but number %" PRId64
                  " does not",
                  offsets->what, entries, i + 1);
  return WEFT_OK;
}

weft_status numbers_check_indices(const numbers *indices, int64_t count, int64_t size) {
  const int32_t *at = indices->data;
  if (indices->count < count)
    return FAIL(WEFT_ERROR_FORMAT, "there are %" PRId64 " %s for %" PRId64 " entries", indices->count,
                indices->what, count);
  const uint32_t last = (uint32_t)size - 1;
  uint32_t signs = 0; /* of the index, and of what is left above it */
#pragma omp parallel for reduction(| : signs) num_threads(threads_if(count > STRETCH))
  for (int64_t k = 0; k < count; k++) signs |= (uint32_t)at[k] | (last - (uint32_t)at[k]);
  if (signs <= INT32_MAX) return WEFT_OK;
  while (*at >= 0 && *at < size) at++;
  return FAIL(WEFT_ERROR_FORMAT, "%d, in the %s, is out of range: 0 to %" PRId64, *at, indices->what,
              size - 1);
}
