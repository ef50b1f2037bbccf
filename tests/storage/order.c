/* The order of the input's entries: what is kept of it, where, and how it comes back. */
#include "base/memory.h"
#include "base/precision.h"
#include "rig.h"

void shuffle_entries(sample *a) {
  uint64_t seed = 1;
  for (int64_t k = a->nnz - 1; k > 0; k--) {
    sample_entry *other = &a->entries[random_below(&seed, k + 1)];
    const sample_entry own = a->entries[k];
    a->entries[k] = *other;
    *other = own;
  }
}

TEST(the_order_of_entries_is_kept_in_32_bits_unless_they_are_sorted) {
  sample a = sample_graph(150, 4, GENERAL);
  setting s = setting_with((weft_matrix_options){0});
  s.offset_type = s.column_type = WEFT_I64;
  s.index_base = 1;
  for (int64_t bytes = 0; bytes <= 8; bytes += 8, shuffle_entries(&a)) {
    subject m = subject_open(&s, &a, AS_COO, false);
    for (uint64_t seed = 1; seed <= 2; seed++) {
      CHECK(facts_of(&m).update_bytes == bytes * a.nnz);
      subject_update(&m, seed);
      check_round_trip(&s, m.matrix, &m.given);
    }
    subject_close(&m);
  }
  sample_free(&a);
}

static void check_indices(const subject *m, input_form form, weft_type type, place where) {
  const sample *a = &m->given;
  const bool compressed[2] = {form == AS_CSR, form == AS_CSC};
  const int64_t lines[2] = {a->rows, a->cols};
  buffer arrays[2];
  for (int axis = 0; axis < 2; axis++)
    arrays[axis] = buffer_new(
        where, NULL, (size_t)(compressed[axis] ? lines[axis] + 1 : a->nnz) * weft_type_size(type), 0);
  CHECK_OK(weft_matrix_get_indices(engine, m->matrix, type, arrays[0].data, arrays[1].data));
  for (int axis = 0; axis < 2; axis++) {
    buffer host = buffer_new(HOST, NULL, arrays[axis].bytes, 0);
    int64_t wrong = 0;
    buffer_copy(&host, &arrays[axis]);
    for (int64_t k = 0; k < a->nnz; k++) {
      const int64_t line = axis ? a->entries[k].column : a->entries[k].row;
      wrong += compressed[axis]
                   ? k < index_at(host.data, type, line) || k >= index_at(host.data, type, line + 1)
                   : index_at(host.data, type, k) != line;
    }
    CHECK(wrong == 0);
    buffer_free(&host);
    buffer_free(&arrays[axis]);
  }
}

/* A diagonal's CSC is in the order of CSR too. */
TEST(the_indices_come_back_as_they_were_given) {
  sample samples[3] = {sample_graph(70, 4, GENERAL), sample_skewed(40, 30, 1), {.rows = 3, .cols = 9}};
  shuffle_entries(&samples[1]);
  for (int64_t k = 0; k < 3; k++) sample_add(&samples[2], k, k, 1);
  for (int i = 0; i < 27; i++) {
    const input_form form = (input_form)(i / 3 % INPUT_FORMS);
    setting s = setting_with((weft_matrix_options){.drop_unused = 1, .transient = i / 9 == 2});
    s.index_base = i / 9 % 2;
    s.offset_type = s.column_type = i % 2 ? WEFT_I64 : WEFT_I32;
    s.arrays = HOST;
    check_context("case %d", i);
    subject m = subject_open(&s, &samples[i % 3], form, false);
    check_indices(&m, form, WEFT_I64, HOST);
    check_call(&m, BACKWARDS);
    check_indices(&m, form, WEFT_I32, engine_memory());
    subject_update(&m, 1);
    check_indices(&m, form, WEFT_I32, HOST);
    check_round_trip(&s, m.matrix, &m.given);
    subject_close(&m);
  }
  for (int i = 0; i < 3; i++) sample_free(&samples[i]);
}

TEST(a_bad_request_for_indices_is_refused) {
  sample a = {.rows = 2, .cols = 2};
  int32_t rows[3], columns[3];
  setting s = setting_with((weft_matrix_options){0});
  subject empty = subject_open(&s, &a, AS_COO, false);
  sample_add(&a, 1, 0, 1);
  subject plain = subject_open(&s, &a, AS_COO, false);
  s.options.updatable = 1;
  subject updatable = subject_open(&s, &a, AS_COO, false);
#define REFUSED(m, type, rows, words)                                                                        \
  CHECK_FAILS(weft_matrix_get_indices(engine, (m).matrix, type, rows, columns), WEFT_ERROR_ARGUMENT, words)
  REFUSED(empty, WEFT_I32, rows, "has no entries");
  REFUSED(updatable, WEFT_I32, rows, "is updatable");
  REFUSED(plain, WEFT_F32, rows, "type");
  REFUSED(plain, WEFT_I32, NULL, "rows is NULL");
  subject_close(&empty);
  subject_close(&plain);
  subject_close(&updatable);
  sample_free(&a);
}

TEST(a_backward_pass_moves_the_order_to_the_host_until_an_update) {
  sample a = sample_skewed(90, 70, 1);
  shuffle_entries(&a);
  for (int drops = 0; drops < 2; drops++) {
    const setting s = setting_with((weft_matrix_options){.drop_unused = drops});
    subject m = subject_open(&s, &a, AS_COO, false);
    check_call(&m, FORWARDS);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE});
    CHECK(facts_of(&m).host_bytes == 0);
    check_call(&m, BACKWARDS);
    CHECK(facts_of(&m).host_bytes == (drops && gpu != NO_GPU ? 8 * a.nnz : 0));
    subject_update(&m, 1);
    CHECK(facts_of(&m).host_bytes == 0);
    check_round_trip(&s, m.matrix, &m.given);
    subject_close(&m);
  }
  sample_free(&a);
}

/* Each step is tried with every allocation failing in turn. */
TEST(unsorted_rows_outlast_any_failure_to_drop_them_or_make_them_again) {
  sample a = sample_skewed(12, 9, 1);
  shuffle_entries(&a);
  setting s = setting_with((weft_matrix_options){0});
  subject kept = subject_open(&s, &a, AS_CSR, false);
  s.options.drop_unused = 1;
  subject m = subject_open(&s, &a, AS_CSR, false);
  const weft_product steps[] = {{.op = WEFT_OP_TRANSPOSE, .columns = 5}, {.op = WEFT_OP_NONE}};
  for (int i = 0; i < 2; i++)
    for (long nth = 1;; nth++) {
      memory_fail_at(nth);
      const weft_status status = weft_multiply_prepare(engine, m.matrix, &steps[i], NULL);
      if (memory_fail_at(0) > 0 || !CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory")) break;
    }
  CHECK(check_call(&m, (call_form){0}) == check_call(&kept, (call_form){0}));
  check_indices(&m, AS_CSR, WEFT_I32, HOST);
  subject_close(&m);
  subject_close(&kept);
  sample_free(&a);
}
