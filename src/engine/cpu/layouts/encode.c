#include "cpu/layouts/encode.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/read.h"
#include "cpu/layouts/arrange.h"
#include "cpu/layouts/share.h"

typedef struct {
  const weft_csr *csr;
  const cpu_plan *plan;
  cpu_matrix *a;
  int threads;
  remainder_of_row *rows; /* two bands' worth for each thread */
  piece *pieces;          /* likewise */
  census census;
} encoder;

static weft_status cut_tasks(encoder *e) {
  cpu_matrix *a = e->a;
  a->task_count = cpu_cut(e->csr, e->plan, NULL);
  TRY(ALLOCATE_ZEROED(a->tasks, a->task_count + 1));
  cpu_cut(e->csr, e->plan, a->tasks);
  for (const task *t = a->tasks; t < a->tasks + a->task_count; t++)
    if (t->rows > a->max_band_rows) a->max_band_rows = t->rows;
  e->threads = threads_if(a->task_count > 1);
  TRY(ALLOCATE(e->rows, (int64_t)2 * e->threads * a->max_band_rows));
  return ALLOCATE(e->pieces, (int64_t)2 * e->threads * a->max_band_rows);
}

static void find_workspace(const encoder *e, workspace *w) {
  const int64_t rows = e->a->max_band_rows;
  w->rows = e->rows + 2 * rows * omp_get_thread_num();
  w->in_panel = w->rows + rows;
  w->pieces = e->pieces + 2 * rows * omp_get_thread_num();
  w->sorted = w->pieces + rows;
}

static void add_census(census *total, const census *more) {
  for (int c = 0; c < CODEC_COUNT; c++) total->by_codec[c] += more->by_codec[c];
  total->in_runs += more->in_runs;
  total->with_short_columns += more->with_short_columns;
}

static void measure_tasks(encoder *e) {
  task *tasks = e->a->tasks;
  const int leader = threads_processor();
  pthread_mutex_t adding = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel num_threads(e->threads)
  {
    threads_leave(leader);
    workspace w;
    census mine = {0};
    find_workspace(e, &w);
#pragma omp for schedule(guided) nowait
    for (task *t = tasks; t < tasks + e->a->task_count; t++) {
      const packer p = arrange_task(e->csr, e->plan, t, &w, NULL);
      t->dictionary_size = p.dictionary ? p.dictionary->size : 0;
      t->runs = p.runs;
      t->slices = p.slices;
      t[1].start = (int64_t)p.bytes;
      t[1].cost_before = p.cost + t->rows;
      add_census(&mine, &p.census);
    }
    pthread_mutex_lock(&adding);
    add_census(&e->census, &mine);
    pthread_mutex_unlock(&adding);
  }
  for (task *t = tasks; t < tasks + e->a->task_count; t++) {
    const int64_t apart = 16; /* values, so that no two parts write to one cache line */
    t[1].start += t->start;
    t[1].cost_before += t->cost_before;
    t[1].partial = t->partial + (t->parts > 1 ? t->rows + apart : 0);
  }
}

static void write_tasks(const encoder *e) {
  const cpu_matrix *a = e->a;
#pragma omp parallel num_threads(e->threads)
  {
    workspace w;
    find_workspace(e, &w);
    const int thread = omp_get_thread_num(), threads = omp_get_num_threads();
    const task *end = a->tasks + first_task_of(a, thread + 1, threads);
    for (const task *t = a->tasks + first_task_of(a, thread, threads); t < end; t++)
      arrange_task(e->csr, e->plan, t, &w, a->streams + t->start);
  }
}

static weft_status mark_empty_rows(const weft_csr *csr, cpu_matrix *a) {
  for (int64_t row = 0; row < a->rows; row++) {
    if (csr_row_start(csr, row + 1) > csr_row_start(csr, row)) continue;
    if (!a->empty_rows) TRY(ALLOCATE_ZEROED(a->empty_rows, a->rows / 8 + 1));
    a->empty_rows[row / 8] |= 1U << row % 8;
  }
  return WEFT_OK;
}

static int percent(int64_t part, int64_t whole) {
  return whole ? (int)((100 * part + whole / 2) / whole) : 0;
}

static void describe(const encoder *e, weft_matrix_facts *facts) {
  const census *c = &e->census;
  const int64_t nnz = e->a->nnz, tasks = e->a->task_count;
  facts->groups = tasks;
  facts->bytes = e->a->tasks[tasks].start + (tasks + 1) * (int64_t)sizeof(task) +
                 (e->a->empty_rows ? e->a->rows / 8 + 1 : 0);
  snprintf(
      facts->encoding, sizeof facts->encoding,
      "columns: %d%% diagonals, %d%% 16-bit; values: %d%% constant, %d%% 16-bit, %d%% float, %d%% dictionary",
      percent(c->in_runs, nnz), percent(c->with_short_columns, nnz),
      percent(c->by_codec[CODEC_CONSTANT], nnz), percent(c->by_codec[CODEC_SHORT], nnz),
      percent(c->by_codec[CODEC_NARROW], nnz), percent(c->by_codec[CODEC_DICTIONARY], nnz));
}

weft_status cpu_encode(const weft_csr *csr, const cpu_plan *plan, cpu_matrix **matrix,
                       weft_matrix_facts *facts) {
  weft_status status = WEFT_OK;
  encoder e = {.csr = csr, .plan = plan};
  TRY_OR_DONE(ALLOCATE(e.a, 1));
  *e.a = (cpu_matrix){.type = csr->value_type,
                      .rows = csr->rows,
                      .cols = csr->cols,
                      .nnz = csr->nnz,
                      .prefetches = plan->prefetches};
  TRY_OR_DONE(mark_empty_rows(csr, e.a));
  TRY_OR_DONE(cut_tasks(&e));
  measure_tasks(&e);
  const size_t bytes = (size_t)e.a->tasks[e.a->task_count].start;
  TRY_OR_DONE(ALLOCATE(e.a->streams, bytes));
  memory_prefer_huge_pages(e.a->streams, bytes);
  write_tasks(&e);
  describe(&e, facts);
  *matrix = e.a;
done:
  if (status != WEFT_OK) cpu_release(e.a);
  free(e.rows);
  free(e.pieces);
  return status;
}

void cpu_release(cpu_matrix *a) {
  if (!a) return;
  free(a->tasks);
  free(a->streams);
  free(a->empty_rows);
  free(a);
}
