#include "cuda/engine.h"

#include "base/memory.h"

/* A program may destroy its stream as soon as it has no more work for it, and the driver cannot be asked
 * whether a handle is still good. So leaving a stream, or closing the engine, never names the stream. An
 * event after every call would mark where its work ends, but would slow small multiplies; only this many
 * first calls on a stream are marked. A program that changes streams often is thus ordered on the device,
 * and one that does so seldom waits on the host. */
enum { MARKED_CALLS = 16 };

/* The capture of a blocking stream, as the legacy default stream sees it. */
static const cuuint64_t SOME_OTHER_CAPTURE = UINT64_MAX;

/* Sets `capture` to a number that is unique to the stream's capture, or to 0 if there is none. */
static weft_status find_capture(CUstream stream, cuuint64_t *capture) {
  CUstreamCaptureStatus state = CU_STREAM_CAPTURE_STATUS_NONE;
  cuuint64_t id = 0;
  const CUresult result = cu.StreamGetCaptureInfo(stream, &state, &id, NULL, NULL, NULL);
  if (result == CUDA_ERROR_STREAM_CAPTURE_IMPLICIT) {
    *capture = SOME_OTHER_CAPTURE;
    return WEFT_OK;
  }
  *capture = state == CU_STREAM_CAPTURE_STATUS_NONE ? 0 : id + 1;
  return driver_status(result, "use the stream");
}

static weft_status make_events(cuda_engine *engine) {
  TRY(CU(EventCreate, &engine->tail, CU_EVENT_DISABLE_TIMING));
  TRY(CU(EventCreate, &engine->fork, CU_EVENT_DISABLE_TIMING));
  return texture_cache_open(&engine->textures, engine->gpu);
}

weft_status cuda_engine_open(int ordinal, backend_engine **opened) {
  weft_status status = WEFT_OK;
  cuda_engine *engine = NULL;
  TRY(ALLOCATE_ZEROED(engine, 1));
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

void cuda_engine_close(backend_engine *engine) {
  cuda_engine *self = as_cuda_engine(engine);
  if (self->gpu && device_enter(self->gpu, &self->visit) == WEFT_OK) {
    if (self->busy || self->last_capture) device_wait(self->gpu);
    if (self->blas) cublas_close(self->blas);
    device_free(self->gpu, self->select_scratch);
    texture_cache_close(&self->textures);
    if (self->tail) cu.EventDestroy(self->tail);
    if (self->fork) cu.EventDestroy(self->fork);
    device_free(self->gpu, self->staged_x.block);
    device_free(self->gpu, self->staged_y.block);
    device_leave(&self->visit);
  }
  device_release(self->gpu);
  free(self);
}

static weft_status check_context(const cuda_engine *engine, CUstream stream) {
  CUcontext context = NULL;
  TRY(driver_status(cu.StreamGetCtx(stream, &context), "use the stream"));
  if (context == engine->gpu->context) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "the stream does not belong to the primary context of cuda:%d",
              engine->gpu->ordinal);
}

static weft_status order_after_old_work(cuda_engine *engine, CUstream stream) {
  cuuint64_t capture = 0;
  TRY(find_capture(stream, &capture));
  if (!capture) TRY(check_context(engine, stream));
  if (capture && capture == engine->last_capture) { /* two branches of one graph, so both streams exist */
    TRY(CU(EventRecord, engine->fork, engine->stream));
    TRY(CU(StreamWaitEvent, stream, engine->fork, 0));
  }
  if (!engine->busy) return WEFT_OK;
  /* A stream that is being captured cannot wait for work outside its graph, so then the host does. */
  if (engine->calls > MARKED_CALLS)
    device_wait(engine->gpu);
  else if (capture)
    TRY(CU(EventSynchronize, engine->tail));
  else
    return CU(StreamWaitEvent, stream, engine->tail, 0);
  engine->busy = false;
  return WEFT_OK;
}

