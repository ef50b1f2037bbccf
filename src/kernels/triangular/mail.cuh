/* Sending and awaiting letters. */
#ifndef WEFT_KERNELS_TRIANGULAR_MAIL_CUH
#define WEFT_KERNELS_TRIANGULAR_MAIL_CUH

#include "kernels/common/letter.cuh"
#include "kernels/triangular/waiting.cuh"

/* Without a branch, and seen by the whole GPU. */
DEVICE void post_if(bool wanted, letter *box, scalar value) {
  const letter sent = letter_of(value);
  for (int i = 0; i < PARTS; i++) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(real) == sizeof(double))
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.relaxed.gpu.global.u64 [%1], %2; }" ::"r"(
                       unsigned(wanted)),
                   "l"(box->bits + i), "l"(uint64_t(sent.bits[i])));
    else
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %0, 0; @p st.relaxed.gpu.global.u32 [%1], %2; }" ::"r"(
                       unsigned(wanted)),
                   "l"(box->bits + i), "r"(uint32_t(sent.bits[i])));
#else
    if (wanted) box->bits[i] = sent.bits[i];
#endif
  }
}

/* Looks once for each that is absent, and says whether any still is. */
template <int COUNT, class Box>
DEVICE bool is_any_absent(letter (&got)[COUNT], Box box_of) {
  bool absent = false;
#pragma unroll
  for (int k = 0; k < COUNT; k++)
    if (got[k].is_absent()) got[k] = look_into(box_of(k));
#pragma unroll
  for (int k = 0; k < COUNT; k++) absent |= got[k].is_absent();
  return absent;
}

DEVICE scalar operator-(scalar a) {
  return from_parts([&](int i) { return -a.part[i]; });
}

#endif
