#include "cpu/algebra/pattern.h"

#include "base/memory.h"
#include "cpu/csr/host.h"

/* Up to so many clusters are sorted by insertion. More are read off a bitmap, unless that has more than so
 * many words for each. */
enum { FEW_CLUSTERS = 24, WORDS_A_CLUSTER = 32, WORD_BITS = 64 };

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

bool row_is_shifted(const csr_matrix *a, int64_t row, int shift) {
  const int64_t start = index_in(&a->offsets, row), length = index_in(&a->offsets, row + 1) - start;
  if (!row || start - index_in(&a->offsets, row - 1) != length) return false;
  if (!length) return true;
  const int32_t *columns = host_columns(a) + start;
  int32_t differences = *columns ^ (columns[-length] + shift);
  if (differences) return false;
  for (int64_t k = 1; k < length; k++) differences |= columns[k] ^ (columns[k - length] + shift);
  return !differences;
}

bool names_scattered_rows(const csr_matrix *a, const csr_matrix *b) {
  enum { SAMPLES = 64, BEFORE = 32, NEAR_ROWS = 16, SHORT_ROW = 16, CACHED_ITEMS = 1 << 15 };
  if (a->nnz <= BEFORE || b->nnz > SHORT_ROW * b->rows || b->nnz + b->rows < CACHED_ITEMS) return false;
  int strangers = 0;
  for (int64_t i = 0; i < SAMPLES; i++) {
    const int32_t *named = host_columns(a) + BEFORE + (a->nnz - BEFORE) / SAMPLES * i;
    bool is_near = false;
    for (int back = 1; back <= BEFORE; back++) is_near |= abs(*named - named[-back]) <= NEAR_ROWS;
    strangers += !is_near;
  }
  return strangers > SAMPLES / 8;
}

weft_status cluster_rows(const csr_matrix *b, int threads, clustered_rows *made) {
  int64_t longest = 0;
  TRY(host_allocate_scattered(b->nnz, sizeof *made->clusters, (void **)&made->clusters));
  TRY(host_allocate_scattered(b->rows, sizeof *made->rows, (void **)&made->rows));
#pragma omp parallel num_threads(threads) reduction(max : longest)
  {
    int64_t packed = -1;
#pragma omp for schedule(static)
    for (int64_t row = 0; row < b->rows; row++) {
      const int64_t start = index_in(&b->offsets, row), length = index_in(&b->offsets, row + 1) - start;
      if (packed < 0) packed = start;
      const int32_t count =
          length ? cluster_columns(host_columns(b) + start, length, made->clusters + packed) : 0;
      made->rows[row] =
          (clustered_row){packed, count, possible_shift(b, row) == 1 && row_is_shifted(b, row, 1)};
      packed += count;
      longest = length > longest ? length : longest;
    }
  }
  made->longest = longest;
  return WEFT_OK;
}

weft_status row_union_create(const csr_matrix *b, row_union *made) {
  const int64_t clusters = b->cols / CLUSTER_COLUMNS + 1;
  TRY(ALLOCATE_ZEROED(made->bits, clusters));
  TRY(ALLOCATE_ZEROED(made->in_use, clusters / WORD_BITS + 1));
  return ALLOCATE(made->met, clusters + 1);
}

void row_union_free(row_union *self) {
  free(self->bits);
  free(self->in_use);
  free(self->met);
}

/* Whether a cluster is new cannot be foreseen, so it takes no branch. */
static inline int32_t unite(const row_union *self, const product_pattern *pattern, int64_t row) {
  const csr_matrix *a = pattern->a;
  const int64_t prefetch_end = pattern->prefetches ? a->nnz - 2 * ROWS_AHEAD : 0;
  const int32_t *named = host_columns(a);
  const column_cluster *clusters = pattern->b.clusters;
  const clustered_row *rows = pattern->b.rows;
  uint32_t *bits = self->bits, *met = self->met;
  int64_t count = 0;
  for (int64_t k = index_in(&a->offsets, row), end = index_in(&a->offsets, row + 1); k < end; k++) {
    const clustered_row *own = &rows[named[k]];
    if (k < prefetch_end) {
      __builtin_prefetch(&rows[named[k + 2 * ROWS_AHEAD]]);
      __builtin_prefetch(clusters + rows[named[k + ROWS_AHEAD]].start);
    }
    for (const column_cluster *next = clusters + own->start, *last = next + own->count; next < last; next++) {
      const column_cluster cluster = *next;
      const uint32_t before = bits[cluster.index];
      bits[cluster.index] = before | cluster.bits;
      met[count] = cluster.index;
      count += !before;
    }
  }
  return (int32_t)count;
}

