/* A counting sort by row. Each thread owns a range of rows and picks its entries from the whole list, which
 * keeps their order and needs neither atomics nor a table of counts for each thread. Values and columns are
 * placed in separate passes, so that the list's values can be freed in between: the peak is twice the CSR. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/merge.h"

enum { BATCH = 512, ENTRIES_PER_SHARE = 1 << 14 };

typedef enum { COUNT, PLACE_VALUES, PLACE_COLUMNS } pass;

static void mirror_value(const row_lists *a, int64_t place, weft_symmetry symmetry) {
  const int parts = parts_of(a->type);
  const int first_negated = symmetry == WEFT_SYMMETRY_SKEW ? 0 : symmetry == WEFT_SYMMETRY_HERMITIAN ? 1 : 2;
  for (int64_t i = place * parts + first_negated; i < (place + 1) * parts; i++)
    set_part(a->values, a->type, i, -part_at(a->values, a->type, i));
}

/* The entries as they are listed, or their mirror images. */
typedef struct {
  const coo *entries;
  const int32_t *row, *column;
  bool mirrored;
} side;

/* Lists the entries of one batch that fall in the rows from `first` up to `last`. It has no branch, which
 * shuffled entries would mispredict. */
static int pick(side s, int64_t base, int64_t first, int64_t last, int64_t picked[BATCH]) {
  const int64_t end = base + BATCH < s.entries->count ? base + BATCH : s.entries->count;
  int count = 0;
  for (int64_t k = base; k < end; k++) {
    picked[count] = k;
    count +=
        ((uint64_t)(s.row[k] - first) < (uint64_t)(last - first)) & !(s.mirrored && s.row[k] == s.column[k]);
  }
  return count;
}

/* offsets[row] is the row's next free place. Each step is a loop of its own that prefetches for the next, so
 * that the cache misses of a batch overlap. */
static void visit(side s, int64_t first, int64_t last, pass kind, row_lists a) {
  for (int64_t base = 0; base < s.entries->count; base += BATCH) {
    int64_t picked[BATCH], places[BATCH];
    const int count = pick(s, base, first, last, picked);
    for (int i = 0; i < count; i++) __builtin_prefetch(&a.offsets[s.row[picked[i]]], 1);
    for (int i = 0; i < count; i++) {
      places[i] = a.offsets[s.row[picked[i]]]++;
      if (kind == PLACE_COLUMNS) __builtin_prefetch(a.columns + places[i], 1);
      if (kind == PLACE_VALUES) __builtin_prefetch(a.values + places[i] * a.size, 1);
    }
    for (int i = 0; kind == PLACE_COLUMNS && i < count; i++) a.columns[places[i]] = s.column[picked[i]];
    for (int i = 0; kind == PLACE_VALUES && i < count; i++) {
      copy_value(a.values + places[i] * a.size, s.entries->values + picked[i] * a.size, a.size);
      if (s.mirrored) mirror_value(&a, places[i], s.entries->symmetry);
    }
  }
}

static void run_pass(const coo *entries, const row_shares *shares, pass kind, const row_lists *a) {
#pragma omp parallel for num_threads(shares->count)
  for (int i = 0; i < shares->count; i++) {
    visit((side){entries, entries->row, entries->column, false}, shares->first[i], shares->first[i + 1], kind,
          *a);
    if (entries->symmetry != WEFT_SYMMETRY_GENERAL)
      visit((side){entries, entries->column, entries->row, true}, shares->first[i], shares->first[i + 1],
            kind, *a);
  }
  if (kind == COUNT) return;
  memmove(a->offsets + 1, a->offsets, a->rows * sizeof *a->offsets); /* each row's end is the next's start */
  a->offsets[0] = 0;
}

