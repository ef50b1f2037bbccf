#include "cpu/algebra/product.h"

#include <omp.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/algebra/pattern.h"
#include "cpu/csr/host.h"
#include "cpu/typed.h"

/* Fewer terms than the first are added sooner than a thread wakes. Threads take rows a chunk at a time. */
enum { TERMS_A_THREAD = 1 << 15, CHUNKS_A_THREAD = 64 };

/* Where each column is in a row of c. A guess is right unless b has far more columns than entries. */
typedef struct {
  const int32_t *columns;
  uint32_t length, mask;
  uint32_t *guesses; /* by column & mask */
} row_places;

static int64_t search(const int32_t *columns, uint32_t length, int32_t column) {
  uint32_t low = 0, high = length;
  while (low < high) {
    const uint32_t middle = (low + high) / 2;
    if (columns[middle] < column)
      low = middle + 1;
    else
      high = middle;
  }
  return low < length && columns[low] == column ? (int64_t)low : -1;
}

static inline int64_t place_of(const row_places *places, int32_t column) {
  const uint32_t guess = places->guesses[(uint32_t)column & places->mask];
  if (__builtin_expect(guess < places->length && places->columns[guess] == column, 1)) return guess;
  return search(places->columns, places->length, column);
}

#define PRECISION f32
#include "cpu/algebra/terms.inc"
#define PRECISION f64
#include "cpu/algebra/terms.inc"
#define PRECISION cf32
#include "cpu/algebra/terms.inc"
#define PRECISION cf64
#include "cpu/algebra/terms.inc"

/* Each is false if a term has no place. */
#define ADDER(name, type, part, parts) [type] = add_terms_##name,
static bool (*const add_terms[TYPE_COUNT])(const product_work *, int64_t, row_places) = {PRECISIONS(ADDER)};

typedef struct {
  row_union pattern;
  row_places places;
} worker;

typedef struct {
  const product_work *work;
  int threads;
  int64_t chunk;
  worker *workers;
  clustered_rows b;
  int32_t *lengths; /* of c's rows */
} multiplying;

/* Each thread has arrays that go by b's columns, and must be worth those. */
static void share_out(multiplying *self) {
  const csr_matrix *a = self->work->a, *b = self->work->b;
  const double terms = (double)a->nnz * (double)b->nnz / (double)(b->rows + 1);
  const double worth = 1 + terms / (TERMS_A_THREAD + (double)b->cols / CLUSTER_COLUMNS);
  const int most = threads_if(worth >= 2);
  self->threads = worth < most ? (int)worth : most;
  self->chunk = a->rows / ((int64_t)self->threads * CHUNKS_A_THREAD) + 1;
}

/* A row of c is no shorter than any row of b that goes into it. */
static int64_t least_entries(const multiplying *self) {
  const csr_matrix *a = self->work->a, *b = self->work->b;
  int64_t entries = 0;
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
  return entries;
}

static weft_status make_workers(multiplying *self) {
  const csr_matrix *b = self->work->b;
  int64_t guesses = 1;
  while (guesses < b->cols && guesses < 4 * b->nnz) guesses *= 2;
  TRY(ALLOCATE_ZEROED(self->workers, self->threads));
  for (worker *each = self->workers; each < self->workers + self->threads; each++) {
    each->places.mask = (uint32_t)(guesses - 1);
    TRY(ALLOCATE_ZEROED(each->places.guesses, guesses));
    if (self->work->to) TRY(row_union_create(b, &each->pattern));
  }
  return WEFT_OK;
}

/* Packs rising columns, and returns how many clusters they take. */
static int32_t cluster_columns(const int32_t *columns, int64_t length, column_cluster *clusters) {
  column_cluster open = {0, 0};
  int32_t count = 0;
  for (int64_t k = 0; k < length; k++) {
    const uint32_t column = (uint32_t)columns[k];
    if (k && column / CLUSTER_COLUMNS != open.index) {
      clusters[count++] = open;
      open.bits = 0;
    }
    open.index = column / CLUSTER_COLUMNS;
    open.bits |= 1U << column % CLUSTER_COLUMNS;
  }
  if (length) clusters[count++] = open;
  return count;
}

