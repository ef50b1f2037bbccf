#include "input/vectors.h"

#include <inttypes.h>

#include "support/values.h"

bool vectors_read(vectors *v, input_options *options) {
  if (!v->path) return true;
  if (!input_load(v->path, &(input_options){.precision = options->precision, .format = WEFT_FORMAT_TABLE},
                  &v->file))
    return false;
  if (is_complex(v->file.csr.value_type)) options->precision = v->file.csr.value_type;
  return true;
}

/* One vector may also be a row. A square, sparse file is a matrix in the wrong place, and far too large if
 * made dense. */
static bool count_vectors(vectors *v, int64_t length) {
  const weft_csr *file = &v->file.csr;
  const bool is_matrix = !v->file.dense && file->rows == file->cols && file->rows > 1;
  v->count = file->rows == length && !is_matrix ? file->cols : file->rows == 1 && file->cols == length;
  if (v->count) return true;
  return FAIL("%s: %s is %" PRId64 " x %" PRId64 ", but the matrix needs a vector of %" PRId64 ", or %s",
              v->path, v->role, file->rows, file->cols, length,
              is_matrix ? "several as a dense array: this is a sparse matrix" : "several as columns");
}

bool vectors_fit(vectors *v, const weft_csr *a) {
  const weft_csr *file = &v->file.csr;
  v->count = 1;
  if ((v->path && !count_vectors(v, a->cols)) || !has_room_for(a, 2, (int)v->count)) return false;
  v->values =
      v->path ? allocate(v->count * a->cols, weft_type_size(a->value_type)) : ones(a->value_type, a->cols);
  for (int64_t row = 0; v->values && row < file->rows; row++)
    for (int64_t k = row_start(file, row); k < row_start(file, row + 1); k++)
      set_value(v->values, a->value_type, row + column_at(file, k) * file->rows,
                value_at(file->values, file->value_type, k));
  input_free(&v->file);
  return v->values != NULL;
}

void vectors_free(vectors *v) {
  input_free(&v->file);
  free(v->values);
}
