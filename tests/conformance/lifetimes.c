/* Handles: any order of destruction, many threads, and allocations that fail. */
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "suite.h"

enum { THREADS = 3 };

static weft_engine *new_engine(void) {
  weft_engine *engine = NULL;
  CHECK_OK(weft_engine_create(suite.device, &engine));
  return engine;
}

static void multiply_on(weft_engine *engine, const operands *v) {
  if (CHECK_OK(operands_multiply(v, engine)) && CHECK_OK(weft_engine_synchronize(engine)))
    operands_check(v, NULL);
}

MATRIX_CASE(a_matrix_outlives_its_engine, ANY_BACKEND, 1) {
  setting own = *s;
  own.engine = new_engine();
  sample a = suite_sample();
  trial t = trial_open(&own, &a);
  const uint64_t first = trial_exercise(&t);
  weft_engine_destroy(own.engine);
  t.setting.engine = new_engine(); /* perhaps at the same address */
  CHECK(trial_exercise(&t) == first);
  weft_engine_destroy(t.setting.engine);
  trial_close(&t);
  sample_free(&a);
}

/* Two engines, each bound to two matrices. Whatever is left must go on working. */
static void destroy_in_order(const sample *a, int order) {
  setting s = suite_setting();
  weft_engine *engines[] = {new_engine(), s.engine = new_engine()};
  trial trials[] = {trial_open(&s, a), trial_open(&s, a)};
  operands v[] = {operands_random(&trials[0], 1), operands_random(&trials[1], 2)};
  int handles[] = {0, 1, 2, 3};
  for (int left = 4; left > 0; order /= left--) {
    for (int pair = 0; pair < 4; pair++)
      if (engines[pair / 2] && trials[pair % 2].matrix) multiply_on(engines[pair / 2], &v[pair % 2]);
    const int doomed = handles[order % left];
    handles[order % left] = handles[left - 1];
    if (doomed < 2) {
      weft_engine_destroy(engines[doomed]);
      engines[doomed] = NULL;
    } else {
      operands_free(&v[doomed - 2]);
      trial_close(&trials[doomed - 2]);
    }
  }
}

CASE(handles_are_destroyed_in_any_order, ANY_BACKEND) {
  sample a = sample_stencil(3, 2, 2, 1);
  for (int order = 0; order < 24; order++) destroy_in_order(&a, order);
  sample_free(&a);
}

typedef struct {
  const trial *shared;
  uint64_t expected;
} race;

static void *multiply_with_own_engine(void *argument) {
  const race *r = argument;
  trial mine = *r->shared;
  mine.setting.engine = new_engine();
  void *stream = suite.gpu == NO_GPU ? NULL : gpu_stream_new();
  CHECK_OK(weft_engine_set_stream(mine.setting.engine, stream));
  operands v = operands_random(&mine, 1);
  for (int64_t i = 0; i < suite_size(2, 8); i++) {
    CHECK_OK(operands_multiply(&v, mine.setting.engine));
    CHECK_OK(weft_engine_synchronize(mine.setting.engine));
    CHECK(operands_check(&v, NULL) == r->expected);
  }
  operands_free(&v);
  weft_engine_destroy(mine.setting.engine);
  if (stream) gpu_stream_free(stream);
  return NULL;
}

MATRIX_CASE(engines_share_a_matrix_at_once, ANY_BACKEND, 1) {
  sample a = suite_sample();
  trial t = trial_open(s, &a);
  operands v = operands_random(&t, 1);
  CHECK_OK(operands_multiply(&v, s->engine));
  CHECK_OK(weft_engine_synchronize(s->engine));
  race r = {&t, operands_check(&v, NULL)};
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_create(&threads[i], NULL, multiply_with_own_engine, &r));
  for (int i = 0; i < THREADS; i++) CHECK(!pthread_join(threads[i], NULL));
  operands_free(&v);
  trial_close(&t);
  sample_free(&a);
}

static pthread_barrier_t start;

