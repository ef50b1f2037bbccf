// CUDA's built-in types, variables and functions, for kernels that are compiled for the host.
#ifndef WEFT_EMULATOR_INTRINSICS_H
#define WEFT_EMULATOR_INTRINSICS_H

#include <math.h>
#include <string.h>

#include "runtime.h"

inline constexpr const emulator::index3 &threadIdx = emulator::running.thread;
inline constexpr const emulator::index3 &blockIdx = emulator::running.block;
inline constexpr const emulator::index3 &blockDim = emulator::running.block_size;
inline constexpr const emulator::index3 &gridDim = emulator::running.grid_size;
constexpr int warpSize = emulator::WARP;
using cudaTextureObject_t = unsigned long long;

namespace emulator {

template <class T>
struct alignas(2 * sizeof(T)) two {
  T x, y;
};

template <class T>
struct alignas(4 * sizeof(T)) four {
  T x, y, z, w;
};

// Keeps an argument out of template deduction, so that it is converted as for one of CUDA's overloads.
template <class T>
struct identity {
  using type = T;
};
template <class T>
using same = typename identity<T>::type;

template <class To, class From>
To bits(From from) {
  To to{};
  memcpy(&to, &from, sizeof from < sizeof to ? sizeof from : sizeof to);
  return to;
}

// `source` counts within the lane's section of `width` lanes; one outside it gives the lane's own value.
template <class T>
T shuffle(unsigned mask, T value, int source, int width) {
  static_assert(sizeof(T) <= 8 && !__is_class(T), "CUDA shuffles only numbers");
  const unsigned first = running.lane & ~unsigned(width - 1);
  const warp_values &values = exchange(mask, bits<uint64_t>(value));
  return source < 0 || source >= width ? value : bits<T>(values.of[first + source]);
}

inline int lane_within(int width) { return int(running.lane) & (width - 1); }

// Threads take turns, so an atomic is a plain update.
template <class T>
T replace(T *address, same<T> value) {
  static_assert(sizeof(T) >= 4 && T(1) / 2 == 0, "floating-point atomics are not repeatable");
  const T old = *address;
  *address = value;
  return old;
}

} // namespace emulator

#define VECTOR_TYPES(name, part)                                                                             \
  using name##2 = emulator::two<part>;                                                                       \
  using name##4 = emulator::four<part>;                                                                      \
  inline name##2 make_##name##2(part x, part y) { return {x, y}; }                                           \
  inline name##4 make_##name##4(part x, part y, part z, part w) { return {x, y, z, w}; }
VECTOR_TYPES(uchar, unsigned char)
VECTOR_TYPES(ushort, unsigned short)
VECTOR_TYPES(int, int)
VECTOR_TYPES(uint, unsigned)
VECTOR_TYPES(longlong, long long)
VECTOR_TYPES(ulonglong, unsigned long long)
VECTOR_TYPES(float, float)
VECTOR_TYPES(double, double)
#undef VECTOR_TYPES

// Barriers, votes and shuffles.
inline void __syncthreads() { emulator::barrier(false); }
inline int __syncthreads_count(int vote) { return emulator::barrier(vote).yes; }
inline int __syncthreads_or(int vote) { return emulator::barrier(vote).yes != 0; }
inline int __syncthreads_and(int vote) { return emulator::barrier(!vote).yes == 0; }
inline void __syncwarp(unsigned mask = ~0U) { emulator::exchange(mask, 0); }
inline void __nanosleep(unsigned) { emulator::let_other_warps_run(); }
inline void __threadfence() {}
inline void __threadfence_block() {}
inline unsigned __ballot_sync(unsigned mask, int vote) { return emulator::exchange(mask, vote).nonzero; }
inline int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
inline int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T>
unsigned __match_any_sync(unsigned mask, T value) {
  const auto own = emulator::bits<uint64_t>(value);
  const emulator::warp_values &values = emulator::exchange(mask, own);
  unsigned equal = 0;
  for (unsigned lane = 0; lane < emulator::WARP; lane++) equal |= unsigned(values.of[lane] == own) << lane;
  return equal & values.present;
}

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return emulator::shuffle(mask, value, source & (width - 1), width);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return emulator::shuffle(mask, value, emulator::lane_within(width) - int(distance % warpSize), width);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, unsigned distance, int width = warpSize) {
  return emulator::shuffle(mask, value, emulator::lane_within(width) + int(distance % warpSize), width);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int flip, int width = warpSize) {
  if (flip >= width) emulator::fault("__shfl_xor_sync reaches outside its section of the warp");
  return emulator::shuffle(mask, value, emulator::lane_within(width) ^ flip, width);
}

