/* LANES values of one precision, in as many registers of one instruction set as they need. The build defines
 * PRECISION and REGISTER_BYTES. Every loop here has constant bounds, and unrolls to nothing but its loads. */
#ifndef WEFT_CPU_LAYOUTS_KERNELS_VECTOR_H
#define WEFT_CPU_LAYOUTS_KERNELS_VECTOR_H

#include <string.h>
#if REGISTER_BYTES > 16
#include <immintrin.h>
#endif

#include "base/half.h"
#include "cpu/layouts/slices.h"
#include "cpu/typed.h"

#ifdef __SANITIZE_ADDRESS__
#define INLINE static inline /* every copy of the loops, instrumented, would take minutes to compile */
#else
#define INLINE static inline __attribute__((always_inline))
#endif
#define UNROLL _Pragma("GCC unroll 16")

typedef JOIN(part_, PRECISION) part;
enum { PARTS = JOIN(PARTS_, PRECISION) };
typedef struct {
  part parts[PARTS];
} value;

/* What a gather moves: a complex float is one word, and a complex double two. */
typedef __typeof__(__builtin_choose_expr(sizeof(value) == sizeof(float), 0.0F, 0.0)) word;

enum {
  VECTOR_BYTES = LANES * sizeof(value) < REGISTER_BYTES ? LANES * sizeof(value) : REGISTER_BYTES,
  VECTORS = LANES * sizeof(value) / VECTOR_BYTES,
  WIDTH = VECTOR_BYTES / sizeof(part),
  VECTOR_WORDS = VECTOR_BYTES / sizeof(word),
  VALUE_WORDS = sizeof(value) / sizeof(word)
};
typedef part vector __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t vector_bits __attribute__((vector_size(VECTOR_BYTES)));

/* Each loader gives vector `v` of the VECTORS that LANES values fill. */

INLINE vector load(const void *values, int v) {
  vector loaded;
  memcpy(&loaded, (const char *)values + v * sizeof loaded, sizeof loaded);
  return loaded;
}

INLINE void store(void *values, int v, vector stored) {
  memcpy((char *)values + v * sizeof stored, &stored, sizeof stored);
}

/* The first `count` parts of a vector. Memory past them is not touched, and loads as zero. */
#if REGISTER_BYTES == 64
INLINE __mmask16 first_words(int count) { return (__mmask16)((1U << count * sizeof(part) / 4) - 1); }

INLINE vector load_first(const void *values, int count) {
  return VECTOR_BYTES == 64 ? load((__m512[]){_mm512_maskz_loadu_ps(first_words(count), values)}, 0)
                            : load((__m256[2]){_mm256_maskz_loadu_ps(first_words(count), values)}, 0);
}

INLINE void store_first(void *values, int count, vector stored) {
  union {
    vector given;
    __m256 half;
    __m512 whole;
  } as = {stored};
  if (VECTOR_BYTES == 64)
    _mm512_mask_storeu_ps(values, first_words(count), as.whole);
  else
    _mm256_mask_storeu_ps(values, first_words(count), as.half);
}
#else
INLINE vector load_first(const void *values, int count) {
#if REGISTER_BYTES == 32
  const vector_bits wanted = (vector_bits){0, 1, 2, 3, 4, 5, 6, 7} < count * (int)(sizeof(part) / 4);
  return (vector)_mm256_maskload_ps(values, (__m256i)wanted);
#else
  if (count == WIDTH) return load(values, 0);
  vector loaded = {0};
  UNROLL for (int i = 0; i < WIDTH - 1; i++) { loaded[i] = i < count ? ((const part *)values)[i] : 0; }
  return loaded;
#endif
}

INLINE void store_first(void *values, int count, vector stored) {
  if (count == WIDTH)
    store(values, 0, stored);
  else
    UNROLL for (int i = 0; i < WIDTH - 1; i++) {
      if (i < count) ((part *)values)[i] = stored[i];
    }
}
#endif

