/* Encodings that are shared with the transpose, or dropped. */
#include <pthread.h>

#include "base/memory.h"
#include "emulator/emulator.h"
#include "rig.h"

weft_matrix_facts facts_of(const subject *m) {
  weft_matrix_facts facts = {0};
  CHECK_OK(weft_matrix_get_facts(m->matrix, &facts));
  return facts;
}

sample sample_graph(int64_t nodes, int degree, sample_symmetry symmetry) {
  sample a = {.rows = nodes, .cols = nodes};
  for (int64_t row = 0; row < nodes; row++)
    for (int64_t column = 0; column < nodes; column++) {
      uint64_t seed = (uint64_t)(row < column ? row * nodes + column : column * nodes + row);
      const int weight = row % 97 == 0 || column % 97 == 0 ? 10 : 1;
      if (row % 31 != 5 && column % 31 != 5 && random_below(&seed, nodes) < (int64_t)degree * weight)
        sample_add(&a, row, column, 0);
    }
  sample_draw_values(&a, 0, symmetry);
  return a;
}

/* Whether the transposed product takes no bytes beyond the plain one's. */
static bool shares(const subject *m, call_form form) {
  check_call(m, form);
  const int64_t before = facts_of(m).total_bytes;
  form.op = WEFT_OP_TRANSPOSE;
  check_call(m, form);
  return facts_of(m).total_bytes == before;
}

static void update_as_given(const subject *m) {
  buffer values = subject_values(m);
  CHECK_OK(weft_matrix_update(engine, m->matrix, values.data));
  CHECK_OK(weft_engine_synchronize(engine));
  buffer_free(&values);
}

TEST(a_symmetric_matrix_is_its_own_transpose_until_an_update) {
  sample a = sample_graph(150, 4, SYMMETRIC);
  EACH_PRECISION(type) {
    setting s = setting_with((weft_matrix_options){.drop_unused = type % 2});
    s.type = type;
    subject m = subject_open(&s, &a, (input_form)(type % INPUT_FORMS), false);
    CHECK(shares(&m, FORWARDS) && shares(&m, (call_form){0}));
    check_call(&m, (call_form){.op = WEFT_OP_ADJOINT});
    const int64_t bytes = facts_of(&m).total_bytes;
    subject_update(&m, 1);
    CHECK(facts_of(&m).total_bytes > bytes * 3 / 2);
    check_call(&m, BACKWARDS);
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE});
    sample_draw_values(&m.given, 0, SYMMETRIC);
    update_as_given(&m);
    CHECK(facts_of(&m).total_bytes == bytes);
    check_call(&m, BACKWARDS);
    subject_close(&m);
  }
  sample_free(&a);
}

TEST(the_least_difference_is_no_symmetry) {
  const struct {
    bool same;
    int count;
    sample_entry entries[4];
  } cases[] = {{true, 4, {{0, 2, 1}, {0, 2, 3}, {2, 0, 1}, {2, 0, 3}}},
               {false, 4, {{0, 2, 1}, {0, 2, 3}, {2, 0, 3}, {2, 0, 1}}},
               {false, 3, {{0, 2, 1}, {0, 2, 1}, {2, 0, 1}}},
               {false, 3, {{0, 1, 1}, {1, 2, 1}, {2, 0, 1}}},
               {false, 2, {{0, 1, 0.0}, {1, 0, -0.0}}},
               {false, 2, {{0, 1, 1}, {1, 0, 1 + 0x1p-52}}},
               {false, 2, {{0, 1, 1 + I}, {1, 0, 1 - I}}},
               {false, 2, {{1, 1, 1}, {2, 0, 0}}}};
  setting s = setting_with((weft_matrix_options){0});
  s.type = WEFT_CF64;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const sample a = {3, 3, cases[i].count, cases[i].count, (sample_entry *)cases[i].entries};
    subject m = subject_open(&s, &a, AS_CSR, false);
    CHECK_THAT(shares(&m, FORWARDS) == cases[i].same, "case %zu", i);
    subject_close(&m);
  }
  sample a = sample_graph(150, 4, SYMMETRIC);
  a.entries[a.nnz - 2].value = 7;
  subject m = subject_open(&s, &a, AS_CSR, false);
  CHECK(!shares(&m, FORWARDS));
  subject_close(&m);
  sample_free(&a);
}

