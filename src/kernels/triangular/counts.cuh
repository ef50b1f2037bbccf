/* The counts that order a solve: of a block's lanes, in shared memory, and the roll of its blocks. */
#ifndef WEFT_KERNELS_TRIANGULAR_COUNTS_CUH
#define WEFT_KERNELS_TRIANGULAR_COUNTS_CUH

#include "kernels/common/warp.cuh"
#include "kernels/triangular/counts.h"

/* The compiler would work a shared address out again at each use, from a register that is slow to read. */
template <class T>
DEVICE T *in_a_register(T *shared) {
#ifdef __CUDA_ARCH__
  return static_cast<T *>(__cvta_shared_to_generic(from_lane(unsigned(__cvta_generic_to_shared(shared)), 0)));
#else
  return shared;
#endif
}

/* Whoever reads a count or a bit sees what was written before it was raised. */
#ifdef __CUDA_ARCH__
DEVICE unsigned count_so_far(const unsigned *shared) {
  unsigned count;
  asm volatile("ld.acquire.cta.shared.u32 %0, [%1];"
               : "=r"(count)
               : "r"(unsigned(__cvta_generic_to_shared(shared)))
               : "memory");
  return count;
}

DEVICE void count_one(unsigned *shared) {
  asm volatile("red.release.cta.shared.add.u32 [%0], 1;" ::"r"(unsigned(__cvta_generic_to_shared(shared)))
               : "memory");
}

DEVICE unsigned bits_so_far(const unsigned *word) {
  unsigned bits;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(bits) : "l"(word) : "memory");
  return bits;
}

DEVICE void set_bit(unsigned *word, unsigned bit) {
  asm volatile("red.release.gpu.global.or.b32 [%0], %1;" ::"l"(word), "r"(bit) : "memory");
}
#else
DEVICE unsigned count_so_far(const unsigned *shared) { return *shared; }
DEVICE void count_one(unsigned *shared) { ++*shared; }
DEVICE unsigned bits_so_far(const unsigned *word) { return *word; }
DEVICE void set_bit(unsigned *word, unsigned bit) { *word |= bit; }
#endif

/* Every thread of the block takes part in these two. A barrier follows the second. */
DEVICE void sign_roll(unsigned *roll, unsigned ticket) {
  __syncthreads();
  if (thread_in_block() == block_threads() - 1)
    set_bit(roll + ROLL_BITS + ticket / WARP, 1U << ticket % WARP);
}

DEVICE void await_earlier_signatures(const unsigned *roll, unsigned ticket) {
  for (unsigned word = thread_in_block(); word * WARP < ticket; word += block_threads()) {
    const unsigned earlier = word < ticket / WARP ? ~0U : (1U << ticket % WARP) - 1;
    while (~bits_so_far(roll + ROLL_BITS + word) & earlier) continue;
  }
}

/* For one warp, once the block has no more use for the roll. The last block leaves it zero. */
DEVICE void leave_roll(unsigned *roll) {
  __threadfence();
  const bool is_last = lane_id() == 0 && atomicInc(roll + ROLL_PASSED, gridDim.x - 1) == gridDim.x - 1;
  if (!lanes_where(is_last)) return;
  __threadfence();
  for (unsigned word = lane_id(); word * WARP < gridDim.x; word += WARP) roll[ROLL_BITS + word] = 0;
}

#endif
