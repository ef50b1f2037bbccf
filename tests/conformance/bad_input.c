/* Bad input gets a status and a message that names the place; y is untouched and the engine still works. */
#include <stdio.h>

#include "suite.h"

static void check_engine_still_works(const setting *s) {
  sample a = sample_stencil(3, 2, 2, 1);
  trial_run(s, &a);
  sample_free(&a);
}

static void check_refused(const setting *s, const weft_csr *csr, weft_status status, const char *words) {
  weft_matrix *matrix = (weft_matrix *)&matrix;
  CHECK_FAILS(weft_matrix_from_csr(s->engine, csr, &s->options, &matrix), status, words);
  CHECK(matrix == NULL);
}

static void set_index(const buffer *indices, weft_type type, int64_t position, int64_t value) {
  const size_t size = weft_type_size(type);
  const buffer element = {(char *)indices->data + (size_t)position * size, size, indices->where, NULL};
  int32_t narrow = (int32_t)value;
  buffer_copy(&element, &(buffer){.data = type == WEFT_I64 ? (void *)&value : &narrow, .bytes = size});
}

/* 700 x 50, with three entries a row. */
static csr_arrays good_arrays(const setting *s) {
  sample a = sample_of_lengths(700, 50, &(int64_t){3}, 1, 1);
  const csr_arrays arrays = csr_arrays_new(s, &a, s->arrays);
  sample_free(&a);
  return arrays;
}

static void check_bad_offset(const setting *s, int64_t position, int64_t offset, const char *words) {
  csr_arrays arrays = good_arrays(s);
  set_index(&arrays.offsets, s->offset_type, position, offset + s->index_base);
  check_refused(s, &arrays.csr, WEFT_ERROR_ARGUMENT, words);
  csr_arrays_free(&arrays);
}

MATRIX_CASE(bad_offsets, ANY_BACKEND, 2) {
  check_bad_offset(s, 0, 1, "row_offsets[0] is");
  check_bad_offset(s, 0, -1, "row_offsets[0] is");
  check_bad_offset(s, 601, 5, "row_offsets[601] is");
  check_bad_offset(s, 33, -2000000000, "row_offsets[33] is -");
  check_bad_offset(s, 256, 2000000000, "row_offsets[257] is");
  check_bad_offset(s, 700, 2000000000, "but nnz is 2100");
  if (s->offset_type == WEFT_I64) check_bad_offset(s, 9, 27 + (INT64_C(1) << 32), "row_offsets[10] is");
  check_engine_still_works(s);
}

/* The arrays end where the true count says, so believing a larger one reads past them. */
MATRIX_CASE(bad_count, ANY_BACKEND, 2) {
  static const int64_t counts[] = {0, 2099, 2101, 100000, INT64_C(1) << 40};
  csr_arrays arrays = good_arrays(s);
  for (size_t i = 0; i < COUNT(counts); i++) {
    arrays.csr.nnz = counts[i];
    check_refused(s, &arrays.csr, WEFT_ERROR_ARGUMENT, "row_offsets[700] is 210");
  }
  csr_arrays_free(&arrays);
  check_engine_still_works(s);
}

MATRIX_CASE(bad_columns, ANY_BACKEND, 2) {
  static const struct {
    int64_t position, column;
  } faults[] = {{2099, 50}, {1500, -1}, {1499, INT64_C(1) << 32}, {130, 2147483646}, {0, -2147483647}};
  csr_arrays arrays = good_arrays(s);
  for (size_t i = 0; i < COUNT(faults); i++) { /* each comes before the earlier ones, which stay */
    const int64_t column = faults[i].column + s->index_base;
    if (s->column_type == WEFT_I32 && column > INT32_MAX) continue;
    char words[64];
    (void)snprintf(words, sizeof words, "columns[%lld] is %lld,", (long long)faults[i].position,
                   (long long)column);
    set_index(&arrays.columns, s->column_type, faults[i].position, column);
    check_refused(s, &arrays.csr, WEFT_ERROR_ARGUMENT, words);
  }
  arrays.csr.cols = 0;
  check_refused(s, &arrays.csr, WEFT_ERROR_ARGUMENT, "columns[0] is");
  csr_arrays_free(&arrays);
  check_engine_still_works(s);
}

#define CHECK_FIELD(field, value, status, words)                                                             \
  do {                                                                                                       \
    weft_csr csr = arrays.csr;                                                                               \
    csr.field = (value);                                                                                     \
    check_refused(&s, &csr, status, words);                                                                  \
  } while (0)

