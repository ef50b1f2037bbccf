/* The order in which argmax puts numbers, as unsigned keys: NaN is above everything, and -0 equals +0. The
 * CPU and the kernels share this file, so that they pick the same element. */
#ifndef WEFT_BASE_RANKING_H
#define WEFT_BASE_RANKING_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define RANKING static __device__ __forceinline__
#else
#define RANKING static inline
#endif

RANKING uint32_t rank_i32(const int32_t *x, bool by_magnitude) {
  const uint32_t bits = (uint32_t)*x;
  return !by_magnitude ? bits ^ UINT32_C(1) << 31 : *x < 0 ? -bits : bits;
}

RANKING uint64_t rank_i64(const int64_t *x, bool by_magnitude) {
  const uint64_t bits = (uint64_t)*x;
  return !by_magnitude ? bits ^ UINT64_C(1) << 63 : *x < 0 ? -bits : bits;
}

/* Adding zero turns -0 into +0. Then a positive number gains the top bit, and a negative one is inverted. */
RANKING uint32_t rank_f32(const float *x, bool by_magnitude) {
  const float value = (by_magnitude ? fabsf(*x) : *x) + 0.0F;
  int32_t bits;
  memcpy(&bits, &value, sizeof bits);
  return isnan(value) ? UINT32_MAX : (uint32_t)bits ^ (uint32_t)(bits >> 31 | INT32_MIN);
}

RANKING uint64_t rank_f64(const double *x, bool by_magnitude) {
  const double value = (by_magnitude ? fabs(*x) : *x) + 0.0;
  int64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return isnan(value) ? UINT64_MAX : (uint64_t)bits ^ (uint64_t)(bits >> 63 | INT64_MIN);
}

RANKING uint64_t rank_cf32(const float *x, bool by_magnitude) {
  const double square = (double)x[0] * x[0] + (double)x[1] * x[1];
  return rank_f64(&square, by_magnitude);
}

/* Not hypot(), which libraries round differently. Scaling by a power of two keeps the squares in range. */
RANKING uint64_t rank_cf64(const double *x, bool by_magnitude) {
  const double larger = fmax(fabs(x[0]), fabs(x[1]));
  const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-400 ? 0x1p600 : 1;
  const double back = larger > 0x1p500 ? 0x1p600 : larger < 0x1p-400 ? 0x1p-600 : 1;
  const double re = x[0] * scale, im = x[1] * scale, magnitude = sqrt(re * re + im * im) * back;
  return rank_f64(&magnitude, by_magnitude);
}

#endif
