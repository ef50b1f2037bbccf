#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

#include "preconditioners/multigrid/graph.h"

typedef struct {
  sweep_frame frame;
  node_graph g;
  int64_t *unsymmetric;
} arguments;

#ifdef PRECISION
/* A row whose other entries add up to less than this share of its diagonal needs no coarser level. */
#define DOMINATED_SHARE 0.25

/* Of a node's strongest link. */
#define STRONG_SHARE 0.1F

SWEEP_FUNCTION void take_scale(const arguments *v, int64_t node) {
  const double diagonal = magnitude(entry_at(&v->g.nodes, node, node));
  v->g.scales[node] = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
}

SWEEP_FUNCTION void take_strongest(const arguments *v, int64_t node) {
  const node_graph *g = &v->g;
  float strongest = 0;
  double sum = 0;
  EACH_ENTRY (k, &g->nodes, node) {
    const float strength = strength_of(g, node, k);
    if (strength > strongest) strongest = strength;
    sum += magnitude(element(g->nodes.values, k));
  }
  g->strongest[node] = sum * g->scales[node] * g->scales[node] > 1 + DOMINATED_SHARE ? strongest : 0;
}

/* A link must be strong for both ends. Otherwise a soft node would tie together the stiff parts that it
 * touches. */
SWEEP_FUNCTION void mark_strong(const arguments *v, int64_t node) {
  const node_graph *g = &v->g;
  const float own = g->strongest[node];
  double largest = 0;
  EACH_ENTRY (k, &g->nodes, node) {
    const double size = magnitude(element(g->nodes.values, k));
    if (column_at(&g->nodes, k) != node && size > largest) largest = size;
  }
  EACH_ENTRY (k, &g->nodes, node) {
    const float other = g->strongest[column_at(&g->nodes, k)];
    const bool counts = own > 0 && other > 0 && column_at(&g->nodes, k) != node;
    g->links[k] = !counts                                                                ? LINK_WEAK
                  : strength_of(g, node, k) > STRONG_SHARE * (own > other ? own : other) ? LINK_STRONG
                  : magnitude(element(g->nodes.values, k)) > STRONG_SHARE * largest      ? LINK_LEADS
                                                                                         : LINK_WEAK;
  }
}

SWEEP_FUNCTION void compare_with_mirror(const arguments *v, int64_t sample) {
  const csr_matrix *a = &v->g.nodes;
  const int64_t row = scrambled((uint32_t)sample) % a->rows;
  const int64_t first = row_start(a, row), length = row_start(a, row + 1) - first;
  if (!length) return;
  const int64_t k = first + scrambled(~(uint32_t)sample) % length;
  const double difference = element(a->values, k).re - entry_at(a, column_at(a, k), row).re;
  if (fabs(difference) > 1e-3 * magnitude(entry_at(a, row, row))) *v->unsymmetric = 1;
}
#endif

ROW_SWEEP(graph, graph_mirror, compare_with_mirror)
ROW_SWEEP(graph, graph_scales, take_scale)
ROW_SWEEP(graph, graph_strongest, take_strongest)
ROW_SWEEP(graph, graph_strong, mark_strong)

#ifndef PRECISION
#include "preconditioners/nodes.h"

enum { MIRROR_SAMPLES = 1 << 13 };

weft_status is_symmetric(arena *scratch, const csr_matrix *a, bool *symmetric) {
  arguments v = {.g.nodes = *a};
  int64_t unsymmetric = 0;
  TRY(TAKE_FILLED(scratch, v.unsymmetric, 1, 0));
  TRY(sweep_rows(scratch->engine, &graph_mirror, WEFT_F64,
                 a->rows < MIRROR_SAMPLES ? 4 * a->rows : MIRROR_SAMPLES, &v.frame));
  TRY(engine_transfer(scratch->engine, &unsymmetric, v.unsymmetric, sizeof unsymmetric));
  *symmetric = !unsymmetric;
  return WEFT_OK;
}

weft_status graph_of(arena *scratch, const csr_matrix *a, int size, node_graph *g) {
  weft_engine *engine = scratch->engine;
  *g = (node_graph){.size = size};
  if (size == 1)
    g->nodes = csr_view_of(a);
  else
    TRY(node_matrix(engine, a, size, &g->nodes));
  const int64_t count = g->nodes.rows;
  TRY(TAKE(scratch, g->scales, count));
  TRY(TAKE(scratch, g->strongest, count));
  TRY(TAKE(scratch, g->links, g->nodes.nnz));
  arguments v = {.g = *g};
  TRY(sweep_rows(engine, &graph_scales, WEFT_F64, count, &v.frame));
  TRY(sweep_rows(engine, &graph_strongest, WEFT_F64, count, &v.frame));
  return sweep_rows(engine, &graph_strong, WEFT_F64, count, &v.frame);
}
#endif