// Memory.
template <class T>
T __ldg(const T *address) {
  return *address;
}
#define __ldca __ldg
#define __ldcg __ldg
#define __ldcs __ldg
#define __ldlu __ldg

template <class T>
void __stcs(T *address, emulator::same<T> value) {
  *address = value;
}
#define __stcg __stcs

template <class T>
T tex1Dfetch(cudaTextureObject_t texture, int index) {
  return *static_cast<const T *>(emulator::texel(texture, index, sizeof(T)));
}

#define ATOMIC(name, result)                                                                                 \
  template <class T>                                                                                         \
  T name(T *address, emulator::same<T> value) {                                                              \
    return emulator::replace(address, T(result));                                                            \
  }
ATOMIC(atomicAdd, uint64_t(*address) + uint64_t(value))
ATOMIC(atomicSub, uint64_t(*address) - uint64_t(value))
ATOMIC(atomicInc, *address >= value ? 0 : *address + 1)
ATOMIC(atomicOr, *address | value)
ATOMIC(atomicAnd, value &*address)
ATOMIC(atomicXor, *address ^ value)
ATOMIC(atomicMin, value < *address ? value : *address)
ATOMIC(atomicMax, value > *address ? value : *address)
ATOMIC(atomicExch, value)
#undef ATOMIC

template <class T>
T atomicCAS(T *address, emulator::same<T> expected, emulator::same<T> value) {
  return emulator::replace(address, *address == expected ? value : *address);
}

// Arithmetic and bits.
template <class A, class B>
auto min(A a, B b) {
  using T = decltype(a + b);
  return T(b) < T(a) || isnan(double(a)) ? T(b) : T(a);
}
template <class A, class B>
auto max(A a, B b) {
  using T = decltype(a + b);
  return T(b) > T(a) || isnan(double(a)) ? T(b) : T(a);
}

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __clz(unsigned x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(unsigned long long x) { return x ? __builtin_clzll(x) : 64; }
inline int __ffs(unsigned x) { return __builtin_ffs(int(x)); }
inline int __ffsll(unsigned long long x) { return __builtin_ffsll((long long)x); }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline unsigned long long __umul64hi(uint64_t a, uint64_t b) { return __uint128_t(a) * b >> 64; }

inline unsigned long long __brevll(unsigned long long x) {
  unsigned long long reversed = 0;
  for (int bit = 0; bit < 64; bit++) reversed |= (x >> bit & 1) << (63 - bit);
  return reversed;
}
inline unsigned __brev(unsigned x) { return __brevll(x) >> 32; }

inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t(high) << 32 | low) << min(shift, 32U) >> 32;
}
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
  return (uint64_t(high) << 32 | low) >> min(shift, 32U);
}
inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_lc(low, high, shift % 32);
}
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return __funnelshift_rc(low, high, shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  unsigned picked = 0;
  for (int byte = 0; byte < 4; byte++)
    picked |= unsigned((uint64_t(high) << 32 | low) >> 8 * (selector >> 4 * byte & 7) & 0xff) << 8 * byte;
  return picked;
}

inline int __float_as_int(float x) { return emulator::bits<int>(x); }
inline unsigned __float_as_uint(float x) { return emulator::bits<unsigned>(x); }
inline float __int_as_float(int x) { return emulator::bits<float>(x); }
inline float __uint_as_float(unsigned x) { return emulator::bits<float>(x); }
inline long long __double_as_longlong(double x) { return emulator::bits<long long>(x); }
inline double __longlong_as_double(long long x) { return emulator::bits<double>(x); }
inline int __double2loint(double x) { return emulator::bits<int2>(x).x; }
inline int __double2hiint(double x) { return emulator::bits<int2>(x).y; }
inline double __hiloint2double(int high, int low) { return emulator::bits<double>(make_int2(low, high)); }

#endif
