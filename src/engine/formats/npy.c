#include "formats/npy.h"

#include <stdlib.h>
#include <string.h>

#include "formats/text.h"

enum { SIGNATURE_BYTES = 6, LONGEST_HEADER = 4096 };

static weft_status read_header(stream *s, char header[LONGEST_HEADER + 1]) {
  TRY(stream_need(s, header, SIGNATURE_BYTES + 2, "header"));
  const number_format length_format = {'u', header[SIGNATURE_BYTES] == 1 ? 2 : 4, false};
  TRY(stream_need(s, header, (size_t)length_format.bytes, "header"));
  const int64_t length = number_at(header, length_format);
  if (length > LONGEST_HEADER)
    return FAIL(WEFT_ERROR_FORMAT, "the header is too long for an array of plain numbers");
  header[length] = '\0';
  return stream_need(s, header, (size_t)length, "header");
}

/* What follows a key, or "". */
static const char *value_of(const char *header, const char *key) {
  const char *at = strstr(header, key);
  if (!at) return "";
  at += strlen(key);
  return at + strspn(at, "'\": ");
}

static weft_status read_type(const char *descr, bool is_text, number_format *format, int *parts) {
  const bool ordered = *descr && strchr("<>|=", *descr) && descr[1];
  const char kind = (char)(ordered ? descr[1] : '?');
  const long size = ordered ? strtol(descr + 2, NULL, 10) : 0;
  const bool string = kind == 'S' || kind == 'U', floating = kind == 'f' || kind == 'c';
  const long bytes = string ? (kind == 'U' ? 4 : 1) : kind == 'c' ? size / 2 : size;
  const bool whole = bytes == 1 || bytes == 2 || bytes == 4 || bytes == 8;
  if (is_text ? !string || size < 1 || size > LONGEST_HEADER
              : !whole || (floating ? bytes < 4 : !strchr("biu", kind)))
    return FAIL(WEFT_ERROR_FORMAT, "the array's type is %s, and Weft reads %s",
                word_quote((word){descr, strcspn(descr, "'\"")}).text,
                is_text ? "a string here"
                : kind == 'O'
                    ? "no pickles: save a sparse matrix with scipy.sparse.save_npz"
                    : "integers, float32, float64, complex64 and complex128: convert it with astype");
  *parts = string ? (int)size : kind == 'c' ? 2 : 1;
  *format = (number_format){(char)(floating ? 'f' : kind == 'i' ? 'i' : 'u'), (int)bytes, *descr == '>'};
  return WEFT_OK;
}

static weft_status read_shape(const char *at, npy_array *array, int64_t *count) {
  if (*at++ != '(') return FAIL(WEFT_ERROR_FORMAT, "the header has no shape");
  *count = array->parts;
  for (array->axes = 0; *at != ')'; array->axes++) {
    if (array->axes == MOST_AXES)
      return FAIL(WEFT_ERROR_FORMAT, "the array has more than %d axes", MOST_AXES);
    int64_t *length = &array->shape[array->axes];
    const char *end = read_digits(at, length);
    if (end == at || __builtin_mul_overflow(*count, *length, count))
      return FAIL(WEFT_ERROR_FORMAT, "the header's shape is damaged");
    at = end + strspn(end, "L, ");
  }
  return WEFT_OK;
}

weft_status npy_read(stream *s, bool is_text, const read_request *request, npy_array *array) {
  char header[LONGEST_HEADER + 1];
  number_format format = {0};
  int64_t count = 0;
  TRY(read_header(s, header));
  TRY(read_type(value_of(header, "descr"), is_text, &format, &array->parts));
  TRY(read_shape(value_of(header, "shape"), array, &count));
  const char order = *value_of(header, "fortran_order");
  if (order != 'T' && order != 'F') return FAIL(WEFT_ERROR_FORMAT, "the header has no order");
  array->by_columns = order == 'T';
  TRY(numbers_read(s, format, count, request, &array->elements));
  stream_look(s);
  return s->held ? FAIL(WEFT_ERROR_FORMAT, "there is more after the array that the header announces")
                 : stream_status(s);
}

weft_status npy_become_entries(npy_array *array, const read_request *request, coo *entries) {
  if (array->axes != 1 && array->axes != 2)
    return FAIL(WEFT_ERROR_FORMAT, "the array has %d axes, but a vector has 1 and a matrix 2", array->axes);
  *entries =
      (coo){.type = type_to_read(request, array->parts == 2), .count = array->elements.count / array->parts};
  TRY(coo_set_shape(entries, array->shape[0], array->axes == 2 ? array->shape[1] : 1, entries->count,
                    request->memory_limit));
  TRY(numbers_become_values(&array->elements, array->parts, entries));
  return coo_position_dense(entries, array->by_columns);
}

weft_status npy_read_dense(stream *s, const read_request *request, coo *entries) {
  npy_array array = {.elements = {.what = "values", .type = WEFT_F64}};
  weft_status status = npy_read(s, false, request, &array);
  if (status == WEFT_OK) status = npy_become_entries(&array, request, entries);
  free(array.elements.data);
  return status;
}