CASE(bad_descriptions, ANY_BACKEND) {
  const setting s = suite_setting();
  csr_arrays arrays = good_arrays(&s);
  check_refused(&s, NULL, WEFT_ERROR_ARGUMENT, "csr is NULL");
  CHECK_FIELD(rows, -1, WEFT_ERROR_ARGUMENT, "rows is -1");
  CHECK_FIELD(rows, 0, WEFT_ERROR_ARGUMENT, "row_offsets[0] is 0, but nnz is 2100");
  CHECK_FIELD(cols, -1, WEFT_ERROR_ARGUMENT, "cols is -1");
  CHECK_FIELD(nnz, -1, WEFT_ERROR_ARGUMENT, "nnz is -1");
  CHECK_FIELD(rows, WEFT_MAX_DIMENSION + 1, WEFT_ERROR_UNSUPPORTED, "limit of 2147483646");
  CHECK_FIELD(cols, WEFT_MAX_DIMENSION + 1, WEFT_ERROR_UNSUPPORTED, "limit of 2147483646");
  CHECK_FIELD(nnz, INT64_MAX, WEFT_ERROR_UNSUPPORTED, "nnz is");
  CHECK_FIELD(row_offsets, NULL, WEFT_ERROR_ARGUMENT, "row_offsets is NULL");
  CHECK_FIELD(columns, NULL, WEFT_ERROR_ARGUMENT, "columns is NULL");
  CHECK_FIELD(columns, (char *)arrays.columns.data + 2, WEFT_ERROR_ARGUMENT, "not aligned to 4");
  CHECK_FIELD(values, (char *)arrays.values.data + 4, WEFT_ERROR_ARGUMENT, "not aligned to 8");
  CHECK_FIELD(offset_type, WEFT_F32, WEFT_ERROR_ARGUMENT, "offset_type");
  CHECK_FIELD(column_type, (weft_type)99, WEFT_ERROR_ARGUMENT, "column_type is 99");
  CHECK_FIELD(value_type, WEFT_I32, WEFT_ERROR_ARGUMENT, "value_type");
  CHECK_FIELD(index_base, 2, WEFT_ERROR_ARGUMENT, "index_base is 2");
  CHECK_FIELD(reserved[7], 1, WEFT_ERROR_ARGUMENT, "reserved[7]");
  csr_arrays_free(&arrays);
  check_engine_still_works(&s);
}

CASE(bad_options, ANY_BACKEND) {
  const weft_csr empty = {0};
  setting s = suite_setting();
  s.options = (weft_matrix_options){.layout = (weft_layout)99};
  check_refused(&s, &empty, WEFT_ERROR_ARGUMENT, "layout is 99");
  s.options = (weft_matrix_options){.gather = (weft_gather)99};
  check_refused(&s, &empty, WEFT_ERROR_ARGUMENT, "gather is 99");
  s.options = (weft_matrix_options){.reserved = {0, 1}};
  check_refused(&s, &empty, WEFT_ERROR_ARGUMENT, "reserved[1]");
  if (suite.gpu != NO_GPU) return; /* which has every layout */
  s.options = (weft_matrix_options){.layout = WEFT_LAYOUT_SEGMENTS};
  check_refused(&s, &empty, WEFT_ERROR_UNSUPPORTED, weft_layout_name(s.options.layout));
}

CASE(bad_multiplies, ANY_BACKEND) {
  const setting s = suite_setting();
  sample sampled = suite_sample();
  trial t = trial_open(&s, &sampled);
  operands v = operands_random(&t, 1);
  weft_engine *e = s.engine;
  const weft_matrix *a = t.matrix;
  const weft_op none = WEFT_OP_NONE;
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  double *alpha = v.alpha.data, *beta = v.beta.data, *x = v.x.data, *y = v.y.data;
  CHECK_FAILS(weft_spmv(NULL, none, alpha, a, x, beta, y), bad, "engine is NULL");
  CHECK_FAILS(weft_spmv(e, none, NULL, a, x, beta, y), bad, "alpha is NULL");
  CHECK_FAILS(weft_spmv(e, none, alpha, NULL, x, beta, y), bad, "matrix is NULL");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, NULL, beta, y), bad, "x is NULL");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, x, NULL, y), bad, "beta is NULL");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, x, beta, NULL), bad, "y is NULL");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, (char *)x + 4, beta, y), bad, "not aligned");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, y, beta, y), bad, "x overlaps y, from x[0] and y[0]");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, y + 7, beta, y), bad, "x overlaps y, from x[0] and y[7]");
  CHECK_FAILS(weft_spmv(e, none, alpha, a, x, beta, x + 9), bad, "x overlaps y, from x[9] and y[0]");
  CHECK_FAILS(weft_spmv(e, (weft_op)9, alpha, a, x, beta, y), bad, "op is 9");
  CHECK_OK(weft_engine_synchronize(e));
  CHECK(operands_untouched(&v));
  trial_exercise(&t);
  operands_free(&v);
  trial_close(&t);
  sample_free(&sampled);
}

