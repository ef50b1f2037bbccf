#include "driver/call_stack.h"

#include <inttypes.h>
#include <string.h>

void call_stack_push(call_stack *stack, const void *value, size_t size, size_t alignment) {
  const size_t start = (stack->size + alignment - 1) / alignment * alignment;
  if (start + size <= CALL_STACK_BYTES) {
    memset(stack->bytes + stack->size, 0, start - stack->size);
    memcpy(stack->bytes + start, value, size);
  }
  stack->size = start + size;
}

static unsigned extent(int count) { return count ? (unsigned)count : 1; }

weft_status call_stack_launch(call_stack *stack, const kernel *target, const launch_shape *shape) {
  if (stack->size > CALL_STACK_BYTES)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a kernel's arguments take %zu bytes, and the limit is %d",
                stack->size, CALL_STACK_BYTES);
  if (shape->blocks > INT32_MAX)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "a launch of %" PRId64 " blocks is too large", shape->blocks);
  if (shape->blocks == 0) return WEFT_OK;

  CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                             .value.programmaticStreamSerializationAllowed = 1};
  const CUlaunchConfig config = {.gridDimX = (unsigned)shape->blocks,
                                 .gridDimY = extent(shape->blocks_y),
                                 .gridDimZ = extent(shape->blocks_z),
                                 .blockDimX = (unsigned)shape->threads,
                                 .blockDimY = extent(shape->threads_y),
                                 .blockDimZ = extent(shape->threads_z),
                                 .sharedMemBytes = (unsigned)shape->shared_bytes,
                                 .hStream = shape->stream,
                                 .attrs = &early,
                                 .numAttrs = shape->start_early && target->can_start_early};
  void *packed[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, stack->bytes, CU_LAUNCH_PARAM_BUFFER_SIZE, &stack->size,
                    CU_LAUNCH_PARAM_END};
  return driver_status(cu.LaunchKernelEx(&config, target->function, NULL, stack->size ? packed : NULL),
                       "launch a kernel");
}

weft_status launch_with(const kernel *target, const void *argument, size_t size, const launch_shape *shape) {
  call_stack stack;
  stack.size = 0;
  call_stack_push(&stack, argument, size, 1);
  return call_stack_launch(&stack, target, shape);
}
