/* A matrix together with a vector that goes with it. */
#include <inttypes.h>

#include "input/input.h"
#include "support/output.h"
#include "support/values.h"

/* The file may hold a column or a row, in either format. */
static bool fill_vector(const vector_source *source, const weft_csr *file, const weft_csr *a, void *vector) {
  if (!(file->rows == a->cols && file->cols == 1) && !(file->rows == 1 && file->cols == a->cols))
    return FAIL("%s: %s is %" PRId64 " x %" PRId64 ", but the matrix needs a vector of %" PRId64,
                source->path, source->role, file->rows, file->cols, a->cols);
  for (int64_t row = 0; row < file->rows; row++)
    for (int64_t k = row_start(file, row); k < row_start(file, row + 1); k++)
      set_value(vector, a->value_type, row + column_at(file, k), value_at(file->values, file->value_type, k));
  return true;
}

/* The vector comes first, because a complex one makes the matrix complex. */
bool input_load_with_vector(const char *name, input_options options, vector_source source, input *matrix,
                            void **vector) {
  const weft_csr *a = &matrix->csr;
  input file = {0};
  if (is_standard_stream(source.path) && is_standard_stream(name))
    return FAIL("the matrix and %s cannot both come from standard input", source.role);
  bool ok = !source.path ||
            input_load(source.path,
                       &(input_options){.precision = options.precision, .format = WEFT_FORMAT_TABLE}, &file);
  if (is_complex(file.csr.value_type)) options.precision = file.csr.value_type;
  ok = ok && input_load(name, &options, matrix) && has_room_for(a, 2, 1);
  if (ok)
    *vector = source.path ? allocate(a->cols, weft_type_size(a->value_type)) : ones(a->value_type, a->cols);
  ok = ok && *vector && (!source.path || fill_vector(&source, &file.csr, a, *vector));
  input_free(&file);
  return ok;
}
