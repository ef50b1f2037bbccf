/* Devices, streams, temporaries and staging. */
#include <stdatomic.h>
#include <unistd.h>

#include "base/memory.h"
#include "cuda/staging.h"
#include "cuda_calls.h"
#include "rig.h"

/* These cases make their own calls, so they end the rig's. */
static void open_between_calls(void) {
  rig_open();
  CHECK_OK(cuda_engine_end(rig.engine, WEFT_OK));
  cuda_enter();
}

static void close_between_calls(void) {
  cuda_leave();
  CHECK_OK(cuda_engine_set_stream(rig.handle, NULL));
  CHECK_OK(cuda_engine_begin(rig.engine));
  rig_close();
}

static void append(uint32_t digit) {
  const probe p = {.out = rig.out, .value = digit};
  if (!CHECK_OK(cuda_engine_begin(rig.engine))) return;
  const weft_status status = RUN(rig.engine, &probes_module, "append_digit", p, .blocks = 1, .threads = 1);
  CHECK_OK(cuda_engine_end(rig.engine, status));
}

static uint32_t digits(void) {
  uint32_t seen = 0;
  CHECK_OK(cuda_engine_synchronize(rig.handle));
  gpu_copy(&seen, rig.out, sizeof seen);
  return seen;
}

static void CUDA_CB dawdle(void *done) {
  usleep(20000);
  if (done) *(atomic_bool *)done = true;
}

static void end_capture_and_replay(CUstream stream) {
  CUgraph graph = NULL;
  CUgraphExec runnable = NULL;
  if (!CHECK(cuda.StreamEndCapture(stream, &graph) == CUDA_SUCCESS)) return;
  CUDA(GraphInstantiateWithFlags, &runnable, graph, 0);
  CUDA(GraphLaunch, runnable, stream);
  CUDA(StreamSynchronize, stream);
  CUDA(GraphExecDestroy, runnable);
  CUDA(GraphDestroy, graph);
}

TEST(a_device_is_shared_and_outlives_its_engine) {
  backend_engine *engine = NULL;
  device *held = NULL, *none = NULL;
  void *block = NULL;
  weft_device_facts facts;
  int count = 0;
  if (!CHECK_OK(cuda_engine_open(0, &engine)) || !CHECK_OK(device_open(0, &held))) return;
  CHECK(held == as_cuda_engine(engine)->gpu);
  cuda_engine_close(engine);
  CHECK_OK(device_allocate(held, 0, &block));
  CHECK(pointer_is_device_only(block));
  device_free(held, block);
  CHECK_FAILS(device_allocate(held, (size_t)1 << 46, &block), WEFT_ERROR_MEMORY, "out of device memory");
  CHECK_OK(device_facts(0, &facts));
  CHECK(facts.multiprocessors == held->limits.multiprocessors && facts.memory_bytes > 0 && facts.name[0]);
  CHECK_OK(device_count(&count));
  CHECK_FAILS(device_open(count, &none), WEFT_ERROR_UNAVAILABLE, "there is no cuda:");
  device_release(held);
}

TEST(an_engine_that_cannot_be_made_leaves_nothing) {
  NEEDS_EMULATOR();
  const int64_t before = emulated->live_objects;
  for (long nth = 1; nth <= 2; nth++) {
    backend_engine *engine = NULL;
    memory_fail_at(nth);
    CHECK_FAILS(cuda_engine_open(0, &engine), WEFT_ERROR_MEMORY, "memory");
    CHECK(emulated->live_objects == before);
  }
}

TEST(a_gpu_that_the_build_has_no_code_for_is_refused) {
  NEEDS_EMULATOR();
  device *old = NULL;
  setenv("WEFT_EMULATOR_MAJOR", "3", 1);
  CHECK_FAILS(device_open(0, &old), WEFT_ERROR_UNAVAILABLE, "compute capability 3.0");
  unsetenv("WEFT_EMULATOR_MAJOR");
}

