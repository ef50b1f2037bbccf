/* Neighbouring columns of a row of X or Y, which a lane loads, sums and stores together. */
#ifndef WEFT_KERNELS_LAYOUTS_NEIGHBOURS_CUH
#define WEFT_KERNELS_LAYOUTS_NEIGHBOURS_CUH

#include "kernels/common/arrays.cuh"

template <class T, int COUNT>
struct alignas(COUNT * sizeof(T) < 16 ? COUNT * sizeof(T) : 16) neighbours {
  T value[COUNT];
};

/* BYTES at an aligned address, or if that is 0, one element at any. */
template <int BYTES>
DEVICE auto load_neighbours(const void *from) {
  if constexpr (BYTES == 0) {
    return load_by_parts<ELEMENT_BYTES>(from);
  } else {
    words<BYTES> loaded;
    load_coherent<BYTES>(loaded.word, from, 0);
    return loaded;
  }
}

template <int BYTES, int COUNT>
DEVICE void store_neighbours(void *array, size_t at, const neighbours<vector_element, COUNT> &results) {
  if constexpr (BYTES == 0)
    store_as_it_is(array, at, results.value[0]);
  else
    *reinterpret_cast<neighbours<vector_element, COUNT> *>(static_cast<vector_element *>(array) + at) =
        results;
}

template <int COUNT, int BYTES>
DEVICE void add_products(neighbours<scalar, COUNT> &sums, scalar value, const words<BYTES> &x) {
#pragma unroll
  for (int e = 0; e < COUNT; e++) sums.value[e] = multiply_add(value, element_in(x, e), sums.value[e]);
}

DEVICE void add_products(neighbours<scalar, 1> &sums, scalar value, vector_element x) {
  sums.value[0] = multiply_add(value, widened(x), sums.value[0]);
}

#endif
