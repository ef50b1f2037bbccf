/* A relay passes tails from warp to warp within one launch, which saves a small multiply its finalize kernel.
 * Each warp has one unit. Within a block, tails go through shared memory.
 *
 * Between blocks they go through the scratch, where a tail that is not there yet has all its bits set;
 * whoever takes one puts that back for the next multiply. A warp waits only for lower-numbered warps, which
 * the GPU starts no later than itself. */
#ifndef WEFT_KERNELS_RELAY_CUH
#define WEFT_KERNELS_RELAY_CUH

#include "kernels/finalize.cuh"

constexpr real_bits ABSENT = ~real_bits(0);

DEVICE scalar *block_tails() {
  __shared__ scalar tails[WARP];
  return tails;
}

DEVICE volatile real_bits *scratch_tail(const crossings_view &rows, int unit) {
  return reinterpret_cast<volatile real_bits *>(&tail_of(rows, unit));
}

/* The last lane calls this. */
DEVICE void relay_give(const crossings_view &rows, int unit, scalar tail) {
  block_tails()[warp_in_block()] = tail;
  for (int i = 0; i < PARTS; i++) /* ABSENT is a NaN, and so is the number below it */
    scratch_tail(rows, unit)[i] = smaller(bits_of(tail.part[i]), real_bits(ABSENT - 1));
}

/* Each lane that `wants` one waits for a unit's tail. */
DEVICE scalar take_from_scratch(const crossings_view &rows, int unit, bool wants) {
  real_bits bits[PARTS] = {};
  bool absent = wants;
  do {
    if (absent)
      for (int i = 0; i < PARTS; i++) bits[i] = scratch_tail(rows, unit)[i];
    absent = bits[0] == ABSENT || bits[PARTS - 1] == ABSENT;
  } while (lanes_where(absent));
  if (wants)
    for (int i = 0; i < PARTS; i++) scratch_tail(rows, unit)[i] = ABSENT;
  return from_parts([&](int i) { return real_from(bits[i]); });
}

/* Every warp of the block calls this after giving. Lane 0 gets the sum of the `span` tails before `unit`. */
DEVICE scalar relay_take(const crossings_view &rows, int unit, int span) {
  scalar sum = {};
  barrier();
  if (span > uniform_warp())
    for (int first = unit - span; first < unit; first += WARP)
      sum = sum + take_from_scratch(rows, first + lane_id(), first + lane_id() < unit);
  else if (lane_id() < span)
    sum = block_tails()[warp_in_block() - span + lane_id()];
  for (int bit = 1; bit < smaller<int>(span, WARP); bit *= 2) sum = sum + from_across(sum, bit);
  return sum;
}

#endif
