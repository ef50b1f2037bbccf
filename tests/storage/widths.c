/* On a GPU, a narrow X comes to read the entries that a wide one does. */
#include <pthread.h>
#include <string.h>

#include "cuda_calls.h"
#include "rig.h"

#define WIDE ((call_form){.columns = 33})

static bool reads_plain_csr(const subject *m, weft_order order) {
  weft_matrix_facts facts = {0};
  CHECK_OK(weft_multiply_prepare(engine, m->matrix, &(weft_product){.columns = 2, .order = order}, &facts));
  return strstr(facts.encoding, "read from plain CSR");
}

/* Rows are empty, whole, and in few and many pieces. */
static sample sample_of_pieces(void) {
  static const int64_t lengths[] = {3, 0, 32, 33, 1, 70, 9, 0, 17};
  sample a = sample_of_lengths(120, 400, lengths, sizeof lengths / sizeof *lengths, 1);
  uint64_t seed = 1;
  sample_add_row(&a, a.rows++, 900, &seed);
  return a;
}

/* Enough rows have the same columns to be stacked. */
static sample sample_of_stacks(void) {
  weft_engine_facts facts;
  CHECK_OK(weft_engine_get_facts(engine, &facts));
  sample a = {.cols = 50};
  uint64_t seed = 1;
  for (; a.nnz < 8000 * (int64_t)facts.device.multiprocessors; a.rows++)
    for (int64_t k = a.rows / 4 % 7 * 7; k < a.cols; k++) sample_add(&a, a.rows, k, random_number(&seed));
  return a;
}

static void compare_with_slices(const sample *a, weft_type type, bool wide_first, bool updatable) {
  static const call_form forms[] = {{.columns = 2},
                                    {.columns = 8, .zero_beta = true},
                                    {.columns = 23, .gap = 1, .off_by_a_part = true},
                                    {.columns = 4, .zero_alpha = true},
                                    {.columns = 6, .order = WEFT_COLUMN_MAJOR, .separate = true}};
  setting s = setting_with((weft_matrix_options){.updatable = updatable});
  s.type = type;
  subject slices = subject_open(&s, a, AS_COO, false);
  s.options.drop_unused = 1;
  subject m = subject_open(&s, a, AS_COO, false);
  if (!wide_first) check_call(&m, FORWARDS);
  CHECK(check_call(&m, WIDE) == check_call(&slices, WIDE));
  for (uint64_t seed = 1; seed <= 2; seed++) {
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
      CHECK(check_call(&m, forms[i]) == check_call(&slices, forms[i]));
      CHECK(reads_plain_csr(&m, forms[i].order) && !reads_plain_csr(&slices, forms[i].order));
      if (type == WEFT_F32 && i < 3) check_half_call(&m, forms[i], i % 2 ? WEFT_F16 : WEFT_BF16);
    }
    check_round_trip(&s, m.matrix, &m.given);
    subject_update(&m, seed);
    subject_update(&slices, seed);
  }
  subject_close(&m);
  subject_close(&slices);
}

TEST(pieces_in_plain_csr_give_the_bits_of_slices) {
  NEEDS_CUDA();
  sample a = sample_of_pieces(), stacks = sample_of_stacks();
  EACH_PRECISION(type) compare_with_slices(&a, type, type % 2, type > WEFT_F64);
  compare_with_slices(&stacks, WEFT_F64, false, true);
  sample_free(&a);
  sample_free(&stacks);
}

