/* A letter is a value that tells by itself whether it has come, so that it needs no fence. It is stored with
 * its bits inverted, over zeros. */
#ifndef WEFT_KERNELS_COMMON_LETTER_CUH
#define WEFT_KERNELS_COMMON_LETTER_CUH

#include "kernels/common/scalar.cuh"

struct letter {
  real_bits bits[PARTS];

  DEVICE bool is_absent() const { return !bits[0] || !bits[PARTS - 1]; }
  DEVICE scalar value() const {
    return from_parts([&](int i) { return real_from(real_bits(~bits[i])); });
  }
};

DEVICE letter letter_of(scalar value) {
  letter made;
  for (int i = 0; i < PARTS; i++) /* all bits set is a NaN, and so is the number below it */
    made.bits[i] = larger(real_bits(~bits_of(value.part[i])), real_bits(1));
  return made;
}

DEVICE letter look_into(const letter *box) {
  letter got;
  for (int i = 0; i < PARTS; i++) got.bits[i] = static_cast<const volatile real_bits *>(box->bits)[i];
  return got;
}

#endif
