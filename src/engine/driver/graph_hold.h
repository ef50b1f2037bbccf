/* Makes one of the program's CUDA graphs an owner of something of Weft's. */
#ifndef WEFT_DRIVER_GRAPH_HOLD_H
#define WEFT_DRIVER_GRAPH_HOLD_H

#include "base/counted.h"
#include "driver/libcuda.h"

typedef struct graph_hold {
  counted *object;
  struct graph_hold *next;
} graph_hold;

/* Hands one reference to `hold->object` to the graph, even in failure. Copies of the graph, its executables
 * and their launches in flight share it. `hold` is a part of that object. */
weft_status graph_hold_give(graph_hold *hold, CUgraph graph);

/* The driver reports that a graph has gone on a thread that may not call it back. So the reference is only
 * released here, by the next call that allocates, frees or begins a capture. */
void graph_holds_collect(void);

#endif