static weft_status cluster_rows(multiplying *self) {
  const csr_matrix *b = self->b.b;
  TRY(host_allocate_scattered(b->nnz, sizeof *self->b.clusters, (void **)&self->b.clusters));
  TRY(ALLOCATE(self->b.counts, b->rows));
#pragma omp parallel for num_threads(self->threads)
  for (int64_t row = 0; row < b->rows; row++) {
    const int64_t start = index_in(&b->offsets, row), length = index_in(&b->offsets, row + 1) - start;
    self->b.counts[row] =
        length ? cluster_columns(host_columns(b) + start, length, self->b.clusters + start) : 0;
  }
  return WEFT_OK;
}

static weft_status count_entries(multiplying *self, int64_t *total) {
  const product_work *work = self->work;
  const int64_t rows = work->a->rows;
  _Atomic int64_t entries = 0;
  TRY(ALLOCATE(self->lengths, rows));
#pragma omp parallel for schedule(dynamic) num_threads(self->threads)
  for (int64_t first = 0; first < rows; first += self->chunk) {
    row_union *own = &self->workers[omp_get_thread_num()].pattern;
    const int64_t room = work->most_entries - entries;
    int64_t sum = 0;
    for (int64_t row = first; row < first + self->chunk && row < rows && sum <= room; row++)
      sum += self->lengths[row] = count_columns(own, work->a, &self->b, row);
    entries += sum;
  }
  *total = entries;
  return check_product_size(work, *total);
}

static weft_status lay_out(multiplying *self) {
  const product_work *work = self->work;
  csr_matrix *c = work->c;
  int64_t entries = 0;
  TRY(check_product_size(work, least_entries(self)));
  TRY(cluster_rows(self));
  TRY(count_entries(self, &entries));
  *c = csr_shape(work->a->rows, work->b->cols, entries, work->a->type);
  TRY(work->to->allocate(work->to->context, c));
  for (int64_t row = 0, start = 0; row <= c->rows; row++) {
    if (c->offsets.is_64)
      ((int64_t *)c->offsets.data)[row] = start;
    else
      ((int32_t *)c->offsets.data)[row] = (int32_t)start;
    if (row < c->rows) start += self->lengths[row];
  }
  return WEFT_OK;
}

static bool fill_row(const multiplying *self, worker *own, int64_t row) {
  const product_work *work = self->work;
  const int64_t start = index_in(&work->c->offsets, row);
  int32_t *columns = host_columns(work->c) + start;
  row_places places = own->places;
  places.columns = columns;
  places.length = (uint32_t)(index_in(&work->c->offsets, row + 1) - start);
  if (work->to) list_columns(&own->pattern, work->a, &self->b, row, columns);
  for (uint32_t k = 0; k < places.length; k++) places.guesses[(uint32_t)columns[k] & places.mask] = k;
  return add_terms[work->c->type](work, row, places);
}

static weft_status multiply(multiplying *self) {
  const int64_t rows = self->work->a->rows;
  int64_t faulty = rows;
  share_out(self);
  TRY(make_workers(self));
  if (self->work->to) TRY(lay_out(self));
#pragma omp parallel for schedule(dynamic, self->chunk) reduction(min : faulty) num_threads(self->threads)
  for (int64_t row = 0; row < rows; row++)
    if (!fill_row(self, &self->workers[omp_get_thread_num()], row) && row < faulty) faulty = row;
  return faulty < rows ? fault_outside_pattern(faulty) : WEFT_OK;
}

weft_status cpu_product(backend_engine *engine, const product_work *work) {
  (void)engine;
  multiplying self = {.work = work, .b.b = work->b};
  const weft_status status = multiply(&self);
  for (int i = 0; self.workers && i < self.threads; i++) {
    row_union_free(&self.workers[i].pattern);
    free(self.workers[i].places.guesses);
  }
  free(self.workers);
  free(self.b.clusters);
  free(self.b.counts);
  free(self.lengths);
  return status;
}
