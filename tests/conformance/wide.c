/* Many columns, which a GPU multiplies by plain CSR. */
#include <string.h>

#include "calls.h"
#include "suite.h"

static weft_layout layout_for(const subject *m, int64_t columns, weft_order order) {
  weft_matrix_facts facts = {0};
  CHECK_OK(weft_multiply_prepare(m->setting.engine, m->matrix,
                                 &(weft_product){.columns = columns, .order = order}, &facts));
  return facts.layout;
}

/* Rows end at every place of a batch, a share and a piece, and more of them are empty in a row than a warp
 * has lanes. */
static sample sample_of_every_length(int64_t longest) {
  sample a = {.cols = 90};
  uint64_t seed = 1;
  for (int64_t length = longest; length >= 0; length -= 1 + length / 8) {
    for (int64_t k = 0; k < length; k++)
      sample_add(&a, a.rows, random_below(&seed, a.cols), random_number(&seed));
    a.rows += length % 7 == 3 ? 70 : 1 + length % 2;
  }
  for (int64_t end = a.rows + 100; a.rows < end; a.rows++)
    sample_add(&a, a.rows, a.rows % a.cols, random_number(&seed));
  a.rows += 200;
  return a;
}

CASE(a_wide_x_has_the_same_bits_wherever_it_lies, CUDA_BACKENDS) {
  static const int64_t widths[] = {41, 64, 132};
  sample a = sample_of_every_length(suite_size(270, 3000));
  setting s = suite_setting();
  for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++) {
    s.offset_type = s.column_type = s.type % 2 ? WEFT_I32 : WEFT_I64;
    s.index_base = s.column_type == WEFT_I32;
    s.options.transient = s.type > WEFT_F64;
    subject m = subject_open(&s, &a, AS_CSR, false);
    for (size_t i = 0; i < COUNT(widths); i++) {
      const call_form form = {.columns = widths[i], .zero_beta = i == 1};
      call_form moved = form;
      moved.off_by_a_part = true;
      CHECK(layout_for(&m, widths[i], WEFT_ROW_MAJOR) == WEFT_LAYOUT_CSR);
      CHECK(check_call(&m, form) == check_call(&m, moved));
      if (s.type == WEFT_F32) check_half_call(&m, form, i % 2 ? WEFT_F16 : WEFT_BF16);
    }
    check_call(&m, (call_form){.columns = 41, .zero_alpha = true, .scalars_in_place = s.type % 2});
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT,
                               .columns = 41,
                               .gap = 1,
                               .separate = true,
                               .scalars_in_place = true,
                               .off_by_a_part = true});
    subject_close(&m);
  }
  sample_free(&a);
}

/* The second has more columns than its scratch takes at once. */
CASE(a_wide_column_major_x_is_turned_and_so_is_y, CUDA_BACKENDS) {
  static const int64_t lengths[] = {30, 0, 200, 7};
  sample a = sample_of_lengths(90, 300, lengths, COUNT(lengths), 1),
         large = sample_of_lengths(9, 30000, lengths, COUNT(lengths), 1);
  setting s = suite_setting();
  for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++) {
    const call_form form = {.columns = 65, .order = WEFT_COLUMN_MAJOR, .gap = 1, .zero_beta = s.type % 2};
    subject m = subject_open(&s, &a, AS_CSR, false);
    CHECK(layout_for(&m, 65, WEFT_COLUMN_MAJOR) == WEFT_LAYOUT_CSR);
    check_call(&m, form);
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT,
                               .columns = 70,
                               .order = WEFT_COLUMN_MAJOR,
                               .separate = true,
                               .scalars_in_place = true,
                               .zero_alpha = s.type == WEFT_F64,
                               .off_by_a_part = true});
    if (s.type == WEFT_F32) check_half_call(&m, form, WEFT_F16);
    subject_close(&m);
  }
  s.type = WEFT_CF64;
  s.options.transient = 1;
  subject m = subject_open(&s, &large, AS_CSR, false);
  CHECK(layout_for(&m, 75, WEFT_COLUMN_MAJOR) == WEFT_LAYOUT_CSR);
  check_call(&m, (call_form){.columns = 75, .order = WEFT_COLUMN_MAJOR});
  subject_close(&m);
  sample_free(&large);
  sample_free(&a);
}

CASE(a_long_row_of_a_wide_product_is_joined_in_a_tree, CUDA_BACKENDS) {
  static const int64_t lengths[] = {5, 34000, 0, 2200, 1};
  sample a = sample_of_lengths(COUNT(lengths), 40000, lengths, COUNT(lengths), 1);
  setting s = suite_setting();
  s.options.transient = 1;
  subject m = subject_open(&s, &a, AS_CSR, false);
  CHECK(check_call(&m, (call_form){.columns = 3}) == check_call(&m, (call_form){.columns = 3}));
  subject_close(&m);
  sample_free(&a);
}

CASE(plain_csr_for_a_wide_x_takes_updates_and_stands_in_for_the_first_encoding, CUDA_BACKENDS) {
  sample a = sample_skewed(100, 80, 1);
  setting s = suite_setting();
  s.options.drop_unused = 1;
  for (s.options.updatable = 0; s.options.updatable < 2; s.options.updatable++) {
    subject m = subject_open(&s, &a, AS_COO, false);
    CHECK(layout_for(&m, 64, WEFT_ROW_MAJOR) == WEFT_LAYOUT_CSR);
    check_round_trip(&s, m.matrix, &m.given);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 64});
    subject_update(&m, 2);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 64});
    check_call(&m, (call_form){.columns = 64});
    check_call(&m, (call_form){0});
    subject_close(&m);
  }
  sample_free(&a);
}
