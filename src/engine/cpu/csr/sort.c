/* A counting sort by row. Each thread owns a range of rows and picks its entries from the whole list, which
 * keeps their order and needs neither atomics nor a table of counts for each thread. */
#include "cpu/csr/sort.h"

#include "base/input_faults.h"
#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/feed.h"
#include "cpu/csr/sort_rows.h"
#include "cpu/csr/transpose.h"

enum { BATCH = 512, PARALLEL_ENTRIES = 1 << 14 };

/* What a pass over the list places. With none, it counts. */
enum { COLUMNS = 1, VALUES = 2, ORIGINS = 4 };

typedef struct {
  const input_matrix *input;
  value_feed feed;
  bool copies; /* the values need no change, but for a mirror image */
  csr_matrix *a;
  row_shares shares;
} sorting;

/* Reads one axis's indices, a batch after another. */
typedef struct {
  const input_matrix *input;
  int axis;
  int64_t line; /* that the last entry was in, if the axis is compressed */
  int32_t batch[BATCH];
} index_reader;

static const int32_t *read_batch(index_reader *r, int64_t first, int count) {
  const index_list list = r->input->along[r->axis];
  const int base = r->input->base;
  if (!list.compressed && list.type == WEFT_I32 && !base) return (const int32_t *)list.data + first;
  for (int i = 0; i < count; i++) {
    while (list.compressed && index_at(list.data, list.type, r->line + 1) - base <= first + i) r->line++;
    r->batch[i] = (int32_t)(list.compressed ? r->line : index_at(list.data, list.type, first + i) - base);
  }
  return r->batch;
}

static int batch_length(const input_matrix *input, int64_t first) {
  return input->nnz - first < BATCH ? (int)(input->nnz - first) : BATCH;
}

static weft_status check_triangle(const input_matrix *input) {
  index_reader rows = {input, AXIS_ROW, .line = 0}, columns = {input, AXIS_COLUMN, .line = 0};
  int64_t above = -1, below = -1;
  for (int64_t first = 0; input->symmetry && first < input->nnz; first += BATCH) {
    const int count = batch_length(input, first);
    const int32_t *row = read_batch(&rows, first, count), *column = read_batch(&columns, first, count);
    for (int i = 0; i < count; i++) {
      if (row[i] < column[i] && above < 0) above = first + i;
      if (row[i] > column[i] && below < 0) below = first + i;
    }
    if (above >= 0 && below >= 0) return fault_both_triangles(above, below);
  }
  return WEFT_OK;
}

static void place_value(const sorting *s, int64_t origin, char *to) {
  const size_t size = s->feed.to->size;
  const bool mirrored = origin >= s->input->nnz;
  if (s->copies && !(mirrored && s->feed.from.mirror_flips))
    copy_value(to, (const char *)s->feed.from.values + (origin - (mirrored ? s->input->nnz : 0)) * size,
               size);
  else
    feed_value(&s->feed, origin, to);
}

/* Takes the entries, or their mirror images, that fall in one share. offsets[row] is the row's next free
 * place. Each stage is a loop of its own that prefetches for the next, so that the cache misses of a batch
 * overlap. Picking has no branch, which shuffled entries would mispredict. */
static void visit(const sorting *s, bool mirrored, int share, int what) {
  index_reader rows = {s->input, mirrored, .line = 0}, columns = {s->input, !mirrored, .line = 0};
  const int64_t first_row = s->shares.first[share], height = s->shares.first[share + 1] - first_row;
  int64_t *offsets = host_offsets(s->a), *origins = host_origins(s->a);
  int32_t *placed_columns = host_columns(s->a);
  char *values = s->a->values;
  const size_t size = value_size(s->a);
  for (int64_t first = 0; first < s->input->nnz; first += BATCH) {
    const int length = batch_length(s->input, first);
    const int32_t *row = read_batch(&rows, first, length);
    const int32_t *column = mirrored || what & COLUMNS ? read_batch(&columns, first, length) : row;
    const int64_t origin = first + (mirrored ? s->input->nnz : 0);
    int picked[BATCH], count = 0;
    int64_t places[BATCH];
    for (int k = 0; k < length; k++) {
      picked[count] = k;
      count += ((uint64_t)(row[k] - first_row) < (uint64_t)height) & !(mirrored && row[k] == column[k]);
    }
    for (int i = 0; i < count; i++) __builtin_prefetch(&offsets[row[picked[i]]], 1);
    for (int i = 0; i < count; i++) {
      places[i] = offsets[row[picked[i]]]++;
      if (what & COLUMNS) __builtin_prefetch(placed_columns + places[i], 1);
      if (what & VALUES) __builtin_prefetch(values + places[i] * size, 1);
      if (what & ORIGINS) __builtin_prefetch(origins + places[i], 1);
    }
    for (int i = 0; what & COLUMNS && i < count; i++) placed_columns[places[i]] = column[picked[i]];
    for (int i = 0; what & VALUES && i < count; i++)
      place_value(s, origin + picked[i], values + places[i] * size);
    for (int i = 0; what & ORIGINS && i < count; i++) origins[places[i]] = origin + picked[i];
  }
}

static void run_pass(const sorting *s, int what) {
#pragma omp parallel for num_threads(threads_if(s->shares.count > 1))
  for (int i = 0; i < s->shares.count; i++) {
    visit(s, false, i, what);
    if (s->input->symmetry) visit(s, true, i, what);
  }
}