TEST(jetson_orin_needs_code_of_its_own_or_ptx) {
  CHECK(code_runs_on((int[]){80, 90}, 2, 86) && code_runs_on((int[]){80, 90}, 2, 120));
  CHECK(!code_runs_on((int[]){80, 90}, 2, 87) && !code_runs_on((int[]){87, 90}, 2, 89));
  CHECK(code_runs_on((int[]){87, 90}, 2, 87) && code_runs_on((int[]){80}, 1, 87));
}

TEST(pointers_are_told_apart) {
  static const memory_kind expected[] = {
      [DEVICE] = MEMORY_DEVICE, [PINNED] = MEMORY_HOST, [MANAGED] = MEMORY_MANAGED};
  CHECK(pointer_find(expected).kind == MEMORY_HOST && !pointer_is_device_only(NULL));
  for (place where = DEVICE; where <= MANAGED; where++) {
    char *block = gpu_allocate(where, 1000);
    const pointer_facts facts = pointer_find(block + 999);
    CHECK(facts.kind == expected[where] && facts.start == (uintptr_t)block && facts.allocation != 0);
    CHECK(pointer_is_device_only(block) == (where == DEVICE));
    gpu_free(where, block);
  }
}

TEST(work_follows_that_of_a_stream_already_destroyed) {
  for (int earlier_calls = 0; earlier_calls <= 40; earlier_calls += 40) {
    open_between_calls();
    CUstream old = gpu_stream_new(), new = gpu_stream_new();
    CHECK_OK(cuda_engine_set_stream(rig.handle, old));
    for (int i = 0; i < earlier_calls; i++) append(0);
    CUDA(LaunchHostFunc, old, dawdle, NULL);
    append(1);
    gpu_stream_free(old);
    const int64_t waits = emulated ? emulated->synchronizations : 0;
    CHECK_OK(cuda_engine_set_stream(rig.handle, new));
    if (emulated) CHECK(emulated->synchronizations == waits);
    append(2);
    CHECK(digits() == 12);
    append(3);
    gpu_stream_free(new);
    close_between_calls();
  }
}