TEST(an_updatable_matrix_keeps_its_transpose_apart) {
  sample a = sample_graph(60, 4, SYMMETRIC);
  const setting s = setting_with((weft_matrix_options){.updatable = 1});
  subject m = subject_open(&s, &a, AS_CSR, false);
  CHECK(!shares(&m, FORWARDS));
  subject_update(&m, 1);
  check_call(&m, BACKWARDS);
  subject_close(&m);
  sample_free(&a);
}

/* Whatever took the original's place, each call gives the bits that it would have given. */
TEST(dropping_changes_no_result) {
  const call_form forms[] = {FORWARDS,
                             {.op = WEFT_OP_ADJOINT, .columns = 2, .order = WEFT_COLUMN_MAJOR},
                             {.op = WEFT_OP_TRANSPOSE},
                             {.vector_type = WEFT_CF64},
                             {0}};
  enum { FORMS = sizeof forms / sizeof *forms };
  sample sorted = sample_graph(120, 4, GENERAL), unsorted = sample_skewed(90, 70, 1);
  for (int i = 0; i < 15; i++) {
    setting s = setting_with((weft_matrix_options){.updatable = i / 3 % 2});
    s.type = WEFT_CF32;
    const sample *a = i < 6 || i == 6 + i % 2 * 3 ? &sorted : &unsorted;
    const input_form form = i < 7 || i >= 11 ? AS_CSR : AS_COO;
    subject kept = subject_open(&s, a, form, false);
    s.options.drop_unused = 1;
    subject m = subject_open(&s, a, form, false);
    check_context("case %d", i);
    for (int k = 0; k < FORMS; k++) {
      CHECK(check_call(&m, forms[(i % 3 + k) % FORMS]) == check_call(&kept, forms[(i % 3 + k) % FORMS]));
      if (k > 0) continue;
      const weft_matrix_facts first = facts_of(&kept);
      const int64_t order_bytes = a == &unsorted && form == AS_CSR ? 4 * (a->nnz + a->rows + 1) : 0;
      CHECK((facts_of(&m).total_bytes <= first.total_bytes - first.bytes + order_bytes) ==
            !(order_bytes && s.options.updatable));
      check_round_trip(&s, m.matrix, &m.given);
      subject_update(&m, 4);
      subject_update(&kept, 4);
    }
    subject_close(&m);
    subject_close(&kept);
  }
  sample_free(&sorted);
  sample_free(&unsorted);
}

TEST(an_original_that_was_used_stays) {
  sample a = sample_graph(60, 4, GENERAL);
  const setting s = setting_with((weft_matrix_options){.drop_unused = 1});
  subject m = subject_open(&s, &a, AS_CSR, false);
  weft_matrix_facts several;
  CHECK(facts_of(&m).total_bytes == facts_of(&m).bytes);
  check_call(&m, (call_form){0});
  CHECK_OK(weft_multiply_prepare(engine, m.matrix, &(weft_product){.columns = 5}, &several));
  CHECK(facts_of(&m).total_bytes == facts_of(&m).bytes + several.bytes);
  subject_close(&m);
  sample_free(&a);
}

static int64_t live_bytes(void) { return gpu == EMULATED_GPU ? emulator_find()->live_bytes : 0; }

/* The widths are those of its layers, which the backward pass takes in reverse. */
static void check_pass(const sample *a, input_form form, const int64_t widths[2], double most) {
  const setting s = setting_with((weft_matrix_options){.drop_unused = 1});
  const int64_t before = live_bytes();
  const double csr = 8 * (double)a->nnz + 4 * (double)(a->rows + 1);
  subject m = subject_open(&s, a, form, false);
  for (int i = 0; i < 4; i++)
    check_call(&m, (call_form){.columns = widths[i < 2 ? i : 3 - i],
                               .op = i < 2 ? WEFT_OP_NONE : WEFT_OP_TRANSPOSE});
  const double told = (double)facts_of(&m).total_bytes / csr, taken = (double)(live_bytes() - before) / csr;
  const bool counts_scratch = widths[0] + widths[1] <= 2 * FORWARDS.columns;
  CHECK_THAT(told <= most && (taken <= most || !counts_scratch) && (gpu != EMULATED_GPU || told <= taken),
             "%.2f times its CSR, and %.2f with scratch", told, taken);
  subject_close(&m);
}

