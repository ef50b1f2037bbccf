/* A counting sort by column, in which each share of the rows has counts of its own. Where a table of
 * the columns would outweigh the entries, it sorts by their low bits, and unfold.c by the rest. */
#include "cpu/csr/transpose.h"

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/unfold.h"

enum { ENTRIES_PER_SHARE = 1 << 14, MOST_SHARES = 32 };

/* Entries ahead, of the one that is being placed, whose places are prefetched. */
enum { AHEAD = 24 };

/* With a size of 0, the values go through the feed and origins may be wanted. */
static inline __attribute__((always_inline)) void
place_rows(const transposing *pass, csr_matrix rows, int64_t first_row, int64_t first_entry, size_t size) {
  const int32_t *column = host_columns(&rows);
  int64_t *next = pass->next, *origins = host_origins(pass->result);
  int32_t *columns = host_columns(pass->result);
  char *values = pass->result->values;
  uint16_t *highs = pass->highs;
  const int32_t mask = pass->mask, low_bits = pass->low_bits;
  const size_t placed_size = size ? size : value_size(pass->result);
  value_feed feed = pass->feed ? *pass->feed : (value_feed){0};
  feed.from.values = rows.values;
  const int64_t prefetch_end = index_in(&rows.offsets, rows.rows) - AHEAD;
  for (int64_t row = 0, k = index_in(&rows.offsets, 0); row < rows.rows; row++)
    for (const int64_t end = index_in(&rows.offsets, row + 1); k < end; k++) {
      if (k < prefetch_end) {
        const int64_t soon = next[column[k + AHEAD] & mask];
        __builtin_prefetch(columns + soon, 1);
        __builtin_prefetch(values + soon * placed_size, 1);
      }
      const int64_t place = next[column[k] & mask]++;
      if (highs) highs[place] = (uint16_t)(column[k] >> low_bits);
      columns[place] = (int32_t)(first_row + row);
      if (!size && origins) origins[place] = first_entry + k;
      if (!size && feed.to)
        feed_value(&feed, k, values + place * placed_size);
      else
        copy_value(values + place * placed_size, (const char *)rows.values + k * placed_size, placed_size);
    }
}

void transpose_rows(const transposing *pass, const csr_matrix *rows, int64_t first_row, int64_t first_entry) {
  const size_t size = pass->feed || pass->result->origins.data ? 0 : value_size(rows);
  if (pass->counts) {
    const int32_t *column = host_columns(rows);
    for (int64_t k = index_in(&rows->offsets, 0), end = index_in(&rows->offsets, rows->rows); k < end; k++)
      transpose_count(pass, column[k]);
  } else if (size == sizeof(double)) {
    place_rows(pass, *rows, first_row, first_entry, sizeof(double));
  } else if (size == sizeof(float)) {
    place_rows(pass, *rows, first_row, first_entry, sizeof(float));
  } else {
    place_rows(pass, *rows, first_row, first_entry, 0);
  }
}

/* One thread adds up the shares' counts, so more pay only as the square root of the entries in a column.
 * Their rooms together hold no more than a quarter of the matrix. */
static int count_shares(const row_source *source, int64_t columns) {
  const csr_matrix *a = &source->shape;
  const int threads = threads_if(a->nnz >= 2 * ENTRIES_PER_SHARE);
  int64_t more = 2;
  while (more <= threads && more <= MOST_SHARES && more * ENTRIES_PER_SHARE <= a->nnz &&
         more * more * columns <= 2 * a->nnz && 4 * more * source->room_entries <= a->nnz)
    more++;
  return (int)more - 1;
}

static void run_pass(const row_source *source, const transposing *passes, int shares) {
#pragma omp parallel for schedule(static) num_threads(threads_if(shares > 1))
  for (int i = 0; i < shares; i++) source->give(source->data, i, shares, &passes[i]);
}

/* The last share's table is the offsets, one place on, so that it ends up with each row's end. */
static weft_status begin_share(const row_source *source, bool is_last, csr_matrix *result,
                               transposing *pass) {
  void *table = NULL;
  pass->room = host_csr(source->room_rows, 0, source->room_entries, source->shape.type);
  TRY(host_allocate_scattered(result->rows + 1, sizeof(int64_t), &table));
  memset(table, 0, (size_t)(result->rows + 1) * sizeof(int64_t));
  if (is_last) result->offsets.data = table;
  pass->next = (int64_t *)table + is_last;
  return host_allocate(&pass->room);
}

