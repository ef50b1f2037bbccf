/* Which nodes of a matrix are strongly joined, so that smooth errors vary little between them. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_GRAPH_H
#define WEFT_PRECONDITIONERS_MULTIGRID_GRAPH_H

#include "base/csr.h"

/* A strong link is so for both its ends, and may join them in an aggregate. One that leads is large only in
 * its own row, as from a soft node to a stiff one: the first follows the second. */
enum { LINK_WEAK, LINK_LEADS, LINK_STRONG };

typedef struct {
  float strongest; /* of its links; 0 for a node that smoothing alone deals with */
  int16_t sign;    /* that the entry of a link has, unless either will do */
  bool stretched;
} node_strength;

typedef struct {
  csr_matrix nodes; /* the matrix itself, or the norms of its blocks */
  int size;         /* of a node */
  double *scales;   /* 1 over the root of the diagonal */
  node_strength *strengths;
  uint8_t *links; /* for each entry of `nodes` */
} node_graph;

#ifdef PRECISION
/* Entry k, which is in the row of `node`, beside the two diagonal entries. Those themselves count as zero. */
SWEEP_FUNCTION float scaled_entry(const node_graph *g, int64_t node, int64_t k) {
  const int32_t other = column_at(&g->nodes, k);
  return other == node ? 0 : (float)(element(g->nodes.values, k).re * g->scales[node] * g->scales[other]);
}

SWEEP_FUNCTION float strength_of(const node_graph *g, int64_t node, int64_t k) {
  const float entry = scaled_entry(g, node, k);
  return g->strengths[node].sign ? (float)g->strengths[node].sign * entry : fabsf(entry);
}
#else
#include "base/arena.h"

/* `a` is a sorted owner of doubles. `signs`, unless NULL, is the one near-null vector of a scalar problem, by
 * which a link can have the wrong sign. The arrays are the arena's; drop `nodes` even if this fails. */
weft_status graph_of(arena *scratch, const csr_matrix *a, int size, const double *signs, node_graph *g);

/* Whether a sample of its entries are near their mirror images. */
weft_status is_symmetric(arena *scratch, const csr_matrix *a, bool *symmetric);
#endif

#endif
