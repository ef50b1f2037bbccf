/* Values as bits, in any precision: where a layout keeps them, and how given ones are converted. */
#ifndef WEFT_KERNELS_CSR_STORED_CUH
#define WEFT_KERNELS_CSR_STORED_CUH

#include "base/half.h"
#include "kernels/csr/csr.cuh"

DEVICE double part_value(uint64_t bits, int part_bytes) {
  return part_bytes == 8 ? __longlong_as_double((long long)bits) : double(__uint_as_float(unsigned(bits)));
}

DEVICE uint64_t part_bits(double value, int part_bytes) {
  return part_bytes == 8 ? uint64_t(__double_as_longlong(value)) : __float_as_uint(float(value));
}

DEVICE uint64_t load_bits(const char *from, int bytes) {
  switch (bytes) {
  case 1: return *reinterpret_cast<const uint8_t *>(from);
  case 2: return *reinterpret_cast<const uint16_t *>(from);
  case 4: return *reinterpret_cast<const uint32_t *>(from);
  default: return *reinterpret_cast<const uint64_t *>(from);
  }
}

DEVICE void store_bits(char *to, uint64_t bits, int bytes) {
  switch (bytes) {
  case 1: *reinterpret_cast<uint8_t *>(to) = uint8_t(bits); break;
  case 2: *reinterpret_cast<uint16_t *>(to) = uint16_t(bits); break;
  case 4: *reinterpret_cast<uint32_t *>(to) = uint32_t(bits); break;
  default: *reinterpret_cast<uint64_t *>(to) = bits;
  }
}

/* Element i of an array whose elements have `parts` parts of `part_bytes` each. */
DEVICE value_bits load_parts(const void *array, int64_t i, int parts, int part_bytes) {
  const char *from = static_cast<const char *>(array) + i * parts * part_bytes;
  return {{load_bits(from, part_bytes), parts == 2 ? load_bits(from + part_bytes, part_bytes) : 0}};
}

DEVICE void store_parts(void *array, int64_t i, const value_bits &value, int parts, int part_bytes) {
  char *to = static_cast<char *>(array) + i * parts * part_bytes;
  store_bits(to, value.part[0], part_bytes);
  if (parts == 2) store_bits(to + part_bytes, value.part[1], part_bytes);
}

/* Where a lane's kth element is, in an array of shares as piece_bytes() draws them. Lanes count on from one
 * warp to the next, and each has `count` elements of `bytes`. */
DEVICE int64_t place_in_shares(int64_t lane, int k, int count, int bytes) {
  const int piece = piece_bytes(count * bytes) >> (__ffs(bytes) - 1), own = int(lane % WARP);
  return (lane - own) * count + ((k & -piece) * WARP + own * piece + (k & (piece - 1)));
}

/* The parts of a value as a codec stores it. */
DEVICE int stored_parts(value_codec codec, int parts) {
  return codec == CODEC_halved || codec == CODEC_plain ? parts : 1;
}

/* A sum of two floats rounds alike as a double and then a float. */
DEVICE value_bits sum_of(value_bits a, const value_bits &b, int part_bytes) {
#pragma unroll
  for (int i = 0; i < 2; i++)
    a.part[i] = part_bits(part_value(a.part[i], part_bytes) + part_value(b.part[i], part_bytes), part_bytes);
  return a;
}

DEVICE value_bits flipped(const value_source &source, value_bits value, unsigned flips) {
#pragma unroll
  for (int i = 0; i < 2; i++)
    if (i < source.parts) value.part[i] ^= uint64_t(flips >> i & 1) << (8 * source.part_bytes - 1);
  return value;
}

DEVICE value_bits fetch_term(const value_source &source, int64_t origin) {
  const bool mirrored = origin >= source.count;
  value_bits value = {{part_bits(1, source.part_bytes)}};
  const int64_t position = origin - (mirrored ? source.count : 0);
  if (source.values && source.half) {
    const uint16_t bits = static_cast<const uint16_t *>(source.values)[position];
    value.part[0] = __float_as_uint(from_half(source.half, bits));
  } else if (source.values) {
    value = load_parts(source.values, position, source.parts, source.part_bytes);
  }
  return flipped(source, value, mirrored ? source.mirror_flips : 0);
}

/* An entry's value, with parts of `part_bytes`, which are no fewer than the source's. */
DEVICE value_bits fetch(const value_source &source, int64_t origin, int part_bytes) {
  const bool summed = source.starts.data;
  value_bits value = fetch_term(source, summed ? at(source.origins, at(source.starts, origin)) : origin);
  if (summed)
    for (int64_t k = at(source.starts, origin) + 1; k < at(source.starts, origin + 1); k++)
      value = sum_of(value, fetch_term(source, at(source.origins, k)), source.part_bytes);
  value = flipped(source, value, source.flips);
  if (part_bytes != source.part_bytes)
    for (uint64_t &bits : value.part) bits = part_bits(part_value(bits, source.part_bytes), part_bytes);
  return value;
}

/* Real values that need no change are loaded together. */
template <int N>
DEVICE void fetch_all(const value_source &source, const int64_t (&origins)[N], int part_bytes,
                      value_bits (&values)[N]) {
  bool as_they_are = source.values && !source.half && !source.starts.data && source.parts == 1 &&
                     source.part_bytes == part_bytes;
  int64_t loaded[N];
#pragma unroll
  for (int k = 0; k < N; k++) {
    loaded[k] = origins[k];
    as_they_are &= origins[k] < source.count;
  }
  if (as_they_are) look_up({const_cast<void *>(source.values), part_bytes == 8, 0}, loaded);
#pragma unroll
  for (int k = 0; k < N; k++)
    values[k] = as_they_are ? flipped(source, {{uint64_t(loaded[k])}}, source.flips)
                            : fetch(source, origins[k], part_bytes);
}

#endif
