#include "cpu/layouts/encode.h"

#include <stdio.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/host.h"
#include "cpu/layouts/arrange.h"
#include "cpu/layouts/share.h"

/* The tasks that one thread encodes. They are about those that it will multiply, so it touches them first. */
typedef struct {
  task *first, *end;
  packer packer;
} share;

typedef struct {
  const csr_matrix *csr;
  const cpu_plan *plan;
  cpu_matrix *a;
  int32_t *own_columns;   /* unless the matrix's have 32 bits and count from 0 */
  share *shares;          /* one for each of the matrix's buffers */
  remainder_of_row *rows; /* two bands' worth for each share */
  piece *pieces;          /* likewise */
  int32_t *long_rows;     /* one band's worth */
  int64_t *starts;        /* of each task's stream in its buffer */
} encoder;

static weft_status cut_tasks(encoder *e) {
  cpu_matrix *a = e->a;
  a->task_count = cpu_cut(e->csr, e->plan, NULL);
  TRY(ALLOCATE(a->tasks, a->task_count + 1));
  cpu_cut(e->csr, e->plan, a->tasks);
  for (const task *t = a->tasks; t < a->tasks + a->task_count; t++)
    if (t->rows > a->max_band_rows) a->max_band_rows = t->rows;
  return ALLOCATE(e->starts, a->task_count);
}

static weft_status narrow_columns(encoder *e) {
  const csr_matrix csr = *e->csr;
  if (!csr.columns.is_64 && csr.columns.base == 0) return WEFT_OK;
  TRY(ALLOCATE(e->own_columns, csr.nnz));
#pragma omp parallel for num_threads(threads_if(e->a->task_count > 1))
  for (int64_t k = 0; k < csr.nnz; k++) e->own_columns[k] = column_at(&csr, k);
  return WEFT_OK;
}

/* A share holds several megabytes of its own: its workspace, and the huge pages that it has half read or half
 * written. */
static int count_shares(const encoder *e) {
  enum { FRUGAL_SHARE_BYTES = 12 << 20 };
  const int threads = threads_if(e->a->task_count > 1);
  const int64_t most = e->csr->nnz * (int64_t)(value_size(e->csr) + sizeof(int32_t)) / FRUGAL_SHARE_BYTES;
  return e->plan->frugal ? (int)smaller(threads, most > 2 ? most : 2) : threads;
}

/* Room for what CSR would take, which costs nothing until it is written. Empty rows need none. */
static size_t first_capacity(const cpu_matrix *a, const share *s) {
  const int64_t entries =
      s->end[s->end->part ? s->end->parts - s->end->part : 0].first_entry - s->first->first_entry;
  return (size_t)smaller(s->end->cost_before - s->first->cost_before, 3 * entries) *
         (weft_type_size(a->type) + sizeof(int32_t));
}

static weft_status make_shares(encoder *e) {
  cpu_matrix *a = e->a;
  const int count = count_shares(e);
  TRY(ALLOCATE(e->rows, (int64_t)2 * count * a->max_band_rows));
  TRY(ALLOCATE(e->pieces, (int64_t)2 * count * a->max_band_rows));
  TRY(ALLOCATE(e->long_rows, (int64_t)count * a->max_band_rows));
  TRY(ALLOCATE(e->shares, count));
  TRY(ALLOCATE_ZEROED(a->buffers, count));
  a->buffer_count = count;
  for (int i = 0; i < count; i++) {
    share *s = &e->shares[i];
    s->first = a->tasks + first_task_of(a, i, count);
    s->end = a->tasks + first_task_of(a, i + 1, count);
    const size_t bytes = first_capacity(a, s);
    a->buffers[i] = memory_allocate_large(bytes, 1);
    if (!a->buffers[i]) return WEFT_ERROR_MEMORY;
    s->packer = (packer){.columns = e->own_columns ? e->own_columns : e->csr->columns.data,
                         .cols = a->cols,
                         .values = value_array_of(e->csr->values, a->type),
                         .updatable = e->plan->updatable,
                         .forecasts = e->plan->forecasts,
                         .buffer = a->buffers[i],
                         .capacity = bytes};
  }
  return WEFT_OK;
}

/* A transpose is made a band at a time, and a band with much of the matrix a part at a time if it can be. */
static int64_t count_apart(const encoder *e, const task *t, const int32_t *columns, remainder_of_row *rows) {
  enum { LARGE_BANDS = 16 };
  const task *band = t - t->part;
  if (t->parts == 1 || band[t->parts].first_entry - band->first_entry < e->csr->nnz / LARGE_BANDS) return -1;
  const uint32_t first = (uint32_t)t->first_column,
                 width = (uint32_t)(t->part + 1 < t->parts ? t[1].first_column : e->csr->cols) - first;
  int64_t entries = 0;
  uint32_t strays = 0;
  for (int32_t i = rows_of_task(e->csr, t, rows); i-- > 0; entries += length_of(&rows[i]))
    for (int64_t k = rows[i].entries.start; t->rows > 1 && k < rows[i].entries.end; k++)
      strays |= (uint32_t)columns[k] - first >= width;
  return strays ? -1 : entries;
}

/* Of the bands from `first` to `end`, whose pages before `last` have been given back already. */
static void consume(const csr_matrix *csr, const task *first, const task *last, const task *end) {
  const int64_t entries[] = {first->first_entry, last->first_entry, end->first_entry};
  const int64_t rows[] = {first->first_row + 1, last->first_row + 1, end->first_row + 1};
  const int64_t *offsets = csr->lists_rows ? entries : rows;
  host_discard(csr->offsets.data, indices_bytes(&csr->offsets, 1), offsets[0], offsets[1], offsets[2]);
  host_discard(csr->columns.data, indices_bytes(&csr->columns, 1), entries[0], entries[1], entries[2]);
  host_discard(csr->values, value_size(csr), entries[0], entries[1], entries[2]);
}

