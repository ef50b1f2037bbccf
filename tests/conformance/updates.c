/* New values on the same pattern, and encodings that are made at first use. */
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "calls.h"
#include "suite.h"

static void check_updates(const setting *s, const sample *a, input_form form) {
  const call_form adjoint = {.op = WEFT_OP_ADJOINT}, wider = {.vector_type = WEFT_CF64};
  subject m = subject_open(s, a, form, false);
  check_call(&m, adjoint);
  subject_update(&m, 1);
  check_call(&m, wider);
  subject_update(&m, 2);
  check_call(&m, adjoint);
  check_call(&m, wider);
  subject fresh = subject_open(s, &m.given, form, false);
  CHECK(check_call(&m, (call_form){0}) == check_call(&fresh, (call_form){0}));
  subject_close(&fresh);
  subject_close(&m);
}

MATRIX_CASE(a_constant_stencil_becomes_variable, ANY_BACKEND, 1) {
  setting own = *s;
  sample a = sample_stencil(suite_size(4, 30), 3, 3, 1);
  for (own.options.updatable = 0; own.options.updatable < 2; own.options.updatable++)
    check_updates(&own, &a, AS_CSR);
  sample_free(&a);
}

/* A stencil backwards, and then entries anywhere, some of them twice. */
MATRIX_CASE(new_values_come_in_the_given_order, ANY_BACKEND, 1) {
  setting own = *s;
  sample stencil = sample_stencil(suite_size(4, 30), 3, 3, 1),
         a = {.rows = stencil.rows, .cols = stencil.cols};
  uint64_t seed = 1;
  for (const sample_entry *e = stencil.entries + stencil.nnz; e-- > stencil.entries;)
    sample_add(&a, e->row, e->column, e->value);
  sample_add_row(&a, 5, 70, &seed);
  for (own.options.updatable = 0; own.options.updatable < 2; own.options.updatable++)
    check_updates(&own, &a, (input_form)((s->type + own.options.updatable) % INPUT_FORMS));
  sample_free(&a);
  sample_free(&stencil);
}

CASE(new_values_reach_blocks_columns_and_other_engines, ANY_BACKEND) {
  setting s = suite_setting();
  sample a = sample_blocks(suite_size(12, 500), 3, 1);
  s.type = WEFT_F32;
  for (int updatable = 0; updatable < 2; updatable++) {
    const call_form columns = {.columns = 4, .op = WEFT_OP_TRANSPOSE, .vector_type = WEFT_F64};
    s.options.updatable = updatable;
    subject m = subject_open(&s, &a, AS_CSR, false), elsewhere = m;
    CHECK_OK(weft_engine_create(suite.device, &elsewhere.setting.engine));
    check_call(&elsewhere, columns);
    CHECK_FAILS(weft_matrix_update(s.engine, m.matrix, NULL), WEFT_ERROR_ARGUMENT, "values is NULL");
    subject_update(&m, 1);
    check_call(&elsewhere, columns);
    check_call(&elsewhere, (call_form){0});
    check_round_trip(&s, m.matrix, &m.given);
    weft_engine_destroy(elsewhere.setting.engine);
    subject_close(&m);
  }
  sample_free(&a);
}

CASE(a_float_matrix_is_not_stored_as_double, ANY_BACKEND) {
  setting s = suite_setting();
  sample a = sample_blocks(300, 1, 1);
  s.type = WEFT_F32;
  for (s.options.updatable = 0; s.options.updatable <= (suite.gpu != NO_GPU); s.options.updatable++) {
    subject m = subject_open(&s, &a, AS_CSR, false);
    weft_matrix_facts single = {0}, mixed = {0};
    CHECK_OK(weft_matrix_get_facts(m.matrix, &single));
    CHECK_OK(weft_multiply_prepare(s.engine, m.matrix, &(weft_product){.vector_type = WEFT_F64}, &mixed));
    CHECK(mixed.value_type == WEFT_F64 && mixed.bytes < single.bytes + a.nnz);
    subject_close(&m);
  }
  sample_free(&a);
}

