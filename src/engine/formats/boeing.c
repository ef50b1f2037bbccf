#include "formats/boeing.h"

#include <inttypes.h>
#include <stdlib.h>

#include "formats/fortran.h"
#include "formats/market_header.h"
#include "formats/numbers.h"

typedef struct {
  source *s;
  cursor *t;
  int parts; /* of a value; 0 for a pattern */
  int64_t entries;
  fortran_format pointers, indices, values;
  int64_t *offsets;
} boeing_file;

static weft_status next_header_line(boeing_file *f) {
  TRY(source_next_line(f->s, f->t));
  if (f->t->at < f->t->end) return WEFT_OK;
  f->t->line--;
  return FAIL(WEFT_ERROR_FORMAT, "the file ends in its Rutherford-Boeing or Harwell-Boeing header");
}

/* The three letters are known to be there. */
static weft_status read_type_line(boeing_file *f, const read_request *request, coo *entries) {
  const int field = lower(f->t->at[0]), symmetry = lower(f->t->at[1]);
  if (lower(f->t->at[2]) == 'e')
    return FAIL(WEFT_ERROR_UNSUPPORTED,
                "this Rutherford-Boeing file lists finite elements, not an assembled matrix");
  f->t->at += 3;
  f->parts = field == 'c' ? 2 : field == 'r' || field == 'i';
  entries->type = type_to_read(request, f->parts == 2);
  entries->symmetry = symmetry == 's'   ? WEFT_SYMMETRY_SYMMETRIC
                      : symmetry == 'h' ? WEFT_SYMMETRY_HERMITIAN
                      : symmetry == 'z' ? WEFT_SYMMETRY_SKEW
                                        : WEFT_SYMMETRY_GENERAL;
  int64_t rows = 0, cols = 0;
  TRY(read_size(f->t, "number of rows", WEFT_MAX_DIMENSION, &rows));
  TRY(read_size(f->t, "number of columns", WEFT_MAX_DIMENSION, &cols));
  TRY(read_size(f->t, "number of entries", INT64_MAX, &f->entries));
  return coo_set_shape(entries, rows, cols, f->entries, request->memory_limit);
}

static weft_status read_header(boeing_file *f, const read_request *request, coo *entries) {
  enum { LINE_COUNTS = 5 };
  int64_t lines[LINE_COUNTS] = {0};
  TRY(next_header_line(f));
  for (int i = 0; i < LINE_COUNTS && text_has_word(f->t); i++)
    TRY(read_size(f->t, "number of lines", INT64_MAX, &lines[i]));
  TRY(next_header_line(f));
  TRY(read_type_line(f, request, entries));
  TRY(next_header_line(f));
  TRY(fortran_read_format(f->t, "pointers", &f->pointers));
  TRY(fortran_read_format(f->t, "row indices", &f->indices));
  if (f->parts) TRY(fortran_read_format(f->t, "values", &f->values));
  return lines[LINE_COUNTS - 1] ? next_header_line(f) : WEFT_OK;
}

static weft_status read_pointers(boeing_file *f, int64_t cols) {
  fortran_array array = {f->s, f->t, "column pointer", f->pointers, .left = cols + 1};
  for (int64_t i = 0, capacity = 0; i <= cols; i++) {
    if (i == capacity) TRY(resize_array(&f->offsets, capacity = 2 * i + 1, sizeof *f->offsets));
    TRY(fortran_integer(&array, &f->offsets[i]));
    f->offsets[i]--;
  }
  TRY(numbers_check_offsets(&(numbers){"column pointers", WEFT_I64, f->offsets, cols + 1}, cols, f->entries));
  if (f->offsets[cols] == f->entries) return WEFT_OK;
  return FAIL(WEFT_ERROR_FORMAT, "the columns have %" PRId64 " entries, but the header announces %" PRId64,
              f->offsets[cols], f->entries);
}

static weft_status read_indices(boeing_file *f, coo *entries) {
  fortran_array array = {f->s, f->t, "row index", f->indices, .left = f->entries};
  TRY(coo_reserve(entries, 0));
  for (int64_t column = 0; column < entries->cols; column++)
    for (; entries->count < f->offsets[column + 1]; entries->count++) {
      int64_t row = 0;
      TRY(fortran_integer(&array, &row));
      TRY(check_index("row index", row, entries->rows));
      TRY(coo_reserve(entries, entries->count + 1));
      entries->row[entries->count] = (int32_t)(row - 1);
      entries->column[entries->count] = (int32_t)column;
    }
  return WEFT_OK;
}

static weft_status read_values(boeing_file *f, const coo *entries) {
  fortran_array array = {f->s, f->t, "value", f->values, .left = f->entries * f->parts};
  int seen = 0;
  for (int64_t k = 0; k < entries->count; k++) {
    double value[2] = {1, 0};
    if (f->parts > 0) TRY(fortran_real(&array, is_single_type(entries->type), &value[0]));
    if (f->parts > 1) TRY(fortran_real(&array, entries->type == WEFT_CF32, &value[1]));
    TRY(check_imaginary(entries->type, value[1]));
    if (entries->symmetry)
      TRY(check_triangle(entries->symmetry, entries->row[k], entries->column[k], value, &seen));
    coo_put(entries, k, entries->row[k], entries->column[k], value);
  }
  return WEFT_OK;
}

weft_status boeing_read(source *s, cursor *t, const read_request *request, coo *entries) {
  boeing_file f = {.s = s, .t = t};
  weft_status status = read_header(&f, request, entries);
  if (status == WEFT_OK) status = read_pointers(&f, entries->cols);
  if (status == WEFT_OK) status = read_indices(&f, entries);
  if (status == WEFT_OK) status = read_values(&f, entries);
  free(f.offsets);
  return status;
}
