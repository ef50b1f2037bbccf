/* What a lane makes of its slice and its mark. */
#ifndef WEFT_KERNELS_LAYOUTS_SLICES_CUH
#define WEFT_KERNELS_LAYOUTS_SLICES_CUH

#include "kernels/common/warp.cuh"
#include "kernels/layouts/slices.h"

/* Of a row, in this warp. */
DEVICE int lanes_of(const slice &s) { return 1 << smaller<int>(s.lane_bits, WARP_BITS); }

/* -1 if the lane has no row. */
DEVICE int entries_of(unsigned mark) { return int(mark % (1U << LENGTH_BITS)) - 1; }

DEVICE unsigned row_of(const slice &s, unsigned mark) {
  return unsigned(s.first_row) + (mark >> LENGTH_BITS);
}

DEVICE bool is_long(const slice &s) { return s.lane_bits > WARP_BITS; }

DEVICE unsigned own_lists(const slice &s) { return is_long(s) ? ALL_LANES : s.own_lists; }

/* Of one slot's codes. */
DEVICE unsigned slot_words(const slice &s) { return (__popc(own_lists(s)) * s.code_bytes + 3U) / 4; }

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
  const uint32_t *word;
  unsigned stride, byte, selector, column, bias;

  DEVICE lane_list(const slice &s, const uint32_t *codes, unsigned mark)
      : stride(slot_words(s)), column(s.base + s.anchored * (mark >> LENGTH_BITS)), bias(s.bias) {
    const int last = lane_id() | (lanes_of(s) - 1);
    const unsigned at =
        unsigned(__popc(own_lists(s) << (WARP - 1 - last)) - 1 - (last - lane_id())) * s.code_bytes;
    word = codes + (size_t(s.first_sector) * SECTOR_WORDS + at / 4);
    byte = at % 4;
    selector = (0x3210 + 0x11 * byte) | 0x4444U << 4 * s.code_bytes;
  }

  DEVICE unsigned next_column(unsigned loaded) { return column += bias + pick_bytes(loaded, selector); }
};

#endif