TEST(an_engine_may_move_onto_a_stream_that_is_being_captured) {
  for (int earlier_calls = 0; earlier_calls <= 40; earlier_calls += 40) {
    open_between_calls();
    CUstream old = gpu_stream_new(), captured = gpu_stream_new();
    CHECK_OK(cuda_engine_set_stream(rig.handle, old));
    for (int i = 0; i < earlier_calls; i++) append(0);
    CUDA(LaunchHostFunc, old, dawdle, NULL);
    append(1);
    CUDA(StreamBeginCapture, captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_OK(cuda_engine_set_stream(rig.handle, captured));
    append(2);
    CHECK_OK(cuda_engine_set_stream(rig.handle, old));
    end_capture_and_replay(captured);
    CHECK(digits() == 12);
    gpu_stream_free(old);
    gpu_stream_free(captured);
    close_between_calls();
  }
}

TEST(an_engine_may_move_between_the_branches_of_a_graph) {
  open_between_calls();
  CUstream trunk = gpu_stream_new(), branch = gpu_stream_new();
  CUevent fork = NULL;
  CHECK_OK(CU(EventCreate, &fork, CU_EVENT_DISABLE_TIMING));
  CHECK_OK(cuda_engine_set_stream(rig.handle, trunk));
  append(1);
  CUDA(StreamBeginCapture, trunk, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK_OK(CU(EventRecord, fork, trunk));
  CHECK_OK(CU(StreamWaitEvent, branch, fork, 0));
  CUDA(LaunchHostFunc, trunk, dawdle, NULL);
  append(2);
  CHECK_OK(cuda_engine_set_stream(rig.handle, branch));
  append(3);
  CHECK_OK(cuda_engine_set_stream(rig.handle, trunk));
  append(4);
  end_capture_and_replay(trunk);
  CHECK(digits() == 1234);
  CHECK_OK(CU(EventDestroy, fork));
  gpu_stream_free(trunk);
  gpu_stream_free(branch);
  close_between_calls();
}

TEST(the_default_stream_is_refused_beside_a_capture) {
  open_between_calls();
  CUstream blocking = NULL;
  CUDA(StreamCreate, &blocking, CU_STREAM_DEFAULT);
  append(1);
  CUDA(StreamBeginCapture, blocking, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK_FAILS(cuda_engine_begin(rig.engine), WEFT_ERROR_ARGUMENT, "weft_engine_set_stream");
  CHECK_OK(cuda_engine_set_stream(rig.handle, blocking));
  append(2);
  end_capture_and_replay(blocking);
  CHECK(digits() == 12);
  CUDA(StreamDestroy, blocking);
  close_between_calls();
}

TEST(waiting_and_allocating_leave_another_capture_valid) {
  open_between_calls();
  CUstream own = gpu_stream_new(), captured = gpu_stream_new();
  atomic_bool done = false;
  char *temporary = NULL;
  CHECK_OK(cuda_engine_set_stream(rig.handle, own));
  CUDA(StreamBeginCapture, captured, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CUDA(LaunchHostFunc, captured, dawdle, NULL);
  CUDA(LaunchHostFunc, own, dawdle, &done);
  append(1);
  device_wait(rig.engine->gpu);
  CHECK(done);
  CHECK_OK(cuda_engine_begin(rig.engine));
  const pointer_facts memory = pointer_find(rig.out);
  CHECK(cuda_engine_texture(rig.engine, rig.out, &memory, 1, 4).object);
  CHECK_OK(cuda_engine_end(rig.engine, BORROW(rig.engine, temporary, 100)));
  end_capture_and_replay(captured);
  gpu_stream_free(own);
  gpu_stream_free(captured);
  close_between_calls();
}

TEST(temporaries_go_back_when_a_call_ends_even_in_failure) {
  NEEDS_EMULATOR();
  open_between_calls();
  const int64_t before = emulated->live_bytes, limit = emulated->memory_limit;
  char *first = NULL, *second = NULL;
  emulated->memory_limit = before + 1500;
  CHECK_OK(cuda_engine_begin(rig.engine));
  CHECK_OK(BORROW(rig.engine, first, 1000));
  CHECK_FAILS(cuda_engine_end(rig.engine, BORROW(rig.engine, second, 1000)), WEFT_ERROR_MEMORY, "1000 bytes");
  CHECK(emulated->live_bytes == before);
  emulated->memory_limit = limit;
  close_between_calls();
}

TEST(memory_and_streams_of_another_gpu_are_refused) {
  NEEDS_EMULATOR();
  rig_open();
  backend_engine *other = NULL;
  const void *usable = NULL;
  CUstream stream = gpu_stream_new();
  if (CHECK_OK(cuda_engine_open(1, &other))) {
    CHECK_FAILS(cuda_engine_set_stream(other, stream), WEFT_ERROR_ARGUMENT, "cuda:1");
    CHECK_FAILS(stage_array(as_cuda_engine(other), "values", rig.out, 4, &usable), WEFT_ERROR_ARGUMENT,
                "values is in the memory of cuda:0");
    cuda_engine_close(other);
  }
  gpu_stream_free(stream);
  rig_close();
}

TEST(host_vectors_are_staged_and_complete_on_return) {
  open_between_calls();
  const double zero = 0, one = 1, x[] = {1, 2, 3};
  double *y = gpu_allocate(PINNED, sizeof x);
  staged_vectors staged;
  y[0] = y[1] = y[2] = 9;
  CHECK_OK(cuda_engine_begin(rig.engine));
  CHECK_OK(stage_vectors(rig.engine, &(product){.alpha = &zero, .x = (void *)8, .beta = &zero, .y = rig.out},
                         WEFT_F64, 3, 3, &staged));
  CHECK(staged.x == NULL && staged.y == rig.out && !rig.engine->must_wait);
  CHECK_OK(stage_vectors(rig.engine, &(product){.alpha = &one, .x = x, .beta = &one, .y = y}, WEFT_F64, 3, 3,
                         &staged));
  CHECK(pointer_is_device_only(staged.x) && pointer_is_device_only(staged.y));
  CHECK_OK(cuda_engine_copy(rig.engine, staged.y, staged.x, 2 * sizeof *x));
  CHECK_OK(cuda_engine_end(rig.engine, unstage_vectors(rig.engine, &staged)));
  CHECK(y[0] == 1 && y[1] == 2 && y[2] == 9);
  gpu_free(PINNED, y);
  close_between_calls();
}
