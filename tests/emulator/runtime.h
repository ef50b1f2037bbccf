// What a kernel, compiled for the host, asks of the emulator while it runs.
#ifndef WEFT_EMULATOR_RUNTIME_H
#define WEFT_EMULATOR_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(default)
namespace emulator {

constexpr unsigned WARP = 32;

struct index3 {
  unsigned x, y, z;
};

// The thread that is running: there is one at a time.
struct position {
  index3 thread, block, block_size, grid_size;
  unsigned lane;
  void *dynamic_shared;
};
extern position running;

struct parameter {
  size_t size, alignment;
};

struct kernel_entry {
  const char *name;
  unsigned max_threads;
  const parameter *parameters; // ends with a size of 0
  void (*call)(const unsigned char *packed);
  char *statics, *statics_end; // where its module's __shared__ variables are
};

// Called for each kernel while its module is being opened.
void add_kernel(const kernel_entry &entry);

struct warp_values {
  uint64_t of[WARP];
  uint32_t present, nonzero; // masks of lanes
};

// Waits until each lane of the warp has given a value or has returned.
const warp_values &exchange(unsigned mask, uint64_t value);

struct block_votes {
  int present, yes;
};

// Waits until each thread of the block has voted or has returned.
block_votes barrier(bool vote);

// For every lane of a warp that waits for what another warp of the block will write.
void let_other_warps_run();

const void *texel(unsigned long long texture, int index, size_t size);

// Reports what a GPU would answer with a hang, a crash or garbage, and aborts.
[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

} // namespace emulator
#pragma GCC visibility pop

#endif