TEST(slices_that_take_too_much_are_given_up) {
  NEEDS_CUDA();
  int64_t lengths[300] = {32};
  for (int i = 1; i < 300; i++) lengths[i] = 1;
  sample uneven = sample_of_lengths(6000, 500, lengths, 300, 1), even = sample_graph(1000, 12, GENERAL);
  const setting s = setting_with((weft_matrix_options){.drop_unused = 1});
  subject padded = subject_open(&s, &uneven, AS_CSR, false), m = subject_open(&s, &even, AS_CSR, false);
  CHECK(reads_plain_csr(&padded, WEFT_ROW_MAJOR));
  check_call(&padded, FORWARDS);
  CHECK(!reads_plain_csr(&m, WEFT_ROW_MAJOR));
  CHECK(reads_plain_csr(&m, WEFT_COLUMN_MAJOR) && reads_plain_csr(&m, WEFT_ROW_MAJOR));
  CHECK(facts_of(&m).total_bytes < 9 * even.nnz + 4 * even.rows);
  subject_close(&padded);
  subject_close(&m);
  sample_free(&uneven);
  sample_free(&even);
}

/* A graph from before keeps the slices. One from after keeps the plain CSR, and needs no new preparing. */
TEST(a_graph_keeps_the_entries_that_it_reads) {
  NEEDS_CUDA();
  sample a = sample_graph(300, 9, GENERAL);
  cuda_enter();
  CUstream stream = gpu_stream_new();
  for (int wide_first = 0; wide_first < 2; wide_first++) {
    setting s = setting_with((weft_matrix_options){.drop_unused = 1});
    CHECK_OK(weft_engine_create(engine_device, &s.engine));
    CHECK_OK(weft_engine_set_stream(s.engine, stream));
    subject m = subject_open(&s, &a, AS_CSR, false);
    prepared_call call = call_new(&m, FORWARDS);
    CHECK_OK(weft_multiply_prepare(s.engine, m.matrix, &call.product, NULL));
    if (wide_first) CHECK(reads_plain_csr(&m, WEFT_COLUMN_MAJOR));
    CUDA(StreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CHECK_OK(weft_multiply(s.engine, m.matrix, &call.product));
    CUgraphExec graph = cuda_end_capture(stream);
    check_call(&m, WIDE);
    CHECK(reads_plain_csr(&m, WEFT_ROW_MAJOR) == wide_first);
    weft_matrix_destroy(m.matrix);
    m.matrix = NULL;
    CUDA(GraphLaunch, graph, stream);
    CUDA(StreamSynchronize, stream);
    call_check(&m, &call);
    CUDA(GraphExecDestroy, graph);
    call_free(&call);
    subject_close(&m);
    weft_engine_destroy(s.engine);
  }
  gpu_stream_free(stream);
  cuda_leave();
  sample_free(&a);
}

typedef struct {
  subject m;
  _Atomic int *products;
  _Atomic bool *stops;
} errand;

static void *multiply_narrow(void *argument) {
  errand *e = argument;
  CHECK_OK(weft_engine_create(engine_device, &e->m.setting.engine));
  const uint64_t first = check_call(&e->m, FORWARDS);
  for (bool is_last = false; !is_last; ++*e->products) {
    is_last = *e->stops;
    CHECK(check_call(&e->m, FORWARDS) == first);
  }
  weft_engine_destroy(e->m.setting.engine);
  return NULL;
}

TEST(threads_may_multiply_while_the_slices_go) {
  NEEDS_CUDA();
  enum { THREADS = 3, ROUNDS = 5 };
  sample a = sample_graph(300, 9, GENERAL);
  const setting s = setting_with((weft_matrix_options){.drop_unused = 1});
  for (int round = 0; round < ROUNDS; round++) {
    subject m = subject_open(&s, &a, AS_CSR, false);
    _Atomic int products = 0;
    _Atomic bool stops = false;
    pthread_t threads[THREADS];
    errand errands[THREADS];
    for (int i = 0; i < THREADS; i++) {
      errands[i] = (errand){m, &products, &stops};
      CHECK(pthread_create(&threads[i], NULL, multiply_narrow, &errands[i]) == 0);
    }
    while (products < THREADS) sched_yield();
    check_call(&m, WIDE);
    stops = true;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    CHECK(reads_plain_csr(&m, WEFT_ROW_MAJOR));
    subject_close(&m);
  }
  sample_free(&a);
}
