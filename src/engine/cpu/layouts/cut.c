#include "cpu/layouts/cut.h"

#include <stdlib.h>

#include "base/integers.h"

/* Each part has a sum for each row, to write and to read back: it must have this much work for each. */
enum { WORK_PER_PARTIAL_SUM = 32 };

/* For a band of several rows. */
enum { MAX_PARTS = 64, SAMPLES_PER_PART = 64 };

static int64_t work_between(const csr_matrix *csr, int64_t first_row, int64_t end_row) {
  return row_start(csr, end_row) - row_start(csr, first_row) + end_row - first_row;
}

static int64_t panels_of(const csr_matrix *csr, const cpu_plan *plan) {
  return plan->panel_columns ? (csr->cols + plan->panel_columns - 1) / plan->panel_columns : 1;
}

/* One row can be cut anywhere, and a taller band between columns if it spans several panels. */
static int64_t most_parts(const csr_matrix *csr, const cpu_plan *plan, int64_t rows, int64_t work) {
  const int64_t most = smaller(rows == 1 ? INT32_MAX : smaller(panels_of(csr, plan), MAX_PARTS),
                               work / WORK_PER_PARTIAL_SUM / rows);
  return most > 1 ? most : 1;
}

/* A band is as tall as it may be, since its rows share what they read of x. */
static int64_t band_end(const csr_matrix *csr, const cpu_plan *plan, int64_t first_row) {
  const int64_t last = smaller(first_row + plan->band_rows, csr->rows);
  int64_t end = first_row + 1;
  for (int64_t step = last - end; step > 1; step /= 2) /* past rows that surely fit */
    if (end + step <= last && work_between(csr, first_row, end + step) <= plan->task_work) end += step;
  for (; end < last; end++) {
    const int64_t work = work_between(csr, first_row, end + 1);
    if (work > plan->task_work && work > plan->task_work * most_parts(csr, plan, end + 1 - first_row, work))
      break;
  }
  return end < csr->rows && end - first_row > LANES ? end - (end - first_row) % LANES : end;
}

int64_t count_bands(const csr_matrix *csr, const cpu_plan *plan) {
  int64_t count = 0;
  for (int64_t row = 0; row < csr->rows; row = band_end(csr, plan, row)) count++;
  return count;
}

static int by_value(const void *a, const void *b) { return *(const int32_t *)a - *(const int32_t *)b; }

/* Cuts at the quantiles of a sample, taken at multiples of the golden ratio so as to follow no row length. */
static void cut_columns(const csr_matrix *csr, task *band) {
  const int64_t start = row_start(csr, band->first_row);
  const int64_t entries = row_start(csr, band->first_row + band->rows) - start;
  const int count = band->parts * SAMPLES_PER_PART;
  int32_t columns[MAX_PARTS * SAMPLES_PER_PART];
  for (int i = 0; i < count; i++) {
    const double fraction = (double)((uint32_t)i * UINT32_C(0x9E3779B9)) * 0x1p-32;
    columns[i] = column_at(csr, start + (int64_t)(fraction * (double)entries));
  }
  qsort(columns, (size_t)count, sizeof *columns, by_value);
  for (int part = 1; part < band->parts; part++) band[part].first_column = columns[part * SAMPLES_PER_PART];
}

int64_t cpu_cut(const csr_matrix *csr, const cpu_plan *plan, task *tasks) {
  int64_t count = 0;
  for (int64_t row = 0, end; row < csr->rows; row = end) {
    end = band_end(csr, plan, row);
    const int64_t work = work_between(csr, row, end);
    const int64_t parts = smaller((work - 1) / plan->task_work + 1, most_parts(csr, plan, end - row, work));
    for (int64_t part = 0; tasks && part < parts; part++)
      tasks[count + part] = (task){.first_row = (int32_t)row,
                                   .rows = (int32_t)(end - row),
                                   .part = (int32_t)part,
                                   .parts = (int32_t)parts,
                                   .first_entry = row_start(csr, row),
                                   .cost_before = work_between(csr, 0, row) + work / parts * part};
    if (tasks && parts > 1 && end - row > 1) cut_columns(csr, &tasks[count]);
    count += parts;
  }
  if (tasks) tasks[count] = (task){.first_entry = csr->nnz, .cost_before = csr->nnz + csr->rows};
  return count;
}

/* Cuts at rising columns give each entry once, and in order, even of a row that is not sorted. */
static int64_t part_start(const csr_matrix *csr, const task *t, span row, int64_t part) {
  if (part == t->parts) return row.end;
  if (t->rows == 1) return row.start + (row.end - row.start) / t->parts * part;
  return first_at_least(&csr->columns, row.start, row.end, t[part - t->part].first_column);
}

int32_t rows_of_task(const csr_matrix *csr, const task *t, remainder_of_row *rows) {
  const csr_matrix own = *csr; /* which no store can alias */
  const int32_t first_row = t->first_row, parts = t->parts;
  const int64_t end = t[parts - t->part].first_entry;
  int32_t count = 0;
  span whole = {.end = t->first_entry};
  for (int32_t row = 0; whole.end < end; row++) {
    whole.start = whole.end;
    if (own.lists_rows) row = (int32_t)index_in(&own.offsets, whole.start) - first_row;
    whole.end = own.lists_rows ? listed_row_end(&own, (span){whole.start, end})
                               : index_in(&own.offsets, first_row + row + 1);
    const span entries =
        parts == 1 ? whole
                   : (span){part_start(csr, t, whole, t->part), part_start(csr, t, whole, t->part + 1)};
    rows[count] = (remainder_of_row){entries, row};
    count += entries.end > entries.start;
  }
  return count;
}
