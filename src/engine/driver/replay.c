#include "driver/replay.h"

#include <stdlib.h>
#include <string.h>

/* Building a graph costs about what it saves in this many of its launches. */
enum { TIMES_WORTH_A_GRAPH = 6 };

static bool same_shape(const launch_shape *a, const launch_shape *b) {
  return a->blocks == b->blocks && a->blocks_y == b->blocks_y && a->blocks_z == b->blocks_z &&
         a->threads == b->threads && a->threads_y == b->threads_y && a->threads_z == b->threads_z &&
         a->shared_bytes == b->shared_bytes && a->start_early == b->start_early;
}

static bool same_launches(const launch_list *left, const launch_list *right) {
  if (left->count != right->count) return false;
  for (int i = 0; i < left->count; i++) {
    const noted_launch *a = &left->launches[i], *b = &right->launches[i];
    if (a->target.function != b->target.function || !same_shape(&a->shape, &b->shape) ||
        a->stack.size != b->stack.size || memcmp(a->stack.bytes, b->stack.bytes, a->stack.size) != 0)
      return false;
  }
  return true;
}

static weft_status build_graph(replay *self) {
  weft_status status = WEFT_OK;
  CUgraph graph = NULL;
  CUgraphNode last = NULL;
  CUgraphExec built = NULL;
  TRY(CU(GraphCreate, &graph, 0));
  for (int i = 0; i < self->copies * self->kept.count; i++)
    TRY_OR_DONE(call_stack_add_node(&self->kept.launches[i % self->kept.count], graph, &last));
  TRY_OR_DONE(CU(GraphInstantiateWithFlags, &built, graph, 0));
  self->graph = built;
done:
  cu.GraphDestroy(graph);
  return status;
}

static weft_status launch_plainly(launch_list *list, int times, CUstream stream) {
  for (int i = 0; i < times * list->count; i++) {
    noted_launch *launch = &list->launches[i % list->count];
    launch_shape shape = launch->shape;
    shape.stream = stream;
    TRY(call_stack_launch(&launch->stack, &launch->target, &shape));
  }
  return WEFT_OK;
}

static void drop_graph(replay *self) {
  if (self->graph) cu.GraphExecDestroy(self->graph);
  self->graph = NULL;
  self->times = 0;
}

weft_status replay_run(replay *self, const launch_list *launches, int times, CUstream stream) {
  if (!same_launches(&self->kept, launches)) {
    TRY(launch_list_reserve(&self->kept, launches->count));
    drop_graph(self);
    self->kept.count = launches->count;
    for (int i = 0; i < launches->count; i++) self->kept.launches[i] = launches->launches[i];
  }
  self->times += times;
  if (!self->graph && times >= self->copies && self->times >= (int64_t)TIMES_WORTH_A_GRAPH * self->copies) {
    TRY(launch_plainly(&self->kept, self->copies, stream)); /* which keeps the GPU busy meanwhile */
    times -= self->copies;
    TRY(build_graph(self));
  }
  for (; self->graph && times >= self->copies; times -= self->copies)
    TRY(CU(GraphLaunch, self->graph, stream));
  return launch_plainly(&self->kept, times, stream);
}

void replay_close(replay *self) {
  drop_graph(self);
  free(self->kept.launches);
}
