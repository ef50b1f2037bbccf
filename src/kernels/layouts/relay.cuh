/* The relay. relay.h draws it. */
#ifndef WEFT_KERNELS_LAYOUTS_RELAY_CUH
#define WEFT_KERNELS_LAYOUTS_RELAY_CUH

#include "kernels/layouts/finalize.cuh"
#include "kernels/layouts/relay.h"

struct relay_post {
  scalar head, tail;
  unsigned arrivals;
};
static_assert(sizeof(relay_post) == relay_post_bytes(SCALAR_BYTES));

/* A piece as a post holds it. */
struct posted_piece {
  real_bits bits[PARTS];

  DEVICE bool is_absent() const { return !bits[0] || !bits[PARTS - 1]; }
  DEVICE scalar value() const {
    return from_parts([&](int i) { return real_from(real_bits(~bits[i])); });
  }
};

/* Every lane calls this with the block's piece of a row that lies in blocks [first, last]. */
DEVICE void relay_across(const product_view &product, const crossings_view &rows, int row, int block,
                         int first, int last, scalar piece) {
  constexpr int AT_ONCE = 2;
  relay_post *posts = static_cast<relay_post *>(product.posts);
  const auto place = [&](int of) {
    return reinterpret_cast<volatile real_bits *>(of == last ? &posts[of].head : &posts[of].tail);
  };
  const auto fetch = [&](int of) {
    posted_piece got;
    for (int i = 0; i < PARTS; i++) got.bits[i] = of <= last ? place(of)[i] : ~real_bits(0);
    return got;
  };
  unsigned before = 0;
  if (lane_id() == 0) {
    for (int i = 0; i < PARTS; i++) /* all bits set is a NaN, and so is the number below it */
      place(block)[i] = larger(real_bits(~bits_of(piece.part[i])), real_bits(1));
    before = atomicInc(&posts[last].arrivals, unsigned(last - first));
  }
  __syncwarp();
  posted_piece got[AT_ONCE] = {fetch(first + lane_id())}; /* on its way together with the count */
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
      for (const posted_piece &each : got) absent |= each.is_absent();
    }
#pragma unroll
    for (int k = 0; k < AT_ONCE; k++) {
      sum = sum + got[k].value();
      got[k] = {};
      for (int i = 0; i < PARTS && from + k * WARP <= last; i++) place(from + k * WARP)[i] = 0;
    }
  }
  for (int bit = 1; bit <= smaller(last - first, WARP - 1); bit *= 2) sum = sum + from_across(sum, bit);
  if (lane_id() == 0) write_row(product, rows, row, sum);
}

DEVICE scalar *block_tails() {
  __shared__ scalar tails[WARP];
  return tails;
}

/* The last lane calls this. */
DEVICE void relay_give(scalar tail) { block_tails()[warp_in_block()] = tail; }

/* Lane 0 gets the sum of the tails of the `count` warps before warp `end`. */
DEVICE scalar sum_block_tails(int end, int count) {
  scalar sum = lane_id() < count ? block_tails()[end - count + lane_id()] : scalar{};
  for (int bit = 1; bit < count; bit *= 2) sum = sum + from_across(sum, bit);
  return sum;
}

/* Every warp of the block calls this after giving, with the rows of its unit and, in lane 0, the head of the
 * first. Lane i of the block's last warp has word i of the block's link, and other warps have zeros. */
DEVICE void relay_finish(const product_view &product, const crossings_view &rows, int unit, unit_rows own,
                         scalar head, unsigned link_word) {
  const int span = from_lane(own.span, 0), warp = uniform_warp();
  const auto link = [&](size_t offset) { return int(from_lane(link_word, int(offset / sizeof link_word))); };
  barrier();
  const int block = int(blockIdx.x);
#pragma unroll 1
  for (int leaving = span ? 0 : 1; leaving < 2; leaving++) {
    int row = own.first_row, first = block, last = block;
    scalar piece;
    if (leaving) {
      last = link(offsetof(relay_link, last_block));
      if (!last) return;
      row = link(offsetof(relay_link, row));
      first = link(offsetof(relay_link, first_block));
      piece = sum_block_tails(warp + 1, smaller(unit - link(offsetof(relay_link, first_unit)), warp) + 1);
    } else {
      piece = sum_block_tails(warp, smaller(span, warp)) + head;
      if (span > warp) first = (unit - span) / block_warps();
    }
    if (first < last)
      relay_across(product, rows, row, block, first, last, piece);
    else if (lane_id() == 0)
      write_row(product, rows, row, piece);
  }
}

#endif
