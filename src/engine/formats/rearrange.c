#include "formats/rearrange.h"

#include <fenv.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "formats/coo.h"
#include "formats/csr_check.h"

/* Fewer entries than this are sorted sooner than threads wake. */
enum { PARALLEL_ENTRIES = 1 << 16 };

typedef struct {
  int64_t origin; /* its position in the given arrays, plus their nnz for a mirror image */
  int32_t column;
} placed_entry;

weft_status host_csr_allocate(host_csr *a) {
  TRY(ALLOCATE(a->offsets, a->rows + 1));
  TRY(ALLOCATE(a->columns, a->nnz));
  return ALLOCATE(a->values, (size_t)a->nnz * weft_type_size(a->type));
}

void host_csr_free(host_csr *a) {
  free(a->offsets);
  free(a->columns);
  free(a->values);
  *a = (host_csr){0};
}

weft_csr host_csr_view(const host_csr *a) {
  return (weft_csr){.rows = a->rows,
                    .cols = a->cols,
                    .nnz = a->nnz,
                    .row_offsets = a->offsets,
                    .columns = a->columns,
                    .values = a->values,
                    .offset_type = WEFT_I64,
                    .column_type = WEFT_I32,
                    .value_type = a->type};
}

/* Entry k's index on an axis, given that of the entry before it. */
static int64_t next_index(const given_matrix *given, int axis, int64_t k, int64_t last) {
  const index_list *list = &given->along[axis];
  if (!list->compressed) return index_at(list->data, list->type, k) - given->base;
  while (index_at(list->data, list->type, last + 1) - given->base <= k) last++;
  return last;
}

/* Counts each row's entries in `next`, and unless `placed` is NULL puts them there. */
static weft_status deal(const given_matrix *given, bool transposed, int64_t *next, placed_entry *placed) {
  int64_t index[AXES] = {0}, first_on_side[2] = {-1, -1};
  for (int64_t k = 0; k < given->nnz; k++) {
    for (int axis = 0; axis < AXES; axis++) index[axis] = next_index(given, axis, k, index[axis]);
    const bool mirrored = given->symmetry && index[AXIS_ROW] != index[AXIS_COLUMN];
    const bool below = index[AXIS_ROW] > index[AXIS_COLUMN];
    if (mirrored && first_on_side[below] < 0) first_on_side[below] = k;
    for (int image = 0; image <= mirrored; image++) {
      const bool swapped = image != transposed;
      const int64_t place = next[index[swapped]]++;
      if (placed) placed[place] = (placed_entry){k + image * given->nnz, (int32_t)index[!swapped]};
    }
  }
  if (first_on_side[0] < 0 || first_on_side[1] < 0) return WEFT_OK;
  return fault_both_triangles(first_on_side[0], first_on_side[1]);
}

static int by_column(const void *a, const void *b) {
  const placed_entry *left = a, *right = b;
  if (left->column != right->column) return left->column < right->column ? -1 : 1;
  return (left->origin > right->origin) - (left->origin < right->origin);
}

static void sort_row(placed_entry *entries, int64_t length) {
  int64_t sorted = 1;
  while (sorted < length && entries[sorted - 1].column <= entries[sorted].column) sorted++;
  if (sorted < length) qsort(entries, (size_t)length, sizeof *entries, by_column);
}

static void put_value(const given_matrix *given, int64_t origin, unsigned flips, const host_csr *a,
                      int64_t i) {
  const int parts = parts_of(given->type);
  const size_t size = weft_type_size(a->type);
  if (origin >= given->nnz) {
    origin -= given->nnz;
    flips ^= mirror_flips(given->symmetry);
  }
  if (given->values && given->type == a->type && !flips) { /* a conversion would change some NaNs' bits */
    memcpy(a->values + (size_t)i * size, (const char *)given->values + (size_t)origin * size, size);
    return;
  }
  for (int part = 0; part < parts_of(a->type); part++) {
    double value =
        given->values && part < parts ? part_at(given->values, given->type, origin * parts + part) : !part;
    if (part < parts && flips >> part & 1) value = -value;
    set_part(a->values, a->type, i * parts_of(a->type) + part, value);
  }
}

static void fill_rows(const given_matrix *given, unsigned flips, placed_entry *placed, const host_csr *a) {
#pragma omp parallel num_threads(threads_if(a->nnz >= PARALLEL_ENTRIES))
  {
    femode_t programs_mode; /* which may flush to zero */
    fegetmode(&programs_mode);
    fesetmode(FE_DFL_MODE);
#pragma omp for schedule(dynamic, 256)
    for (int64_t row = 0; row < a->rows; row++) {
      sort_row(placed + a->offsets[row], a->offsets[row + 1] - a->offsets[row]);
      for (int64_t i = a->offsets[row]; i < a->offsets[row + 1]; i++) {
        a->columns[i] = placed[i].column;
        put_value(given, placed[i].origin, flips, a, i);
      }
    }
    fesetmode(&programs_mode);
  }
}

weft_status rearrange(const given_matrix *given, matrix_variant variant, host_csr *result) {
  weft_status status = WEFT_OK;
  int64_t *counts = NULL;
  placed_entry *placed = NULL;
  *result = (host_csr){.rows = given->size[variant.transposed],
                       .cols = given->size[!variant.transposed],
                       .type = variant.type};
  TRY_OR_DONE(ALLOCATE_ZEROED(counts, result->rows));
  TRY_OR_DONE(deal(given, variant.transposed, counts, NULL));
  for (int64_t row = 0; row < result->rows; row++) result->nnz += counts[row];
  TRY_OR_DONE(ALLOCATE(placed, result->nnz));
  TRY_OR_DONE(host_csr_allocate(result));

  /* offsets[row + 1] is first the row's start, and as its entries arrive becomes its end. */
  result->offsets[0] = 0;
  for (int64_t row = 0, start = 0; row < result->rows; start += counts[row++])
    result->offsets[row + 1] = start;
  TRY_OR_DONE(deal(given, variant.transposed, result->offsets + 1, placed));
  fill_rows(given, variant.conjugated ? FLIP_IMAGINARY : 0, placed, result);
done:
  free(counts);
  free(placed);
  return status;
}