weft_status cuda_engine_set_stream(backend_engine *engine, void *stream) {
  cuda_engine *self = as_cuda_engine(engine);
  if (stream == self->stream) return WEFT_OK;
  TRY(device_enter(self->gpu, &self->visit));
  const weft_status status = order_after_old_work(self, stream);
  if (status == WEFT_OK) {
    self->stream = stream;
    self->calls = 0;
  }
  device_leave(&self->visit);
  return status;
}

weft_status cuda_engine_synchronize(backend_engine *engine) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  const weft_status status = cuda_engine_refuse_capture(self, "synchronise");
  self->must_wait = status == WEFT_OK;
  return cuda_engine_end(self, status);
}

weft_status cuda_engine_begin(cuda_engine *engine) {
  cuuint64_t capture = 0;
  TRY(device_enter(engine->gpu, &engine->visit));
  weft_status status = find_capture(engine->stream, &capture);
  if (capture == SOME_OTHER_CAPTURE)
    status =
        FAIL(WEFT_ERROR_ARGUMENT, "the engine is on the default stream, which cannot be used while another "
                                  "stream is being captured: call weft_engine_set_stream");
  if (status != WEFT_OK) {
    device_leave(&engine->visit);
    return status;
  }
  engine->capturing = capture != 0;
  engine->must_wait = false;
  if (capture) engine->last_capture = capture;
  return WEFT_OK;
}

/* Gives a driver's failure as the status only if it is the first, so that the first one's words stand. */
static weft_status first_failure(weft_status status, CUresult result) {
  return status == WEFT_OK ? driver_status(result, "finish the device's work") : status;
}

weft_status cuda_engine_end(cuda_engine *engine, weft_status status) {
  const int borrowed = engine->borrowed_count;
  cuda_engine_give_back(engine, 0);
  if (borrowed || engine->must_wait) {
    status = first_failure(status, cu.StreamSynchronize(engine->stream));
    engine->busy = false;
    if (borrowed) device_trim(engine->gpu);
  } else if (!engine->capturing) {
    engine->busy = true;
    if (++engine->calls <= MARKED_CALLS)
      status = first_failure(status, cu.EventRecord(engine->tail, engine->stream));
  }
  device_leave(&engine->visit);
  return status;
}

weft_status cuda_engine_refuse_capture(const cuda_engine *engine, const char *action) {
  if (!engine->capturing) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "cannot %s while the stream is being captured into a CUDA graph", action);
}

weft_status cuda_engine_wait(cuda_engine *engine) {
  TRY(cuda_engine_refuse_capture(engine, "wait for the device"));
  return first_failure(WEFT_OK, cu.StreamSynchronize(engine->stream));
}

weft_status cuda_engine_borrow(cuda_engine *engine, size_t bytes, void **block) {
  TRY(cuda_engine_refuse_capture(engine, "allocate device memory"));
  if (engine->borrowed_count == MAX_BORROWED)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "one call needs more than %d temporary arrays", MAX_BORROWED);
  TRY(device_borrow(engine->gpu, engine->stream, bytes, block));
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
  TRY(device_allocate(engine->gpu, bytes, &buffer->block));
  buffer->bytes = bytes;
  return WEFT_OK;
}

weft_status cuda_engine_copy(cuda_engine *engine, void *to, const void *from, size_t bytes) {
  return bytes ? CU(MemcpyAsync, device_address(to), device_address(from), bytes, engine->stream) : WEFT_OK;
}

weft_status cuda_engine_read(cuda_engine *engine, void *host, const void *from, size_t bytes) {
  TRY(cuda_engine_refuse_capture(engine, "read device memory"));
  TRY(cuda_engine_copy(engine, host, from, bytes));
  return cuda_engine_wait(engine);
}

weft_status cuda_engine_fill(cuda_engine *engine, void *to, unsigned char byte, size_t bytes) {
  return bytes ? CU(MemsetD8Async, device_address(to), byte, bytes, engine->stream) : WEFT_OK;
}

texture cuda_engine_texture(cuda_engine *engine, const void *elements, const pointer_facts *memory,
                            int64_t count, size_t texel_bytes) {
  if (engine->capturing || call_stack_is_recording()) return (texture){0};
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
