/* Loads that say how they use the caches, and programmatic dependent launch. */
#ifndef WEFT_KERNELS_COMMON_MEMORY_CUH
#define WEFT_KERNELS_COMMON_MEMORY_CUH

#include "kernels/common/warp.cuh"

/* A kernel may start, and load its matrix, while the one before it still runs. This waits for that one and
 * only then lets the next start: with more waiting, one kernel's blocks pile up on a few multiprocessors. */
DEVICE void wait_for_earlier_kernels() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/* The assembler moves nothing across this, which only ticks a counter that a profiler can read. Left to
 * itself, it saves registers by waiting for some loads before it issues the others. */
DEVICE void keep_in_order() {
#ifdef __CUDA_ARCH__
  asm volatile("pmevent 0;" ::: "memory");
#endif
}

/* Hides the sum from the compiler, so that each row's address then takes one multiply-add. */
DEVICE const char *moved(const void *array, size_t bytes) {
  const char *start = static_cast<const char *>(array) + bytes;
#ifdef __CUDA_ARCH__
  asm("" : "+l"(start));
#endif
  return start;
}

/* A block-wide barrier that different warps may reach at different places in the code. */
DEVICE void barrier() {
#ifdef __CUDA_ARCH__
  asm volatile("barrier.sync 0;" ::: "memory");
#else
  __syncthreads();
#endif
}

/* BYTES of memory in registers, read as fields of 1, 2, 4 or 8 bytes. */
template <int BYTES>
struct words {
  unsigned word[BYTES < 4 ? 1 : BYTES / 4];

  template <int SIZE>
  DEVICE auto field(int i) const {
    if constexpr (SIZE == 8)
      return (unsigned long long)word[2 * i + 1] << 32 | word[2 * i];
    else if constexpr (SIZE == 4)
      return word[i];
    else
      return word[i * SIZE / 4] >> (i * SIZE % 4 * 8) & ((1U << SIZE * 8) - 1);
  }
};

/* Defines name<BYTES>(word, from, policy), one aligned load by the given instruction. */
#ifdef __CUDA_ARCH__
#define DEFINE_LOAD(name, instruction, policy_1, policy_2, policy_4)                                         \
  template <int BYTES>                                                                                       \
  DEVICE void name(unsigned *w, const void *from, uint64_t policy) {                                         \
    if constexpr (BYTES == 16)                                                                               \
      asm volatile(instruction ".v4.u32 {%0,%1,%2,%3}, [%4]" policy_4 ";"                                    \
                   : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])                                          \
                   : "l"(from), "l"(policy));                                                                \
    else if constexpr (BYTES == 8)                                                                           \
      asm volatile(instruction ".v2.u32 {%0,%1}, [%2]" policy_2 ";"                                          \
                   : "=r"(w[0]), "=r"(w[1])                                                                  \
                   : "l"(from), "l"(policy));                                                                \
    else                                                                                                     \
      asm volatile(instruction ".u%3 %0, [%1]" policy_1 ";"                                                  \
                   : "=r"(w[0])                                                                              \
                   : "l"(from), "l"(policy), "n"(BYTES * 8));                                                \
  }
#else
#define DEFINE_LOAD(name, ...)                                                                               \
  template <int BYTES>                                                                                       \
  DEVICE void name(unsigned *w, const void *from, uint64_t) {                                                \
    if (uintptr_t(from) % BYTES) __builtin_trap();                                                           \
    w[0] = 0;                                                                                                \
    __builtin_memcpy(w, from, BYTES);                                                                        \
  }
#endif

/* For what an earlier kernel may have written. A kernel that starts early has been seen to read stale data
 * through the read-only path, so the instruction is not left to the compiler. */
DEFINE_LOAD(load_coherent, "ld.global", "", "", "")

/* Defines name(wanted, to, from), which otherwise leaves `to` as it is. The compiler would branch round each
 * of a row of such loads, and wait for one before it starts the next. */
