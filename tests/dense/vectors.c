#include "arrays.h"
#include "base/memory.h"

TEST(a_new_vector_is_zero_or_a_copy) {
  EACH_TYPE(type) {
    const scalar seven = scalar_of(type, 7 - 2 * I);
    array zeros = {.type = type, .size = 1000, .expected = test_allocate(1000, sizeof(number))};
    array one = {.type = type, .size = 1, .expected = vector_filled(1, rounded(type, 7 - 2 * I))};
    CHECK_OK(weft_vector_create(engine, type, 1000, NULL, &zeros.vector));
    CHECK_OK(weft_vector_create(engine, type, 1, &seven, &one.vector));
    CHECK(weft_vector_size(zeros.vector) == 1000 && weft_vector_type(zeros.vector) == type);
    array_finish(&zeros);
    array_finish(&one);
  }
}

TEST(elements_and_ranges_are_set_and_read) {
  EACH_TYPE(type) {
    array a = array_new(type, 10);
    scalar got = {0}, three[3];
    const scalar value = scalar_of(type, 100 + I);
    CHECK_OK(weft_vector_set(engine, a.vector, 9, &value));
    CHECK_OK(weft_vector_get(engine, a.vector, 4, &got));
    CHECK(number_of(type, got) == a.expected[4]);
    a.expected[9] = number_of(type, value);
    CHECK_OK(weft_vector_download(engine, a.vector, 7, 3, three));
    CHECK_OK(weft_vector_upload(engine, a.vector, 1, 3, three));
    for (int i = 0; i < 3; i++) a.expected[1 + i] = a.expected[7 + i];
    CHECK_OK(weft_vector_upload(engine, a.vector, 10, 0, NULL));
    array_finish(&a);
  }
}

TEST(ranges_and_arguments_are_checked) {
  array a = array_new(WEFT_F64, 10);
  double values[11] = {0};
  weft_vector *none = a.vector;
  CHECK_FAILS(weft_vector_get(engine, a.vector, 10, values), WEFT_ERROR_ARGUMENT, "index 10");
  CHECK_FAILS(weft_vector_set(engine, a.vector, -1, values), WEFT_ERROR_ARGUMENT, "index -1");
  CHECK_FAILS(weft_vector_upload(engine, a.vector, 0, 11, values), WEFT_ERROR_ARGUMENT, "vector of 10");
  CHECK_FAILS(weft_vector_upload(engine, a.vector, 2, INT64_MAX, values), WEFT_ERROR_ARGUMENT, "outside");
  CHECK_FAILS(weft_vector_download(engine, a.vector, 2, -1, values), WEFT_ERROR_ARGUMENT, "outside");
  CHECK_FAILS(weft_vector_download(engine, a.vector, 0, 1, NULL), WEFT_ERROR_ARGUMENT, "NULL");
  CHECK_FAILS(weft_vector_download(engine, NULL, 0, 1, values), WEFT_ERROR_ARGUMENT, "NULL");
  CHECK_FAILS(weft_vector_view(a.vector, 8, 3, &none), WEFT_ERROR_ARGUMENT, "outside");
  CHECK_FAILS(weft_vector_create(engine, WEFT_F32, -1, NULL, &none), WEFT_ERROR_ARGUMENT, "negative");
  CHECK_FAILS(weft_vector_create(engine, (weft_type)99, 1, NULL, &none), WEFT_ERROR_ARGUMENT, "weft_type");
  CHECK_FAILS(weft_vector_create(engine, WEFT_F64, INT64_MAX, NULL, &none), WEFT_ERROR_MEMORY, "elements");
  CHECK_FAILS(weft_vector_wrap(engine, WEFT_F64, 1, NULL, &none), WEFT_ERROR_ARGUMENT, "NULL");
  CHECK_FAILS(weft_vector_wrap(engine, WEFT_F64, 1, (char *)weft_vector_data(a.vector) + 4, &none),
              WEFT_ERROR_ARGUMENT, "aligned");
  CHECK(none == NULL && weft_vector_size(none) == 0 && weft_vector_data(none) == NULL);
  weft_vector_destroy(NULL);
  array_finish(&a);
}

