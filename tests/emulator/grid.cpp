// Each thread of a block is a fiber. A fiber runs until it meets a shuffle, a barrier or its end, and then
// hands over to the next lane. A warp runs until all its lanes are at a barrier or asleep, and blocks run
// one by one.
#include "grid.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

// The scheduler runs at every shuffle of every lane, and its jumps between stacks would confuse the
// sanitizer.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))

namespace emulator {

position running;

namespace {

constexpr size_t STACK_BYTES = 256 << 10, GUARD_BYTES = 64 << 10;
constexpr uint64_t GARBAGE = 0xfff5a5a5fff5a5a5;

struct fiber {
  void *resume[5]; // for __builtin_setjmp, which unlike swapcontext makes no system call
  index3 thread;
  bool started;
};

fiber fibers[MAX_THREADS], host;
fiber *current = &host;

struct block_state {
  const kernel_entry *kernel;
  const unsigned char *arguments;
  bool backwards;
  unsigned warps, warps_begun, warp;
  uint32_t ready;                       // lanes of `warp` that can run
  uint32_t waiting[MAX_THREADS / WARP]; // of each warp, the lanes at the block's start or at a barrier
  uint32_t asleep[MAX_THREADS / WARP];  // of each warp, the lanes that let the other warps run
  bool any_asleep, waking;              // this round runs only those that were
  warp_values values[2];                // one fills while lanes read the other
  unsigned filling;
  block_votes votes, last_votes;
} block;

// Moves to the next warp, through the barrier if that was the last. False when every thread has returned.
UNCHECKED bool begin_warp() {
  if (block.warps_begun == block.warps) {
    block.waking = block.any_asleep;
    block.any_asleep = false;
    block.warps_begun = 0;
    if (!block.waking) {
      if (block.votes.present == 0) return false;
      block.last_votes = block.votes;
      block.votes = {};
    }
  }
  block.warp = block.backwards ? block.warps - 1 - block.warps_begun : block.warps_begun;
  block.warps_begun++;
  uint32_t &lanes = (block.waking ? block.asleep : block.waiting)[block.warp];
  block.ready = lanes;
  lanes = 0;
  return true;
}

UNCHECKED void finish_exchange() {
  warp_values &full = block.values[block.filling];
  if (const uint32_t elsewhere = block.waiting[block.warp] | block.asleep[block.warp])
    fault("deadlock: lanes %#x wait for their warp, and lanes %#x for the block", full.present, elsewhere);
  for (uint32_t absent = ~full.present; absent; absent &= absent - 1)
    full.of[__builtin_ctz(absent)] = GARBAGE;
  block.ready = full.present;
  block.filling ^= 1;
  block.values[block.filling].present = block.values[block.filling].nonzero = 0;
}

UNCHECKED fiber *next_fiber() {
  while (!block.ready) {
    if (block.values[block.filling].present)
      finish_exchange();
    else if (!begin_warp())
      return &host;
  }
  running.lane = block.backwards ? 31 - __builtin_clz(block.ready) : __builtin_ctz(block.ready);
  block.ready &= ~(1U << running.lane);
  fiber *next = &fibers[block.warp * WARP + running.lane];
  running.thread = next->thread;
  return next;
}

void yield();

// Fibers are never destroyed: each serves its place in one block after another.
UNCHECKED void serve() {
  for (;;) {
    block.kernel->call(block.arguments);
    yield();
  }
}

UNCHECKED __attribute__((noinline)) void start_current() {
  auto *stack = static_cast<char *>(mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  if (stack == MAP_FAILED || mprotect(stack, GUARD_BYTES, PROT_NONE)) fault("no memory for a thread's stack");
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stack + GUARD_BYTES;
  context.uc_stack.ss_size = STACK_BYTES - (current - fibers) % 64 * 448; // spreads the tops over the cache
  makecontext(&context, serve, 0);
  current->started = true;
  setcontext(&context);
}

UNCHECKED __attribute__((noinline)) void resume_current() {
  if (!current->started) start_current();
  __builtin_longjmp(current->resume, 1);
}

UNCHECKED __attribute__((noinline)) void yield() {
  fiber *self = current;
  current = next_fiber();
  if (current != self && __builtin_setjmp(self->resume) == 0) resume_current();
}

index3 unflatten(uint64_t index, index3 size) {
  return {unsigned(index % size.x), unsigned(index / size.x % size.y), unsigned(index / size.x / size.y)};
}

void run_block(unsigned threads) {
  for (unsigned warp = 0; warp < block.warps; warp++)
    block.waiting[warp] = threads >= (warp + 1) * WARP ? ~0U : (1U << threads % WARP) - 1;
  block.warps_begun = 0;
  yield();
}

} // namespace

UNCHECKED const warp_values &exchange(unsigned mask, uint64_t value) {
  if (mask != ~0U) fault("the mask %#x does not name the whole warp", mask);
  warp_values &values = block.values[block.filling];
  values.of[running.lane] = value;
  values.present |= 1U << running.lane;
  values.nonzero |= uint32_t(value != 0) << running.lane;
  yield();
  return values;
}

UNCHECKED block_votes barrier(bool vote) {
  block.waiting[block.warp] |= 1U << running.lane;
  block.votes.present++;
  block.votes.yes += vote;
  yield();
  return block.last_votes;
}

UNCHECKED void let_other_warps_run() {
  block.asleep[block.warp] |= 1U << running.lane;
  block.any_asleep = true;
  yield();
}

// Unchecked and volatile because a module's statics have the sanitizer's red zones between them.
UNCHECKED void fill_with_garbage(void *memory, size_t bytes) {
  auto *at = static_cast<volatile unsigned char *>(memory), *const end = at + bytes;
  for (; at < end && uintptr_t(at) % 8; at++) *at = GARBAGE >> uintptr_t(at) % 8 * 8;
  for (; end - at >= 8; at += 8) *reinterpret_cast<volatile uint64_t *>(at) = GARBAGE;
  for (; at < end; at++) *at = GARBAGE >> uintptr_t(at) % 8 * 8;
}

void run_grid(const kernel_entry &kernel, const unsigned char *arguments, index3 grid_size, index3 block_size,
              size_t shared_bytes, bool backwards, grid_part part) {
  const unsigned threads = block_size.x * block_size.y * block_size.z;
  const uint64_t blocks = uint64_t(grid_size.x) * grid_size.y * grid_size.z;
  running = {};
  running.grid_size = grid_size;
  running.block_size = block_size;
  if (shared_bytes && posix_memalign(&running.dynamic_shared, 16, shared_bytes)) fault("no shared memory");
  block.kernel = &kernel;
  block.arguments = arguments;
  block.backwards = backwards;
  block.warps = (threads + WARP - 1) / WARP;
  host.started = true;
  for (unsigned thread = 0; thread < threads; thread++) fibers[thread].thread = unflatten(thread, block_size);
  fill_with_garbage(kernel.statics, kernel.statics_end - kernel.statics);
  for (uint64_t i = blocks * part.index / part.count; i < blocks * (part.index + 1) / part.count; i++) {
    running.block = unflatten(backwards ? blocks - 1 - i : i, grid_size);
    fill_with_garbage(running.dynamic_shared, shared_bytes);
    run_block(threads);
  }
  free(running.dynamic_shared);
  block.kernel = nullptr;
}

void fault(const char *format, ...) { // NOLINT(cert-dcl50-cpp)
  va_list arguments;
  va_start(arguments, format);
  fprintf(stderr, "emulator: ");
  if (block.kernel)
    fprintf(stderr, "in %s, block %u, thread %u: ", block.kernel->name, running.block.x, running.thread.x);
  vfprintf(stderr, format, arguments);
  fprintf(stderr, "\n");
  va_end(arguments);
  abort();
}

} // namespace emulator
