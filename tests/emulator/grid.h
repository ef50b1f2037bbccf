// Runs a launch on the host.
#ifndef WEFT_EMULATOR_GRID_H
#define WEFT_EMULATOR_GRID_H

#include "runtime.h"

namespace emulator {

constexpr unsigned MAX_THREADS = 1024;

struct grid_part {
  unsigned index, count;
};

// Runs one of equal parts of the blocks. `backwards` reverses the order of blocks, warps and lanes, on none
// of which a kernel may depend.
void run_grid(const kernel_entry &kernel, const unsigned char *arguments, index3 grid_size, index3 block_size,
              size_t shared_bytes, bool backwards, grid_part part);

// Fills memory with words that are NaN as floats and as doubles, and far out of range as indices.
void fill_with_garbage(void *memory, size_t bytes);

} // namespace emulator

#endif
