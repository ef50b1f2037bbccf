/* Several columns. */
#include <string.h>

#include "calls.h"
#include "suite.h"

/* The layout for several columns is the same whatever the matrix's is. */
CASE(several_columns_in_either_order, ANY_BACKEND) {
  static const int64_t widths[] = {1, 2, 3, 4, 8, 13, 20, 32, 38};
  static const int64_t lengths[] = {3, 0, 9, 1, 1000, 5, 0, 0, 31, 2, 70, 33, 1};
  sample a = sample_of_lengths(suite_size(15, 200), 50, lengths, COUNT(lengths), 1);
  setting s = suite_setting();
  uint64_t seed = 1;
  for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++) {
    subject m = subject_open(&s, &a, AS_CSR, false);
    for (size_t i = 0; i < COUNT(widths); i++) {
      const uint64_t first = check_call(&m, (call_form){.columns = widths[i]});
      CHECK(i % 4 || check_call(&m, (call_form){.columns = widths[i]}) == first);
      for (weft_order order = WEFT_ROW_MAJOR; order <= WEFT_COLUMN_MAJOR; order++) {
        m.setting.vectors = random_below(&seed, 3) ? s.vectors : HOST;
        check_call(&m, (call_form){.op = (weft_op)random_below(&seed, 4),
                                   .vector_type = i == 3 ? WEFT_CF64 : s.type,
                                   .columns = widths[i],
                                   .gap = 1 + random_below(&seed, 4),
                                   .order = order,
                                   .separate = random_below(&seed, 2),
                                   .scalars_in_place = random_below(&seed, 2),
                                   .zero_alpha = !random_below(&seed, 6),
                                   .zero_beta = !random_below(&seed, 3),
                                   .off_by_a_part = !random_below(&seed, 3)});
      }
      m.setting.vectors = s.vectors;
    }
    subject_close(&m);
  }
  sample_free(&a);
}

CASE(several_columns_of_many_rows, ANY_BACKEND) {
  const setting s = suite_setting();
  sample a = sample_skewed(suite_size(700, 30000), suite_size(500, 20000), 1);
  subject m = subject_open(&s, &a, AS_CSR, false);
  check_call(&m, (call_form){.columns = 4});
  check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 5, .order = WEFT_COLUMN_MAJOR});
  subject_close(&m);
  sample_free(&a);
}

CASE(a_column_major_x_is_turned_only_for_a_scattered_matrix, CUDA_BACKENDS) {
  static const int64_t lengths[] = {9, 0, 80, 20};
  sample samples[] = {sample_stencil(150, 1, 1, 1), sample_of_lengths(40, 301, lengths, COUNT(lengths), 1)};
  setting s = suite_setting();
  for (int scattered = 0; scattered < 2; scattered++) {
    for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++) {
      const weft_product shape = {.columns = 2, .order = WEFT_COLUMN_MAJOR};
      subject m = subject_open(&s, &samples[scattered], AS_CSR, false);
      weft_matrix_facts facts = {0};
      CHECK_OK(weft_multiply_prepare(s.engine, m.matrix, &shape, &facts));
      CHECK((strstr(facts.encoding, "turned") != NULL) == scattered);
      check_call(&m, (call_form){.columns = 35, .order = WEFT_COLUMN_MAJOR, .gap = 1, .off_by_a_part = true});
      subject_close(&m);
    }
    sample_free(&samples[scattered]);
  }
}

/* [[1 1], [. 1]] times columns 0 and 1 of one array, into its columns 2 and 3. */
CASE(spmm_takes_columns_of_one_array_and_keeps_inf_to_its_rows, ANY_BACKEND) {
  const weft_csr csr = {
      .rows = 2, .cols = 2, .nnz = 3, .row_offsets = (int[]){0, 2, 3}, .columns = (int[]){0, 1, 1}};
  const double one = 1, zero = 0, infinity = __builtin_inf();
  double both[] = {infinity, 2, 9, 9, 1, 3, 9, 9};
  weft_engine *e = suite.engine;
  weft_matrix *a = NULL;
  CHECK_OK(weft_matrix_from_csr(e, &csr, NULL, &a));
  CHECK_OK(weft_spmm(e, WEFT_ROW_MAJOR, WEFT_OP_NONE, 0, &one, a, both, 4, &zero, both + 2, 4));
  CHECK_FAILS(weft_spmm(e, WEFT_ROW_MAJOR, WEFT_OP_NONE, 2, &one, a, both, 4, &zero, both + 1, 4),
              WEFT_ERROR_ARGUMENT, "x overlaps y");
  CHECK(both[1] == 2 && both[2] == 9);
  CHECK_OK(weft_spmm(e, WEFT_ROW_MAJOR, WEFT_OP_NONE, 2, &one, a, both, 4, &zero, both + 2, 4));
  CHECK(both[2] == infinity && both[3] == 5 && both[6] == 1 && both[7] == 3 && both[4] == 1 && both[5] == 3);
  weft_matrix_destroy(a);
}

static bool is_encoded_with(const subject *m, weft_order order, const char *words) {
  weft_matrix_facts facts = {0};
  CHECK_OK(weft_multiply_prepare(m->setting.engine, m->matrix, &(weft_product){.columns = 2, .order = order},
                                 &facts));
  return strstr(facts.encoding, words) != NULL;
}

