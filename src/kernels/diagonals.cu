/* The multiply for diagonals. Loads are clamped to their arrays and issued a batch at a time, before the
 * masks are looked at; a mask then decides which products count. */
#include "kernels/codecs.cuh"
#include "kernels/diagonals.h"

/* Diagonals whose loads are in flight together: as many as fit in registers. */
constexpr int STORED_BATCH = SCALAR_BYTES > 4 ? 2 : 4, CONSTANT_BATCH = 4;

/* Keeps the compiler from reading a parameter again at each use. */
DEVICE scalar in_registers(scalar value) {
#ifdef __CUDA_ARCH__
  for (real &part : value.part)
    if constexpr (sizeof part == sizeof(float))
      asm volatile("" : "+f"(reinterpret_cast<float &>(part)));
    else
      asm volatile("" : "+d"(reinterpret_cast<double &>(part)));
#endif
  return value;
}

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

  template <int BYTES>
  DEVICE void load_masks(uint64_t policy) {
#pragma unroll
    for (int k = 0; k < ROWS; k++)
      load_once<BYTES>(
          &mask[k],
          static_cast<const char *>(a.masks) + size_t(smaller(row(k), unsigned(a.rows - 1))) * BYTES, policy);
  }

  DEVICE lane_sums(const diagonals_view &view, unsigned first, uint64_t policy) : a(view), first_row(first) {
    switch (a.mask_bytes) {
    case 1: load_masks<1>(policy); break;
    case 2: load_masks<2>(policy); break;
    default: load_masks<4>(policy);
    }
  }

  /* Row k's bits for the next `count` diagonals. */
  DEVICE unsigned take_bits(int k, int count) {
    const unsigned bits = mask[k] & ((1U << count) - 1);
    mask[k] >>= count;
    return bits;
  }

  /* For diagonals [first, end): load(d, k) for a whole batch, then add(d, k, what was loaded, its mask bit).
   */
  template <int BATCH, class Load, class Add>
  DEVICE void in_batches(int first, int end, Load load, Add add) {
#pragma unroll 1
    for (int d = first; d < end; d += BATCH) {
      decltype(load(0, 0)) loaded[BATCH][ROWS];
#pragma unroll
      for (int b = 0; b < BATCH; b++)
#pragma unroll
        for (int k = 0; k < ROWS; k++) loaded[b][k] = load(smaller(d + b, end - 1), k);
      unsigned bits[ROWS];
#pragma unroll
      for (int k = 0; k < ROWS; k++) bits[k] = take_bits(k, smaller(end - d, BATCH));
#pragma unroll
      for (int b = 0; b < BATCH; b++) {
        const auto term = add(smaller(d + b, end - 1));
#pragma unroll
        for (int k = 0; k < ROWS; k++)
          if (bits[k] & 1U << b) sum[k] = term(loaded[b][k], sum[k]);
      }
    }
  }

  DEVICE scalar constant(int d) const { return in_registers(scalar_from(a.set.constant[d])); }

  template <value_codec CODEC, class Reader>
  DEVICE void add_stored(const decoder<CODEC> &decode, Reader x, uint64_t policy) {
    constexpr int BYTES = decoder<CODEC>::BYTES;
    struct operands {
      words<BYTES> value;
      scalar x;
    };
    const auto load = [&](int d, int k) {
      const char *array = static_cast<const char *>(a.values.data) + a.set.start[d] * BYTES;
      const size_t at = smaller(row(k) + unsigned(a.set.shift[d]), unsigned(a.rows - 1));
      operands loaded;
      load_reused<BYTES>(loaded.value.word, array + at * BYTES, policy);
      loaded.x = x(column(k, d));
      return loaded;
    };
    in_batches<STORED_BATCH>(0, a.set.stored_end, load, [&](int) {
      return [&](const operands &loaded, scalar before) {
        return multiply_add(decode(loaded.value, 0), loaded.x, before);
      };
    });
  }

  template <class Reader>
  DEVICE void add_constants(Reader x) {
#pragma unroll 1
    for (int d = a.set.stored_end; d < a.set.triples_end; d += 3) {
      scalar shared[ROWS + 2];
#pragma unroll
      for (int k = 0; k < ROWS + 2; k++) shared[k] = x(column(k, d));
      const scalar values[] = {constant(d), constant(d + 1), constant(d + 2)};
#pragma unroll
      for (int k = 0; k < ROWS; k++) {
        const unsigned bits = take_bits(k, 3);
#pragma unroll
        for (int j = 0; j < 3; j++)
          if (bits & 1U << j) sum[k] = multiply_add(values[j], shared[k + j], sum[k]);
      }
    }
    in_batches<CONSTANT_BATCH>(
        a.set.triples_end, a.set.count, [&](int d, int k) { return x(column(k, d)); },
        [&](int d) {
          return [value = constant(d)](scalar loaded, scalar before) {
            return multiply_add(value, loaded, before);
          };
        });
  }
};

/* Rows are taken in slabs of ROWS * stride; a lane has one place in a slab's first stride. */
template <value_codec CODEC>
DEVICE void multiply(const product_view &product, const diagonals_view &a) {
  constexpr int ROWS = lane_rows(SCALAR_BYTES);
  const unsigned block = product.backwards ? gridDim.x - 1 - blockIdx.x : blockIdx.x;
  const unsigned thread = block * blockDim.x + threadIdx.x, stride = unsigned(a.set.stride);
  const uint64_t policy = cache_policy(a.values.streaming);
  lane_sums<ROWS> lane(a, thread + thread / stride * stride * (ROWS - 1), policy);
  if constexpr (CODEC == CODEC_constant) {
    with_x(product, [&](auto x) {
      wait_for_earlier_kernels();
      lane.add_constants(x);
    });
  } else {
    const decoder<CODEC> decode(a.values);
    const uint64_t value_policy = cache_policy(a.values.streaming && a.set.arrays == a.set.stored_end);
    with_x(product, [&](auto x) {
      wait_for_earlier_kernels();
      lane.add_stored(decode, x, value_policy);
      lane.add_constants(x);
    });
  }
#pragma unroll
  for (int k = 0; k < ROWS; k++)
    if (lane.row(k) < unsigned(a.rows)) write_y(product, lane.row(k), lane.sum[k]);
}

#define DEFINE_DIAGONALS(codec)                                                                              \
  KERNEL(diagonals_##codec, DIAGONAL_THREADS, 2, const GRID_CONSTANT product_view product,                   \
         const GRID_CONSTANT diagonals_view a) {                                                             \
    multiply<CODEC_##codec>(product, a);                                                                     \
  }
CODECS(DEFINE_DIAGONALS)
