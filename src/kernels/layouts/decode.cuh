/* What each layout's decoding kernel is made of. */
#ifndef WEFT_KERNELS_LAYOUTS_DECODE_CUH
#define WEFT_KERNELS_LAYOUTS_DECODE_CUH

#include "kernels/csr/stored.cuh"
#include "kernels/layouts/decode.h"

DEVICE int value_size(const decoding &a) { return a.list.values.parts * a.list.values.part_bytes; }

/* The inverse of values_store. */
DEVICE value_bits stored_value(const decoding &a, const value_store &store, int64_t i) {
  const int parts = a.list.values.parts, part_bytes = a.list.values.part_bytes;
  if (a.codec == CODEC_constant) return load_parts(store.table, 0, parts, part_bytes);
  const int code_parts = stored_parts(a.codec, parts);
  value_bits code = load_parts(store.data, i, code_parts, stored_bytes(a.codec, value_size(a)) / code_parts);
  if (a.codec == CODEC_dictionary) return load_parts(store.table, int64_t(code.part[0]), parts, part_bytes);
  if (a.codec == CODEC_integer) return {{part_bits(int16_t(code.part[0]), part_bytes)}};
  if (a.codec == CODEC_halved)
    for (uint64_t &bits : code.part) bits = part_bytes == 8 ? part_bits(part_value(bits, 4), 8) : bits << 16;
  return code;
}

DEVICE void put_indices(const decoding &a, int64_t place, int64_t row, int64_t column) {
  a.list.index[0][a.first + place] = int32_t(row);
  a.list.index[1][a.first + place] = int32_t(column);
}

DEVICE void put_value(const decoding &a, int64_t place, const value_bits &value) {
  const value_source &values = a.list.values;
  store_parts(const_cast<void *>(values.values), a.first + place, value, values.parts, values.part_bytes);
}

DEVICE void put_origin(const decoding &a, int64_t place, int64_t i) {
  if (a.origins.data) put(a.list.origins, a.first + place, at(a.origins, i));
}

DEVICE void put_stored(const decoding &a, int64_t place, const value_store &store, int64_t i) {
  put_value(a, place, stored_value(a, store, i));
  put_origin(a, place, i);
}

/* The same from a layout in shares, of a lane's kth of `count` values. */
DEVICE void put_from_share(const decoding &a, int64_t place, const value_store &store, int64_t lane, int k,
                           int count) {
  put_stored(a, place, store,
             place_in_shares(lane, k, count, larger(stored_bytes(a.codec, value_size(a)), 1)));
}

#endif
