#include "driver/call_stack.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"

/* The `extra` of a launch or a node. */
#define PACKED(stack)                                                                                        \
  {                                                                                                          \
    CU_LAUNCH_PARAM_BUFFER_POINTER, (stack)->bytes, CU_LAUNCH_PARAM_BUFFER_SIZE, &(stack)->size,             \
        CU_LAUNCH_PARAM_END                                                                                  \
  }

/* The members that a launch's configuration and a node's parameters have in common. */
#define DIMENSIONS(shape)                                                                                    \
  .gridDimX = (unsigned)(shape)->blocks, .gridDimY = extent((shape)->blocks_y),                              \
  .gridDimZ = extent((shape)->blocks_z), .blockDimX = (unsigned)(shape)->threads,                            \
  .blockDimY = extent((shape)->threads_y), .blockDimZ = extent((shape)->threads_z),                          \
  .sharedMemBytes = (unsigned)(shape)->shared_bytes

static _Thread_local launch_list *recording;

void call_stack_push(call_stack *stack, const void *value, size_t size, size_t alignment) {
  const size_t start = (stack->size + alignment - 1) / alignment * alignment;
  if (start + size <= CALL_STACK_BYTES) {
    memset(stack->bytes + stack->size, 0, start - stack->size);
    memcpy(stack->bytes + start, value, size);
  }
  stack->size = start + size;
}

static unsigned extent(int count) { return count ? (unsigned)count : 1; }

weft_status launch_list_reserve(launch_list *list, int count) {
  if (count <= list->capacity) return WEFT_OK;
  noted_launch *longer = memory_resize(list->launches, 2 * (size_t)count, sizeof *longer);
  if (!longer) return WEFT_ERROR_MEMORY;
  *list = (launch_list){list->count, 2 * count, longer};
  return WEFT_OK;
}

static weft_status note(const call_stack *stack, const kernel *target, const launch_shape *shape) {
  TRY(launch_list_reserve(recording, recording->count + 1));
  noted_launch *noted = &recording->launches[recording->count++];
  noted->target = *target;
  noted->shape = *shape;
  noted->shape.stream = NULL;
  noted->stack.size = stack->size;
  memcpy(noted->stack.bytes, stack->bytes, stack->size);
  return WEFT_OK;
}

weft_status call_stack_launch(call_stack *stack, const kernel *target, const launch_shape *shape) {
  if (stack->size > CALL_STACK_BYTES)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a kernel's arguments take %zu bytes, and the limit is %d",
                stack->size, CALL_STACK_BYTES);
  if (shape->blocks > INT32_MAX)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a launch of %" PRId64 " blocks is too large", shape->blocks);
  if (shape->blocks == 0) return WEFT_OK;
  if (recording) return note(stack, target, shape);

  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                             .value.programmaticStreamSerializationAllowed = 1};
  const CUlaunchConfig config = {DIMENSIONS(shape), .hStream = shape->stream, .attrs = &early,
                                 .numAttrs = shape->start_early && target->can_start_early};
  void *packed[] = PACKED(stack);
  return driver_status(cu.LaunchKernelEx(&config, target->function, NULL, stack->size ? packed : NULL),
                       "launch a kernel");
}

weft_status launch_with(const kernel *target, const void *argument, size_t size, const launch_shape *shape) {
  call_stack stack;
  stack.size = 0;
  call_stack_push(&stack, argument, size, 1);
  return call_stack_launch(&stack, target, shape);
}

void call_stack_record(launch_list *list) {
  if (list) list->count = 0;
  recording = list;
}

weft_status call_stack_add_node(noted_launch *launch, CUgraph graph, CUgraphNode *last) {
  /* A CUgraphEdgeData, which older headers lack: from the programmatic port, and of the programmatic type. */
  static const _Alignas(8) unsigned char early_edge[8] = {1, 0, 1};
  CUgraphNode before = *last;
  const bool early = before && launch->shape.start_early && launch->target.can_start_early;
  void *packed[] = PACKED(&launch->stack);
  const CUDA_KERNEL_NODE_PARAMS node = {
      .func = launch->target.function, DIMENSIONS(&launch->shape), .extra = packed};
  TRY(CU(GraphAddKernelNode, last, graph, before && !early ? &before : NULL, before && !early, &node));
  return early ? CU(GraphAddDependencies, graph, &before, last, early_edge, 1) : WEFT_OK;
}
