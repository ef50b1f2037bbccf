/* Where a unit of work leaves its sums. */
#ifndef WEFT_KERNELS_FINALIZE_CUH
#define WEFT_KERNELS_FINALIZE_CUH

#include "kernels/finalize.h"
#include "kernels/product.cuh"

DEVICE scalar &head_of(const crossings_view &rows, int unit) {
  return static_cast<scalar *>(rows.partials)[2 * int64_t(unit)];
}

DEVICE scalar &tail_of(const crossings_view &rows, int unit) { return (&head_of(rows, unit))[1]; }

DEVICE void write_row(const product_view &product, const crossings_view &rows, int row, scalar sum) {
  write_y(product, unsigned(rows.row_list ? rows.row_list[row] : row), sum);
}

/* A relay passes tails on within one launch, which saves a small multiply its finalize kernel. A tail that
 * is not there yet has all its bits set; whoever takes one puts that back for the next multiply. A warp waits
 * only for lower-numbered warps, which the GPU starts no later than itself. */
constexpr real_bits ABSENT = ~real_bits(0);

DEVICE volatile real_bits *relay_of(const crossings_view &rows, int unit) {
  return reinterpret_cast<volatile real_bits *>(&tail_of(rows, unit));
}

DEVICE void relay_give(const crossings_view &rows, int unit, scalar tail) {
  for (int i = 0; i < PARTS; i++) /* ABSENT is a NaN, and so is the number below it */
    relay_of(rows, unit)[i] = smaller(bits_of(tail.part[i]), real_bits(ABSENT - 1));
}

/* The whole warp sums the tails of the `span` units before `unit`. Lane 0 has the result. */
DEVICE scalar relay_take(const crossings_view &rows, int unit, int span) {
  scalar sum = {};
  for (int first = unit - span; first < unit; first += WARP) {
    const bool mine = first + lane_id() < unit;
    volatile real_bits *slot = relay_of(rows, mine ? first + lane_id() : first);
    real_bits bits[PARTS] = {};
    bool absent = mine;
    do {
      if (absent)
        for (int i = 0; i < PARTS; i++) bits[i] = slot[i];
      absent = bits[0] == ABSENT || bits[PARTS - 1] == ABSENT;
    } while (lanes_where(absent));
    if (mine)
      for (int i = 0; i < PARTS; i++) slot[i] = ABSENT;
    sum = sum + from_parts([&](int i) { return real_from(bits[i]); });
  }
  for (int bit = 1; bit < smaller<int>(span, WARP); bit *= 2) sum = sum + from_across(sum, bit);
  return sum;
}

#endif