/* Every share begins as `common`. The result has its shape. */
static weft_status sort_by_column(const row_source *source, matrix_variant variant, bool with_origins,
                                  const transposing *common, csr_matrix *result) {
  weft_status status = WEFT_OK;
  const csr_matrix *a = &source->shape;
  const int shares = count_shares(source, result->rows);
  const input_matrix input = input_of(a);
  const value_feed feed = {source_for(source_of(&input), variant), precision_of(variant.type)};
  transposing passes[MOST_SHARES] = {0};
  for (int i = 0; i < shares; i++) passes[i] = *common;
  for (int i = 0; i < shares; i++) TRY_OR_DONE(begin_share(source, i == shares - 1, result, &passes[i]));
  TRY_OR_DONE(host_allocate_scattered(a->nnz, sizeof(int32_t), &result->columns.data));
  TRY_OR_DONE(host_allocate_scattered(a->nnz, value_size(result), &result->values));
  if (with_origins) TRY_OR_DONE(host_allocate_scattered(a->nnz, sizeof(int64_t), &result->origins.data));
  run_pass(source, passes, shares);

  for (int64_t column = 0, start = 0; column < result->rows; column++)
    for (int i = 0; i < shares; i++) {
      const int64_t count = passes[i].next[column];
      passes[i].next[column] = start;
      start += count;
    }
  for (int i = 0; i < shares; i++) {
    passes[i].counts = false;
    passes[i].feed = variant.type != a->type || variant.conjugated ? &feed : NULL;
  }
  run_pass(source, passes, shares);
done:
  for (int i = 0; i < shares; i++) {
    const csr_matrix *room = &passes[i].room;
    host_give_back(room->offsets.data, room->rows + 1, sizeof(int64_t));
    host_give_back(room->columns.data, room->nnz, sizeof(int32_t));
    host_give_back(room->values, room->nnz, value_size(room));
    if (i < shares - 1) host_give_back(passes[i].next, result->rows + 1, sizeof(int64_t));
  }
  return status;
}

/* Whether the result's offsets would pass the matrix's own by half the bytes of the entries, or by a quarter
 * if a room holds them all again. */
static bool is_better_listed(const row_source *source) {
  const csr_matrix *a = &source->shape;
  return (a->cols - a->rows) * (int64_t)sizeof(int64_t) >
         (2 * a->nnz - source->room_entries) * (int64_t)(sizeof(int32_t) + value_size(a)) / 4;
}

weft_status host_transpose(const row_source *source, matrix_variant variant, bool with_origins,
                           csr_matrix *result) {
  const csr_matrix *a = &source->shape;
  transposing pass = {.counts = true, .mask = INT32_MAX, .result = result};
  *result = host_csr(a->cols, a->rows, a->nnz, variant.type);
  if (!variant.to_encode || variant.operand != OPERAND_VECTOR || !is_better_listed(source))
    return sort_by_column(source, variant, with_origins, &pass, result);

  while (a->cols > INT64_C(1) << 2 * pass.low_bits) pass.low_bits++;
  result->rows = INT64_C(1) << pass.low_bits;
  pass.mask = (int32_t)result->rows - 1;
  void *highs = NULL;
  TRY(host_allocate_scattered(a->nnz, sizeof *pass.highs, &highs));
  pass.highs = highs;
  weft_status status = sort_by_column(source, variant, with_origins, &pass, result);
  if (status == WEFT_OK) status = host_unfold(result, highs, a->cols);
  host_give_back(highs, a->nnz, sizeof *pass.highs);
  return status;
}

static void give_rows(const void *data, int share, int shares, const transposing *pass) {
  const csr_matrix *a = data;
  if (!a->nnz) return;
  const int64_t work = a->nnz + a->rows, first = host_row_at(a, work / shares * share);
  csr_matrix rows = *a;
  rows.rows = (share == shares - 1 ? a->rows : host_row_at(a, work / shares * (share + 1))) - first;
  rows.offsets.data = (char *)a->offsets.data + indices_bytes(&a->offsets, first);
  transpose_rows(pass, &rows, first, 0);
}

row_source rows_of(const csr_matrix *a) { return (row_source){.shape = *a, .give = give_rows, .data = a}; }
