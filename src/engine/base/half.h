/* Floats to and from the two 16-bit types, for the host and for kernels. Widening is exact, and narrowing
 * rounds to the nearest, with ties to even. A NaN stays one. The host's forms have no branches, so that loops
 * over them vectorise. */
#ifndef WEFT_BASE_HALF_H
#define WEFT_BASE_HALF_H

#include <stdint.h>
#include <string.h>
#include <weft/types.h>

#ifdef __CUDACC__
#define HALF_FUNCTION __host__ __device__ __forceinline__
#else
#define HALF_FUNCTION static inline
#endif

HALF_FUNCTION uint32_t bits_of_float(float value) {
  uint32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

HALF_FUNCTION float float_of_bits(uint32_t bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

HALF_FUNCTION float from_bf16(uint16_t bits) { return float_of_bits((uint32_t)bits << 16); }

HALF_FUNCTION uint16_t to_bf16(float value) {
  const uint32_t bits = bits_of_float(value);
  const uint32_t rounded = bits + 0x7fffU + (bits >> 16 & 1), quiet = bits | 0x400000U;
  return (uint16_t)(((bits & 0x7fffffffU) > 0x7f800000U ? quiet : rounded) >> 16);
}

HALF_FUNCTION float from_f16(uint16_t bits) {
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  const uint32_t rest = (uint32_t)(bits & 0x7fff) << 13, rebias = (127U - 15) << 23;
  const uint32_t normal = rest + (rest >= 31U << 23 ? 2 * rebias : rebias);
  const uint32_t subnormal = bits_of_float((float)(bits & 0x3ff) * 0x1p-24F),
                 is_subnormal = -(uint32_t)(rest < 1U << 23);
  return float_of_bits((subnormal & is_subnormal) | (normal & ~is_subnormal) |
                       (uint32_t)(bits & 0x8000) << 16);
#endif
}

HALF_FUNCTION uint16_t to_f16(float value) {
#ifdef __CUDA_ARCH__
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  /* Beside 0.5, a float's last place is that of a subnormal f16, so the addition does the rounding. */
  const uint32_t sign = bits_of_float(value) & 0x80000000U, rest = bits_of_float(value) ^ sign;
  const uint32_t subnormal = bits_of_float(float_of_bits(rest) + 0.5F) - bits_of_float(0.5F),
                 is_subnormal = -(uint32_t)(rest < (127U - 14) << 23);
  const uint32_t normal = (rest - ((127U - 15) << 23) + 0xfffU + (rest >> 13 & 1)) >> 13;
  const uint32_t large = rest > 0x7f800000U ? 0x7e00U : normal < 0x7c00U ? normal : 0x7c00U;
  return (uint16_t)((subnormal & is_subnormal) | (large & ~is_subnormal) | sign >> 16);
#endif
}

/* `type` is WEFT_F16 or WEFT_BF16. */
HALF_FUNCTION float from_half(weft_type type, uint16_t bits) {
  return type == WEFT_F16 ? from_f16(bits) : from_bf16(bits);
}

HALF_FUNCTION uint16_t to_half(weft_type type, float value) {
  return type == WEFT_F16 ? to_f16(value) : to_bf16(value);
}

#endif
