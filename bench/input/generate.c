#include "input/generate.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "support/values.h"

enum { ROWS_A_TURN = 1024 };

static const matrix_kind *kind_of(const char *name) {
  for (const matrix_kind *kind = matrix_kinds; kind->name; kind++)
    if (strncmp(name, kind->name, strlen(kind->name)) == 0 && name[strlen(kind->name)] == ':') return kind;
  return NULL;
}

bool is_generated(const char *name) { return kind_of(name) != NULL; }

static bool read_recipe(const char *name, recipe *r) {
  r->kind = kind_of(name);
  char *end = NULL;
  r->size = strtoll(strchr(name, ':') + 1, &end, 10);
  if (*end || r->size < 1) return FAIL("the size must be a whole number, 1 or more");
  const double nodes = pow((double)r->size, r->kind->dimensions);
  if (nodes * r->kind->block > WEFT_MAX_DIMENSION)
    return FAIL("%.3g rows are too many: the limit is %" PRId64, nodes * r->kind->block, WEFT_MAX_DIMENSION);
  r->nodes = llround(nodes);
  return true;
}

/* Judges by a sample of rows, so that a size that is far too large is refused at once. */
static bool check_memory(const recipe *r, int64_t rows, weft_type type) {
  enum { SAMPLES = 4096 };
  double length = 0;
  for (int i = 0; i < SAMPLES; i++) length += r->kind->pattern(r, (int64_t)(mix(i) % rows), NULL);
  const weft_csr guess = {.rows = rows,
                          .cols = rows,
                          .nnz = (int64_t)((double)rows * length / SAMPLES),
                          .offset_type = WEFT_I64,
                          .value_type = type};
  return has_room_for(&guess, 1, 1);
}

static bool count_entries(const recipe *r, weft_csr *csr) {
  int64_t *offsets = NULL;
  if (!ALLOCATE(offsets, csr->rows + 1)) return false;
#pragma omp parallel for schedule(dynamic, ROWS_A_TURN)
  for (int64_t row = 0; row < csr->rows; row++) offsets[row + 1] = r->kind->pattern(r, row, NULL);
  for (int64_t row = 0; row < csr->rows; row++) offsets[row + 1] += offsets[row];
  csr->nnz = offsets[csr->rows];
  csr->row_offsets = offsets;
  csr->offset_type = WEFT_I64;
  return true;
}

static bool narrow_offsets(weft_csr *csr) {
  int32_t *offsets = NULL;
  if (!ALLOCATE(offsets, csr->rows + 1)) return false;
  for (int64_t row = 0; row <= csr->rows; row++) offsets[row] = (int32_t)row_start(csr, row);
  free((void *)csr->row_offsets);
  csr->row_offsets = offsets;
  csr->offset_type = WEFT_I32;
  return true;
}

static bool fill_entries(const recipe *r, weft_csr *csr) {
  int32_t *columns = allocate(csr->nnz, sizeof *columns);
  void *values = allocate(csr->nnz, weft_type_size(csr->value_type));
  csr->columns = columns;
  csr->values = values;
  if (!columns || !values) return false;
#pragma omp parallel for schedule(dynamic, ROWS_A_TURN)
  for (int64_t row = 0; row < csr->rows; row++) {
    const int64_t first = row_start(csr, row);
    const int32_t length = r->kind->pattern(r, row, columns + first);
    for (int64_t k = first; k < first + length; k++)
      set_value(values, csr->value_type, k, r->kind->value(r, row, columns[k], length));
  }
  return true;
}

bool generate(const char *name, weft_type type, uint64_t seed, weft_csr *csr) {
  recipe r = {.seed = seed};
  if (!read_recipe(name, &r)) return false;
  const int64_t rows = r.nodes * r.kind->block;
  *csr = (weft_csr){.rows = rows, .cols = rows, .column_type = WEFT_I32, .value_type = type};
  return check_memory(&r, rows, type) && count_entries(&r, csr) &&
         (csr->nnz > INT32_MAX || narrow_offsets(csr)) && fill_entries(&r, csr);
}
