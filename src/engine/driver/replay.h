/* Makes the same few launches over and over, as a CUDA graph once that pays. The graph is built node by node:
 * while a stream is being captured, any thread of the program that synchronises the device gets an error. */
#ifndef WEFT_DRIVER_REPLAY_H
#define WEFT_DRIVER_REPLAY_H

#include "driver/call_stack.h"

/* Starts zeroed but for `copies`. */
typedef struct {
  int copies; /* of the launches in one graph */
  launch_list kept;
  int64_t times; /* that they have been asked for */
  CUgraphExec graph;
} replay;

/* Both inside a visit to the device. If the launches are not the last call's, their graph is dropped. */
weft_status replay_run(replay *self, const launch_list *launches, int times, CUstream stream);
void replay_close(replay *self);

#endif