/* By how much the row of c is the one before it, moved to the right; or UNLIKE. */
static inline int shift_of(const csr_matrix *a, const clustered_rows *b, int64_t row) {
  const int shift = possible_shift(a, row);
  if (shift == UNLIKE) return UNLIKE;
  for (int64_t k = index_in(&a->offsets, row), end = index_in(&a->offsets, row + 1); shift && k < end; k++)
    if (!b->rows[host_columns(a)[k]].is_shifted) return UNLIKE;
  return row_is_shifted(a, row, shift) ? shift : UNLIKE;
}

/* The compiler's would be a call, as the oldest processors lack the instruction. */
static inline int32_t bits_set(uint32_t bits) {
  bits -= bits >> 1 & 0x55555555;
  bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
  return (int32_t)(((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24);
}

static void sort_by_insertion(uint32_t *met, int32_t count) {
  for (int32_t i = 1; i < count; i++) {
    const uint32_t moved = met[i];
    int32_t to = i;
    for (; to && met[to - 1] > moved; to--) met[to] = met[to - 1];
    met[to] = moved;
  }
}

int compare_columns(const void *a, const void *b) {
  return (*(const int32_t *)a > *(const int32_t *)b) - (*(const int32_t *)a < *(const int32_t *)b);
}

static void sort_many(const row_union *self, int32_t count) {
  uint32_t *met = self->met, least = UINT32_MAX, most = 0;
  for (int32_t i = 0; i < count; i++) {
    least = met[i] < least ? met[i] : least;
    most = met[i] > most ? met[i] : most;
  }
  if ((most - least) / WORD_BITS > (uint32_t)count * WORDS_A_CLUSTER) {
    qsort(met, (size_t)count, sizeof *met, compare_columns);
    return;
  }
  for (int32_t i = 0; i < count; i++) self->in_use[met[i] / WORD_BITS] |= UINT64_C(1) << met[i] % WORD_BITS;
  for (uint32_t word = least / WORD_BITS; word <= most / WORD_BITS; word++)
    for (uint64_t *left = &self->in_use[word]; *left; *left &= *left - 1)
      *met++ = word * WORD_BITS + (uint32_t)__builtin_ctzll(*left);
}

static inline void sort_clusters(const row_union *self, int32_t count) {
  if (count <= FEW_CLUSTERS)
    sort_by_insertion(self->met, count);
  else
    sort_many(self, count);
}

static inline column_cluster take_cluster(const row_union *self, int32_t i) {
  const column_cluster taken = {self->bits[self->met[i]], self->met[i]};
  self->bits[taken.index] = 0;
  return taken;
}

int64_t count_rows(const row_union *self, const product_pattern *pattern, row_range rows) {
  const csr_matrix *a = pattern->a;
  column_cluster *saved = pattern->saved + index_in(&a->offsets, rows.first);
  const column_cluster *end = pattern->saved + index_in(&a->offsets, rows.end);
  counted_row own = {0};
  int64_t sum = 0;
  for (int64_t row = rows.first; row < rows.end; row++) {
    own.shift = (int8_t)(row > rows.first ? shift_of(a, &pattern->b, row) : UNLIKE);
    if (own.shift == UNLIKE) {
      const int32_t clusters = unite(self, pattern, row);
      own = (counted_row){0, UNLIKE, clusters <= end - saved};
      if (own.was_saved) sort_clusters(self, clusters);
      for (int32_t i = 0; i < clusters; i++) {
        const column_cluster cluster = take_cluster(self, i);
        own.length += bits_set(cluster.bits);
        if (own.was_saved) *saved++ = cluster;
      }
    }
    pattern->rows[row] = own;
    sum += own.length;
  }
  return sum;
}

static inline int32_t *write_cluster(column_cluster cluster, int32_t *columns) {
  for (; cluster.bits; cluster.bits &= cluster.bits - 1)
    *columns++ = (int32_t)cluster.index * CLUSTER_COLUMNS + __builtin_ctz(cluster.bits);
  return columns;
}

void list_rows(const row_union *self, const product_pattern *pattern, row_range rows, int32_t *columns) {
  const column_cluster *saved = pattern->saved + index_in(&pattern->a->offsets, rows.first);
  for (int64_t row = rows.first; row < rows.end; row++) {
    const counted_row own = pattern->rows[row];
    int32_t *const end = columns + own.length;
    if (own.shift != UNLIKE) {
      for (; columns < end; columns++) *columns = columns[-own.length] + own.shift;
    } else if (own.was_saved) {
      while (columns < end) columns = write_cluster(*saved++, columns);
    } else {
      const int32_t clusters = unite(self, pattern, row);
      sort_clusters(self, clusters);
      for (int32_t i = 0; i < clusters; i++) columns = write_cluster(take_cluster(self, i), columns);
    }
  }
}