TEST(a_forward_and_a_backward_pass_stay_within_their_bytes) {
  const int64_t widths[][2] = {{5, 5}, {5, 33}, {33, 5}};
  for (sample_symmetry symmetry = GENERAL; symmetry <= SYMMETRIC; symmetry++) {
    const double most = symmetry ? 1.3 : 2.3;
    sample a = sample_graph(2000, 20, symmetry);
    for (int i = 0; i < 3; i++) check_pass(&a, AS_CSR, widths[i], most);
    check_pass(&a, AS_COO, widths[0], most);
    shuffle_entries(&a);
    for (input_form form = AS_CSR; form < INPUT_FORMS && gpu != NO_GPU; form++)
      check_pass(&a, form, widths[form], most);
    sample_free(&a);
  }
}

TEST(a_transient_matrix_needs_no_encoding_for_row_major_columns) {
  NEEDS_CUDA();
  sample a = sample_skewed(90, 70, 1);
  setting s = setting_with((weft_matrix_options){.transient = 1});
  s.arrays = DEVICE;
  csr_arrays arrays = csr_arrays_new(&s, &a, DEVICE);
  subject m = {.setting = s, .given = a};
  CHECK_OK(weft_matrix_from_csr(engine, &arrays.csr, &s.options, &m.matrix));
  check_call(&m, (call_form){.columns = 5});
  check_call(&m, (call_form){.columns = 100});
  CHECK(facts_of(&m).total_bytes == 0);
  weft_matrix_destroy(m.matrix);
  csr_arrays_free(&arrays);
  sample_free(&a);
}

TEST(a_failure_to_derive_or_update_leaves_the_matrix_whole) {
  for (sample_symmetry symmetry = GENERAL; symmetry <= SYMMETRIC; symmetry++) {
    sample a = sample_graph(12, 3, symmetry);
    const setting s = setting_with((weft_matrix_options){.drop_unused = 1});
    subject m = subject_open(&s, &a, AS_CSR, false);
    buffer values = subject_values(&m);
    for (int updates = 0; updates < 2; updates++)
      for (long nth = 1;; nth++) {
        memory_fail_at(nth);
        const weft_status status =
            updates ? weft_matrix_update(engine, m.matrix, values.data)
                    : weft_multiply_prepare(engine, m.matrix,
                                            &(weft_product){.op = WEFT_OP_TRANSPOSE, .columns = 5}, NULL);
        if (memory_fail_at(0) > 0 || !CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory")) break;
      }
    check_call(&m, BACKWARDS);
    check_round_trip(&s, m.matrix, &m.given);
    buffer_free(&values);
    subject_close(&m);
    sample_free(&a);
  }
}

typedef struct {
  subject m;
  int task;
} errand;

static void *run_errand(void *argument) {
  errand *e = argument;
  if (!CHECK_OK(weft_engine_create(engine_device, &e->m.setting.engine))) return NULL;
  if (e->task == 3)
    check_round_trip(&e->m.setting, e->m.matrix, &e->m.given);
  else
    check_call(&e->m, e->task == 0 ? FORWARDS : e->task == 1 ? BACKWARDS : (call_form){0});
  weft_engine_destroy(e->m.setting.engine);
  return NULL;
}

TEST(threads_may_race_for_the_original) {
  enum { THREADS = 4 };
  sample a = sample_graph(100, 4, SYMMETRIC);
  const setting s = setting_with((weft_matrix_options){.drop_unused = 1});
  for (int round = 0; round < 2 * THREADS; round++) {
    subject m = subject_open(&s, &a, AS_CSR, false);
    pthread_t threads[THREADS];
    errand errands[THREADS];
    for (int i = 0; i < THREADS; i++) {
      errands[i] = (errand){m, (i + round) % THREADS};
      CHECK(pthread_create(&threads[i], NULL, run_errand, &errands[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    subject_close(&m);
  }
  sample_free(&a);
}