static weft_status place(const sorting *s, int what) {
  csr_matrix *a = s->a;
  int64_t *offsets = host_offsets(a);
  if (what & COLUMNS) TRY(host_allocate_scattered(a->nnz, sizeof(int32_t), &a->columns.data));
  if (what & VALUES) TRY(host_allocate_scattered(a->nnz, value_size(a), &a->values));
  if (what & ORIGINS) TRY(host_allocate_scattered(a->nnz, sizeof(int64_t), &a->origins.data));
  run_pass(s, what);
  memmove(offsets + 1, offsets, a->rows * sizeof *offsets); /* each row's end is the next's start */
  offsets[0] = 0;
  return WEFT_OK;
}

static int count_shares(int64_t entries) {
  const int threads = threads_for(entries, PARALLEL_ENTRIES);
  return threads < MAX_SHARES ? threads : MAX_SHARES;
}

static void balance_shares(const csr_matrix *a, row_shares *shares) {
  for (int i = 0; i < shares->count; i++)
    shares->first[i] = host_row_at(a, (a->nnz + a->rows) / shares->count * i);
  shares->first[shares->count] = a->rows;
}

/* Fills in the offsets, and makes shares with equal work. */
static weft_status count_rows(sorting *s) {
  csr_matrix *a = s->a;
  row_shares *shares = &s->shares;
  int64_t *offsets = NULL;
  TRY(ALLOCATE_ZEROED(offsets, a->rows + 1));
  a->offsets.data = offsets;
  memory_prefer_huge_pages(offsets, a->rows * sizeof *offsets);
  shares->count = count_shares(s->input->nnz);
  for (int i = 0; i <= shares->count; i++) shares->first[i] = a->rows * i / shares->count;
  run_pass(s, 0);

  for (int64_t row = 0; row <= a->rows; row++) {
    const int64_t length = offsets[row];
    offsets[row] = a->nnz;
    a->nnz += length;
  }
  balance_shares(a, shares);
  return WEFT_OK;
}

static sorting begin(const input_matrix *input, matrix_variant variant, csr_matrix *sorted) {
  *sorted = host_csr(input->size[AXIS_ROW], input->size[AXIS_COLUMN], 0, variant.type);
  return (sorting){.input = input,
                   .feed = {source_for(source_of(input), variant), precision_of(variant.type)},
                   .copies =
                       input->values && !input->half && variant.type == input->type && !variant.conjugated,
                   .a = sorted};
}

weft_status host_sort(const input_matrix *input, matrix_variant variant, bool with_origins,
                      csr_matrix *sorted) {
  const input_matrix turned = variant.transposed ? input_transposed(*input) : *input;
  const input_matrix by_columns = input_transposed(turned);
  if (input_is_csr(&by_columns) && input->values && !input->half && turned.along[AXIS_ROW].type == WEFT_I32 &&
      !input->base) {
    const csr_matrix a = csr_of_input(&by_columns);
    const row_source source = rows_of(&a);
    return host_transpose(&source, variant, with_origins, sorted);
  }

  sorting s = begin(&turned, variant, sorted);
  const size_t size = value_size(sorted);
  bool has_duplicates = false;
  TRY(check_triangle(input));
  TRY(count_rows(&s));
  TRY(place(&s, COLUMNS | (with_origins ? ORIGINS : VALUES)));
  if (!with_origins) return sort_rows(sorted, sorted->values, size, &s.shares, &has_duplicates);

  TRY(sort_rows(sorted, sorted->origins.data, sizeof(int64_t), &s.shares, &has_duplicates));
  TRY(host_allocate_scattered(sorted->nnz, size, &sorted->values));
#pragma omp parallel for num_threads(threads_if(s.shares.count > 1))
  for (int64_t k = 0; k < sorted->nnz; k++)
    place_value(&s, host_origins(sorted)[k], (char *)sorted->values + k * size);
  return WEFT_OK;
}

bool host_is_sorted_list(const input_matrix *input) {
  if (input->symmetry || input->along[AXIS_ROW].compressed || input->along[AXIS_COLUMN].compressed)
    return false;
  const index_array rows = input_indices(input, AXIS_ROW), columns = input_indices(input, AXIS_COLUMN);
  for (int64_t k = 0, last = 0; k < input->nnz; k++) {
    const int64_t key = index_in(&rows, k) << 32 | index_in(&columns, k);
    if (key < last) return false;
    last = key;
  }
  return true;
}

static bool is_by_rows(const input_matrix *input) {
  const int32_t *row = input->along[AXIS_ROW].data;
  for (int64_t k = 1; !input->symmetry && k < input->nnz; k++)
    if (row[k] < row[k - 1]) return false;
  return !input->symmetry;
}

weft_status host_sort_using_up(const input_matrix *input, int32_t **columns, char **values,
                               csr_matrix *sorted, bool *has_duplicates) {
  sorting s = begin(input, (matrix_variant){.type = input->type}, sorted);
  TRY(count_rows(&s));
  if (is_by_rows(input)) {
    sorted->columns.data = *columns;
    sorted->values = *values;
    *values = NULL;
  } else {
    TRY(place(&s, VALUES));
    free(*values);
    *values = NULL;
    TRY(place(&s, COLUMNS));
    free(*columns);
  }
  *columns = NULL;
  return sort_rows(sorted, sorted->values, value_size(sorted), &s.shares, has_duplicates);
}

weft_status host_sort_in_place(const csr_matrix *a) {
  row_shares shares = {.count = count_shares(a->nnz)};
  balance_shares(a, &shares);
  return sort_rows(a, a->values, value_size(a), &shares, &(bool){0});
}