CASE(a_subnormal_float_is_widened_exactly, ANY_BACKEND) {
  const weft_coo coo = {.rows = 1,
                        .cols = 1,
                        .nnz = 1,
                        .row_indices = (int[]){0},
                        .column_indices = (int[]){0},
                        .values = (float[]){-0x3p-149F},
                        .value_type = WEFT_F32};
  double one = 1, zero = 0, z = 0;
  weft_matrix *a = NULL;
  CHECK_OK(weft_matrix_from_coo(suite.engine, &coo, NULL, &a));
  CHECK_OK(weft_multiply(
      suite.engine, a,
      &(weft_product){.vector_type = WEFT_F64, .alpha = &one, .beta = &zero, .x = &one, .z = &z}));
  CHECK(z == -0x3p-149);
  weft_matrix_destroy(a);
}

/* The values stay the old ones until the last allocation has succeeded. */
CASE(a_failed_update_or_first_use_loses_nothing, ANY_BACKEND) {
  const setting s = suite_setting();
  const call_form form = {.op = WEFT_OP_TRANSPOSE, .columns = 2};
  sample a = sample_stencil(3, 2, 1, 1);
  const int64_t objects = suite_counts().live_objects;
  subject m = subject_open(&s, &a, AS_CSC, false), next = subject_open(&s, &a, AS_CSC, false);
  subject_update(&next, 1);
  buffer values = subject_values(&next);
  for (int update = 0; update < 2; update++)
    for (long nth = 1;; nth++) {
      memory_fail_at(nth);
      const weft_status status =
          update ? weft_matrix_update(s.engine, m.matrix, values.data)
                 : weft_multiply_prepare(s.engine, m.matrix,
                                         &(weft_product){.op = form.op, .columns = form.columns}, NULL);
      memory_fail_at(0);
      if (status == WEFT_OK || !CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory")) break;
      check_call(&m, update ? form : (call_form){0});
    }
  memcpy(m.given.entries, next.given.entries, (size_t)a.nnz * sizeof *a.entries);
  check_call(&m, form);
  buffer_free(&values);
  subject_close(&next);
  subject_close(&m);
  CHECK(suite_counts().live_objects == objects);
  sample_free(&a);
}

typedef struct {
  subject m;
  pthread_barrier_t *start;
  uint64_t digest;
} racer;

static void *race_on_own_stream(void *argument) {
  racer *r = argument;
  void *stream = suite.gpu == NO_GPU ? NULL : gpu_stream_new();
  CHECK_OK(weft_engine_create(suite.device, &r->m.setting.engine));
  CHECK_OK(weft_engine_set_stream(r->m.setting.engine, stream));
  pthread_barrier_wait(r->start);
  for (int64_t i = 0; i < suite_size(3, 12); i++)
    r->digest =
        3 * r->digest + check_call(&r->m, (call_form){.op = i % 3 == 1 ? WEFT_OP_NONE : WEFT_OP_TRANSPOSE,
                                                      .columns = i % 3 + i % 3 / 2});
  weft_engine_destroy(r->m.setting.engine);
  if (stream) gpu_stream_free(stream);
  return NULL;
}

MATRIX_CASE(two_threads_on_two_streams_ask_for_the_transpose_at_once, ANY_BACKEND, 1) {
  sample a = suite_sample();
  subject m = subject_open(s, &a, AS_CSR, false);
  pthread_barrier_t start;
  pthread_t other;
  racer racers[] = {{m, &start, 0}, {m, &start, 0}};
  pthread_barrier_init(&start, NULL, 2);
  if (CHECK(!pthread_create(&other, NULL, race_on_own_stream, &racers[0]))) {
    race_on_own_stream(&racers[1]);
    CHECK(!pthread_join(other, NULL) && racers[0].digest == racers[1].digest);
  }
  pthread_barrier_destroy(&start);
  subject_close(&m);
  sample_free(&a);
}
