#define SWEEP_PRECISIONS DOUBLE_ONLY
#include <weft/solver.h>

#include "sweeps/define.h"

enum { SAMPLES = 256, LONGEST_SAMPLE = 2048, NORM_THREADS = 16 };

typedef struct {
  int64_t entries, blocks;
} block_count;

typedef struct {
  sweep_frame frame;
  csr_matrix a, nodes;
  int size;
  int64_t *starts;
  block_count *sampled; /* for each size */
} arguments;

#ifdef PRECISION
/* Counts the nodes that a node's rows reach, and lists them unless `to` is NULL. */
SWEEP_FUNCTION int64_t merge_rows(const csr_matrix *a, int64_t node, int size, int32_t *to) {
  int64_t next[WEFT_MAX_BLOCK_SIZE], count = 0;
  for (int i = 0; i < size; i++) next[i] = row_start(a, node * size + i);
  for (int32_t past = 0;; count++) {
    int32_t least = INT32_MAX;
    for (int i = 0; i < WEFT_MAX_BLOCK_SIZE && i < size; i++) {
      const int64_t end = row_start(a, node * size + i + 1);
      if (next[i] + size <= end && column_at(a, next[i] + size - 1) < past)
        next[i] += size; /* a full block */
      while (next[i] < end && column_at(a, next[i]) < past) next[i]++;
      if (next[i] < end && column_at(a, next[i]) < least) least = column_at(a, next[i]);
    }
    if (least == INT32_MAX) return count;
    if (to) to[count] = least / size;
    past = least - least % size + size;
  }
}

SWEEP_FUNCTION void sample(const arguments *v, int64_t item) {
  const int size = (int)(item / SAMPLES) + 2;
  if (v->a.rows % size) return;
  const int64_t node = v->a.rows / size * (item % SAMPLES) / SAMPLES;
  const int64_t entries = row_start(&v->a, (node + 1) * size) - row_start(&v->a, node * size);
  if (entries > LONGEST_SAMPLE) return;
  count_up(&v->sampled[size].entries, entries);
  count_up(&v->sampled[size].blocks, merge_rows(&v->a, node, size, NULL));
}

SWEEP_FUNCTION void count(const arguments *v, int64_t node) {
  v->starts[node] = merge_rows(&v->a, node, v->size, NULL);
}

SWEEP_FUNCTION void fill(const arguments *v, int64_t node) {
  set_row_start(&v->nodes, node, v->starts[node]);
  if (node < v->nodes.rows)
    merge_rows(&v->a, node, v->size, (int32_t *)v->nodes.columns.data + v->starts[node]);
}

/* A node's blocks are dealt out among so many threads. */
SWEEP_FUNCTION void take_norms(const arguments *v, int64_t item) {
  const int64_t node = item / NORM_THREADS, first = v->starts[node], count = v->starts[node + 1] - first;
  for (int64_t block = item % NORM_THREADS; block < count; block += NORM_THREADS) {
    const int64_t other = column_at(&v->nodes, first + block), column = other * v->size;
    double squares = 0;
    for (int64_t row = node * v->size; row < (node + 1) * v->size; row++) {
      const int64_t start = row_start(&v->a, row), end = row_start(&v->a, row + 1);
      int64_t k = end - start == count * v->size ? start + block * v->size : first_from(&v->a, row, column);
      for (; k < end && column_at(&v->a, k) < column + v->size; k++)
        squares += element(v->a.values, k).re * element(v->a.values, k).re;
    }
    ((double *)v->nodes.values)[first + block] = sqrt(squares);
  }
}
#endif

ROW_SWEEP(nodes, nodes_sample, sample)
ROW_SWEEP(nodes, nodes_count, count)
ROW_SWEEP(nodes, nodes_fill, fill)
ROW_SWEEP(nodes, nodes_norms, take_norms)

#ifndef PRECISION
#include "preconditioners/nodes.h"

/* A stencil without blocks fills about 1 / size of them, and a band nearly all, but less for each larger
 * size. */
static int best_size(const block_count *sampled) {
  double best_fill = 0;
  int best = 1;
  for (int size = 2; size <= WEFT_MAX_BLOCK_SIZE; size++) {
    const double fill = (double)sampled[size].entries / (size * size * ((double)sampled[size].blocks + 1e-9));
    if (fill < 1.0 / size + (size == 2 ? 0.4 : 0.28) || fill < best_fill - 0.01) continue;
    best_fill = fill;
    best = size;
  }
  return best;
}

static weft_status sample_sizes(arena *scratch, const csr_matrix *a, int *size) {
  block_count sampled[WEFT_MAX_BLOCK_SIZE + 1];
  arguments v = {.a = *a};
  TRY(TAKE_FILLED(scratch, v.sampled, WEFT_MAX_BLOCK_SIZE + 1, 0));
  TRY(sweep_rows(scratch->engine, &nodes_sample, WEFT_F64, (int64_t)SAMPLES * (WEFT_MAX_BLOCK_SIZE - 1),
                 &v.frame));
  TRY(engine_transfer(scratch->engine, sampled, v.sampled, sizeof sampled));
  *size = best_size(sampled);
  return WEFT_OK;
}

weft_status find_node_size(weft_engine *engine, const csr_matrix *a, int wanted, int *size) {
  arena scratch;
  *size = wanted ? wanted : 1;
  if (wanted || !a->nnz) return WEFT_OK;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, sample_sizes(&scratch, a, size));
}

static weft_status merge_nodes(arena *scratch, const csr_matrix *a, int size, csr_matrix *nodes) {
  weft_engine *engine = scratch->engine;
  const int64_t count = a->rows / size;
  arguments v = {.a = *a, .size = size};
  int64_t blocks = 0;
  TRY(TAKE(scratch, v.starts, count + 1));
  TRY(sweep_rows(engine, &nodes_count, WEFT_F64, count, &v.frame));
  TRY(engine_scan(engine, v.starts, count, &blocks));
  *nodes = csr_shape(count, count, blocks, WEFT_F64);
  TRY(csr_allocate(engine, nodes));
  v.nodes = *nodes;
  TRY(sweep_rows(engine, &nodes_fill, WEFT_F64, count + 1, &v.frame));
  return sweep_rows(engine, &nodes_norms, WEFT_F64, count * NORM_THREADS, &v.frame);
}

weft_status node_matrix(weft_engine *engine, const csr_matrix *a, int size, csr_matrix *nodes) {
  arena scratch;
  TRY(arena_open(engine, &scratch));
  return arena_close(&scratch, merge_nodes(&scratch, a, size, nodes));
}
#endif
