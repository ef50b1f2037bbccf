/* The multiply for diagonals. Loads are clamped to their arrays and issued a batch at a time, before the
 * masks are looked at; a mask then decides which products count. */
#include "kernels/layouts/codecs.cuh"
#include "kernels/layouts/diagonals.h"

/* Diagonals whose loads are in flight together: as many as fit in registers. */
constexpr int STORED_BATCH = SCALAR_BYTES > 4 ? 2 : 4;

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

  /* Adds value * x to row k's sum if the lowest of `bits` is set. */
  DEVICE void add(int k, unsigned bits, scalar value, scalar x) {
    if (bits & 1) sum[k] = multiply_add(value, x, sum[k]);
  }

  DEVICE scalar constant(int d) const { return in_registers(scalar_from(a.set.constant[d])); }

  template <value_codec CODEC, class Reader>
  DEVICE void add_stored(const decoder<CODEC> &decode, Reader x, uint64_t policy) {
    constexpr int BYTES = decoder<CODEC>::BYTES;
#pragma unroll 1
    for (int first = 0; first < a.set.stored_end; first += STORED_BATCH) {
      words<BYTES> stored[STORED_BATCH][ROWS];
      scalar gathered[STORED_BATCH][ROWS];
#pragma unroll
      for (int b = 0; b < STORED_BATCH; b++) {
        const int d = smaller(first + b, a.set.stored_end - 1);
        const char *array = static_cast<const char *>(a.values.data) + a.set.start[d] * BYTES;
#pragma unroll
        for (int k = 0; k < ROWS; k++) {
          const size_t at = smaller(row(k) + unsigned(a.set.shift[d]), unsigned(a.rows - 1));
          load_reused<BYTES>(stored[b][k].word, array + at * BYTES, policy);
          gathered[b][k] = x(column(k, d));
        }
      }
#pragma unroll
      for (int k = 0; k < ROWS; k++) {
        const unsigned bits = take_bits(k, smaller(a.set.stored_end - first, STORED_BATCH));
#pragma unroll
        for (int b = 0; b < STORED_BATCH; b++) add(k, bits >> b, decode(stored[b][k], 0), gathered[b][k]);
      }
    }
  }

  /* COUNT constant diagonals from `first` on, where diagonal first + j of row k reads gathered[place(j, k)].
   */
  template <int COUNT, class Place>
  DEVICE void add_constants(int first, const scalar *gathered, Place place) {
    scalar values[COUNT];
#pragma unroll
    for (int j = 0; j < COUNT; j++) values[j] = constant(first + j);
#pragma unroll
    for (int k = 0; k < ROWS; k++) {
      const unsigned bits = take_bits(k, COUNT);
#pragma unroll
      for (int j = 0; j < COUNT; j++) add(k, bits >> j, values[j], gathered[place(j, k)]);
    }
  }

  template <class Reader>
  DEVICE void add_triples(Reader x) {
#pragma unroll 3
    for (int d = a.set.stored_end; d < a.set.triples_end; d += 3) {
      scalar gathered[ROWS + 2];
#pragma unroll
      for (int k = 0; k < ROWS + 2; k++) gathered[k] = x(column(k, d));
      add_constants<3>(d, gathered, [](int j, int k) { return j + k; });
    }
  }

  /* The last batch may run past the last diagonal, where no mask has a bit. */
  template <class Reader>
  DEVICE void add_singles(Reader x) {
#pragma unroll 1
    for (int d = a.set.triples_end; d < a.set.count; d += CONSTANT_BATCH) {
      scalar gathered[CONSTANT_BATCH * ROWS];
#pragma unroll
      for (int i = 0; i < CONSTANT_BATCH * ROWS; i++) gathered[i] = x(column(i % ROWS, d + i / ROWS));
      add_constants<CONSTANT_BATCH>(d, gathered, [](int j, int k) { return j * ROWS + k; });
    }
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
  with_x(product, [&](auto x) {
    if constexpr (CODEC == CODEC_constant) {
      wait_for_earlier_kernels();
    } else {
      const decoder<CODEC> decode(a.values);
      wait_for_earlier_kernels();
      lane.add_stored(decode, x, policy);
    }
    lane.add_triples(x);
    lane.add_singles(x);
  });
  if (lane.row(ROWS - 1) < unsigned(a.rows)) {
#pragma unroll
    for (int k = 0; k < ROWS; k++) write_y(product, lane.row(k), lane.sum[k]);
  } else {
#pragma unroll
    for (int k = 0; k < ROWS - 1; k++)
      if (lane.row(k) < unsigned(a.rows)) write_y(product, lane.row(k), lane.sum[k]);
  }
}

/* A stencil's warps are short-lived, so it pays to fit more of them in. */
constexpr int resident_blocks(value_codec codec) { return codec == CODEC_constant && PARTS == 1 ? 3 : 2; }

#define DEFINE_DIAGONALS(codec)                                                                              \
  KERNEL(diagonals_##codec, DIAGONAL_THREADS, resident_blocks(CODEC_##codec),                                \
         const GRID_CONSTANT product_view product, const GRID_CONSTANT diagonals_view a) {                   \
    multiply<CODEC_##codec>(product, a);                                                                     \
  }
CODECS(DEFINE_DIAGONALS)
