/* What one engine has added to one of the program's CUDA graphs. The graph owns it, and through it whatever
 * those kernels use. It may run at any time, beside plain calls and other graphs, and after the engine and
 * the matrices have been destroyed. */
#ifndef WEFT_CUDA_CAPTURE_H
#define WEFT_CUDA_CAPTURE_H

#include "cuda/scratch.h"
#include "driver/graph_hold.h"

typedef struct capture {
  counted owners;
  graph_hold hold;
  const device *gpu;
  cuuint64_t id;
  struct capture *next, **link;

  CUevent last_call; /* orders the engine's calls across the graph's branches */
  uint64_t last_stream;

  counted **kept;
  int kept_count;
  struct graph_scratch *scratches; /* the largest first: earlier kernels still use the others */
} capture;

/* All are called inside a visit to the device, while the capture goes on. */

/* Finds the capture in an engine's list, or adds it. It then keeps `engine`, which has the list, alive. */
weft_status capture_find(capture **list, counted *engine, const device *gpu, cuuint64_t id, CUgraph graph,
                         capture **found);

weft_status capture_keep(capture *self, counted *object);
weft_status capture_scratch(capture *self, scratch_size need, scratch *usable);

/* Whether a graph owns the object, which has one other owner. The driver takes a moment to report a graph
 * that has been destroyed, so a yes takes a moment too. */
bool is_in_a_graph(const counted *object);

#endif