#ifdef __CUDA_ARCH__
#define IF_WANTED(load) "{.reg .pred p; setp.ne.b32 p, %1, 0; @p " load " %0, [%2];}"
#define PAIR_IF_WANTED(load) "{.reg .pred p; setp.ne.b32 p, %2, 0; @p " load " {%0,%1}, [%3];}"
#define DEFINE_LOAD_IF(name, instruction, qualifier)                                                         \
  template <class T>                                                                                         \
  DEVICE void name(bool wanted, T &to, const T *from) {                                                      \
    if constexpr (sizeof(T) == 2)                                                                            \
      asm qualifier(IF_WANTED(instruction ".b16") : "+h"(to) : "r"(int(wanted)), "l"(from));                 \
    else if constexpr (sizeof(T) == 4)                                                                       \
      asm qualifier(IF_WANTED(instruction ".b32")                                                            \
                    : "+r"(reinterpret_cast<unsigned &>(to))                                                 \
                    : "r"(int(wanted)), "l"(from));                                                          \
    else if constexpr (sizeof(T) == 8)                                                                       \
      asm qualifier(IF_WANTED(instruction ".b64")                                                            \
                    : "+l"(reinterpret_cast<uint64_t &>(to))                                                 \
                    : "r"(int(wanted)), "l"(from));                                                          \
    else                                                                                                     \
      asm qualifier(PAIR_IF_WANTED(instruction ".v2.b64")                                                    \
                    : "+l"(reinterpret_cast<uint64_t *>(&to)[0]), "+l"(reinterpret_cast<uint64_t *>(&to)[1]) \
                    : "r"(int(wanted)), "l"(from));                                                          \
  }
#else
#define DEFINE_LOAD_IF(name, ...)                                                                            \
  template <class T>                                                                                         \
  DEVICE void name(bool wanted, T &to, const T *from) {                                                      \
    if (wanted && uintptr_t(from) % sizeof(T)) __builtin_trap();                                             \
    if (wanted) to = *from;                                                                                  \
  }
#endif
DEFINE_LOAD_IF(load_if, "ld.global.nc", )
DEFINE_LOAD_IF(load_coherent_if, "ld.global", volatile)

/* For what another block of this kernel has written. */
DEFINE_LOAD(load_fresh, "ld.relaxed.gpu.global", "", "", "")

/* For the matrix: what is read once stays out of the L1 cache. It is not a read-only load, which the
 * assembler would move down to its first use, even past the wait for earlier kernels. */
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
DEFINE_LOAD(load_once, "ld.global.L1::no_allocate.L2::cache_hint", ", %2", ", %3", ", %5")
DEFINE_LOAD(load_briefly, "ld.global.L1::evict_first.L2::cache_hint", ", %2", ", %3", ", %5")
DEFINE_LOAD(load_reused, "ld.global.nc.L2::cache_hint", ", %2", ", %3", ", %5")

DEVICE uint64_t cache_policy(bool streaming) {
  uint64_t first, normal; /* both are made, which spares a branch */
  asm volatile("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(first));
  asm volatile("createpolicy.fractional.L2::evict_normal.b64 %0;" : "=l"(normal));
  return streaming ? first : normal;
}
#else
DEFINE_LOAD(load_once, "ld.global.L1::no_allocate", "", "", "")
DEFINE_LOAD(load_briefly, "ld.global.L1::evict_first", "", "", "")
DEFINE_LOAD(load_reused, "ld.global.nc", "", "", "")

DEVICE uint64_t cache_policy(bool) { return 0; }
#endif

/* This lane's BYTES of a warp's share of an array, laid out as piece_bytes() says. */
template <int BYTES>
DEVICE words<BYTES> load_share(const void *array, unsigned share, uint64_t policy) {
  words<BYTES> loaded = {};
  if constexpr (BYTES > 0) {
    constexpr int PIECE = piece_bytes(BYTES);
    const char *first = static_cast<const char *>(array) + size_t(share * WARP + lane_id()) * PIECE +
                        size_t(share) * (WARP * (BYTES - PIECE));
#pragma unroll
    for (int at = 0; at < BYTES; at += PIECE)
      load_once<PIECE>(&loaded.word[at / 4], first + at * WARP, policy);
  }
  return loaded;
}

#endif
