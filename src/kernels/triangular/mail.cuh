/* Mail is a value that tells by itself whether it has come, so that it needs no fence. It is stored with its
 * bits inverted, over zeros. */
#ifndef WEFT_KERNELS_TRIANGULAR_MAIL_CUH
#define WEFT_KERNELS_TRIANGULAR_MAIL_CUH

#include "kernels/common/scalar.cuh"
#include "kernels/triangular/waiting.cuh"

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

DEVICE void post(letter *box, scalar value) {
  const letter sent = letter_of(value);
  for (int i = 0; i < PARTS; i++) static_cast<volatile real_bits *>(box->bits)[i] = sent.bits[i];
}

DEVICE letter look_into(const letter *box) {
  letter got;
  for (int i = 0; i < PARTS; i++) got.bits[i] = static_cast<const volatile real_bits *>(box->bits)[i];
  return got;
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
