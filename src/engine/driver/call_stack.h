/* The call stack: the one place that packs a kernel's arguments and launches it. A launch never allocates. */
#ifndef WEFT_DRIVER_CALL_STACK_H
#define WEFT_DRIVER_CALL_STACK_H

#include "driver/module.h"

enum { CALL_STACK_BYTES = 4096 }; /* what every driver takes */

typedef struct {
  size_t size; /* set it to 0 to begin */
  _Alignas(16) unsigned char bytes[CALL_STACK_BYTES];
} call_stack;

enum { MOST_BLOCKS_Y = 65535 };

typedef struct {
  CUstream stream;
  int64_t blocks; /* 0 launches nothing */
  int threads;
  int blocks_y, blocks_z, threads_y, threads_z; /* 0 means 1 */
  size_t shared_bytes;
  /* Programmatic dependent launch, where the kernel can_start_early. It must then run griddepcontrol.wait
   * before it touches what earlier work uses, and must not read that through a texture or __ldg. */
  bool start_early;
} launch_shape;

/* Appends an argument at the next multiple of `alignment`. An overflow is reported by the launch. */
void call_stack_push(call_stack *stack, const void *value, size_t size, size_t alignment);
#define CALL_STACK_PUSH(stack, value) call_stack_push(stack, &(value), sizeof(value), __alignof__(value))

/* Inside a visit to the kernel's device. */
weft_status call_stack_launch(call_stack *stack, const kernel *target, const launch_shape *shape);

/* Launches a kernel that has one parameter: LAUNCH(&kernel, arguments, .stream = s, .blocks = b, ...). */
#define LAUNCH(target, argument, ...)                                                                        \
  launch_with(target, &(argument), sizeof(argument), &(launch_shape){__VA_ARGS__})
weft_status launch_with(const kernel *target, const void *argument, size_t size, const launch_shape *shape);

/* A launch that was noted down, and not made. Its shape has no stream. */
typedef struct {
  kernel target;
  launch_shape shape;
  call_stack stack;
} noted_launch;

/* Starts zeroed, and grows. Free its launches. */
typedef struct {
  int count, capacity;
  noted_launch *launches;
} launch_list;

weft_status launch_list_reserve(launch_list *list, int count);

/* Empties `list`, and notes this thread's launches in it until the call is made with NULL. */
void call_stack_record(launch_list *list);

/* Adds a launch to a graph, after the node `*last` unless that is NULL, and makes it the last. */
weft_status call_stack_add_node(noted_launch *launch, CUgraph graph, CUgraphNode *last);

#endif
