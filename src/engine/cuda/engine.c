#include "cuda/engine.h"

#include "base/memory.h"

static void destroy(counted *owners) {
  cuda_engine *self = (cuda_engine *)owners;
  device_visit visit;
  if (self->gpu && device_enter(self->gpu, &visit) == WEFT_OK) {
    mark_close(&self->mark);
    if (self->blas) cublas_close(self->blas);
    device_leave(&visit);
  }
  device_release(self->gpu);
  free(self->sweeps);
  free(self);
}

static weft_status make_events(cuda_engine *engine) {
  TRY(mark_open(&engine->mark, engine->gpu));
  return texture_cache_open(&engine->textures, engine->gpu);
}

weft_status cuda_engine_open(int ordinal, backend_engine **opened) {
  weft_status status = WEFT_OK;
  cuda_engine *engine = NULL;
  TRY(ALLOCATE_ZEROED(engine, 1));
  engine->owners = (counted){1, destroy};
  TRY_OR_DONE(device_open(ordinal, &engine->gpu));
  TRY_OR_DONE(device_enter(engine->gpu, &engine->visit));
  status = make_events(engine);
  device_leave(&engine->visit);
done:
  if (status == WEFT_OK)
    *opened = (backend_engine *)engine;
  else
    cuda_engine_close((backend_engine *)engine);
  return status;
}

/* What no graph uses goes at once. */
void cuda_engine_close(backend_engine *engine) {
  cuda_engine *self = as_cuda_engine(engine);
  if (self->gpu && device_enter(self->gpu, &self->visit) == WEFT_OK) {
    if (mark_is_pending(&self->mark)) cu.EventSynchronize(self->mark.event);
    scratch_free(self->gpu, &self->shared_scratch);
    texture_cache_close(&self->textures);
    device_free(self->gpu, self->staged_x.block);
    device_free(self->gpu, self->staged_y.block);
    device_leave(&self->visit);
  }
  lender_release(self->lender);
  counted_release(&self->owners);
  graph_holds_collect();
}

/* A number for the stream's handle, which differs between the threads' default streams. */
static uint64_t handle_number(CUstream stream) {
  static _Atomic uint64_t threads;
  static _Thread_local uint64_t thread;
  if (stream != CU_STREAM_PER_THREAD) return (uintptr_t)(stream ? stream : CU_STREAM_LEGACY);
  if (!thread) thread = ~++threads;
  return thread;
}

/* A new stream may have the handle of a destroyed one whose work goes on, so its id decides. */
static weft_status follow_outside_capture(cuda_engine *engine, CUstream stream) {
  const uint64_t handle = handle_number(stream);
  unsigned long long id = 0;
  TRY(driver_status(cu.StreamGetId(stream, &id), "use the stream"));
  if ((id != engine->last_stream || handle != engine->last_handle) && mark_is_pending(&engine->mark))
    TRY(CU(StreamWaitEvent, stream, engine->mark.event, CU_EVENT_WAIT_DEFAULT));
  engine->last_handle = handle;
  engine->last_stream = id;
  return WEFT_OK;
}

/* Asking a stream for its id would end its capture. A graph that has to follow unfinished work on another
 * stream gets a node that waits for the mark. */
static weft_status follow_in_capture(cuda_engine *engine, CUstream stream) {
  capture *graph = engine->capturing;
  const uint64_t handle = handle_number(stream);
  if (graph->last_stream && graph->last_stream != handle)
    TRY(CU(StreamWaitEvent, stream, graph->last_call, CU_EVENT_WAIT_DEFAULT));
  if (!graph->last_stream && handle != engine->last_handle && mark_is_pending(&engine->mark) &&
      cu.EventQuery(engine->mark.event) != CUDA_SUCCESS)
    TRY(CU(StreamWaitEvent, stream, engine->mark.event, CU_EVENT_WAIT_EXTERNAL));
  graph->last_stream = handle;
  return WEFT_OK;
}

typedef struct {
  bool blocked; /* it is the legacy default stream, and one that it would wait for is being captured */
  CUstreamCaptureStatus status;
  cuuint64_t id;
  CUgraph graph;
  CUgraphNode last; /* the one that the next will depend on, or NULL */
} capture_state;

static _Thread_local CUgraphNode last_captured;

static weft_status find_capture(CUstream stream, capture_state *state) {
  *state = (capture_state){0};
  const CUgraphNode *nodes = NULL;
  size_t count = 0;
  const CUresult result =
      cu.StreamGetCaptureInfo(stream, &state->status, &state->id, &state->graph, &nodes, &count);
  if (result == CUDA_SUCCESS && state->status == CU_STREAM_CAPTURE_STATUS_ACTIVE && count == 1)
    state->last = *nodes;
  state->blocked = result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  return state->blocked ? WEFT_OK : driver_status(result, "use the stream");
}