/* Compilers make far better code of an initialiser than of one element set after another. */
INLINE vector of_words(const word w[8]) {
  const word __attribute__((vector_size(2 * sizeof(word)))) two = {w[0], w[1]};
  const word __attribute__((vector_size(4 * sizeof(word)))) four = {w[0], w[1], w[2], w[3]};
  const word __attribute__((vector_size(8 * sizeof(word))))
  eight = {w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7]};
  return load(VECTOR_WORDS == 2 ? (const void *)&two : VECTOR_WORDS == 4 ? (const void *)&four : &eight, 0);
}

/* For doubles only. */
INLINE vector load_narrow(const void *floats, int v) {
  word w[8] = {0};
  UNROLL for (int i = 0; i < VECTOR_WORDS; i++) w[i] = ((const float *)floats)[v * VECTOR_WORDS + i];
  return of_words(w);
}

/* GCC widens a vector half by half, so x86 is told how. */
INLINE vector load_short(const void *halves, int v) {
  const void *at = (const uint16_t *)halves + v * WIDTH;
#if REGISTER_BYTES == 64
  if (WIDTH == 16)
    return load((__m512i[]){_mm512_slli_epi32(_mm512_cvtepu16_epi32(_mm256_loadu_si256(at)), 16)}, 0);
  const __m256 floats = (__m256)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(at)), 16);
  return sizeof(part) == sizeof(float) ? load((__m256[]){floats, floats}, 0)
                                       : load((__m512d[]){_mm512_cvtps_pd(floats)}, 0);
#elif REGISTER_BYTES == 32
  if (WIDTH == 8) return (vector)_mm256_slli_epi32(_mm256_cvtepu16_epi32(_mm_loadu_si128(at)), 16);
  return (vector)_mm256_cvtps_pd((__m128)_mm_unpacklo_epi16(_mm_setzero_si128(), _mm_loadl_epi64(at)));
#else
  vector loaded = {0};
  UNROLL for (int i = 0; i < WIDTH; i++) { loaded[i] = float_of_short(((const uint16_t *)at)[i]); }
  return loaded;
#endif
}

/* For floats only. */
INLINE vector load_f16(const uint16_t *halves, int v) {
#if REGISTER_BYTES == 64
  return load((__m256[2]){_mm256_maskz_cvtph_ps(0xff, _mm_loadu_si128((const void *)halves))}, v);
#else
  part widened[WIDTH];
  for (int i = 0; i < WIDTH; i++) widened[i] = from_f16(halves[v * WIDTH + i]);
  return load(widened, 0);
#endif
}

INLINE word word_of(const void *one, int i) {
  typedef word __attribute__((may_alias, aligned(sizeof(part)))) word_in_value;
  return ((const word_in_value *)one)[i % VALUE_WORDS];
}

INLINE vector broadcast(const void *one) {
  word w[8] = {0};
  UNROLL for (int i = 0; i < VECTOR_WORDS; i++) w[i] = word_of(one, i);
  return of_words(w);
}

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "unsigned_at() takes the low bits first");

/* Loads are what a gather runs short of, so one brings several indices. */
INLINE size_t unsigned_at(const void *indices, size_t bytes, int lane) {
  const size_t bit = 8 * bytes * (size_t)lane;
  uint64_t several;
  memcpy(&several, (const char *)indices + bit / 64 * sizeof several, sizeof several);
  return (uint32_t)(several >> (bit & 32)) >> bit % 32 & ((UINT64_C(1) << 8 * bytes) - 1);
}

/* By plain loads: gather instructions are slower on AMD's processors, and on many of Intel's. AVX-512 can
 * load a word into any lane. */
INLINE vector gather(const value *table, const void *indices, size_t index_bytes, int v) {
  word w[8] = {0};
  UNROLL for (int i = 0; i < VECTOR_WORDS; i++) w[i] =
      word_of(table + unsigned_at(indices, index_bytes, (v * VECTOR_WORDS + i) / VALUE_WORDS), i);
#if REGISTER_BYTES == 64
  if (sizeof(value) == sizeof(double)) {
    __m512d words = _mm512_set1_pd(w[0]);
    UNROLL for (int i = 1; i < 8; i++) words = _mm512_mask_broadcastsd_pd(words, 1 << i, _mm_set_sd(w[i]));
    return load(&words, 0);
  }
  if (sizeof(value) == sizeof(float)) {
    __m256 words = _mm256_set1_ps((float)w[0]);
    UNROLL for (int i = 1; i < 8; i++) words =
        _mm256_mask_broadcastss_ps(words, 1 << i, _mm_set_ss((float)w[i]));
    return load((__m256[2]){words}, 0);
  }
#endif
  return of_words(w);
}

