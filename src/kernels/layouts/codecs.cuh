/* Turns stored values back into scalars. views.h lists the codecs, and values.cu writes them. */
#ifndef WEFT_KERNELS_LAYOUTS_CODECS_CUH
#define WEFT_KERNELS_LAYOUTS_CODECS_CUH

#include "kernels/layouts/product.cuh"

template <value_codec CODEC>
struct decoder {
  static constexpr int BYTES = stored_bytes(CODEC, SCALAR_BYTES);
  const scalar *dictionary = nullptr;
  scalar constant = {};

  /* Every thread of the block makes one. A block that decodes little leaves a dictionary where it is. */
  DEVICE explicit decoder(const value_store &values, bool copies = true) {
    const scalar *table = static_cast<const scalar *>(values.table);
    if constexpr (CODEC == CODEC_constant) constant = *table;
    if constexpr (CODEC == CODEC_dictionary) {
      dictionary = table;
      if (!copies) return;
      __shared__ scalar copy[DICTIONARY_ENTRIES];
#pragma unroll 1
      for (int i = thread_in_block(); i < values.table_entries; i += block_threads()) copy[i] = table[i];
      __syncthreads();
      dictionary = copy;
    }
  }

  template <int SIZE>
  DEVICE scalar operator()(const words<SIZE> &stored, int element) const {
    if constexpr (CODEC == CODEC_constant) {
      return constant;
    } else if constexpr (CODEC == CODEC_dictionary) {
      return dictionary[stored.template field<1>(element)];
    } else if constexpr (CODEC == CODEC_integer) {
      return {{real(int16_t(stored.template field<2>(element)))}};
    } else if constexpr (CODEC == CODEC_halved) {
      return from_parts([&](int i) {
        const unsigned half = stored.template field<sizeof(real) / 2>(element * PARTS + i);
        return real(real_from(sizeof(real) == sizeof(float) ? half << 16 : half));
      });
    } else {
      return scalar_in(stored, element);
    }
  }
};

#endif
