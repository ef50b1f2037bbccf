/* The relay. relay.h draws it. */
#ifndef WEFT_KERNELS_LAYOUTS_RELAY_CUH
#define WEFT_KERNELS_LAYOUTS_RELAY_CUH

#include "kernels/common/letter.cuh"
#include "kernels/layouts/product.cuh"
#include "kernels/layouts/relay.h"

struct relay_post {
  scalar piece;
  unsigned arrivals;
};
static_assert(sizeof(relay_post) == relay_post_bytes(SCALAR_BYTES));

/* Every lane calls this with the block's piece of a row that lies in blocks [first, last]. */
DEVICE void relay_across(const product_view &product, unsigned row, int block, int first, int last,
                         scalar piece) {
  constexpr int AT_ONCE = 4;
  relay_post *posts = static_cast<relay_post *>(product.posts);
  const auto place = [&](int of) { return reinterpret_cast<volatile real_bits *>(&posts[of].piece); };
  const auto fetch = [&](int of) {
    letter got;
    for (int i = 0; i < PARTS; i++) got.bits[i] = of <= last ? place(of)[i] : ~real_bits(0);
    return got;
  };
  unsigned before = 0;
  if (lane_id() == 0) {
    for (int i = 0; i < PARTS; i++) place(block)[i] = letter_of(piece).bits[i];
    before = atomicInc(&posts[last].arrivals, unsigned(last - first));
  }
  __syncwarp();
  letter got[AT_ONCE];
#pragma unroll
  for (int k = 0; k < AT_ONCE; k++)
    got[k] = fetch(first + k * WARP + lane_id()); /* on their way together with the count */
  if (from_lane(before, 0) != unsigned(last - first)) return;

  /* Every other block has made its store by now, though it may not show yet. */
  scalar sum = {};
#pragma unroll 1
  for (int from = first + lane_id(); from - lane_id() <= last; from += AT_ONCE * WARP) {
    for (bool absent = true; absent;) {
      absent = false;
#pragma unroll
      for (int k = 0; k < AT_ONCE; k++)
        if (got[k].is_absent()) got[k] = fetch(from + k * WARP);
      for (const letter &each : got) absent |= each.is_absent();
    }
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
      sum = sum + got[k].value();
      got[k] = {};
      for (int i = 0; i < PARTS && from + k * WARP <= last; i++) place(from + k * WARP)[i] = 0;
    }
  }
  for (int bit = 1; bit <= smaller(last - first, WARP - 1); bit *= 2) sum = sum + from_across(sum, bit);
  if (lane_id() == 0) write_y(product, row, sum);
}

#endif