CASE(x_may_end_where_y_begins, ANY_BACKEND) {
  const weft_csr csr = {.rows = 1, .cols = 1, .nnz = 1, (int32_t[]){0, 1}, (int32_t[]){0}, (double[]){2}};
  double both[] = {3, 0}, one = 1, zero = 0;
  weft_matrix *a = NULL;
  CHECK_OK(weft_matrix_from_csr(suite.engine, &csr, NULL, &a));
  CHECK_OK(weft_spmv(suite.engine, WEFT_OP_NONE, &one, a, both, &zero, both + 1));
  CHECK_OK(weft_spmv(suite.engine, WEFT_OP_NONE, &one, a, both + 1, &zero, both));
  CHECK(both[0] == 12 && both[1] == 6);
  weft_matrix_destroy(a);
}

CASE(null_handles, ANY_BACKEND) {
  const weft_status bad = WEFT_ERROR_ARGUMENT;
  weft_matrix *a = NULL;
  CHECK_FAILS(weft_device_count(NULL), bad, "count is NULL");
  CHECK_FAILS(weft_device_get_facts(0, NULL), bad, "facts is NULL");
  CHECK_FAILS(weft_engine_create("cpu", NULL), bad, "engine is NULL");
  CHECK_FAILS(weft_engine_get_facts(NULL, &(weft_engine_facts){0}), bad, "engine is NULL");
  CHECK_FAILS(weft_engine_get_facts(suite.engine, NULL), bad, "facts is NULL");
  CHECK_FAILS(weft_engine_set_stream(NULL, NULL), bad, "engine is NULL");
  CHECK_FAILS(weft_engine_synchronize(NULL), bad, "engine is NULL");
  CHECK_FAILS(weft_matrix_from_csr(NULL, &(weft_csr){0}, NULL, &a), bad, "engine is NULL");
  CHECK_FAILS(weft_matrix_from_csr(suite.engine, &(weft_csr){0}, NULL, NULL), bad, "matrix is NULL");
  CHECK_FAILS(weft_matrix_prepare(suite.engine, NULL, WEFT_OP_NONE), bad, "matrix is NULL");
  CHECK_FAILS(weft_matrix_get_facts(NULL, &(weft_matrix_facts){0}), bad, "matrix is NULL");
  weft_engine_destroy(NULL);
  weft_matrix_destroy(NULL);
}

CASE(a_cpu_engine_refuses_what_is_on_a_gpu, CUDA_BACKENDS) {
  const setting gpu = suite_setting();
  setting cpu = {.type = WEFT_F64, .vectors = DEVICE};
  if (!CHECK_OK(weft_engine_create("cpu", &cpu.engine))) return;
  sample a = suite_sample();
  trial on_cpu = trial_open(&cpu, &a), on_gpu = trial_open(&gpu, &a);
  operands v = operands_random(&on_cpu, 1), mixed = v;
  CHECK_FAILS(operands_multiply(&v, cpu.engine), WEFT_ERROR_ARGUMENT, "x is in device memory");
  mixed.x = v.host_x;
  CHECK_FAILS(operands_multiply(&mixed, cpu.engine), WEFT_ERROR_ARGUMENT, "y is in device memory");
  CHECK_FAILS(weft_spmv_validate(WEFT_OP_NONE, v.alpha.data, &on_cpu.host.csr, v.host_x.data, v.beta.data,
                                 v.y_before.data, v.y.data, &(weft_validation){0}),
              WEFT_ERROR_ARGUMENT, "y is in device memory");
  CHECK_FAILS(operands_multiply(&v, gpu.engine), WEFT_ERROR_ARGUMENT, "another device");
  CHECK_FAILS(weft_matrix_prepare(cpu.engine, on_gpu.matrix, WEFT_OP_NONE), WEFT_ERROR_ARGUMENT,
              "another device");
  CHECK(operands_untouched(&v));

  csr_arrays arrays = csr_arrays_new(&cpu, &a, DEVICE);
  check_refused(&cpu, &arrays.csr, WEFT_ERROR_ARGUMENT, "row_offsets is in device memory");
  cpu.vectors = PINNED;
  check_engine_still_works(&cpu);
  csr_arrays_free(&arrays);
  operands_free(&v);
  trial_close(&on_cpu);
  trial_close(&on_gpu);
  sample_free(&a);
  weft_engine_destroy(cpu.engine);
}
