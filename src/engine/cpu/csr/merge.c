#include "cpu/csr/merge.h"

#include <inttypes.h>
#include <math.h>

#include "base/memory.h"

enum { INSERTION_LIMIT = 24, GAP = 32 /* entries that keep two threads off one cache line */ };

typedef struct {
  int32_t *columns;
  char *values;
} run;

static run run_from(run r, int64_t position, size_t size) {
  return (run){r.columns + position, r.values + position * size};
}

static inline void move(run to, int64_t place, run from, int64_t position, size_t size) {
  to.columns[place] = from.columns[position];
  copy_value(to.values + place * size, from.values + position * size, size);
}

static void insertion_sort(run r, int64_t count, run spare, size_t size) {
  for (int64_t i = 1; i < count; i++) {
    int64_t place = i;
    move(spare, 0, r, i, size);
    for (; place > 0 && r.columns[place - 1] > spare.columns[0]; place--) move(r, place, r, place - 1, size);
    move(r, place, spare, 0, size);
  }
}

/* Stable. `spare` holds half of the entries. */
static void merge_sort(run r, int64_t count, run spare, size_t size) { // NOLINT(misc-no-recursion)
  if (count <= INSERTION_LIMIT) {
    insertion_sort(r, count, spare, size);
    return;
  }
  const int64_t half = count / 2;
  merge_sort(r, half, spare, size);
  merge_sort(run_from(r, half, size), count - half, spare, size);
  memcpy(spare.columns, r.columns, half * sizeof *r.columns);
  memcpy(spare.values, r.values, half * size);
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
static bool sort_rows(const row_lists *a, int64_t first, int64_t last, run spare) {
  bool duplicates = false;
  for (int64_t row = first; row < last; row++) {
    const run r = run_from((run){a->columns, a->values}, a->offsets[row], a->size);
    const int64_t count = a->offsets[row + 1] - a->offsets[row];
    if (rises(r.columns, count)) continue;
    merge_sort(r, count, spare, a->size);
    duplicates = duplicates || !rises(r.columns, count);
  }
  return duplicates;
}

/* Returns false if finite values overflow. */
static bool add_value(const row_lists *a, int64_t to, int64_t from) {
  const int parts = parts_of(a->type);
  for (int part = 0; part < parts; part++) {
    const double sum = part_at(a->values, a->type, to * parts + part);
    const double term = part_at(a->values, a->type, from * parts + part);
    set_part(a->values, a->type, to * parts + part, sum + term);
    if (isfinite(sum) && isfinite(term) && isinf(part_at(a->values, a->type, to * parts + part)))
      return false;
  }
  return true;
}

static weft_status add_duplicates(row_lists *a) {
  const run all = {a->columns, a->values};
  int64_t kept = 0, next = 0;
  for (int64_t row = 0; row < a->rows; row++) {
    for (; next < a->offsets[row + 1]; next++) {
      if (kept == a->offsets[row] || a->columns[kept - 1] != a->columns[next]) {
        if (kept < next) move(all, kept, all, next, a->size);
        kept++;
      } else if (!add_value(a, kept - 1, next)) {
        return FAIL(WEFT_ERROR_FORMAT, "the sum of the entries at (%" PRId64 ", %d) is too large for %s",
                    row + 1, a->columns[next] + 1, weft_type_name(a->type));
      }
    }
    a->offsets[row + 1] = kept;
  }
  return WEFT_OK;
}

static int64_t longest_row(const row_lists *a, int64_t first, int64_t last) {
  int64_t longest = 0;
  for (int64_t row = first; row < last; row++)
    if (a->offsets[row + 1] - a->offsets[row] > longest) longest = a->offsets[row + 1] - a->offsets[row];
  return longest;
}

weft_status rows_make_canonical(row_lists *a, const row_shares *shares) {
  weft_status status = WEFT_OK;
  run spare = {0};
  bool duplicates = false;
  int64_t spare_at[MAX_SHARES + 1] = {0};
  for (int i = 0; i < shares->count; i++)
    spare_at[i + 1] = spare_at[i] + longest_row(a, shares->first[i], shares->first[i + 1]) / 2 + GAP;
  TRY_OR_DONE(ALLOCATE(spare.columns, spare_at[shares->count]));
  TRY_OR_DONE(ALLOCATE(spare.values, spare_at[shares->count] * a->size));

#pragma omp parallel for num_threads(shares->count) reduction(| : duplicates)
  for (int i = 0; i < shares->count; i++)
    duplicates |= sort_rows(a, shares->first[i], shares->first[i + 1], run_from(spare, spare_at[i], a->size));
  if (duplicates) status = add_duplicates(a);
done:
  free(spare.columns);
  free(spare.values);
  return status;
}
