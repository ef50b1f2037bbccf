/* Mistakes that a GPU would let pass, or answer with a hang, and that the emulator must expose. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cuda_calls.h"
#include "rig.h"

/* Checks that a process which makes the mistake ends abnormally, saying `words`. */
static void check_fatal(void (*mistake)(void), const char *words) {
  int ends[2], status = 0;
  char said[4096] = {0};
  if (!CHECK(pipe(ends) == 0)) return;
  const pid_t child = fork();
  if (child == 0) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    dup2(ends[1], STDERR_FILENO);
    cu.forked = false; /* the emulator has no threads to lose */
    rig_open();
    mistake();
    rig_read();
    _exit(EXIT_SUCCESS);
  }
  close(ends[1]);
  size_t length = 0;
  for (ssize_t more; (more = read(ends[0], said + length, sizeof said - 1 - length)) > 0;)
    length += (size_t)more;
  close(ends[0]);
  CHECK(waitpid(child, &status, 0) == child);
  CHECK_THAT(status != 0 && strstr(said, words), "status %d, \"%s\", expected \"%s\"", status, said, words);
}

static void misbehave(uint32_t how) {
  const probe p = {.value = how};
  CHECK_OK(RUN(rig.engine, &probes_module, "misbehave", p, .blocks = 1, .threads = 32));
}

static void fetch(int threads, bool early) {
  const pointer_facts memory = pointer_find(rig.out);
  const texture ten = cuda_engine_texture(rig.engine, rig.out, &memory, 10, 4);
  const fetch_probe p = {.texture = ten.object, .words = 1, .out = rig.out};
  CHECK_OK(
      RUN(rig.engine, &probes_module, "fetch", p, .blocks = 1, .threads = threads, .start_early = early));
}

static void deadlock(void) { misbehave(DEADLOCK); }
static void partial_mask(void) { misbehave(PARTIAL_MASK); }
static void fetch_past_the_end(void) { fetch(11, false); }
static void fetch_early(void) { fetch(10, true); }
static void touch_from_the_host(void) { *(volatile uint32_t *)rig.out = 1; }
static void fill_past_the_end(void) {
  CHECK_OK(cuda_engine_fill(rig.engine, rig.out, 0, sizeof rig.seen + 1));
}

static void use_a_destroyed_stream(void) {
  CUstream stream = gpu_stream_new();
  gpu_stream_free(stream);
  cu.StreamSynchronize(stream);
}

TEST(the_emulator_stops_at_mistakes) {
  NEEDS_EMULATOR();
  check_fatal(deadlock, "deadlock");
  check_fatal(partial_mask, "whole warp");
  check_fatal(fetch_past_the_end, "texel 10 of 10");
  check_fatal(fetch_early, "may be stale");
  check_fatal(fill_past_the_end, "not within one allocation");
  check_fatal(use_a_destroyed_stream, "after it was destroyed");
  check_fatal(touch_from_the_host, "");
}

#ifdef __SANITIZE_ADDRESS__
static void write_past_the_end(void) {
  const probe p = {.out = rig.out + OUT_WORDS - 1};
  CHECK_OK(RUN(rig.engine, &probes_module, "coordinates", p, .blocks = 1, .threads = 2));
}

static void write_past_shared_memory(void) {
  const probe p = {.out = rig.out, .value = 5};
  CHECK_OK(
      RUN(rig.engine, &probes_module, "reverse_in_shared", p, .blocks = 1, .threads = 8, .shared_bytes = 16));
}

TEST(the_sanitizer_sees_the_ends_of_device_memory) {
  NEEDS_EMULATOR();
  check_fatal(write_past_the_end, "use-after-poison");
  check_fatal(write_past_shared_memory, "heap-buffer-overflow");
}
#endif

TEST(the_emulator_fills_new_memory_with_garbage) {
  NEEDS_EMULATOR();
  rig_open();
  const probe p = {.out = rig.out};
  double *fresh = NULL, value = 0;
  CHECK_OK(BORROW(rig.engine, fresh, 1));
  CHECK_OK(cuda_engine_read(rig.engine, &value, fresh, sizeof value));
  CHECK(isnan(value));
  CHECK_OK(RUN(rig.engine, &probes_module, "read_unwritten_shared", p, .blocks = 1, .threads = 1,
               .shared_bytes = 4));
  rig_read();
  CHECK(rig.seen[0] > INT32_MAX && rig.seen[1] > INT32_MAX);
  rig_close();
}

TEST(the_emulator_checks_a_launch_and_runs_it_late) {
  NEEDS_EMULATOR();
  rig_open();
  const probe p = {.out = rig.out};
  const int64_t before = emulated->kernels_run;
  CHECK_FAILS(RUN(rig.engine, &probes_module, "coordinates", p.out, .blocks = 1, .threads = 1),
              WEFT_ERROR_DEVICE, "launch");
  CHECK_OK(RUN(rig.engine, &probes_module, "coordinates", p, .blocks = 1, .threads = 1));
  CHECK(emulated->kernels_run == before);
  rig_read();
  CHECK(emulated->kernels_run == before + 1);
  rig_close();
}

TEST(an_allocation_invalidates_a_capture) {
  CUstream stream = gpu_stream_new();
  CUdeviceptr block = 0;
  CUgraph graph = NULL;
  cuda_enter();
  CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
  CHECK(cuda.MemAlloc(&block, 1) == CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
  CHECK(cuda.StreamEndCapture(stream, &graph) == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
  cuda_leave();
  gpu_stream_free(stream);
}