CASE(wide_products_take_no_more_launches_and_once_prepared_no_memory, ANY_BACKEND) {
  static const int64_t widths[] = {41, 49, 64, 72, 100, 128, 257, 1000}, lengths[] = {3, 0, 9, 70, 1};
  sample a = sample_of_lengths(suite_size(6, 300), 30, lengths, COUNT(lengths), 1);
  setting s = suite_setting();
  for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++) {
    subject m = subject_open(&s, &a, AS_CSR, false);
    for (size_t i = 0; i < 2 * COUNT(widths); i++) {
      const weft_order order = i % 2 ? WEFT_COLUMN_MAJOR : WEFT_ROW_MAJOR;
      prepared_call c = call_new(&m, (call_form){.columns = widths[i / 2], .order = order});
      const int64_t launches = order == WEFT_COLUMN_MAJOR ? 4 : 1; /* X and Y may be turned, and Y back */
      CHECK_OK(weft_multiply_prepare(s.engine, m.matrix, &c.product, NULL));
      const emulator_counters before = suite_counts();
      CHECK_OK(weft_multiply(s.engine, m.matrix, &c.product));
      const emulator_counters after = suite_counts();
      CHECK(after.allocations == before.allocations && after.synchronizations == before.synchronizations);
      CHECK(suite.gpu != EMULATED_GPU || !before.launches || after.launches - before.launches <= launches);
      CHECK_OK(weft_engine_synchronize(s.engine));
      call_check(&m, &c);
      call_free(&c);
    }
    subject_close(&m);
  }
  sample_free(&a);
}

CASE(columns_whose_scratch_would_be_large_are_taken_a_few_at_a_time, CUDA_BACKENDS) {
  static const int64_t lengths[] = {900, 3};
  sample a = sample_of_lengths(100, 70000, lengths, COUNT(lengths), 1);
  setting s = suite_setting();
  s.type = WEFT_CF64;
  subject m = subject_open(&s, &a, AS_CSR, false);
  CHECK(is_encoded_with(&m, WEFT_COLUMN_MAJOR, "turned"));
  check_call(&m, (call_form){.columns = 33, .order = WEFT_COLUMN_MAJOR, .separate = true});
  subject_close(&m);
  sample_free(&a);
}

/* Runs of 1 to 16 rows with the same columns, enough to be stacked. In some, the last row differs in one
 * column in the middle. */
static sample sample_of_like_rows(void) {
  weft_engine_facts facts;
  CHECK_OK(weft_engine_get_facts(suite.engine, &facts));
  static const int64_t lengths[] = {5, 1, 40, 0, 2, 12, 7, 3, 33, 4, 9};
  sample a = {.cols = 60};
  uint64_t seed = 1;
  for (int64_t run = 0; a.nnz < 8000 * (int64_t)facts.device.multiprocessors; run++) {
    const int64_t height = run % 16 + 1, length = run == 4 ? 900 : lengths[run % COUNT(lengths)];
    for (int64_t nth = 0; nth < height; nth++, a.rows++) {
      uint64_t pattern = (uint64_t)run + 1;
      for (int64_t k = 0; k < length; k++) {
        const bool odd = run % 7 == 2 && nth == height - 1 && k == length / 2;
        sample_add(&a, a.rows, (random_below(&pattern, a.cols) + odd) % a.cols, random_number(&seed));
      }
    }
  }
  return a;
}

CASE(rows_with_the_same_columns_are_stacked, CUDA_BACKENDS) {
  static const int64_t widths[] = {2, 8, 7};
  sample a = sample_of_like_rows(), unlike = sample_stencil(9, 9, 1, 1);
  setting s = suite_setting();
  s.options.updatable = 1;
  for (s.type = WEFT_F32; s.type <= WEFT_CF64; s.type++) {
    subject m = subject_open(&s, &a, AS_CSR, false);
    CHECK(is_encoded_with(&m, WEFT_ROW_MAJOR, "stacked") &&
          is_encoded_with(&m, WEFT_COLUMN_MAJOR, "stacked"));
    subject_update(&m, 2);
    for (size_t i = 0; i < COUNT(widths); i++) {
      check_call(&m, (call_form){.columns = widths[i], .zero_beta = i % 2});
      check_call(&m, (call_form){.columns = widths[i], .order = WEFT_COLUMN_MAJOR, .separate = true});
    }
    if (s.type == WEFT_F32)
      for (size_t i = 0; i < COUNT(widths); i++)
        check_half_call(&m, (call_form){.columns = widths[i]}, WEFT_BF16);
    subject_close(&m);
  }
  s.type = WEFT_F64;
  subject m = subject_open(&s, &unlike, AS_CSR, false);
  CHECK(!is_encoded_with(&m, WEFT_ROW_MAJOR, "stacked"));
  subject_close(&m);
  sample_free(&unlike);
  sample_free(&a);
}

CASE(stacked_rows_can_stand_in_for_the_first_encoding, CUDA_BACKENDS) {
  sample a = sample_of_like_rows();
  setting s = suite_setting();
  s.options.drop_unused = 1;
  for (s.options.updatable = 0; s.options.updatable < 2; s.options.updatable++) {
    subject m = subject_open(&s, &a, AS_COO, false);
    CHECK(is_encoded_with(&m, WEFT_ROW_MAJOR, "stacked"));
    check_round_trip(&s, m.matrix, &m.given);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 3});
    subject_update(&m, 2);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 3});
    check_call(&m, (call_form){0});
    subject_close(&m);
  }
  sample_free(&a);
}