/* Leaves each task's own cost in place of the sum before it. */
static void write_share(const encoder *e, int i) {
  const int64_t rows = e->a->max_band_rows;
  share *s = &e->shares[i];
  packer p = s->packer;
  workspace w;
  w.rows = e->rows + 2 * rows * i;
  w.in_panel = w.rows + rows;
  w.pieces = e->pieces + 2 * rows * i;
  w.sorted = w.pieces + rows;
  w.long_rows = e->long_rows + rows * i;
  const task *first_band = NULL, *last_band = NULL;
  for (task *t = s->first; t < s->end; t++) {
    if (t->part == 0 && e->plan->consumes) {
      if (first_band) consume(e->csr, first_band, last_band, t);
      if (!first_band) first_band = t;
      last_band = t;
    }
    t->entries_apart = count_apart(e, t, p.columns, w.rows);
    e->starts[t - e->a->tasks] = (int64_t)p.bytes;
    arrange_task(e->csr, e->plan, t, &w, &p);
    t->dictionary_size = p.dictionary ? p.dictionary->size : 0;
    t->runs = p.runs;
    t->slices = p.slices;
    t->cost_before = p.cost + t->rows;
  }
  s->packer = p;
  e->a->buffers[i] = p.buffer;
}

/* Gives back the room that is left over, and only then can tell the tasks where their streams are. */
static weft_status settle_share(const encoder *e, int i) {
  const share *s = &e->shares[i];
  char *fitted = s->packer.ran_out ? NULL : memory_resize(e->a->buffers[i], s->packer.bytes, 1);
  if (!fitted) return FAIL(WEFT_ERROR_MEMORY, "out of host memory for the encoded matrix");
  e->a->buffers[i] = fitted;
  for (task *t = s->first; t < s->end; t++) t->stream = fitted + e->starts[t - e->a->tasks];
  return WEFT_OK;
}

static weft_status write_tasks(const encoder *e) {
  const cpu_matrix *a = e->a;
  const int leader = threads_processor();
#pragma omp parallel for schedule(static) num_threads(threads_if(a->buffer_count > 1))
  for (int i = 0; i < a->buffer_count; i++) {
    threads_leave(leader);
    write_share(e, i);
  }
  for (int i = 0; i < a->buffer_count; i++) TRY(settle_share(e, i));

  int64_t cost = 0;
  for (task *t = a->tasks; t < a->tasks + a->task_count; t++) {
    const int64_t apart = 16; /* values, so that no two parts write to one cache line */
    cost += t->cost_before;
    t->cost_before = cost - t->cost_before;
    t[1].partial = t->partial + (t->parts > 1 ? t->rows + apart : 0);
  }
  a->tasks[a->task_count].cost_before = cost;
  return WEFT_OK;
}

static int percent(int64_t part, int64_t whole) {
  return whole ? (int)((100 * part + whole / 2) / whole) : 0;
}

static void describe(const encoder *e, weft_matrix_facts *facts) {
  const int64_t nnz = e->a->nnz, tasks = e->a->task_count;
  census all = {0};
  facts->groups = tasks;
  facts->bytes = (tasks + 1) * (int64_t)sizeof(task);
  for (int i = 0; i < e->a->buffer_count; i++) {
    const packer *p = &e->shares[i].packer;
    facts->bytes += (int64_t)p->bytes;
    for (int kind = 0; kind < CODEC_COUNT; kind++) all.by_codec[kind] += p->census.by_codec[kind];
    all.in_runs += p->census.in_runs;
    all.with_short_columns += p->census.with_short_columns;
  }
  snprintf(facts->encoding, sizeof facts->encoding,
           "columns: %d%% runs, %d%% 16-bit; values: %d%% constant, %d%% 16-bit, %d%% float, %d%% dictionary",
           percent(all.in_runs, nnz), percent(all.with_short_columns, nnz),
           percent(all.by_codec[CODEC_CONSTANT], nnz), percent(all.by_codec[CODEC_SHORT], nnz),
           percent(all.by_codec[CODEC_NARROW], nnz), percent(all.by_codec[CODEC_DICTIONARY], nnz));
}

weft_status cpu_encode(const csr_matrix *csr, const cpu_plan *plan, cpu_matrix **matrix,
                       weft_matrix_facts *facts) {
  weft_status status = WEFT_OK;
  encoder e = {.csr = csr, .plan = plan};
  TRY_OR_DONE(ALLOCATE(e.a, 1));
  *e.a = (cpu_matrix){.type = csr->type,
                      .rows = csr->rows,
                      .cols = csr->cols,
                      .nnz = csr->nnz,
                      .prefetches = plan->prefetches};
  TRY_OR_DONE(cut_tasks(&e));
  TRY_OR_DONE(narrow_columns(&e));
  TRY_OR_DONE(make_shares(&e));
  TRY_OR_DONE(write_tasks(&e));
  describe(&e, facts);
  *matrix = e.a;
done:
  if (status != WEFT_OK) cpu_release(e.a);
  free(e.own_columns);
  free(e.shares);
  free(e.starts);
  free(e.rows);
  free(e.pieces);
  free(e.long_rows);
  return status;
}

void cpu_release(cpu_matrix *a) {
  if (!a) return;
  free(a->tasks);
  for (int i = 0; i < a->buffer_count; i++) free(a->buffers[i]);
  free((void *)a->buffers);
  free(a);
}
