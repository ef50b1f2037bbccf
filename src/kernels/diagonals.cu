/* The multiply for diagonals. Loads are clamped to their arrays and issued a batch at a time, before the
 * masks are looked at; a mask then decides which products count. */
#include "kernels/codecs.cuh"
#include "kernels/diagonals.h"

constexpr int BATCH = 4;

template <int ROWS>
struct lane_sums {
  const diagonals_view &a;
  unsigned first_row;
  unsigned mask[ROWS];
  scalar sum[ROWS] = {};

  DEVICE unsigned row(int k) const { return first_row + unsigned(k * a.set.stride); }
  DEVICE unsigned column(int k, int d) const {
    return smaller(row(k) + unsigned(a.set.offset[d]), unsigned(a.cols - 1));
  }

  DEVICE lane_sums(const diagonals_view &view, unsigned first, uint64_t policy) : a(view), first_row(first) {
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
      const size_t at = smaller(row(k), unsigned(a.rows - 1));
      const char *masks = static_cast<const char *>(a.masks);
      switch (mask_bytes(a.set.count)) {
      case 1: load_once<1>(&mask[k], masks + at, policy); break;
      case 2: load_once<2>(&mask[k], masks + at * 2, policy); break;
      default: load_once<4>(&mask[k], masks + at * 4, policy);
      }
    }
  }

  DEVICE void add(int k, int d, scalar value, scalar x) {
    if (mask[k] & 1U << d) sum[k] = multiply_add(value, x, sum[k]);
  }

  /* For diagonals [first, end): load(d, k) for a whole batch, then use(d, k, what was loaded). */
  template <class Load, class Use>
  DEVICE void in_batches(int first, int end, Load load, Use use) {
#pragma unroll 1
    for (int d = first; d < end; d += BATCH) {
      decltype(load(0, 0)) loaded[BATCH][ROWS] = {};
#pragma unroll
      for (int b = 0; b < BATCH; b++)
#pragma unroll
        for (int k = 0; k < ROWS; k++)
          if (b == 0 || d + b < end) loaded[b][k] = load(d + b, k);
#pragma unroll
      for (int b = 0; b < BATCH; b++)
#pragma unroll
        for (int k = 0; k < ROWS; k++)
          if (b == 0 || d + b < end) use(d + b, k, loaded[b][k]);
    }
  }

  template <value_codec CODEC, class Reader>
  DEVICE void add_stored(const decoder<CODEC> &decode, Reader x, uint64_t policy) {
    constexpr int BYTES = decoder<CODEC>::BYTES;
    struct operands {
      words<BYTES> value;
      scalar x;
    };
    const auto load = [&](int d, int k) {
      const unsigned shift = d < a.set.stored_end ? 0 : unsigned(a.set.offset[d]);
      const int64_t at =
          a.set.array[d] * array_length(a.rows) + smaller(row(k) + shift, unsigned(a.rows - 1));
      operands loaded;
      load_reused<BYTES>(loaded.value.word, static_cast<const char *>(a.values.data) + at * BYTES, policy);
      loaded.x = x(column(k, d));
      return loaded;
    };
    in_batches(0, a.set.mirrored_end, load,
               [&](int d, int k, const operands &loaded) { add(k, d, decode(loaded.value, 0), loaded.x); });
  }

  template <class Reader>
  DEVICE void add_constants(Reader x) {
#pragma unroll 3
    for (int d = a.set.mirrored_end; d < a.set.triples_end; d += 3) {
      scalar shared[ROWS + 2];
#pragma unroll
      for (int k = 0; k < ROWS + 2; k++) shared[k] = x(column(k, d));
#pragma unroll
      for (int j = 0; j < 3; j++)
#pragma unroll
        for (int k = 0; k < ROWS; k++) add(k, d + j, scalar_from(a.set.constant[d + j]), shared[k + j]);
    }
    in_batches(
        a.set.triples_end, a.set.count, [&](int d, int k) { return x(column(k, d)); },
        [&](int d, int k, scalar loaded) { add(k, d, scalar_from(a.set.constant[d]), loaded); });
  }
};

/* Rows are taken in slabs of ROWS * stride; a lane has one place in a slab's first stride. */
template <value_codec CODEC>
DEVICE void multiply(const product_view &product, const diagonals_view &a) {
  constexpr int ROWS = lane_rows(CODEC, SCALAR_BYTES);
  let_next_kernel_start();
  const unsigned block = product.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned thread = block * blockDim.x + threadIdx.x, stride = unsigned(a.set.stride);
  const uint64_t policy = cache_policy(a.values.streaming);
  lane_sums<ROWS> lane(a, thread + thread / stride * stride * (ROWS - 1), policy);
  if constexpr (CODEC == CODEC_constant) {
    wait_for_earlier_kernels();
  } else {
    const decoder<CODEC> decode(a.values);
    const uint64_t value_policy = cache_policy(a.values.streaming && a.set.mirrored_end == a.set.stored_end);
    wait_for_earlier_kernels();
    with_x(product, [&](auto x) { lane.add_stored(decode, x, value_policy); });
  }
#ifdef __CUDA_ARCH__
  if (a.prefetch)
    for (int k = 0; k < ROWS; k++) {
      const unsigned c = lane.row(k) + unsigned(product.backwards ? -a.prefetch : a.prefetch);
      if (c < unsigned(a.cols) && lane_id() % 8 == 0)
        asm volatile("prefetch.global.L2 [%0];" ::"l"((const scalar *)product.x + c));
    }
#endif
  with_x(product, [&](auto x) { lane.add_constants(x); });
#pragma unroll
  for (int k = 0; k < ROWS; k++)
    if (lane.row(k) < unsigned(a.rows)) write_y(product, lane.row(k), lane.sum[k]);
}

#ifndef DIAG_B
#define DIAG_B 2
#endif
#define DEFINE_DIAGONALS(codec)                                                                              \
  KERNEL(diagonals_##codec, DIAGONAL_THREADS, DIAG_B, const GRID_CONSTANT product_view product,              \
         const GRID_CONSTANT diagonals_view a) {                                                             \
    multiply<CODEC_##codec>(product, a);                                                                     \
  }
CODECS(DEFINE_DIAGONALS)
