// Streams, events and graphs. An operation runs as late as it may, when something waits for it, so that a
// missing wait gives a wrong result every time.
#include <pthread.h>
#include <time.h>

#include <deque>
#include <memory>
#include <vector>

#include "driver.h"

namespace emulator {
namespace {

constexpr size_t MAX_QUEUED = 1024;

// A stream's work, which outlasts the stream's handle.
struct queue {
  CUcontext context = nullptr;
  bool blocking = true;
  std::deque<operation> pending;
  uint64_t done = 0;

  uint64_t end() const { return done + pending.size(); }

  void run_until(uint64_t count) {
    if (done >= count) return;
    const device_memory_open open;
    while (done < count) {
      const operation work = std::move(pending.front());
      pending.pop_front();
      done++;
      emulator_counts.queued--;
      work();
    }
  }

  void add(operation work) {
    pending.push_back(std::move(work));
    emulator_counts.queued++;
  }

  void follow(const std::shared_ptr<queue> &other, uint64_t count) {
    if (other.get() != this && other->done < count) add([other, count] { other->run_until(count); });
  }
};

// The order in which operations were captured is one in which they may run.
struct capture {
  cuuint64_t id;
  CUstream origin;
  CUstreamCaptureMode mode;
  pthread_t thread;
  bool invalid, ended;
  std::vector<operation> operations;
};

} // namespace
} // namespace emulator

struct CUstream_st {
  std::shared_ptr<emulator::queue> work;
  std::shared_ptr<emulator::capture> captured_by;
  bool legacy, destroyed;
};

struct CUevent_st {
  std::shared_ptr<emulator::queue> work;
  uint64_t count;
  std::shared_ptr<emulator::capture> captured_by;
  std::shared_ptr<double> milliseconds;
};

// A graph that is built node by node has to be a chain.
struct CUgraphNode_st {
  emulator::kernel_run run;
  CUgraphNode before;
  bool early;
};

struct CUgraph_st {
  std::vector<emulator::operation> operations;
  std::deque<CUgraphNode_st> nodes;
};

struct CUgraphExec_st : CUgraph_st {};

namespace emulator {
namespace {

std::deque<CUstream_st> streams; // destroyed ones too, so that a use of one is seen
thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

CUstream add_stream(bool blocking, bool legacy) {
  CUstream_st &stream = streams.emplace_back(CUstream_st{std::make_shared<queue>(), nullptr, legacy, false});
  stream.work->context = current_context();
  stream.work->blocking = blocking;
  return &stream;
}

CUstream resolve(CUstream handle) {
  if (handle && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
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

// The first question finds the work unfinished, and a loop that polls still ends.
CUresult poll(queue &work, uint64_t count) {
  const bool finished = work.done >= count;
  work.run_until(count);
  return finished ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

} // namespace

CUresult enqueue(CUstream stream, operation work) {
  stream = resolve(stream);
  CHECKED(check_usable(stream));
  if (stream->captured_by) {
    stream->captured_by->operations.push_back(std::move(work));
    return CUDA_SUCCESS;
  }
  queue &own = *stream->work;
  if (own.pending.size() >= MAX_QUEUED) own.run_until(own.end() - MAX_QUEUED / 2);
  for (const CUstream_st &other : streams)
    if (entangled(*stream, other)) own.follow(other.work, other.work->end());
  own.add(std::move(work));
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

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  CHECKED(check_usable(stream));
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
  stream->captured_by =
      std::make_shared<capture>(capture{++captures, stream, mode, pthread_self(), false, false, {}});
  return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph) {
  NEEDS_CONTEXT();
  const std::shared_ptr<capture> ending = resolve(hStream)->captured_by;
  *phGraph = nullptr;
  if (!ending) return CUDA_ERROR_ILLEGAL_STATE;
  if (ending->origin != hStream) return invalidate(*ending, CUDA_ERROR_STREAM_CAPTURE_UNMATCHED);
  ending->ended = true;
  for (CUstream_st &stream : streams)
    if (stream.captured_by == ending) stream.captured_by = nullptr;
  if (ending->invalid) return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
  *phGraph = created<CUgraph_st>();
  (*phGraph)->operations = std::move(ending->operations);
  return CUDA_SUCCESS;
}

EXPORTED cuStreamGetCaptureInfo_v2(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *, const CUgraphNode **, size_t *) {
  NEEDS_CONTEXT();
  CUstream stream = resolve(hStream);
  if (capture_blocking(stream)) return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
  *captureStatus_out = CU_STREAM_CAPTURE_STATUS_NONE;
  if (const capture *open = stream->captured_by.get()) {
    *captureStatus_out =
        open->invalid ? CU_STREAM_CAPTURE_STATUS_INVALIDATED : CU_STREAM_CAPTURE_STATUS_ACTIVE;
    if (id_out) *id_out = open->id;
  }
  return CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus) {
  return cuStreamGetCaptureInfo_v2(hStream, captureStatus, nullptr, nullptr, nullptr, nullptr);
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned) {
  NEEDS_DRIVER();
  *phGraph = created<CUgraph_st>();
  return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph, const CUgraphNode *dependencies,
                              size_t numDependencies, const CUDA_KERNEL_NODE_PARAMS *nodeParams) {
  NEEDS_CONTEXT();
  const CUDA_KERNEL_NODE_PARAMS &p = *nodeParams;
  const CUlaunchConfig config{p.gridDimX,  p.gridDimY,       p.gridDimZ, p.blockDimX, p.blockDimY,
                              p.blockDimZ, p.sharedMemBytes, nullptr,    nullptr,     0};
  CUgraphNode_st node{{}, numDependencies ? *dependencies : nullptr, false};
  CHECKED(prepare_launch(config, p.func, p.kernelParams, p.extra, node.run));
  *phGraphNode = &hGraph->nodes.emplace_back(node);
  return CUDA_SUCCESS;
}

#if CUDA_VERSION < 12030
struct CUgraphEdgeData {
  unsigned char from_port, to_port, type;
};
#endif

EXPORTED cuGraphAddDependencies_v2(CUgraph, const CUgraphNode *from, const CUgraphNode *to,
                                   const CUgraphEdgeData *edgeData, size_t numDependencies) {
  NEEDS_DRIVER();
  if (numDependencies != 1 || (*to)->before || edgeData->from_port != 1 || edgeData->type != 1)
    fault("only one programmatic edge can be added to a node");
  (*to)->before = *from;
  (*to)->early = true;
  emulator_counts.early_launches++;
  return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph, unsigned long long) {
  NEEDS_CONTEXT();
  if (!hGraph) return CUDA_ERROR_INVALID_VALUE;
  *phGraphExec = created<CUgraphExec_st>();
  (*phGraphExec)->operations = hGraph->operations;
  CUgraphNode last = nullptr;
  for (CUgraphNode_st &node : hGraph->nodes) {
    if (node.before != last) fault("a graph's node does not follow the one that was added before it");
    (*phGraphExec)->operations.emplace_back([node] { node.run(node.early); });
    last = &node;
  }
  return CUDA_SUCCESS;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream) {
  NEEDS_CONTEXT();
  if (!hGraphExec) return CUDA_ERROR_INVALID_VALUE;
  for (const operation &work : hGraphExec->operations) CHECKED(enqueue(hStream, work));
  return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph) {
  NEEDS_DRIVER();
  return destroyed(hGraph);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec) {
  NEEDS_DRIVER();
  return destroyed(hGraphExec);
}
