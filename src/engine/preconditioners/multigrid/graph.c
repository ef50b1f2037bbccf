#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

#include "preconditioners/multigrid/graph.h"

typedef struct {
  sweep_frame frame;
  node_graph g;
  const double *signs;
  int64_t *unsymmetric;
} arguments;

#ifdef PRECISION
/* A row whose other entries add up to less than this share of its diagonal needs no coarser level. */
#define DOMINATED_SHARE 0.25

/* Of a node's strongest link. Stretched finite elements have entries of the wrong sign, and beside those,
 * links of a quarter of the strongest in directions that are really weak. */
#define STRONG_SHARE 0.1F
#define STRETCHED_SHARE 0.3F
#define STRETCHED_WRONG_SIGN 0.25F

SWEEP_FUNCTION void take_scale(const arguments *v, int64_t node) {
  const double diagonal = magnitude(entry_at(&v->g.nodes, node, node));
  const double scale = diagonal > 0 ? 1 / sqrt(diagonal) : 0;
  v->g.scales[node] = v->signs ? copysign(scale, v->signs[node]) : scale;
}

SWEEP_FUNCTION void take_strongest(const arguments *v, int64_t node) {
  const node_graph *g = &v->g;
  float least = 0, most = 0;
  double sum = 0, diagonal = 0;
  EACH_ENTRY (k, &g->nodes, node) {
    const float link = scaled_entry(g, node, k);
    least = link < least ? link : least;
    most = link > most ? link : most;
    sum += magnitude(element(g->nodes.values, k));
    if (column_at(&g->nodes, k) == node) diagonal = element(g->nodes.values, k).re;
  }
  const float right = diagonal > 0 ? -least : most, wrong = diagonal > 0 ? most : -least;
  const bool heeds_signs = v->signs && right > 0;
  node_strength *own = &g->strengths[node];
  own->sign = (int16_t)(!heeds_signs ? 0 : diagonal > 0 ? -1 : 1);
  own->stretched = heeds_signs && wrong > STRETCHED_WRONG_SIGN * right;
  own->strongest = heeds_signs || right > wrong ? right : wrong;
  if (diagonal == 0 || sum <= (1 + DOMINATED_SHARE) * fabs(diagonal)) own->strongest = 0;
}

SWEEP_FUNCTION float least_strong(node_strength node) {
  return (node.stretched ? STRETCHED_SHARE : STRONG_SHARE) * node.strongest;
}

/* A link must be strong for both ends. Otherwise a soft node would tie together the stiff parts that it
 * touches. */
SWEEP_FUNCTION void mark_strong(const arguments *v, int64_t node) {
  const node_graph *g = &v->g;
  const node_strength own = g->strengths[node];
  double least_leading = 0;
  EACH_ENTRY (k, &g->nodes, node) {
    const double size = magnitude(element(g->nodes.values, k));
    if (strength_of(g, node, k) > 0 && size > least_leading) least_leading = size;
  }
  least_leading *= own.stretched ? STRETCHED_SHARE : STRONG_SHARE;
  EACH_ENTRY (k, &g->nodes, node) {
    const node_strength other = g->strengths[column_at(&g->nodes, k)];
    const float strength = strength_of(g, node, k);
    if (own.strongest == 0 || other.strongest == 0 || !(strength > 0))
      g->links[k] = LINK_WEAK;
    else if (strength > least_strong(own) && strength > least_strong(other))
      g->links[k] = LINK_STRONG;
    else
      g->links[k] = magnitude(element(g->nodes.values, k)) > least_leading ? LINK_LEADS : LINK_WEAK;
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

weft_status graph_of(arena *scratch, const csr_matrix *a, int size, const double *signs, node_graph *g) {
  weft_engine *engine = scratch->engine;
  *g = (node_graph){.size = size};
  if (size == 1)
    g->nodes = csr_view_of(a);
  else
    TRY(node_matrix(engine, a, size, &g->nodes));
  const int64_t count = g->nodes.rows;
  TRY(TAKE(scratch, g->scales, count));
  TRY(TAKE(scratch, g->strengths, count));
  TRY(TAKE(scratch, g->links, g->nodes.nnz));
  arguments v = {.g = *g, .signs = signs};
  TRY(sweep_rows(engine, &graph_scales, WEFT_F64, count, &v.frame));
  TRY(sweep_rows(engine, &graph_strongest, WEFT_F64, count, &v.frame));
  return sweep_rows(engine, &graph_strong, WEFT_F64, count, &v.frame);
}
#endif
