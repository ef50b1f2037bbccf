#include "cpu/csr/sort.h"

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/check.h"
#include "cpu/csr/feed.h"

/* Fewer entries than this are sorted sooner than threads wake. */
enum { PARALLEL_ENTRIES = 1 << 16 };

typedef struct {
  int64_t origin;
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
  free(a->origins);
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
static int64_t next_index(const input_matrix *input, int axis, int64_t k, int64_t last) {
  const index_list *list = &input->along[axis];
  if (!list->compressed) return index_at(list->data, list->type, k) - input->base;
  while (index_at(list->data, list->type, last + 1) - input->base <= k) last++;
  return last;
}

/* Counts each row's entries in `next`, and unless `placed` is NULL puts them there. */
static weft_status deal(const input_matrix *input, bool transposed, int64_t *next, placed_entry *placed) {
  int64_t index[AXES] = {0}, first_on_side[2] = {-1, -1};
  for (int64_t k = 0; k < input->nnz; k++) {
    for (int axis = 0; axis < AXES; axis++) index[axis] = next_index(input, axis, k, index[axis]);
    const bool mirrored = input->symmetry && index[AXIS_ROW] != index[AXIS_COLUMN];
    const bool below = index[AXIS_ROW] > index[AXIS_COLUMN];
    if (mirrored && first_on_side[below] < 0) first_on_side[below] = k;
    for (int image = 0; image <= mirrored; image++) {
      const bool swapped = image != transposed;
      const int64_t place = next[index[swapped]]++;
      if (placed) placed[place] = (placed_entry){k + image * input->nnz, (int32_t)index[!swapped]};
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

static void fill_rows(value_feed feed, placed_entry *placed, const host_csr *a) {
#pragma omp parallel for schedule(dynamic, 256) num_threads(threads_if(a->nnz >= PARALLEL_ENTRIES))
  for (int64_t row = 0; row < a->rows; row++) {
    sort_row(placed + a->offsets[row], a->offsets[row + 1] - a->offsets[row]);
    for (int64_t i = a->offsets[row]; i < a->offsets[row + 1]; i++) {
      a->columns[i] = placed[i].column;
      if (a->origins) a->origins[i] = placed[i].origin;
      feed_value(&feed, placed[i].origin, a->values + (size_t)i * feed.to->size);
    }
  }
}

weft_status rearrange(const input_matrix *input, matrix_variant variant, bool with_origins,
                      host_csr *result) {
  weft_status status = WEFT_OK;
  int64_t *counts = NULL;
  placed_entry *placed = NULL;
  *result = (host_csr){.rows = input->size[variant.transposed],
                       .cols = input->size[!variant.transposed],
                       .type = variant.type};
  TRY_OR_DONE(ALLOCATE_ZEROED(counts, result->rows));
  TRY_OR_DONE(deal(input, variant.transposed, counts, NULL));
  for (int64_t row = 0; row < result->rows; row++) result->nnz += counts[row];
  TRY_OR_DONE(ALLOCATE(placed, result->nnz));
  TRY_OR_DONE(host_csr_allocate(result));
  if (with_origins) TRY_OR_DONE(ALLOCATE(result->origins, result->nnz));

  /* offsets[row + 1] is first the row's start, and as its entries arrive becomes its end. */
  result->offsets[0] = 0;
  for (int64_t row = 0, start = 0; row < result->rows; start += counts[row++])
    result->offsets[row + 1] = start;
  TRY_OR_DONE(deal(input, variant.transposed, result->offsets + 1, placed));
  fill_rows(feed_of(input, variant), placed, result);
done:
  free(counts);
  free(placed);
  return status;
}
