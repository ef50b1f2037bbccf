#include "cpu/layouts/arrange.h"

/* A row that a run does not finish needs a piece too, so the run must take this many entries, and a third. */
enum { LEAST_HEAD = 4 };

/* A smaller block saves nothing. */
enum { LEAST_BLOCK_ROWS = 3, LEAST_BLOCK_SLOTS = 4 };

/* Whether the task has few enough values for a dictionary, and no quicker codec would serve. */
static bool fill_dictionary(dictionary *d, const packer *p, const remainder_of_row *rows, int32_t count) {
  if (codec_of_rows(p, rows, count, INT64_MAX) != CODEC_FULL) return false;
  dictionary_clear(d);
  for (const remainder_of_row *r = rows; r < rows + count; r++)
    for (int64_t k = r->entries.start; k < r->entries.end; k++)
      if (dictionary_code(d, value_at(&p->values, k)) < 0) return false;
  return d->size > 1;
}

static bool follows(const remainder_of_row *first, int32_t i) { return first[i].row == first->row + i; }

/* How many rows from `first` on, up to LANES, have just the same columns. */
static int32_t block_height(const int32_t *columns, const remainder_of_row *first, int32_t count) {
  const int64_t length = length_of(first);
  const int32_t *own = columns + first->entries.start;
  int32_t i = 1;
  for (; i < count && i < LANES; i++) {
    const int32_t *other = columns + first[i].entries.start;
    if (*other != *own || !follows(first, i) || length_of(first + i) != length ||
        memcmp(own, other, (size_t)length * sizeof *own) != 0)
      break;
  }
  return i;
}

/* How many of its first entries, up to `most`, row i has where the first two rows lead. */
static int slots_in_line(const int32_t *columns, const remainder_of_row *first, int32_t i, int most) {
  const int32_t *own = columns + first->entries.start, *second = columns + first[1].entries.start;
  const int32_t *other = columns + first[i].entries.start;
  if (length_of(first + i) < most) most = (int)length_of(first + i);
  int slot = 0;
  while (slot < most && other[slot] - own[slot] == (second[slot] == own[slot] ? 0 : i)) slot++;
  return follows(first, i) ? slot : 0;
}

static bool takes_enough(const remainder_of_row *r, int slots) {
  return length_of(r) == slots || (slots >= LEAST_HEAD && length_of(r) < 3 * slots);
}

/* Whether the LANES rows after these two are in line with them, and have just `slots` entries. This is the
 * quick way through a long run. */
static bool chunk_in_line(const int32_t *columns, const remainder_of_row *two, int slots) {
  int64_t odd = two[LANES + 1].entries.end - two->entries.start - (LANES + 2) * slots;
  for (int i = 0; i < LANES + 2; i++) odd |= length_of(two + i) - slots;
  if (odd || !follows(two, LANES + 1)) return false;
  const uint32_t *first = (const uint32_t *)columns + two->entries.start;
  uint32_t bends = 0;
  for (int k = 0; k < LANES * slots; k++) bends |= first[k] - 2 * first[k + slots] + first[k + 2 * slots];
  return !bends;
}

/* Packs a block or a run that starts at `first`, if there is one. Returns how many rows need no further look.
 */
static int32_t take_run(packer *p, remainder_of_row *first, int32_t count) {
  int slots = length_of(first) < MAX_RUN_SLOTS ? (int)length_of(first) : MAX_RUN_SLOTS;
  int32_t height = block_height(p->columns, first, count);
  if (height >= LEAST_BLOCK_ROWS && height < LANES && slots >= LEAST_BLOCK_SLOTS &&
      slots == length_of(first)) {
    pack_run(p, first, height, slots);
    return height;
  }
  for (height = 1; height < count; height++) {
    const int in_line = slots_in_line(p->columns, first, height, slots);
    if (height < LANES) slots = in_line;
    if (!in_line || in_line < slots || !takes_enough(first + height, slots)) break;
    while (height % LANES == 1 && height + LANES < count &&
           chunk_in_line(p->columns, first + height - 1, slots))
      height += LANES;
  }
  if (height < LANES) return height - 1;
  pack_run(p, first, height, slots);
  return height;
}

/* Packs the runs, and returns how many rows are left in the list. */
static int32_t take_runs(packer *p, remainder_of_row *rows, int32_t count) {
  int32_t left = 0;
  for (int32_t next = 0; next < count;) {
    const bool may_start = next + 1 < count && (uint32_t)(p->columns[rows[next + 1].entries.start] -
                                                          p->columns[rows[next].entries.start]) <= 1;
    const int32_t end = next + (may_start ? take_run(p, rows + next, count - next) : 0);
    do {
      const bool has_more = length_of(&rows[next]) > 0;
      rows[left] = rows[next];
      left += has_more;
    } while (++next < end);
  }
  return left;
}

typedef struct {
  packer *packer;
  piece pieces[LANES];
  int count;
} lanes;

static void add_piece(lanes *l, piece next) {
  l->pieces[l->count++] = next;
  if (l->count < LANES) return;
  pack_slice(l->packer, l->pieces, LANES);
  l->count = 0;
}

