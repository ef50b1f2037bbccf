/* Loads and stores in the user's arrays, whose complex numbers may be aligned only as one part is. */
#ifndef WEFT_KERNELS_COMMON_ARRAYS_CUH
#define WEFT_KERNELS_COMMON_ARRAYS_CUH

#include "kernels/common/memory.cuh"
#include "kernels/common/scalar.cuh"

template <int BYTES>
DEVICE scalar scalar_in(const words<BYTES> &loaded, int nth) {
  return from_parts([&](int i) { return real_from(loaded.template field<sizeof(real)>(nth * PARTS + i)); });
}

DEVICE bool is_aligned(const void *array) { return PARTS == 1 || uintptr_t(array) % SCALAR_BYTES == 0; }

template <int BYTES>
DEVICE words<BYTES> load_by_parts(const void *from) {
  words<BYTES> loaded;
  for (size_t part = 0; part < PARTS; part++)
    load_coherent<BYTES / PARTS>(&loaded.word[part * sizeof(real) / 4],
                                 static_cast<const real *>(from) + part, 0);
  return loaded;
}

/* Element i of an array of scalars, or of a vector. */
template <int BYTES>
DEVICE words<BYTES> load_words(const void *array, size_t i) {
  const char *from = static_cast<const char *>(array) + i * BYTES;
  words<BYTES> loaded;
  if (is_aligned(array))
    load_coherent<BYTES>(loaded.word, from, 0);
  else
    loaded = load_by_parts<BYTES>(from);
  return loaded;
}

DEVICE scalar load_scalar(const void *array, size_t i) {
  return scalar_in(load_words<SCALAR_BYTES>(array, i), 0);
}

template <int BYTES>
DEVICE scalar element_in(const words<BYTES> &loaded, int i) {
  if constexpr (IS_HALF)
    return widened(uint16_t(loaded.template field<2>(i)));
  else
    return scalar_in(loaded, i);
}

DEVICE void store_scalar(void *array, size_t i, scalar value) {
  real *to = static_cast<real *>(array) + i * PARTS;
  if (is_aligned(array))
    *reinterpret_cast<scalar *>(to) = value;
  else
    for (int part = 0; part < PARTS; part++) to[part] = value.part[part];
}

/* Without a change of any bit. */
template <class Element = vector_element>
DEVICE Element load_element(const void *array, size_t i) {
  if constexpr (std::is_same_v<Element, uint16_t>)
    return uint16_t(load_words<2>(array, i).word[0]);
  else
    return load_scalar(array, i);
}

DEVICE void store_as_it_is(void *array, size_t i, scalar value) { store_scalar(array, i, value); }
DEVICE void store_as_it_is(void *array, size_t i, uint16_t bits) { static_cast<uint16_t *>(array)[i] = bits; }

DEVICE void store_element(void *array, size_t i, scalar value) { store_as_it_is(array, i, narrowed(value)); }

#endif