enum { PERMUTES_WINDOWS = REGISTER_BYTES == 64 && sizeof(value) <= sizeof(double) };

/* A gather by 16-bit indices that lie in the WINDOW from the first. It is quicker if that fits two registers.
 */
INLINE vector gather_in_window(const value *table, const void *indices, int v) {
#if REGISTER_BYTES == 64
  if (PERMUTES_WINDOWS) {
    const value *window = table + *(const uint16_t *)indices;
    const __m128i given = _mm_loadu_si128(indices),
                  places = _mm_sub_epi16(given, _mm_broadcastw_epi16(given));
    const __m512 first = _mm512_loadu_ps(window);
    return sizeof(value) == sizeof(float)
               ? load((__m512[]){_mm512_permutexvar_ps(_mm512_zextsi256_si512(_mm256_cvtepu16_epi32(places)),
                                                       first)},
                      0)
               : load((__m512d[]){_mm512_permutex2var_pd((__m512d)first, _mm512_cvtepu16_epi64(places),
                                                         _mm512_loadu_pd(window + LANES))},
                      0);
  }
#endif
  return gather(table, indices, 2, v);
}

INLINE vector load_apart(const value *first, int64_t stride, int v) {
  word w[8] = {0};
  UNROLL for (int i = 0; i < VECTOR_WORDS; i++) w[i] =
      word_of(first + (v * VECTOR_WORDS + i) / VALUE_WORDS * stride, i);
  return of_words(w);
}

/* Zero, even in place of Inf or NaN, in all but the first `lanes` lanes. */
INLINE vector keep_lanes(vector a, int lanes, int v) {
  static const int64_t ones[4 * LANES] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  return (vector)((vector_bits)a & (vector_bits)load((const value *)(ones + 2 * LANES) - lanes, v));
}

/* Part i of the result is part (i & keep) ^ flip of `a`. */
INLINE vector shuffled(vector a, int keep, int flip) {
  typedef __typeof__(__builtin_choose_expr(sizeof(part) == sizeof(float), (int32_t)0, (int64_t)0)) place;
  static const place in_order[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  place __attribute__((vector_size(VECTOR_BYTES))) places;
  memcpy(&places, in_order, sizeof places);
#ifdef __clang__
  return __builtin_shufflevector(a, (places & keep) ^ flip);
#else
  return __builtin_shuffle(a, (places & keep) ^ flip);
#endif
}

/* Adds the lanes in a tree, which is the same for every instruction set. It uses `sums` up. */
INLINE void store_total(value *total, vector sums[VECTORS]) {
  UNROLL for (int apart = VECTORS / 2; apart; apart /= 2) {
    UNROLL for (int v = 0; v < apart; v++) { sums[v] += sums[v + apart]; }
  }
  UNROLL for (int apart = WIDTH / 2; apart >= PARTS; apart /= 2) { sums[0] += shuffled(sums[0], ~0, apart); }
  UNROLL for (int i = 0; i < PARTS; i++) { total->parts[i] = sums[0][i]; }
}

INLINE vector times(vector a, vector b) {
  if (PARTS == 1) return a * b;
  const vector real = shuffled(a, ~1, 0), imaginary = shuffled(a, ~1, 1), swapped = shuffled(b, ~0, 1);
  return real * b + imaginary * broadcast((const part[]){-1, 1}) * swapped;
}

/* sum + values * x, right in the first LANES / 2 lanes. With AVX-512, half a register does that much sooner.
 */
INLINE vector add_half_product(vector sum, const value *values, const value *x, int v) {
#if REGISTER_BYTES == 64
  if (PARTS == 1 && VECTOR_BYTES == 64) {
    const __m256d term = _mm256_loadu_pd((const double *)values) * _mm256_set1_pd(x->parts[0]);
    __m256d half;
    memcpy(&half, &sum, sizeof half);
    return load((__m512d[]){_mm512_zextpd256_pd512(half + term)}, 0);
  }
#endif
  return sum + times(load(values, v), broadcast(x));
}

#endif
