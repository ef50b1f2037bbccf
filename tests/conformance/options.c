/* Matrices that sum their duplicates, and transient ones. */
#include <stdlib.h>

#include "calls.h"
#include "emulator/emulator.h"
#include "suite.h"

static void give_whole_numbers(sample *a, int offset) {
  for (int64_t k = 0; k < a->nnz; k++)
    a->entries[k].value = (double)((k + offset) % 11) + (double)(k % 3) * I;
}

/* What a matrix with these entries is, in the order of CSR. The sums are exact. */
static sample summed(const sample *a, weft_symmetry symmetry) {
  sample sums = {.rows = a->rows, .cols = a->cols};
  number *dense = vector_filled(a->rows * a->cols, 0), *counts = vector_filled(a->rows * a->cols, 0);
  for (const sample_entry *e = a->entries; e < a->entries + a->nnz; e++)
    for (int mirrored = 0; mirrored <= (symmetry && e->row != e->column); mirrored++) {
      const int64_t at = mirrored ? e->column * a->cols + e->row : e->row * a->cols + e->column;
      dense[at] += mirrored ? conj(e->value) : e->value;
      counts[at] += 1;
    }
  for (int64_t at = 0; at < a->rows * a->cols; at++)
    if (creal(counts[at]) > 0) sample_add(&sums, at / a->cols, at % a->cols, dense[at]);
  free(dense);
  free(counts);
  return sums;
}

static void check_sums(const subject *m) {
  subject plain = {m->setting, summed(&m->given, m->setting.options.symmetry), m->matrix};
  weft_matrix_facts facts = {0};
  plain.setting.options.symmetry = WEFT_SYMMETRY_GENERAL;
  CHECK_OK(weft_matrix_get_facts(m->matrix, &facts));
  CHECK(facts.nnz == plain.given.nnz);
  check_call(&plain, (call_form){0});
  check_call(&plain, (call_form){.op = WEFT_OP_ADJOINT, .vector_type = WEFT_CF64});
  check_call(&plain, (call_form){.columns = 3});
  sample_free(&plain.given);
}

/* The lower triangles of overlapping elements, one element after another. */
MATRIX_CASE(duplicates_are_summed_when_made_and_at_each_update, ANY_BACKEND, 1) {
  setting own = *s;
  const int64_t elements = suite_size(20, 300);
  sample a = {.rows = elements + 3, .cols = elements + 3};
  for (int64_t element = 0; element < elements; element++)
    for (int i = 0; i < 4; i++)
      for (int j = 0; j <= i; j++) sample_add(&a, element + i, element + j, 0);
  give_whole_numbers(&a, 0);
  own.options.sum_duplicates = 1;
  own.options.symmetry = s->type % 2 ? WEFT_SYMMETRY_HERMITIAN : WEFT_SYMMETRY_GENERAL;
  for (own.options.updatable = 0; own.options.updatable < 2; own.options.updatable++) {
    subject m = subject_open(&own, &a, (input_form)((s->type + own.options.updatable) % INPUT_FORMS), false);
    for (int round = 1; round <= 2 && m.matrix; round++) {
      check_sums(&m);
      give_whole_numbers(&m.given, round);
      buffer values = subject_values(&m);
      CHECK_OK(weft_matrix_update(s->engine, m.matrix, values.data));
      CHECK_OK(weft_engine_synchronize(s->engine));
      buffer_free(&values);
    }
    check_sums(&m);
    subject_close(&m);
  }
  sample_free(&a);
}

CASE(a_transient_matrix_takes_every_call, ANY_BACKEND) {
  setting s = suite_setting();
  sample a = sample_skewed(suite_size(300, 20000), 500, 1);
  s.options = (weft_matrix_options){.transient = 1};
  csr_arrays arrays = csr_arrays_new(&s, &a, suite.gpu == NO_GPU ? HOST : DEVICE);
  for (s.options.unchecked = 0; s.options.unchecked < 2; s.options.unchecked++) {
    subject m = {s, a, NULL};
    weft_matrix_facts facts = {0};
    CHECK_OK(weft_matrix_from_csr(s.engine, &arrays.csr, &s.options, &m.matrix));
    CHECK_OK(weft_matrix_get_facts(m.matrix, &facts));
    CHECK(suite.gpu == NO_GPU || (facts.layout == WEFT_LAYOUT_CSR && facts.bytes == 0));
    check_call(&m, (call_form){0});
    check_call(&m, (call_form){.op = WEFT_OP_TRANSPOSE, .columns = 2});
    check_round_trip(&s, m.matrix, &a);
    if (s.options.unchecked) { /* after an update it has arrays of its own */
      subject_update(&m, 1);
      csr_arrays_free(&arrays);
      check_call(&m, (call_form){0});
    }
    weft_matrix_destroy(m.matrix);
  }
  sample_free(&a);
}

CASE(only_a_transient_matrix_goes_unchecked, ANY_BACKEND) {
  const weft_csr csr = {1, 2, 1, (int32_t[]){0, 1}, (int32_t[]){2}, .values = NULL};
  weft_matrix *matrix = NULL;
  CHECK_FAILS(weft_matrix_from_csr(suite.engine, &csr, &(weft_matrix_options){.unchecked = 1}, &matrix),
              WEFT_ERROR_ARGUMENT, "transient");
  CHECK_FAILS(weft_matrix_from_csr(suite.engine, &csr, &(weft_matrix_options){.transient = 1}, &matrix),
              WEFT_ERROR_ARGUMENT, "columns[0]");
}

CASE(an_unchecked_matrix_neither_waits_nor_allocates, ANY_BACKEND) {
  if (suite.gpu != EMULATED_GPU) SKIP("needs the emulator");
  const emulator_counters *now = emulator_find();
  setting s = suite_setting();
  sample a = sample_skewed(300, 500, 1);
  s.vectors = DEVICE;
  csr_arrays arrays = csr_arrays_new(&s, &a, DEVICE);
  trial t = trial_open(&s, &a), brief = t;
  operands v = operands_random(&brief, 1);
  for (int warm = 0; warm < 2; warm++) {
    const emulator_counters before = *now;
    CHECK_OK(weft_matrix_from_csr(s.engine, &arrays.csr,
                                  &(weft_matrix_options){.transient = 1, .unchecked = 1}, &brief.matrix));
    CHECK_OK(operands_multiply(&v, s.engine));
    weft_matrix_destroy(brief.matrix);
    CHECK(!warm ||
          (now->synchronizations == before.synchronizations && now->allocations == before.allocations));
    CHECK_OK(weft_engine_synchronize(s.engine));
    operands_check(&v, NULL);
  }
  operands_free(&v);
  trial_close(&t);
  csr_arrays_free(&arrays);
  sample_free(&a);
}
