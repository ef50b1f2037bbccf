#include "cpu/algebra/pattern.h"

#include "base/memory.h"
#include "cpu/csr/host.h"

/* Up to so many clusters are sorted by insertion. More are read off a bitmap, unless that has more than so
 * many words for each. */
enum { FEW_CLUSTERS = 24, WORDS_A_CLUSTER = 32, WORD_BITS = 64 };

weft_status row_union_create(const csr_matrix *b, row_union *made) {
  const int64_t clusters = b->cols / CLUSTER_COLUMNS + 1;
  TRY(ALLOCATE_ZEROED(made->bits, clusters));
  TRY(ALLOCATE_ZEROED(made->in_use, clusters / WORD_BITS + 1));
  return ALLOCATE(made->met, (clusters < b->nnz ? clusters : b->nnz) + 1);
}

void row_union_free(row_union *self) {
  free(self->bits);
  free(self->in_use);
  free(self->met);
}

/* Whether a cluster is new cannot be foreseen, so it takes no branch. */
static int32_t unite(row_union *self, const csr_matrix *a, const clustered_rows *b, int64_t row) {
  const index_array starts = b->b->offsets;
  const int64_t end = index_in(&a->offsets, row + 1);
  uint32_t *bits = self->bits, *met = self->met;
  int32_t count = 0;
  for (int64_t k = index_in(&a->offsets, row); k < end; k++) {
    const int32_t named = host_columns(a)[k];
    const column_cluster *next = b->clusters + index_in(&starts, named), *last = next + b->counts[named];
    for (; next < last; next++) {
      const column_cluster cluster = *next;
      const uint32_t before = bits[cluster.index];
      bits[cluster.index] = before | cluster.bits;
      met[count] = cluster.index;
      count += !before;
    }
  }
  return count;
}

int32_t count_columns(row_union *self, const csr_matrix *a, const clustered_rows *b, int64_t row) {
  const int32_t clusters = unite(self, a, b, row);
  int32_t count = 0;
  for (int32_t i = 0; i < clusters; i++) {
    count += __builtin_popcount(self->bits[self->met[i]]);
    self->bits[self->met[i]] = 0;
  }
  return count;
}

static void sort_by_insertion(uint32_t *met, int32_t count) {
  for (int32_t i = 1; i < count; i++) {
    const uint32_t moved = met[i];
    int32_t to = i;
    for (; to && met[to - 1] > moved; to--) met[to] = met[to - 1];
    met[to] = moved;
  }
}

static int compare(const void *a, const void *b) {
  return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void sort_many(row_union *self, int32_t count) {
  uint32_t *met = self->met, least = UINT32_MAX, most = 0;
  for (int32_t i = 0; i < count; i++) {
    least = met[i] < least ? met[i] : least;
    most = met[i] > most ? met[i] : most;
  }
  if ((most - least) / WORD_BITS > (uint32_t)count * WORDS_A_CLUSTER) {
    qsort(met, (size_t)count, sizeof *met, compare);
    return;
  }
  for (int32_t i = 0; i < count; i++) self->in_use[met[i] / WORD_BITS] |= UINT64_C(1) << met[i] % WORD_BITS;
  for (uint32_t word = least / WORD_BITS; word <= most / WORD_BITS; word++)
    for (uint64_t *left = &self->in_use[word]; *left; *left &= *left - 1)
      *met++ = word * WORD_BITS + (uint32_t)__builtin_ctzll(*left);
}

void list_columns(row_union *self, const csr_matrix *a, const clustered_rows *b, int64_t row,
                  int32_t *columns) {
  const int32_t clusters = unite(self, a, b, row);
  if (clusters <= FEW_CLUSTERS)
    sort_by_insertion(self->met, clusters);
  else
    sort_many(self, clusters);
  for (int32_t i = 0; i < clusters; i++) {
    const uint32_t index = self->met[i];
    for (uint32_t left = self->bits[index]; left; left &= left - 1)
      *columns++ = (int32_t)index * CLUSTER_COLUMNS + __builtin_ctz(left);
    self->bits[index] = 0;
  }
}
