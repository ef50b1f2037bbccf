/* Vectors of the 16-bit types. */
#include <math.h>

#include "base/half.h"
#include "calls.h"
#include "suite.h"

/* Each value comes back, and what lies between two goes to the nearer, or from midway to the even one. */
static void check_conversions(float (*widen)(uint16_t), uint16_t (*narrow)(float), uint16_t infinity) {
  int wrong = 0;
  for (uint16_t low = 0; low < infinity; low++) {
    const double step =
        low + 1 < infinity ? (double)widen(low + 1) - widen(low) : (double)widen(low) - widen(low - 1);
    const float middle = (float)(widen(low) + step / 2);
    wrong += step <= 0 || narrow(widen(low)) != low || narrow(-widen(low)) != (low | 0x8000) ||
             narrow(nextafterf(middle, 0)) != low || narrow(nextafterf(middle, INFINITY)) != low + 1 ||
             narrow(middle) != low + low % 2;
  }
  CHECK(wrong == 0);
  CHECK(widen(infinity) == INFINITY && narrow(INFINITY) == infinity);
  CHECK(isnan(widen(narrow(NAN))) && isnan(widen(narrow(float_of_bits(0x7f800001)))));
}

CASE(floats_round_to_the_nearest_16_bits, CPU_BACKEND) {
  check_conversions(from_f16, to_f16, 0x7c00);
  check_conversions(from_bf16, to_bf16, 0x7f80);
  CHECK(from_f16(0x3c00) == 1 && from_f16(0x7bff) == 65504 && from_f16(1) == 0x1p-24F &&
        from_bf16(0xc040) == -3);
}

MATRIX_CASE(a_16_bit_product_is_the_float_one_rounded_once, ANY_BACKEND, 1) {
  if (s->type != WEFT_F32) return;
  const setting placed = on_device(s);
  sample a = suite_sample();
  subject m = subject_open(&placed, &a, AS_CSR, false);
  check_half_call(&m, (call_form){.separate = true}, WEFT_F16);
  check_half_call(&m, (call_form){.zero_beta = true}, WEFT_BF16);
  check_half_call(&m, (call_form){.zero_alpha = true}, WEFT_F16);
  check_half_call(&m, (call_form){.scalars_in_place = true, .zero_beta = true}, WEFT_BF16);
  subject_close(&m);
  sample_free(&a);
}

CASE(a_16_bit_product_of_several_columns_is_rounded_once, ANY_BACKEND) {
  static const int64_t widths[] = {1, 2, 8, 13, 41, 64, 136}, lengths[] = {3, 0, 9, 1, 1000, 5, 31, 2, 70};
  sample a = sample_of_lengths(suite_size(12, 200), 50, lengths, COUNT(lengths), 1);
  setting s = suite_setting();
  s.type = WEFT_F32;
  subject m = subject_open(&s, &a, AS_CSR, false);
  uint64_t seed = 1;
  for (weft_type type = WEFT_F16; type <= WEFT_BF16; type++)
    for (size_t i = 0; i < COUNT(widths); i++) {
      m.setting.vectors = s.vectors;
      check_half_call(&m, (call_form){.columns = widths[i]}, type);
      for (weft_order order = WEFT_ROW_MAJOR; order <= WEFT_COLUMN_MAJOR; order++) {
        m.setting.vectors = random_below(&seed, 3) ? s.vectors : HOST;
        check_half_call(&m,
                        (call_form){.op = (weft_op)random_below(&seed, 2),
                                    .columns = widths[i],
                                    .gap = random_below(&seed, 5),
                                    .order = order,
                                    .separate = random_below(&seed, 2),
                                    .scalars_in_place = random_below(&seed, 2),
                                    .zero_alpha = !random_below(&seed, 6),
                                    .zero_beta = !random_below(&seed, 3)},
                        type);
      }
    }
  subject_close(&m);
  sample_free(&a);
}

/* In bf16 itself, 256 + 1 is 256. */
CASE(sums_of_16_bit_numbers_are_floats, ANY_BACKEND) {
  const float one = 1, zero = 0;
  const uint16_t x[] = {to_bf16(256), to_bf16(1), to_bf16(1), to_bf16(-256)};
  uint16_t y[2] = {0};
  weft_csr csr = {
      .rows = 1, .cols = 4, .nnz = 4, .row_offsets = (int[]){0, 4}, .columns = (int[]){0, 1, 2, 3}};
  weft_product product = {.vector_type = WEFT_BF16, .alpha = &one, .x = x, .beta = &zero, .z = y};
  weft_matrix *doubles = NULL, *floats = NULL;
  CHECK_OK(weft_matrix_from_csr(suite.engine, &csr, NULL, &doubles));
  csr.value_type = WEFT_F32;
  CHECK_OK(weft_matrix_from_csr(suite.engine, &csr, NULL, &floats));
  CHECK_FAILS(weft_multiply(suite.engine, doubles, &product), WEFT_ERROR_ARGUMENT,
              "cannot hold the matrix's f64");
  CHECK(CHECK_OK(weft_multiply(suite.engine, floats, &product)) && from_bf16(y[0]) == 2 && !y[1]);
  product.z = (char *)y + 1;
  CHECK_FAILS(weft_multiply(suite.engine, floats, &product), WEFT_ERROR_ARGUMENT, "not aligned to 2 bytes");
  weft_matrix_destroy(doubles);
  weft_matrix_destroy(floats);
}
