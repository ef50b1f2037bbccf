/* Groups of strongly joined nodes, each of which becomes a node of the next level. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_AGGREGATES_H
#define WEFT_PRECONDITIONERS_MULTIGRID_AGGREGATES_H

#include "preconditioners/multigrid/graph.h"

typedef struct {
  int32_t count;
  int32_t *of_node; /* `count` for a node that is in none */
} aggregates;

#ifndef PRECISION
/* They are numbered in the order of their nodes. The array is the arena's. */
weft_status aggregate(arena *scratch, const node_graph *g, aggregates *made);
#endif

#endif
