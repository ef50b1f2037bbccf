// Streams, events and captures. An operation runs as late as it may, when something waits for it, so that a
// missing wait gives a wrong result every time.
#include <pthread.h>
#include <time.h>

#include <deque>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "graphs.h"

namespace emulator {
namespace {

constexpr size_t MAX_QUEUED = 1024;

void take_turns();

// A stream's work, which outlasts the stream's handle.
struct queue {
  // Work, or else a wait until another queue has done `count`.
  struct item {
    operation work;
    std::shared_ptr<queue> other;
    uint64_t count;
  };

  CUcontext context = nullptr;
  bool blocking = true;
  std::deque<item> pending;
  uint64_t done = 0, polled = 0;

  uint64_t end() const { return done + pending.size(); }

  bool can_go_on() const {
    return !pending.empty() &&
           (!pending.front().other || pending.front().other->done >= pending.front().count);
  }

  void run_first() {
    const item first = std::move(pending.front());
    pending.pop_front();
    done++;
    emulator_counts.queued--;
    if (first.work) first.work();
  }

  void run_until(uint64_t count) { // NOLINT(misc-no-recursion)
    if (done >= count) return;
    const device_memory_open open;
    while (done < count) {
      if (emulator_counts.overlaps)
        take_turns();
      else if (can_go_on())
        run_first();
      else
        pending.front().other->run_until(pending.front().count);
    }
  }

  void add(item next) {
    pending.push_back(std::move(next));
    emulator_counts.queued++;
  }

  void follow(const std::shared_ptr<queue> &other, uint64_t count) {
    if (other.get() != this && other->done < count) add({{}, other, count});
  }
};

struct capture {
  cuuint64_t id;
  CUstream origin;
  CUstreamCaptureMode mode;
  pthread_t thread;
  bool invalid, ended;
  CUgraph graph;
};

} // namespace
} // namespace emulator

struct CUstream_st {
  std::shared_ptr<emulator::queue> work;
  std::shared_ptr<emulator::capture> captured_by;
  bool legacy, destroyed;
  unsigned long long id;
};

struct CUevent_st {
  std::shared_ptr<emulator::queue> work;
  uint64_t count;
  std::shared_ptr<emulator::capture> captured_by;
  std::shared_ptr<double> milliseconds;
};