/* Takes a full piece from each long row in turn, so that neighbouring lanes read the same stretch of x. Lists
 * the short pieces that remain, and returns their number. */
static int32_t take_full_pieces(lanes *l, remainder_of_row *rows, int32_t count, piece *short_pieces) {
  int32_t short_count = 0;
  for (int32_t left; count > 0; count = left) {
    left = 0;
    if (count == 1 && l->count == 0 && l->packer->forecasts) pack_forecast_ahead(l->packer, rows);
    for (remainder_of_row *r = rows; r < rows + count; r++) {
      if (length_of(r) < MAX_STEPS) {
        short_pieces[short_count] = (piece){r->entries.start, (int32_t)length_of(r), r->row};
        short_count += length_of(r) > 0;
        continue;
      }
      add_piece(l, (piece){r->entries.start, MAX_STEPS, r->row});
      r->entries.start += MAX_STEPS;
      if (length_of(r) > 0) rows[left++] = *r;
    }
  }
  return short_count;
}

/* Pieces of one length need no padding, and make the kernel's branches predictable. */
static void sort_longest_first(const piece *pieces, int32_t count, piece *sorted) {
  int32_t starts[MAX_STEPS + 1] = {0};
  for (int32_t i = 0; i < count; i++) starts[MAX_STEPS + 1 - pieces[i].length]++;
  for (int key = 1; key <= MAX_STEPS; key++) starts[key] += starts[key - 1];
  for (int32_t i = 0; i < count; i++) sorted[starts[MAX_STEPS - pieces[i].length]++] = pieces[i];
}

/* Sorted pieces come in an order that the processor cannot foresee. */
static inline __attribute__((always_inline)) void prefetch_piece(const packer *p, piece soon) {
  const char *values = value_address(&p->values, soon.start),
             *end = value_address(&p->values, soon.start + soon.length);
  for (; values < end; values += CACHE_LINE) __builtin_prefetch(values);
  __builtin_prefetch(end - 1);
  __builtin_prefetch(p->columns + soon.start);
  __builtin_prefetch(p->columns + soon.start + soon.length / 2);
  __builtin_prefetch(p->columns + soon.start + soon.length - 1);
}

/* Takes one from each long row in turn, so that they share what they read of x. A row's last may be short. */
static void take_row_slices(packer *p, remainder_of_row *rows, int32_t count, int32_t *long_rows) {
  int32_t turns = 0;
  for (int32_t i = 0; i < count; i++)
    if (length_of(&rows[i]) >= SLICE_ENTRIES) long_rows[turns++] = i;
  for (int32_t left; turns > 0; turns = left) {
    left = 0;
    for (int32_t i = 0; i < turns; i++)
      if (pack_row_slice(p, &rows[long_rows[i]])) long_rows[left++] = long_rows[i];
  }
}

static void take_slices(packer *p, remainder_of_row *rows, int32_t count, const workspace *w) {
  lanes l = {.packer = p};
  take_row_slices(p, rows, count, w->long_rows);
  if (p->forecasts && count > 1) pack_forecast(p, rows, count);
  const int32_t short_count = take_full_pieces(&l, rows, count, w->pieces);
  sort_longest_first(w->pieces, short_count, w->sorted);
  for (int32_t i = 0; i < short_count; i++) {
    if (i + 2 * LANES < short_count) prefetch_piece(p, w->sorted[i + 2 * LANES]);
    add_piece(&l, w->sorted[i]);
  }
  if (l.count) pack_slice(p, l.pieces, l.count);
}

/* Each turn takes what the rows have before the end of the next panel that is in use. An entry that is out of
 * order is taken late, which costs speed and nothing else. */
static void take_panels(packer *p, int64_t panel_columns, int32_t count, const workspace *w) {
  for (int64_t limit = 0; count > 0;) {
    int64_t next = INT64_MAX;
    int32_t taken = 0, left = 0;
    for (remainder_of_row *r = w->rows; r < w->rows + count; r++) {
      span before = {r->entries.start, r->entries.start};
      while (before.end < r->entries.end && p->columns[before.end] < limit) before.end++;
      if (before.end > before.start) w->in_panel[taken++] = (remainder_of_row){before, r->row};
      if (before.end == r->entries.end) continue;
      if (p->columns[before.end] < next) next = p->columns[before.end];
      w->rows[left++] = (remainder_of_row){{before.end, r->entries.end}, r->row};
    }
    take_slices(p, w->in_panel, taken, w);
    count = left;
    if (count) limit = (next / panel_columns + 1) * panel_columns;
  }
}

void arrange_task(const csr_matrix *csr, const cpu_plan *plan, const task *t, workspace *w, packer *p) {
  int32_t count = rows_of_task(csr, t, w->rows);
  p->dictionary = NULL;
  p->cost = p->runs = p->slices = 0;
  if (plan->dictionaries && !plan->updatable && fill_dictionary(&w->dictionary, p, w->rows, count)) {
    p->dictionary = &w->dictionary;
    pack_dictionary(p);
  }
  count = take_runs(p, w->rows, count);
  if (plan->panel_columns)
    take_panels(p, plan->panel_columns, count, w);
  else
    take_slices(p, w->rows, count, w);
}