static void *destroy_engine(void *engine) {
  pthread_barrier_wait(&start);
  weft_engine_destroy(engine);
  return NULL;
}

CASE(an_engine_and_its_matrices_are_destroyed_at_once, ANY_BACKEND) {
  pthread_barrier_init(&start, NULL, 2);
  for (int round = 0; round < 10; round++) {
    weft_engine *engine = new_engine();
    weft_matrix *matrices[8] = {0};
    pthread_t other;
    for (size_t i = 0; i < COUNT(matrices); i++)
      CHECK_OK(weft_matrix_from_csr(engine, &(weft_csr){.rows = 5}, NULL, &matrices[i]));
    CHECK(!pthread_create(&other, NULL, destroy_engine, engine));
    pthread_barrier_wait(&start);
    for (size_t i = 0; i < COUNT(matrices); i++) weft_matrix_destroy(matrices[i]);
    CHECK(!pthread_join(other, NULL));
  }
  pthread_barrier_destroy(&start);
}

static void *fail_in_another_way(void *unused) {
  CHECK_FAILS(weft_engine_synchronize(NULL), WEFT_ERROR_ARGUMENT, "engine is NULL");
  return unused;
}

CASE(each_thread_has_its_own_last_error, ANY_BACKEND) {
  pthread_t other;
  CHECK(weft_device_count(NULL) == WEFT_ERROR_ARGUMENT);
  CHECK(!pthread_create(&other, NULL, fail_in_another_way, NULL) && !pthread_join(other, NULL));
  CHECK(strcmp(weft_last_error(), "count is NULL") == 0);
}

/* Makes a matrix on the suite's engine, and multiplies it on a new one. */
static weft_status whole_life(const setting *s, const weft_csr *csr, const operands *v) {
  weft_status status = WEFT_OK;
  weft_engine *engine = NULL;
  weft_matrix *a = NULL;
  TRY_OR_DONE(weft_matrix_from_csr(s->engine, csr, &s->options, &a));
  TRY_OR_DONE(weft_engine_create(suite.device, &engine));
  TRY_OR_DONE(weft_spmv(engine, WEFT_OP_NONE, v->alpha.data, a, v->x.data, v->beta.data, v->y.data));
done:
  weft_matrix_destroy(a); /* which waits for the multiply */
  weft_engine_destroy(engine);
  return status;
}

/* LeakSanitizer finds what is left in host memory, and the emulator counts what is left on the device. */
static void fail_each_allocation(const setting *s, sample a) {
  trial t = trial_open(s, &a);
  csr_arrays arrays = csr_arrays_new(s, &a, s->arrays);
  operands v = operands_random(&t, 1);
  const int64_t objects = suite_counts().live_objects;
  long nth = 0;
  for (bool reached = true; reached;) {
    memory_fail_at(++nth);
    const weft_status status = whole_life(s, &arrays.csr, &v);
    reached = memory_fail_at(0) == 0;
    if (status == WEFT_OK) operands_check(&v, NULL); /* a back end may do without what it could not have */
    if (status != WEFT_OK) CHECK(reached && CHECK_FAILS(status, WEFT_ERROR_MEMORY, "memory"));
    CHECK(operands_untouched(&v));
    CHECK_THAT(suite_counts().live_objects == objects, "failing allocation %ld leaks on the device", nth);
  }
  CHECK(nth > 3);
  trial_exercise(&t);
  operands_free(&v);
  csr_arrays_free(&arrays);
  trial_close(&t);
  sample_free(&a);
}

MATRIX_CASE(each_allocation_fails_in_turn, ANY_BACKEND, 1) {
  static const int64_t lengths[] = {3, 0, 300, 9, 1};
  const bool is_double = s->type == WEFT_F64 || s->type == WEFT_CF64;
  fail_each_allocation(s, is_double ? sample_of_lengths(5, 50, lengths, COUNT(lengths), 1)
                                    : sample_stencil(33, 2, 2, 1));
}