/* Orders the stream after the engine's earlier work. The host waits for nothing. */
static weft_status follow(cuda_engine *engine, CUstream stream, const capture_state *state) {
  engine->capturing = NULL;
  if (state->status == CU_STREAM_CAPTURE_STATUS_NONE) return follow_outside_capture(engine, stream);
  if (state->status == CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    return driver_status(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED, "use the stream");
  TRY(capture_find(&engine->captures, &engine->owners, engine->gpu, state->id, state->graph,
                   &engine->capturing));
  return follow_in_capture(engine, stream);
}

static weft_status check_context(const cuda_engine *engine, CUstream stream) {
  CUcontext context = NULL;
  TRY(driver_status(cu.StreamGetCtx(stream, &context), "use the stream"));
  if (context == engine->gpu->context) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the stream does not belong to the primary context of cuda:%d",
              engine->gpu->ordinal);
}

/* A stream that cannot be used just now is ordered by the first call that can use it. */
static weft_status move_to(cuda_engine *engine, CUstream stream) {
  capture_state state;
  TRY(find_capture(stream, &state));
  if (!state.blocked && state.status == CU_STREAM_CAPTURE_STATUS_NONE) TRY(check_context(engine, stream));
  if (!state.blocked && state.status != CU_STREAM_CAPTURE_STATUS_INVALIDATED)
    TRY(follow(engine, stream, &state));
  engine->stream = stream;
  return WEFT_OK;
}

weft_status cuda_engine_set_stream(backend_engine *engine, void *stream) {
  cuda_engine *self = as_cuda_engine(engine);
  if (stream == self->stream && handle_number(stream) == self->last_handle) return WEFT_OK;
  TRY(recorder_refuse("change streams"));
  TRY(device_enter(self->gpu, &self->visit));
  const weft_status status = move_to(self, stream);
  device_leave(&self->visit);
  return status;
}

weft_status cuda_engine_set_allocator(backend_engine *engine, const weft_allocator *allocator) {
  cuda_engine *self = as_cuda_engine(engine);
  lender *next = NULL;
  if (allocator) TRY(lender_create(allocator, &next));
  lender_release(self->lender);
  self->lender = next;
  return WEFT_OK;
}

weft_status cuda_engine_synchronize(backend_engine *engine) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  const weft_status status = cuda_engine_refuse_capture(self, "synchronise");
  self->must_wait = status == WEFT_OK;
  return cuda_engine_end(self, status);
}

static weft_status begin(cuda_engine *engine) {
  capture_state state;
  TRY(recorder_admit(engine));
  TRY(find_capture(engine->stream, &state));
  if (state.blocked)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "the engine is on the default stream, which cannot be used while another "
                "stream is being captured: call weft_engine_set_stream");
  engine->must_wait = engine->keeps_pool = false;
  engine->follows_stranger = state.last && state.last != last_captured;
  return follow(engine, engine->stream, &state);
}

weft_status cuda_engine_begin(cuda_engine *engine) {
  TRY(device_enter(engine->gpu, &engine->visit));
  const weft_status status = begin(engine);
  if (status != WEFT_OK) device_leave(&engine->visit);
  return status;
}

/* Gives a driver's failure as the status only if it is the first, so that the first one's words stand. */
static weft_status first_failure(weft_status status, CUresult result) {
  return status == WEFT_OK ? driver_status(result, "finish the device's work") : status;
}

weft_status cuda_engine_end(cuda_engine *engine, weft_status status) {
  const int borrowed = engine->borrowed_count;
  cuda_engine_give_back(engine, 0);
  if (engine->capturing) {
    capture_state state;
    if (status == WEFT_OK) status = find_capture(engine->stream, &state);
    if (status == WEFT_OK) last_captured = state.last;
    status = first_failure(status, cu.EventRecord(engine->capturing->last_call, engine->stream));
  } else if (borrowed || engine->must_wait) {
    status = first_failure(status, cu.StreamSynchronize(engine->stream));
    mark_note_reached(&engine->mark);
    if (borrowed && !engine->keeps_pool) device_trim(engine->gpu);
  } else {
    status = first_failure(status, mark_set(&engine->mark, engine->stream));
  }
  device_leave(&engine->visit);
  return status;
}

weft_status cuda_engine_end_queued(cuda_engine *engine, weft_status status) {
  if (engine->open_arenas && status == WEFT_OK) {
    cuda_engine_give_back(engine, 0);
    engine->must_wait = false;
  }
  return cuda_engine_end(engine, status);
}

weft_status cuda_engine_refuse_capture(const cuda_engine *engine, const char *action) {
  if (!engine->capturing) return recorder_refuse(action);
  return FAIL(WEFT_ERROR_ARGUMENT, "cannot %s while the stream is being captured into a CUDA graph", action);
}

weft_status cuda_engine_keep(cuda_engine *engine, counted *object) {
  return engine->capturing ? capture_keep(engine->capturing, object) : WEFT_OK;
}