TEST(a_view_outlives_its_vector_and_their_engine) {
  const int32_t values[] = {10, 11, 12, 13, 14}, changed = 99;
  weft_engine *maker = NULL;
  weft_vector *whole = NULL, *middle = NULL, *inner = NULL;
  int32_t got[2] = {0};
  CHECK_OK(weft_engine_create(engine_device, &maker));
  CHECK_OK(weft_vector_create(maker, WEFT_I32, 5, values, &whole));
  weft_engine_destroy(maker);
  CHECK_OK(weft_vector_view(whole, 1, 3, &middle));
  CHECK_OK(weft_vector_view(middle, 1, 2, &inner));
  CHECK_OK(weft_vector_set(engine, whole, 3, &changed));
  weft_vector_destroy(whole);
  weft_vector_destroy(middle);
  CHECK_OK(weft_vector_download(engine, inner, 0, 2, got));
  CHECK(got[0] == 12 && got[1] == 99);
  weft_vector_destroy(inner);
}

TEST(a_wrapper_shares_memory_and_never_frees_it) {
  array a = array_new(WEFT_F32, 4);
  weft_vector *wrapper = NULL;
  const float value = 50;
  CHECK_OK(weft_vector_wrap(engine, WEFT_F32, 2, (float *)weft_vector_data(a.vector) + 1, &wrapper));
  CHECK_OK(weft_vector_set(engine, wrapper, 1, &value));
  weft_vector_destroy(wrapper);
  a.expected[2] = value;
  array_finish(&a);
}

TEST(memory_of_the_wrong_device_is_refused) {
  NEEDS_CUDA();
  array a = array_new(WEFT_F64, 4);
  weft_engine *cpu = NULL;
  weft_vector *on_host = NULL, *none = NULL;
  double host[4] = {0};
  CHECK_OK(weft_engine_create("cpu", &cpu));
  CHECK_OK(weft_vector_wrap(cpu, WEFT_F64, 4, host, &on_host));
  CHECK_FAILS(weft_vector_wrap(engine, WEFT_F64, 4, host, &none), WEFT_ERROR_ARGUMENT, "cuda:0");
  CHECK_FAILS(weft_vector_wrap(cpu, WEFT_F64, 4, weft_vector_data(a.vector), &none), WEFT_ERROR_ARGUMENT,
              "device memory");
  CHECK_FAILS(weft_vector_get(cpu, a.vector, 0, host), WEFT_ERROR_ARGUMENT, "another device");
  CHECK_FAILS(weft_vector_get(cpu, on_host, 0, weft_vector_data(a.vector)), WEFT_ERROR_ARGUMENT,
              "device memory");
  CHECK_FAILS(weft_copy(engine, 4, on_host, 1, a.vector, 1), WEFT_ERROR_ARGUMENT, "x was made for another");
  weft_vector_destroy(on_host);
  weft_engine_destroy(cpu);
  array_finish(&a);
}

static weft_status make_and_search(void) {
  weft_engine *own = NULL;
  weft_vector *whole = NULL, *view = NULL;
  int64_t position = 0;
  weft_status status = weft_engine_create(engine_device, &own);
  if (status == WEFT_OK) status = weft_vector_create(own, WEFT_F64, 10, NULL, &whole);
  if (status == WEFT_OK) status = weft_vector_view(whole, 2, 5, &view);
  if (status == WEFT_OK) status = weft_argmax(own, WEFT_BY_VALUE, 5, view, 1, NULL, &position);
  weft_engine_destroy(own);
  weft_vector_destroy(whole);
  weft_vector_destroy(view);
  return status;
}

TEST(each_allocation_may_fail_without_a_leak) {
  const int64_t before = live_objects();
  long nth = 0;
  weft_status status;
  do {
    memory_fail_at(++nth);
    status = make_and_search();
    CHECK(status == (memory_fail_at(0) ? WEFT_OK : WEFT_ERROR_MEMORY));
    CHECK(live_objects() == before);
  } while (status != WEFT_OK && nth < 100);
  CHECK(nth > 4);
}
