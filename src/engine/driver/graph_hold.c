#include "driver/graph_hold.h"

static graph_hold *_Atomic ended;

static void CUDA_CB note_end(void *argument) {
  graph_hold *hold = argument;
  hold->next = ended;
  while (!atomic_compare_exchange_weak(&ended, &hold->next, hold)) continue;
}

weft_status graph_hold_give(graph_hold *hold, CUgraph graph) {
  CUuserObject object = NULL;
  weft_status status = CU(UserObjectCreate, &object, hold, note_end, 1, CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  if (status != WEFT_OK) {
    note_end(hold);
    return status;
  }
  status = CU(GraphRetainUserObject, graph, object, 1, CU_GRAPH_USER_OBJECT_MOVE);
  if (status != WEFT_OK) cu.UserObjectRelease(object, 1);
  return status;
}

void graph_holds_collect(void) {
  graph_hold *hold = ended && !cu.forked ? atomic_exchange(&ended, NULL) : NULL;
  while (hold) {
    counted *object = hold->object;
    hold = hold->next;
    counted_release(object);
  }
}