namespace emulator {
namespace {

std::deque<CUstream_st> streams; // destroyed ones too, so that a use of one is seen
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUstream add_stream(bool blocking, bool legacy) {
  CUstream_st &stream = streams.emplace_back(
      CUstream_st{std::make_shared<queue>(), nullptr, legacy, false, streams.size() + 1});
  stream.work->context = current_context();
  stream.work->blocking = blocking;
  return &stream;
}

void take_turns() {
  for (CUstream_st &stream : streams)
    if (stream.work->can_go_on()) stream.work->run_first();
}

CUstream resolve(CUstream handle) {
  if (handle == CU_STREAM_PER_THREAD) {
    thread_local std::map<CUcontext, CUstream> own;
    CUstream &found = own[current_context()];
    return found ? found : found = add_stream(true, false);
  }
  if (handle && handle != CU_STREAM_LEGACY) {
    if (handle->destroyed) fault("a stream is used after it was destroyed");
    return handle;
  }
  for (CUstream_st &stream : streams)
    if (stream.legacy && stream.work->context == current_context()) return &stream;
  return add_stream(true, true);
}

// The legacy stream and the blocking streams of its context wait for each other.
bool entangled(const CUstream_st &a, const CUstream_st &b) {
  return a.legacy != b.legacy && a.work->context == b.work->context && a.work->blocking && b.work->blocking;
}

CUresult invalidate(capture &victim, CUresult why) {
  victim.invalid = true;
  return why;
}

capture *capture_blocking(CUstream stream) {
  if (stream->legacy)
    for (const CUstream_st &other : streams)
      if (other.captured_by && entangled(*stream, other)) return other.captured_by.get();
  return nullptr;
}

CUresult check_usable(CUstream stream) {
  if (stream->work->context != current_context()) return CUDA_ERROR_INVALID_HANDLE;
  if (capture *other = capture_blocking(stream))
    return invalidate(*other, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  return stream->captured_by && stream->captured_by->invalid ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
                                                             : CUDA_SUCCESS;
}

CUresult check_waitable(CUevent event) {
  if (event->captured_by) return invalidate(*event->captured_by, CUDA_ERROR_CAPTURED_EVENT);
  return unsafe_call();
}

double milliseconds_now() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return double(now.tv_sec) * 1e3 + double(now.tv_nsec) * 1e-6;
}

// The first question finds the work unfinished and leaves it so, and a loop that polls still ends.
CUresult poll(queue &work, uint64_t count) {
  if (std::exchange(work.polled, count) == count) work.run_until(count);
  return work.done >= count ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

} // namespace

CUresult enqueue(CUstream stream, operation work) {
  stream = resolve(stream);
  CHECKED(check_usable(stream));
  if (stream->captured_by) {
    stream->captured_by->graph->operations.push_back(std::move(work));
    return CUDA_SUCCESS;
  }
  queue &own = *stream->work;
  if (own.pending.size() >= MAX_QUEUED) own.run_until(own.end() - MAX_QUEUED / 2);
  for (const CUstream_st &other : streams)
    if (entangled(*stream, other)) own.follow(other.work, other.work->end());
  own.add({std::move(work), nullptr, 0});
  return CUDA_SUCCESS;
}

CUresult run_stream(CUstream stream) {
  stream = resolve(stream);
  if (stream->captured_by) return invalidate(*stream->captured_by, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CHECKED(unsafe_call());
  CHECKED(enqueue(stream, [] {}));
  emulator_counts.synchronizations++;
  stream->work->run_until(stream->work->end());
  return CUDA_SUCCESS;
}

bool is_captured(CUstream stream) { return resolve(stream)->captured_by != nullptr; }

// Newest stream first: work that was meant to follow an older stream's, and does not, then shows.
void run_context(CUcontext context) {
  emulator_counts.synchronizations++;
  for (auto stream = streams.rbegin(); stream != streams.rend(); ++stream)
    if (stream->work->context == context) stream->work->run_until(stream->work->end());
}

CUresult unsafe_call() {
  CUresult result = CUDA_SUCCESS;
  if (thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED) return result;
  for (const CUstream_st &stream : streams) {
    capture *open = stream.captured_by.get();
    if (!open || open->mode == CU_STREAM_CAPTURE_MODE_RELAXED) continue;
    if (pthread_equal(open->thread, pthread_self()) ||
        (open->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL))
      result = invalidate(*open, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  }
  return result;
}

} // namespace emulator

using namespace emulator;

CUresult cuCtxSynchronize() {
  NEEDS_CONTEXT();
  for (const CUstream_st &stream : streams)
    if (stream.captured_by && stream.work->context == current_context())
      return invalidate(*stream.captured_by, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  run_context(current_context());
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags) {
  NEEDS_CONTEXT();
  *phStream = add_stream(!(Flags & CU_STREAM_NON_BLOCKING), false);
  emulator_counts.live_objects++;
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream hStream) {
  NEEDS_DRIVER();
  if (resolve(hStream)->legacy) return CUDA_ERROR_INVALID_HANDLE;
  hStream->destroyed = true;
  emulator_counts.live_objects--;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx) {
  NEEDS_CONTEXT();
  *pctx = resolve(hStream)->work->context;
  return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream hStream, unsigned long long *streamId) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  if (stream->captured_by) return invalidate(*stream->captured_by, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  *streamId = stream->id;
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream) {
  NEEDS_CONTEXT();
  return run_stream(hStream);
}

CUresult cuStreamQuery(CUstream hStream) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  if (stream->captured_by) return invalidate(*stream->captured_by, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CHECKED(unsafe_call());
  return poll(*stream->work, stream->work->end());
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void *userData) {
  NEEDS_CONTEXT();
  return enqueue(hStream, [=] { fn(userData); });
}

CUresult cuEventCreate(CUevent *phEvent, unsigned) {
  NEEDS_CONTEXT();
  *phEvent = created<CUevent_st>();
  return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent) {
  NEEDS_DRIVER();
  return destroyed(hEvent);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  const auto time = std::make_shared<double>();
  CHECKED(enqueue(stream, [time] { *time = milliseconds_now(); }));
  *hEvent = {stream->work, stream->work->end(), stream->captured_by, time};
  return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent) {
  NEEDS_DRIVER();
  CHECKED(check_waitable(hEvent));
  return hEvent->work ? poll(*hEvent->work, hEvent->count) : CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent hEvent) {
  NEEDS_DRIVER();
  CHECKED(check_waitable(hEvent));
  emulator_counts.synchronizations++;
  if (hEvent->work) hEvent->work->run_until(hEvent->count);
  return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd) {
  NEEDS_DRIVER();
  if (!hStart->work || !hEnd->work) return CUDA_ERROR_INVALID_HANDLE;
  if (hStart->work->done < hStart->count || hEnd->work->done < hEnd->count) return CUDA_ERROR_NOT_READY;
  *pMilliseconds = float(*hEnd->milliseconds - *hStart->milliseconds);
  return CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  CHECKED(check_usable(stream));
  if (Flags & CU_EVENT_WAIT_EXTERNAL) { // a node, which here waits for the event as it is now
    if (!stream->captured_by) return CUDA_ERROR_ILLEGAL_STATE;
    return enqueue(stream, [work = hEvent->work, count = hEvent->count] {
      if (work) work->run_until(count);
    });
  }
  if (!hEvent->work) return CUDA_SUCCESS;
  if (stream->captured_by && stream->captured_by != hEvent->captured_by)
    return invalidate(*stream->captured_by, CUDA_ERROR_STREAM_CAPTURE_ISOLATION);
  if (!hEvent->captured_by)
    stream->work->follow(hEvent->work, hEvent->count);
  else if (hEvent->captured_by->ended)
    return CUDA_ERROR_INVALID_VALUE;
  else if (stream->legacy)
    return invalidate(*hEvent->captured_by, CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
  else
    stream->captured_by = hEvent->captured_by;
  return CUDA_SUCCESS;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode) {
  std::swap(*mode, thread_mode);
  return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode) {
  static cuuint64_t captures;
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  if (stream->legacy) return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  if (stream->captured_by) return CUDA_ERROR_ILLEGAL_STATE;
  stream->captured_by = std::make_shared<capture>(
      capture{++captures, stream, mode, pthread_self(), false, false, created<CUgraph_st>()});
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
  NEEDS_CONTEXT();
  const std::shared_ptr<capture> ending = resolve(hStream)->captured_by;
  *phGraph = nullptr;
  if (!ending) return CUDA_ERROR_ILLEGAL_STATE;
  if (ending->origin != resolve(hStream)) return invalidate(*ending, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  ending->ended = true;
  for (CUstream_st &stream : streams)
    if (stream.captured_by == ending) stream.captured_by = nullptr;
  if (ending->invalid) {
    destroyed(ending->graph);
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  }
  *phGraph = ending->graph;
  return CUDA_SUCCESS;
}

EXPORTED cuStreamGetCaptureInfo_v2(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *graph_out, const CUgraphNode **, size_t *) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  if (capture_blocking(stream)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  *captureStatus_out = CU_STREAM_CAPTURE_STATUS_NONE;
  if (const capture *open = stream->captured_by.get()) {
    *captureStatus_out =
        open->invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id_out) *id_out = open->id;
    if (graph_out) *graph_out = open->graph;
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
  return cuStreamGetCaptureInfo_v2(hStream, captureStatus, nullptr, nullptr, nullptr, nullptr);
}