weft_status cuda_engine_allocate(cuda_engine *engine, block_kind kind, size_t bytes, void **block) {
  const device *gpu = engine->gpu;
  *block = NULL;
  TRY(cuda_engine_refuse_capture(engine, "allocate device memory"));
  if (engine->lender) return lender_lend(engine->lender, gpu->ordinal, engine->stream, bytes, block);
  switch (kind) {
  case AS_BORROWED: return device_borrow(gpu, engine->stream, bytes, block);
  case AS_LASTING: return device_allocate_on(gpu, engine->stream, bytes, block);
  default: return device_allocate(gpu, bytes, block);
  }
}

weft_status cuda_engine_make_scratch(cuda_engine *engine, scratch_size size, scratch *made) {
  *made = (scratch){0};
  if (scratch_holds(made, size)) return WEFT_OK;
  TRY(cuda_engine_allocate(engine, AS_BORROWED, scratch_block_bytes(size), &made->zeroed));
  return scratch_lay_out(engine->stream, size, made);
}

weft_status cuda_engine_scratch(cuda_engine *engine, const scratch *own, scratch *usable) {
  *usable = *own;
  return engine->capturing ? capture_scratch(engine->capturing, own->size, usable) : WEFT_OK;
}

weft_status cuda_engine_shared_parts(cuda_engine *engine, scratch_size need, scratch *usable) {
  scratch *own = &engine->shared_scratch;
  if (engine->capturing) return capture_scratch(engine->capturing, need, usable);
  if (!scratch_holds(own, need)) {
    TRY(recorder_refuse("allocate device memory"));
    if (own->zeroed) device_return(engine->gpu, engine->stream, own->zeroed);
    TRY(cuda_engine_make_scratch(engine, scratch_covering(own, need), own));
  }
  *usable = *own;
  return WEFT_OK;
}

weft_status cuda_engine_shared_scratch(cuda_engine *engine, size_t bytes, void **block) {
  scratch usable;
  TRY(cuda_engine_shared_parts(engine, (scratch_size){.bytes = bytes}, &usable));
  *block = usable.data;
  return WEFT_OK;
}

weft_status cuda_engine_wait(cuda_engine *engine) {
  TRY(cuda_engine_refuse_capture(engine, "wait for the device"));
  return first_failure(WEFT_OK, cu.StreamSynchronize(engine->stream));
}

weft_status cuda_engine_borrow(cuda_engine *engine, size_t bytes, void **block) {
  if (engine->borrowed_count == MAX_BORROWED)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "one call needs more than %d temporary arrays", MAX_BORROWED);
  TRY(cuda_engine_allocate(engine, AS_BORROWED, bytes, block));
  engine->borrowed[engine->borrowed_count++] = *block;
  return WEFT_OK;
}

void cuda_engine_give_back(cuda_engine *engine, int mark) {
  while (engine->borrowed_count > mark)
    device_return(engine->gpu, engine->stream, engine->borrowed[--engine->borrowed_count]);
}

weft_status cuda_engine_reserve(cuda_engine *engine, kept_buffer *buffer, size_t bytes) {
  if (bytes <= buffer->bytes) return WEFT_OK;
  TRY(cuda_engine_refuse_capture(engine, "allocate device memory"));
  device_free(engine->gpu, buffer->block);
  *buffer = (kept_buffer){0};
  TRY(cuda_engine_allocate(engine, AS_SEPARATE, bytes, &buffer->block));
  buffer->bytes = bytes;
  return WEFT_OK;
}

weft_status cuda_engine_copy(cuda_engine *engine, void *to, const void *from, size_t bytes) {
  TRY(recorder_refuse("copy memory"));
  return bytes ? CU(MemcpyAsync, device_address(to), device_address(from), bytes, engine->stream) : WEFT_OK;
}

weft_status cuda_engine_read(cuda_engine *engine, void *host, const void *from, size_t bytes) {
  TRY(cuda_engine_refuse_capture(engine, "read device memory"));
  TRY(cuda_engine_copy(engine, host, from, bytes));
  return cuda_engine_wait(engine);
}

weft_status cuda_engine_fill(cuda_engine *engine, void *to, unsigned char byte, size_t bytes) {
  TRY(recorder_refuse("fill memory"));
  return bytes ? CU(MemsetD8Async, device_address(to), byte, bytes, engine->stream) : WEFT_OK;
}

texture cuda_engine_texture(cuda_engine *engine, const void *elements, const pointer_facts *memory,
                            int64_t count, size_t texel_bytes) {
  if (engine->capturing || recorder_is_on()) return (texture){0};
  return texture_cache_get(&engine->textures, engine->stream, elements, memory, count, texel_bytes);
}

weft_status cuda_engine_run(cuda_engine *engine, module *from, const char *name, const void *argument,
                            size_t size, launch_shape shape) {
  kernel target;
  TRY(kernel_load(from, name, &target));
  if (shape.shared_bytes) TRY(kernel_allow_shared(engine->gpu, &target, shape.shared_bytes));
  shape.stream = engine->stream;
  return launch_with(&target, argument, size, &shape);
}
