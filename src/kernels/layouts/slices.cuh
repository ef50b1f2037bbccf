/* What a lane makes of its slice and its mark. */
#ifndef WEFT_KERNELS_LAYOUTS_SLICES_CUH
#define WEFT_KERNELS_LAYOUTS_SLICES_CUH

#include "kernels/common/warp.cuh"
#include "kernels/layouts/slices.h"

/* Of a row, in this warp. */
DEVICE int lanes_of(const slice &s) { return s.spread % WARP + 1; }
DEVICE int lane_in_row(const slice &s) { return lane_id() & s.spread; }

/* -1 if the lane has no row. */
DEVICE int entries_of(unsigned mark) { return int(mark % (1U << LENGTH_BITS)) - 1; }

DEVICE unsigned row_of(const slice &s, unsigned mark) {
  return unsigned(s.first_row) + (mark >> LENGTH_BITS);
}

DEVICE bool is_long(const slice &s) { return s.spread >= WARP; }

/* Digit i of the selector says which byte becomes byte i; from 4 to 7 it is zero. */
DEVICE unsigned pick_bytes(unsigned word, unsigned selector) {
#ifdef __CUDA_ARCH__
  asm volatile("prmt.b32 %0, %0, 0, %1;" : "+r"(word) : "r"(selector));
  return word;
#else
  return __byte_perm(word, 0, selector);
#endif
}

/* A lane's place in its list. */
struct lane_list {
  const char *word;
  unsigned stride, byte, selector, column, bias;

  DEVICE lane_list(const slice &s, const uint32_t *codes, unsigned mark)
      : stride(s.slot_bytes), column(s.base + s.anchored * (mark >> LENGTH_BITS)), bias(s.bias) {
    const unsigned rows_below = ~(ALL_LANES << (lane_id() & ~s.spread));
    const unsigned at = unsigned(__popc(s.list_ends & rows_below) + lane_in_row(s)) * s.code_bytes;
    word = reinterpret_cast<const char *>(codes + size_t(s.first_sector) * SECTOR_WORDS) + (at & ~3U);
    byte = at % 4;
    selector = (0x3210 + 0x11 * byte) | 0x4444U << 4 * s.code_bytes;
  }

  DEVICE unsigned next_column(unsigned loaded) { return column += bias + pick_bytes(loaded, selector); }
};

#endif
