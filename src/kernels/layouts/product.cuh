/* Reading x and writing y. */
#ifndef WEFT_KERNELS_LAYOUTS_PRODUCT_CUH
#define WEFT_KERNELS_LAYOUTS_PRODUCT_CUH

#include "kernels/common/arrays.cuh"

/* The wait costs a small multiply 0.1 us, even where there is nothing to wait for. */
DEVICE void wait_if_early(const product_view &product) {
  if (product.early) wait_for_earlier_kernels();
}

struct plain_reader {
  const product_view &product;

  DEVICE scalar operator()(unsigned column, int after = 0) const {
    return load_scalar(product.x, size_t(column) + after);
  }
};

/* For an x that is_aligned(), which spares complex loads their test. */
struct aligned_reader {
  const product_view &product;

  DEVICE scalar operator()(unsigned column) const {
    words<SCALAR_BYTES> loaded;
    load_coherent<SCALAR_BYTES>(loaded.word, static_cast<const scalar *>(product.x) + column, 0);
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

DEVICE bool is_zero(scalar value) { return value.part[0] == 0 && value.part[PARTS - 1] == 0; }

/* alpha or beta. An earlier kernel may have written it, so it is read only after the wait. */
DEVICE scalar coefficient(const value_bits &bits, const void *on_device) {
  return on_device ? load_scalar(on_device, 0) : scalar_from(bits);
}

DEVICE scalar y_before(const product_view &product, size_t at) {
  if constexpr (IS_HALF) return widened(static_cast<const vector_element *>(product.y_in)[at]);
  return from_parts([&](int i) { return static_cast<const real *>(product.y_in)[at * PARTS + i]; });
}

DEVICE bool is_finite(scalar value) { return isfinite(value.part[0]) && isfinite(value.part[PARTS - 1]); }

DEVICE bool is_empty(const product_view &product, unsigned row) {
  return product.empty_rows && product.empty_rows[row / WARP] >> row % WARP & 1;
}

/* alpha sum + beta y_in[at], in that row. A scalar that is zero drops its term, NaNs and all, and so does an
 * empty row. */
DEVICE scalar blend(const product_view &product, unsigned row, size_t at, scalar sum) {
  if (!product.blends) return scalar_from(product.alpha) * sum;
  const scalar alpha = coefficient(product.alpha, product.alpha_at),
               term =
                   is_zero(alpha) || (!is_finite(alpha) && is_empty(product, row)) ? scalar{} : alpha * sum;
  const scalar beta = coefficient(product.beta, product.beta_at);
  return is_zero(beta) ? term : multiply_add(beta, y_before(product, at), term);
}

/* beta y_in[at]. */
DEVICE scalar scaled_y(const product_view &product, size_t at) {
  const scalar beta = coefficient(product.beta, product.beta_at);
  return is_zero(beta) ? scalar{} : beta * y_before(product, at);
}

DEVICE void scale_y(const product_view &product, unsigned row) {
  store_scalar(product.y, row, scaled_y(product, row));
}

DEVICE void write_y(const product_view &product, unsigned row, scalar sum) {
  store_scalar(product.y, row, blend(product, row, row, sum));
}

#endif