/* Fills in the offsets, and returns shares with equal numbers of entries. */
static row_shares count_rows(const coo *entries, const row_lists *a) {
  const int64_t worthwhile = entries->count / ENTRIES_PER_SHARE + 1;
  const int threads = threads_if(worthwhile > 1);
  row_shares shares = {.count = threads < MAX_SHARES ? threads : MAX_SHARES};
  if (worthwhile < shares.count) shares.count = (int)worthwhile;
  for (int i = 0; i <= shares.count; i++) shares.first[i] = a->rows * i / shares.count;
  run_pass(entries, &shares, COUNT, a);

  int64_t total = 0;
  for (int64_t row = 0; row <= a->rows; row++) {
    const int64_t length = a->offsets[row];
    a->offsets[row] = total;
    total += length;
  }
  for (int64_t i = 1, row = 0; i < shares.count; i++) {
    while (a->offsets[row] < total / shares.count * i) row++;
    shares.first[i] = row;
  }
  return shares;
}

static bool is_by_rows(const coo *entries) {
  if (entries->symmetry != WEFT_SYMMETRY_GENERAL) return false;
  for (int64_t k = 1; k < entries->count; k++)
    if (entries->row[k] < entries->row[k - 1]) return false;
  return true;
}

/* Scattered writes to small pages miss the TLB every time. This is advice, so it may fail. */
static void prefer_huge_pages(void *block, size_t bytes) {
  const size_t page = (size_t)sysconf(_SC_PAGESIZE), skipped = -(uintptr_t)block % page;
  if (bytes > 1024 * page)
    (void)madvise((char *)block + skipped, (bytes - skipped) / page * page, MADV_HUGEPAGE);
}

static weft_status place_entries(coo *entries, const row_shares *shares, row_lists *a) {
  const int64_t nnz = a->offsets[a->rows];
  if (is_by_rows(entries)) {
    a->columns = entries->column;
    a->values = entries->values;
    entries->column = NULL;
    entries->values = NULL;
    return WEFT_OK;
  }
  TRY(ALLOCATE(a->values, nnz * a->size));
  prefer_huge_pages(a->values, nnz * a->size);
  run_pass(entries, shares, PLACE_VALUES, a);
  free(entries->values);
  entries->values = NULL;
  TRY(ALLOCATE(a->columns, nnz));
  prefer_huge_pages(a->columns, nnz * sizeof *a->columns);
  run_pass(entries, shares, PLACE_COLUMNS, a);
  return WEFT_OK;
}

/* In place, so through memcpy: the two types may not alias. */
static void narrow_offsets(const row_lists *a) {
  for (int64_t row = 0; row <= a->rows; row++) {
    const int32_t offset = (int32_t)a->offsets[row];
    memcpy((char *)a->offsets + row * sizeof offset, &offset, sizeof offset);
  }
}

static weft_status hand_over(row_lists *a, int64_t cols, weft_csr *csr) {
  const int64_t nnz = a->offsets[a->rows];
  const weft_type offset_type = nnz <= INT32_MAX ? WEFT_I32 : WEFT_I64;
  if (offset_type == WEFT_I32) narrow_offsets(a);
  TRY(resize_array(&a->offsets, a->rows + 1, weft_type_size(offset_type)));
  TRY(resize_array(&a->columns, nnz, sizeof *a->columns));
  TRY(resize_array(&a->values, nnz, a->size));
  *csr = (weft_csr){.rows = a->rows,
                    .cols = cols,
                    .nnz = nnz,
                    .row_offsets = a->offsets,
                    .columns = a->columns,
                    .values = a->values,
                    .offset_type = offset_type,
                    .column_type = WEFT_I32,
                    .value_type = a->type};
  *a = (row_lists){0};
  return WEFT_OK;
}

weft_status coo_to_csr(coo *entries, weft_csr *csr) {
  weft_status status = WEFT_OK;
  row_lists a = {.rows = entries->rows, .type = entries->type, .size = weft_type_size(entries->type)};
  TRY_OR_DONE(ALLOCATE_ZEROED(a.offsets, a.rows + 1));
  prefer_huge_pages(a.offsets, a.rows * sizeof *a.offsets);
  const row_shares shares = count_rows(entries, &a);
  TRY_OR_DONE(place_entries(entries, &shares, &a));
  TRY_OR_DONE(rows_make_canonical(&a, &shares));
  status = hand_over(&a, entries->cols, csr);
done:
  free(a.offsets);
  free(a.columns);
  free(a.values);
  return status;
}
