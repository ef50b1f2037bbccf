#include "cpu/csr/sort_rows.h"

#include "base/memory.h"
#include "base/threads.h"

enum { RANKING_LIMIT = 32, GAP = 32 /* entries that keep two threads off one cache line */ };

typedef struct {
  int32_t *columns;
  char *payload;
} entries;

static entries entries_from(entries r, int64_t position, size_t size) {
  return (entries){r.columns + position, r.payload + position * size};
}

static inline void move(entries to, int64_t place, entries from, int64_t position, size_t size) {
  to.columns[place] = from.columns[position];
  copy_value(to.payload + place * size, from.payload + position * size, size);
}

/* An entry's place is the number that go before it. Counting them vectorises, and has no branch to
 * mispredict. */
static void sort_by_ranking(entries r, int count, size_t size) {
  int32_t columns[RANKING_LIMIT];
  for (int i = 0; i < RANKING_LIMIT; i++) columns[i] = INT32_MAX;
  memcpy(columns, r.columns, count * sizeof *columns);
  _Alignas(double) char payload[RANKING_LIMIT * 2 * sizeof(double)];
  const int padded = (count + 7) / 8 * 8;
  memcpy(payload, r.payload, count * size);
  uint64_t taken = 0;
  for (int i = 0; i < count; i++) {
    int place = 0;
    for (int j = 0; j < padded; j++) place += columns[j] < columns[i];
    place += __builtin_ctzll(~taken >> place); /* past earlier duplicates */
    taken |= UINT64_C(1) << place;
    move(r, place, (entries){columns, payload}, i, size);
  }
}

/* Stable. `spare` holds half of the entries. */
static void merge_sort(entries r, int64_t count, entries spare, size_t size) { // NOLINT(misc-no-recursion)
  if (count <= RANKING_LIMIT) {
    sort_by_ranking(r, (int)count, size);
    return;
  }
  const int64_t half = count / 2;
  merge_sort(r, half, spare, size);
  merge_sort(entries_from(r, half, size), count - half, spare, size);
  memcpy(spare.columns, r.columns, half * sizeof *r.columns);
  memcpy(spare.payload, r.payload, half * size);
  for (int64_t left = 0, right = half, place = 0; left < half; place++) {
    if (right < count && r.columns[right] < spare.columns[left])
      move(r, place, r, right++, size);
    else
      move(r, place, spare, left++, size);
  }
}

static bool rises(const int32_t *columns, int64_t count) {
  for (int64_t i = 1; i < count; i++)
    if (columns[i] <= columns[i - 1]) return false;
  return true;
}

/* Returns whether any of the rows has duplicates. */
static bool sort_share(const int64_t *offsets, entries all, size_t size, int64_t first, int64_t last,
                       entries spare) {
  bool duplicates = false;
  for (int64_t row = first; row < last; row++) {
    const entries r = entries_from(all, offsets[row], size);
    const int64_t count = offsets[row + 1] - offsets[row];
    if (rises(r.columns, count)) continue;
    merge_sort(r, count, spare, size);
    duplicates = duplicates || !rises(r.columns, count);
  }
  return duplicates;
}

static int64_t longest_row(const int64_t *offsets, int64_t first, int64_t last) {
  int64_t longest = 0;
  for (int64_t row = first; row < last; row++)
    if (offsets[row + 1] - offsets[row] > longest) longest = offsets[row + 1] - offsets[row];
  return longest;
}

weft_status sort_rows(const csr_matrix *a, void *payload, size_t size, const row_shares *shares,
                      bool *has_duplicates) {
  weft_status status = WEFT_OK;
  const int64_t *offsets = host_offsets(a);
  const entries all = {host_columns(a), payload};
  entries spare = {0};
  bool duplicates = false;
  int64_t spare_at[MAX_SHARES + 1] = {0};
  for (int i = 0; i < shares->count; i++)
    spare_at[i + 1] = spare_at[i] + longest_row(offsets, shares->first[i], shares->first[i + 1]) / 2 + GAP;
  TRY_OR_DONE(ALLOCATE(spare.columns, spare_at[shares->count]));
  TRY_OR_DONE(ALLOCATE(spare.payload, spare_at[shares->count] * size));

#pragma omp parallel for num_threads(threads_if(shares->count > 1)) reduction(| : duplicates)
  for (int i = 0; i < shares->count; i++)
    duplicates |= sort_share(offsets, all, size, shares->first[i], shares->first[i + 1],
                             entries_from(spare, spare_at[i], size));
  *has_duplicates = duplicates;
done:
  free(spare.columns);
  free(spare.payload);
  return status;
}
