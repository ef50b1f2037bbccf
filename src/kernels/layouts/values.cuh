/* Stores a value in its codec. */
#ifndef WEFT_KERNELS_LAYOUTS_VALUES_CUH
#define WEFT_KERNELS_LAYOUTS_VALUES_CUH

#include "kernels/csr/stored.cuh"
#include "kernels/layouts/values.h"

DEVICE unsigned home_slot(const value_bits &value) {
  return scramble(value.part[0] + scramble(value.part[1])) / (UINT32_MAX / VALUE_SLOTS + 1);
}

DEVICE value_bits encoded(const values_view &a, value_bits value) {
  if (a.codec == CODEC_dictionary) {
    unsigned slot = home_slot(value);
    while (!(a.survey->entries[a.survey->codes[slot]] == value)) slot = (slot + 1) % VALUE_SLOTS;
    return {{a.survey->codes[slot]}};
  }
  if (a.codec == CODEC_integer) return {{uint16_t(int(part_value(value.part[0], a.csr.part_bytes)))}};
  if (a.codec == CODEC_halved)
    for (uint64_t &bits : value.part)
      bits = a.csr.part_bytes == 8 ? part_bits(part_value(bits, 8), 4) : bits >> 16;
  return value;
}

/* `source` is its position in the CSR, or NO_ENTRY for padding. */
DEVICE void store_value(const values_view &a, int64_t place, int64_t source) {
  const int bytes = stored_bytes(a.codec, a.csr.parts * a.csr.part_bytes),
            parts = stored_parts(a.codec, a.csr.parts);
  store_parts(a.stored, place, source == NO_ENTRY ? value_bits{} : encoded(a, value_at(a.csr, source)), parts,
              bytes >> (parts - 1));
  if (a.map.data) put(a.map, place, source != NO_ENTRY && a.origins.data ? at(a.origins, source) : source);
}

#endif
