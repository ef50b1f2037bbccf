#include "formats/petsc.h"

#include <inttypes.h>

#include "base/memory.h"

enum { VEC = 1211214, MAT = 1211216, FIRST_CLASS = 1211211, LAST_CLASS = 1211299, END = 0, DENSE = -1 };

static const number_format real = {'f', sizeof(double), true};

typedef struct {
  stream *bytes;
  const read_request *request;
  number_format integer;
  numbers lengths, columns, values;
} petsc_file;

/* The class of the object that begins here, END, or -1 for other bytes. */
static int next_class(petsc_file *f) {
  stream_look(f->bytes);
  if (f->bytes->held == 0) return END;
  const int64_t id = f->bytes->held < (size_t)f->integer.bytes ? -1 : number_at(f->bytes->ahead, f->integer);
  return id >= FIRST_CLASS && id <= LAST_CLASS ? (int)id : -1;
}

static weft_status read_integers(petsc_file *f, int count, int64_t *integers) {
  for (int i = 0; i < count; i++) {
    char bytes[sizeof *integers];
    TRY(stream_need(f->bytes, bytes, (size_t)f->integer.bytes, "header"));
    integers[i] = number_at(bytes, f->integer);
  }
  return WEFT_OK;
}

/* Nothing says whether the values are complex, but for where the file or the next object follows them. */
static weft_status read_values(petsc_file *f, coo *entries) {
  int parts = 0;
  weft_status status = WEFT_OK;
  do {
    status = numbers_read(f->bytes, real, entries->count, f->request, &f->values);
  } while (++parts < 2 && status == WEFT_OK && next_class(f) < 0);
  if (status == WEFT_ERROR_FORMAT || (status == WEFT_OK && next_class(f) < 0))
    return FAIL(WEFT_ERROR_FORMAT,
                "the file does not hold %" PRId64
                " real or complex doubles here: it is damaged or cut short, or "
                "from a PETSc of another precision",
                entries->count);
  TRY(status);
  TRY(stream_status(f->bytes));
  entries->type = type_to_read(f->request, parts == 2);
  return numbers_become_values(&f->values, parts, entries);
}

static weft_status read_pattern(petsc_file *f, coo *entries) {
  TRY(numbers_read(f->bytes, f->integer, entries->rows, f->request, &f->lengths));
  TRY(ALLOCATE_ZEROED(entries->offsets, entries->rows + 1));
  const int32_t *lengths = f->lengths.data;
  for (int64_t row = 0; row < entries->rows; row++) {
    TRY(check_size("length of a row", lengths[row], INT32_MAX));
    entries->offsets[row + 1] = entries->offsets[row] + lengths[row];
  }
  free(numbers_release(&f->lengths));
  if (entries->offsets[entries->rows] != entries->count)
    return FAIL(WEFT_ERROR_FORMAT, "the rows have %" PRId64 " entries, but the header announces %" PRId64,
                entries->offsets[entries->rows], entries->count);
  TRY(numbers_read(f->bytes, f->integer, entries->count, f->request, &f->columns));
  TRY(numbers_check_indices(&f->columns, entries->count, entries->cols));
  entries->column = numbers_release(&f->columns);
  return WEFT_OK;
}

static weft_status read_object(petsc_file *f, int id, coo *entries) {
  int64_t header[] = {id, 0, 1, DENSE};
  TRY(read_integers(f, id == MAT ? 4 : 2, header));
  const int64_t rows = header[1], cols = header[2];
  const bool dense = header[3] == DENSE;
  entries->type = type_to_read(f->request, false);
  TRY(coo_set_shape(entries, rows, cols, 0, f->request->memory_limit));
  entries->count = dense ? rows * cols : header[3];
  TRY(check_size("number of entries", entries->count, INT64_MAX));
  TRY(coo_set_shape(entries, rows, cols, entries->count, f->request->memory_limit));
  if (!dense) TRY(read_pattern(f, entries));
  TRY(read_values(f, entries));
  return dense ? coo_position_dense(entries, false) : WEFT_OK;
}

static weft_status read_objects(petsc_file *f, coo *first, coo *later) {
  const int wanted = f->request->format == WEFT_FORMAT_TABLE ? VEC : MAT;
  int id = next_class(f);
  if (id != VEC && id != MAT) return FAIL(WEFT_ERROR_FORMAT, "this PETSc file begins with no Mat and no Vec");
  TRY(read_object(f, id, first));
  while (id != wanted) {
    id = next_class(f);
    if (id != VEC && id != MAT) break;
    coo_free(later);
    TRY(read_object(f, id, later));
    if (id != wanted) continue;
    coo_free(first);
    *first = *later;
    *later = (coo){0};
  }
  return WEFT_OK;
}

weft_status petsc_read(stream *s, const read_request *request, coo *entries) {
  stream_look(s);
  petsc_file f = {.bytes = s,
                  .request = request,
                  .integer = {'i', s->ahead[1] ? 4 : 8, true},
                  .lengths = {.what = "rows' lengths", .type = WEFT_I32},
                  .columns = {.what = "column indices", .type = WEFT_I32},
                  .values = {.what = "values", .type = WEFT_F64}};
  coo later = {0};
  const weft_status status = read_objects(&f, entries, &later);
  coo_free(&later);
  free(f.lengths.data);
  free(f.columns.data);
  free(f.values.data);
  return status;
}
