#include "cpu/layouts/arrange.h"

#include "cpu/csr/read.h"

static int64_t length_of(const remainder_of_row *r) { return r->entries.end - r->entries.start; }

/* Lists the task's rows that have entries. */
static int32_t list_rows(const weft_csr *csr, const task *t, remainder_of_row *rows) {
  int32_t count = 0;
  for (int32_t row = 0; row < t->rows; row++) {
    rows[count] = (remainder_of_row){task_span(csr, t, row), row};
    count += length_of(&rows[count]) > 0;
  }
  return count;
}

/* Whether the task has few enough values for a dictionary, and no quicker codec would serve. */
static bool fill_dictionary(dictionary *d, const value_array *values, const remainder_of_row *rows,
                            int32_t count) {
  const remainder_of_row *first_long = rows, *end = rows + count;
  while (first_long < end &&
         shortest_codec(values, first_long->entries.start, length_of(first_long)) != CODEC_FULL)
    first_long++;
  if (first_long == end) return false;
  dictionary_clear(d);
  for (const remainder_of_row *r = rows; r < end; r++)
    for (int64_t k = r->entries.start; k < r->entries.end; k++)
      if (dictionary_code(d, value_at(values, k)) < 0) return false;
  return d->size > 1;
}

/* Whether the row after `r` comes next in the matrix and is `r` moved one column on. */
static bool run_goes_on(const weft_csr *csr, const remainder_of_row *r) {
  const int64_t length = length_of(r);
  if (r[1].row != r->row + 1 || r[1].entries.start != r->entries.end || length_of(r + 1) != length)
    return false;
  for (int64_t k = r->entries.start; k < r->entries.end; k++)
    if (csr_column(csr, k + length) != csr_column(csr, k) + 1) return false;
  return true;
}

/* Packs the runs, and returns how many rows are left in the list. */
static int32_t take_runs(packer *p, remainder_of_row *rows, int32_t count) {
  int32_t left = 0;
  for (int32_t first = 0, end; first < count; first = end) {
    const int64_t length = length_of(&rows[first]);
    for (end = first + 1; end < count && length <= MAX_STEPS && run_goes_on(p->csr, &rows[end - 1]);) end++;
    if (end - first >= LANES)
      first += pack_run(p, (piece){rows[first].entries.start, (int32_t)length, rows[first].row}, end - first);
    while (first < end) rows[left++] = rows[first++];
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
    for (remainder_of_row *r = rows; r < rows + count; r++) {
      if (length_of(r) < MAX_STEPS) {
        short_pieces[short_count++] = (piece){r->entries.start, (int32_t)length_of(r), r->row};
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

static void take_slices(packer *p, remainder_of_row *rows, int32_t count, const workspace *w) {
  lanes l = {.packer = p};
  const int32_t short_count = take_full_pieces(&l, rows, count, w->pieces);
  sort_longest_first(w->pieces, short_count, w->sorted);
  for (int32_t i = 0; i < short_count; i++) add_piece(&l, w->sorted[i]);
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
      while (before.end < r->entries.end && csr_column(p->csr, before.end) < limit) before.end++;
      if (before.end > before.start) w->in_panel[taken++] = (remainder_of_row){before, r->row};
      if (before.end == r->entries.end) continue;
      if (csr_column(p->csr, before.end) < next) next = csr_column(p->csr, before.end);
      w->rows[left++] = (remainder_of_row){{before.end, r->entries.end}, r->row};
    }
    take_slices(p, w->in_panel, taken, w);
    count = left;
    if (count) limit = (next / panel_columns + 1) * panel_columns;
  }
}

packer arrange_task(const weft_csr *csr, const cpu_plan *plan, const task *t, workspace *w, char *stream) {
  packer p = {.csr = csr,
              .values = value_array_of(csr->values, csr->value_type),
              .stream = stream,
              .updatable = plan->updatable};
  int32_t count = list_rows(csr, t, w->rows);
  if (plan->dictionaries && !plan->updatable && fill_dictionary(&w->dictionary, &p.values, w->rows, count)) {
    p.dictionary = &w->dictionary;
    pack_dictionary(&p);
  }
  count = take_runs(&p, w->rows, count);
  if (plan->panel_columns)
    take_panels(&p, plan->panel_columns, count, w);
  else
    take_slices(&p, w->rows, count, w);
  return p;
}
