/* `scalar` is the number type of the precision being compiled, and `real` the type of one of its parts. The
 * user's vectors hold `vector_element`s: scalars, or under f16 and bf16, whose scalars are floats, 16 bits.
 */
#ifndef WEFT_KERNELS_COMMON_SCALAR_CUH
#define WEFT_KERNELS_COMMON_SCALAR_CUH

#include <type_traits>

#include "base/half.h"
#include "base/precision.h"
#include "kernels/common/warp.cuh"

#define DESCRIBE_PRECISION(name, type, part_type, part_count)                                                \
  struct name {                                                                                              \
    using part = part_type;                                                                                  \
    enum { PARTS = (part_count) };                                                                           \
  };
namespace precisions {
PRECISIONS(DESCRIBE_PRECISION)
struct f16 : f32 {};
struct bf16 : f32 {};
} // namespace precisions

using real = precisions::PRECISION::part;
using real_bits = std::conditional_t<sizeof(real) == sizeof(float), unsigned, unsigned long long>;
constexpr int PARTS = precisions::PRECISION::PARTS;

template <class Part, int N>
struct alignas(N * sizeof(Part)) number {
  Part part[N];
};
using scalar = number<real, PARTS>;
constexpr int SCALAR_BYTES = sizeof(scalar);

constexpr bool IS_F16 = std::is_same_v<precisions::PRECISION, precisions::f16>,
               IS_HALF = IS_F16 || std::is_same_v<precisions::PRECISION, precisions::bf16>;
using vector_element = std::conditional_t<IS_HALF, uint16_t, scalar>;
constexpr int ELEMENT_BYTES = sizeof(vector_element);

DEVICE scalar widened(scalar value) { return value; }
DEVICE scalar widened(uint16_t bits) { return {{IS_F16 ? from_f16(bits) : from_bf16(bits)}}; }

template <class Element = vector_element>
DEVICE Element narrowed(scalar value) {
  if constexpr (std::is_same_v<Element, scalar>)
    return value;
  else
    return IS_F16 ? to_f16(float(value.part[0])) : to_bf16(float(value.part[0]));
}

DEVICE float real_from(unsigned bits) { return __uint_as_float(bits); }
DEVICE double real_from(unsigned long long bits) { return __longlong_as_double((long long)bits); }
DEVICE unsigned bits_of(float value) { return __float_as_uint(value); }
DEVICE unsigned long long bits_of(double value) { return (unsigned long long)__double_as_longlong(value); }

/* The scalar whose part i is part_of(i). */
template <class F>
DEVICE scalar from_parts(F part_of) {
  scalar value;
#pragma unroll
  for (int i = 0; i < PARTS; i++) value.part[i] = part_of(i);
  return value;
}

DEVICE scalar scalar_from(const value_bits &bits) {
  return from_parts([&](int i) { return real_from(real_bits(bits.part[i])); });
}

DEVICE scalar operator+(scalar a, scalar b) {
  return from_parts([&](int i) { return a.part[i] + b.part[i]; });
}

DEVICE scalar multiply_add(scalar a, scalar b, scalar sum) {
  sum = from_parts([&](int i) { return fma(a.part[0], b.part[i], sum.part[i]); });
  if constexpr (PARTS == 2) {
    constexpr int IM = PARTS - 1;
    sum.part[0] = fma(-a.part[IM], b.part[IM], sum.part[0]);
    sum.part[IM] = fma(a.part[IM], b.part[0], sum.part[IM]);
  }
  return sum;
}

DEVICE scalar operator*(scalar a, scalar b) {
  return multiply_add(a, b, from_parts([](int) { return -real(0); }));
}

DEVICE scalar from_lane(scalar value, int lane) {
  return from_parts([&](int i) { return from_lane(value.part[i], lane); });
}

DEVICE scalar from_below(scalar value, int distance) {
  return from_parts([&](int i) { return from_below(value.part[i], distance); });
}

DEVICE scalar from_across(scalar value, int bits) {
  return from_parts([&](int i) { return from_across(value.part[i], bits); });
}

#endif
