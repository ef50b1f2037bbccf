/* In each round, nodes bid for themselves and their free strong neighbours, and one that wins all its bids
 * becomes the root of an aggregate. Bids are hashes, so that the result does not depend on the order of
 * threads. The first rounds admit only nodes whose neighbours are all free, and the next fill the gaps
 * between those. What is left joins a neighbour. */
#define SWEEP_PRECISIONS DOUBLE_ONLY
#include "sweeps/define.h"

#include "preconditioners/multigrid/aggregates.h"

enum { WHOLE_ROUNDS = 4, GAP_ROUNDS = 2, JOINING_ROUNDS = 3 };

typedef struct {
  sweep_frame frame;
  node_graph g;
  unsigned long long *bids; /* the best for each node */
  uint8_t *taken;           /* the round in which a node was, or 0 */
  uint8_t *bidding;
  int32_t *roots; /* of the nodes that are taken; in the end, their aggregates */
  int64_t *numbers;
  int round;
  bool fills_gaps, is_first; /* round of its kind */
} arguments;

#ifdef PRECISION
/* Other threads may be taking it in this round, which must not count yet. */
SWEEP_FUNCTION bool was_free(const arguments *v, int64_t node) {
  const int round = v->taken[node];
  return round == 0 || round == v->round;
}

SWEEP_FUNCTION unsigned long long bid_of(const arguments *v, int64_t node) {
  return (unsigned long long)v->round << 58 |
         (unsigned long long)(scrambled(scrambled((uint32_t)node) + (uint32_t)v->round) >> 6) << 32 |
         (uint32_t)node;
}

#define EACH_FREE_NEIGHBOUR(k, v, node)                                                                      \
  EACH_ENTRY (k, &(v)->g.nodes, node)                                                                        \
    if ((v)->g.links[k] == LINK_STRONG && was_free(v, column_at(&(v)->g.nodes, k)))

SWEEP_FUNCTION bool may_bid(const arguments *v, int64_t node) {
  int64_t strong = 0, untaken = 0;
  if (v->taken[node]) return false;
  EACH_ENTRY (k, &v->g.nodes, node) {
    strong += v->g.links[k] == LINK_STRONG;
    untaken += v->g.links[k] == LINK_STRONG && !v->taken[column_at(&v->g.nodes, k)];
  }
  return v->fills_gaps ? untaken >= 2 && 5 * untaken >= 3 * strong : strong && untaken == strong;
}

/* A node that cannot bid in one round cannot in the next of that kind either. */
SWEEP_FUNCTION void bid(const arguments *v, int64_t node) {
  if (!v->is_first && !v->bidding[node]) return;
  const unsigned long long own = bid_of(v, node);
  const bool sits_out = v->round == 1 && (own >> 56 & 3) != 3; /* while all compete, a low bid would lose */
  v->bidding[node] = sits_out || may_bid(v, node);
  if (sits_out || !v->bidding[node]) return;
  keep_most(&v->bids[node], own);
  EACH_FREE_NEIGHBOUR(k, v, node) keep_most(&v->bids[column_at(&v->g.nodes, k)], own);
}

SWEEP_FUNCTION void take(const arguments *v, int64_t node, int32_t root) {
  v->roots[node] = root;
  v->taken[node] = (uint8_t)v->round;
}

SWEEP_FUNCTION void claim(const arguments *v, int64_t node) {
  if (!v->bidding[node] || v->bids[node] != bid_of(v, node)) return;
  EACH_FREE_NEIGHBOUR(k, v, node) if (v->bids[column_at(&v->g.nodes, k)] != v->bids[node]) return;
  take(v, node, (int32_t)node);
  EACH_FREE_NEIGHBOUR(k, v, node) take(v, column_at(&v->g.nodes, k), (int32_t)node);
}

/* In the first of these rounds by a strong link, and then by one that is strong for this end. */
SWEEP_FUNCTION void join(const arguments *v, int64_t node) {
  const node_graph *g = &v->g;
  if (v->taken[node] || g->strengths[node].strongest == 0) return;
  float best = v->is_first ? 0 : g->strengths[node].strongest / 4;
  int32_t root = -1;
  EACH_ENTRY (k, &g->nodes, node) {
    const int32_t other = column_at(&g->nodes, k);
    if ((v->is_first && g->links[k] != LINK_STRONG) || was_free(v, other) || strength_of(g, node, k) <= best)
      continue;
    best = strength_of(g, node, k);
    root = v->roots[other];
  }
  if (root >= 0) take(v, node, root);
}

/* A node that has found no aggregate is one by itself. */
SWEEP_FUNCTION void mark_root(const arguments *v, int64_t node) {
  if (!v->taken[node])
    v->roots[node] = (int32_t)(v->g.strengths[node].strongest > 0 ? node : v->g.nodes.rows);
  v->numbers[node] = v->roots[node] == node;
}

SWEEP_FUNCTION void take_number(const arguments *v, int64_t node) {
  v->roots[node] = (int32_t)v->numbers[v->roots[node]];
}
#endif

ROW_SWEEP(aggregates, aggregates_bid, bid)
ROW_SWEEP(aggregates, aggregates_claim, claim)
ROW_SWEEP(aggregates, aggregates_join, join)
ROW_SWEEP(aggregates, aggregates_mark, mark_root)
ROW_SWEEP(aggregates, aggregates_number, take_number)

#ifndef PRECISION
static weft_status run_rounds(arena *scratch, const node_graph *g, aggregates *made) {
  weft_engine *engine = scratch->engine;
  const int64_t nodes = g->nodes.rows;
  arguments v = {.g = *g, .roots = made->of_node};
  int64_t count = 0;
  TRY(TAKE_FILLED(scratch, v.bids, nodes, 0));
  TRY(TAKE_FILLED(scratch, v.taken, nodes, 0));
  TRY(TAKE(scratch, v.bidding, nodes));
  TRY(TAKE(scratch, v.numbers, nodes + 1));
  for (v.round = 1; v.round <= WHOLE_ROUNDS + GAP_ROUNDS; v.round++) {
    v.fills_gaps = v.round > WHOLE_ROUNDS;
    v.is_first = v.round == 1 || v.round == WHOLE_ROUNDS + 1;
    TRY(sweep_rows(engine, &aggregates_bid, WEFT_F64, nodes, &v.frame));
    TRY(sweep_rows(engine, &aggregates_claim, WEFT_F64, nodes, &v.frame));
  }
  for (int i = 0; i < JOINING_ROUNDS; i++, v.round++) {
    v.is_first = i == 0;
    TRY(sweep_rows(engine, &aggregates_join, WEFT_F64, nodes, &v.frame));
  }
  TRY(sweep_rows(engine, &aggregates_mark, WEFT_F64, nodes, &v.frame));
  TRY(engine_scan(engine, v.numbers, nodes, &count));
  made->count = (int32_t)count;
  return sweep_rows(engine, &aggregates_number, WEFT_F64, nodes, &v.frame);
}

weft_status aggregate(arena *scratch, const node_graph *g, aggregates *made) {
  arena rounds;
  TRY(TAKE(scratch, made->of_node, g->nodes.rows));
  TRY(arena_open(scratch->engine, &rounds));
  return arena_close(&rounds, run_rounds(&rounds, g, made));
}
#endif
