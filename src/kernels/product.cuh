/* Reading x and writing y. The user's complex vectors may be aligned only as one part is. */
#ifndef WEFT_KERNELS_PRODUCT_CUH
#define WEFT_KERNELS_PRODUCT_CUH

#include "kernels/memory.cuh"
#include "kernels/scalar.cuh"

template <int BYTES>
DEVICE scalar scalar_in(const words<BYTES> &loaded, int element) {
  return from_parts(
      [&](int i) { return real_from(loaded.template field<sizeof(real)>(element * PARTS + i)); });
}

struct plain_reader {
  const product_view &product;

  DEVICE scalar operator()(unsigned column, int after = 0) const {
    const real *from = static_cast<const real *>(product.x) + (size_t(column) + after) * PARTS;
    words<SCALAR_BYTES> loaded;
    if (PARTS == 1 || uintptr_t(product.x) % SCALAR_BYTES == 0)
      load_coherent<SCALAR_BYTES>(loaded.word, from, 0);
    else
      for (int i = 0; i < PARTS; i++)
        load_coherent<sizeof(real)>(&loaded.word[i * sizeof(real) / 4], from + i, 0);
    return scalar_in(loaded, 0);
  }
};

/* The host never starts a kernel early when it gives it a texture. */
struct texture_reader {
  const product_view &product;

  static DEVICE words<4> as_words(unsigned texel) { return {{texel}}; }
  static DEVICE words<8> as_words(uint2 texel) { return {{texel.x, texel.y}}; }
  static DEVICE words<16> as_words(uint4 texel) { return {{texel.x, texel.y, texel.z, texel.w}}; }

  DEVICE scalar operator()(unsigned column, int after = 0) const {
    using texel =
        std::conditional_t<SCALAR_BYTES == 4, unsigned, std::conditional_t<SCALAR_BYTES == 8, uint2, uint4>>;
    return scalar_in(
        as_words(tex1Dfetch<texel>(product.texture, product.texture_offset + int(column) + after)), 0);
  }
};

/* Calls use(reader), where reader(column) is an entry of x and reader(column, n) the nth after it. Every lane
 * takes part. */
template <class F>
DEVICE void with_x(const product_view &product, F use) {
  if (product.texture) {
    __syncwarp(); /* keeps this a branch: predicated, both ways would be issued */
    use(texture_reader{product});
    __syncwarp();
  } else {
    use(plain_reader{product});
  }
}

DEVICE void write_y(const product_view &product, unsigned row, scalar sum) {
  real *y = static_cast<real *>(product.y) + size_t(row) * PARTS;
  scalar result = scalar_from(product.alpha) * sum;
  if (product.reads_y)
    result = multiply_add(scalar_from(product.beta), from_parts([&](int i) { return y[i]; }), result);
  if (PARTS == 1 || uintptr_t(product.y) % SCALAR_BYTES == 0)
    *reinterpret_cast<scalar *>(y) = result;
  else
    for (int i = 0; i < PARTS; i++) y[i] = result.part[i];
}

#endif
