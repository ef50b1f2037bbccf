#include "cpu/algebra/product.h"

#include <omp.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/algebra/terms.h"
#include "cpu/csr/host.h"

/* Fewer terms than this are added sooner than a thread wakes. */
enum { TERMS_A_THREAD = 1 << 15 };

/* Threads take rows a chunk at a time. Its columns should still be in the cache for its values, and it should
 * not cut bundles of 2, 3 or 4 rows. */
enum { CHUNKS_A_THREAD = 32, LEAST_CHUNK = 12, MOST_CHUNK = 360 };

typedef struct {
  row_union pattern;
  row_sums values;
} worker;

typedef struct {
  const product_work *work;
  int threads;
  int64_t chunk;
  worker *workers;
  product_pattern pattern;
} multiplying;

/* Each thread has arrays that go by b's columns, and must be worth those. */
static void share_out(multiplying *self) {
  const csr_matrix *a = self->work->a, *b = self->work->b;
  const double terms = (double)a->nnz * (double)b->nnz / (double)(b->rows + 1);
  const double worth = 1 + terms / (TERMS_A_THREAD + (double)b->cols);
  const int most = threads_if(worth >= 2);
  self->threads = worth < most ? (int)worth : most;
  const int64_t even = a->rows / ((int64_t)self->threads * CHUNKS_A_THREAD);
  self->chunk = even > MOST_CHUNK ? MOST_CHUNK : even / LEAST_CHUNK * LEAST_CHUNK + LEAST_CHUNK;
  if (a->rows < (int64_t)self->threads * LEAST_CHUNK) self->chunk = 1;
}

static row_range chunk_at(const multiplying *self, int64_t first) {
  const int64_t rows = self->work->a->rows;
  return (row_range){first, first + self->chunk < rows ? first + self->chunk : rows};
}

static weft_status make_workers(multiplying *self) {
  TRY(ALLOCATE_ZEROED(self->workers, self->threads));
  for (worker *each = self->workers; each < self->workers + self->threads; each++) {
    TRY(row_sums_create(self->work, &each->values));
    if (self->work->to) TRY(row_union_create(self->work->b, &each->pattern));
  }
  return WEFT_OK;
}

/* A row of c is no shorter than any row of b that goes into it. */
static weft_status refuse_early(const multiplying *self) {
  const csr_matrix *a = self->work->a, *b = self->work->b;
  int64_t entries = 0;
  if (a->rows * self->pattern.b.longest <= self->work->most_entries) return WEFT_OK;
#pragma omp parallel for reduction(+ : entries) num_threads(self->threads)
  for (int64_t row = 0; row < a->rows; row++) {
    int64_t longest = 0;
    for (int64_t k = index_in(&a->offsets, row), end = index_in(&a->offsets, row + 1); k < end; k++) {
      const int32_t named = host_columns(a)[k];
      const int64_t length = index_in(&b->offsets, named + 1) - index_in(&b->offsets, named);
      longest = length > longest ? length : longest;
    }
    entries += longest;
  }
  return check_product_size(self->work, entries);
}

static weft_status count_all(multiplying *self, int64_t *total) {
  const product_work *work = self->work;
  _Atomic int64_t entries = 0;
  TRY(host_allocate_scattered(work->a->rows, sizeof(counted_row), (void **)&self->pattern.rows));
  TRY(ALLOCATE(self->pattern.saved, work->a->nnz));
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
  for (int64_t first = 0; first < work->a->rows; first += self->chunk)
    if (entries <= work->most_entries)
      entries +=
          count_rows(&self->workers[omp_get_thread_num()].pattern, &self->pattern, chunk_at(self, first));
  *total = entries;
  return check_product_size(work, *total);
}

static weft_status lay_out(multiplying *self) {
  const product_work *work = self->work;
  csr_matrix *c = work->c;
  int64_t entries = 0;
  TRY(cluster_rows(work->b, self->threads, &self->pattern.b));
  TRY(refuse_early(self));
  TRY(count_all(self, &entries));
  *c = csr_shape(work->a->rows, work->b->cols, entries, work->a->type);
  TRY(work->to->allocate(work->to->context, c));
  for (int64_t row = 0, start = 0; row <= c->rows; row++) {
    set_index(&c->offsets, row, start);
    if (row < c->rows) start += self->pattern.rows[row].length;
  }
  return WEFT_OK;
}

static int64_t fill_chunk(const multiplying *self, row_range rows) {
  const product_work *work = self->work;
  const worker *own = &self->workers[omp_get_thread_num()];
  if (work->to)
    list_rows(&own->pattern, &self->pattern, rows,
              host_columns(work->c) + index_in(&work->c->offsets, rows.first));
  return add_rows(&own->values, work, rows);
}

static weft_status multiply(multiplying *self) {
  int64_t faulty = INT64_MAX;
  share_out(self);
  TRY(make_workers(self));
  if (self->work->to) TRY(lay_out(self));
#pragma omp parallel for schedule(dynamic) reduction(min : faulty) num_threads(self->threads)
  for (int64_t first = 0; first < self->work->a->rows; first += self->chunk) {
    const int64_t row = fill_chunk(self, chunk_at(self, first));
    if (row < faulty) faulty = row;
  }
  return faulty < INT64_MAX ? fault_outside_pattern(faulty) : WEFT_OK;
}

weft_status cpu_product(const product_work *work) {
  multiplying self = {.work = work,
                      .pattern = {.a = work->a, .prefetches = names_scattered_rows(work->a, work->b)}};
  const weft_status status = multiply(&self);
  for (int i = 0; self.workers && i < self.threads; i++) {
    row_union_free(&self.workers[i].pattern);
    free(self.workers[i].values.sums);
    free(self.workers[i].values.has_place);
  }
  free(self.workers);
  free(self.pattern.b.clusters);
  free(self.pattern.b.rows);
  free(self.pattern.rows);
  free(self.pattern.saved);
  return status;
}
