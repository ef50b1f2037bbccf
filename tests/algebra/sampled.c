/* SDDMM, against sums in long double. */
#include <float.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/half.h"
#include "base/memory.h"
#include "base/threads.h"
#include "buffer.h"
#include "cpu/sampled.h"
#include "one_engine.h"

#define EACH_TYPE(type) for (weft_type type = WEFT_F32; (type) <= WEFT_BF16; (type)++)

typedef enum { AS_CSR, AS_CSC, AS_COO, FORMS } form;

/* All but the first three may be left zero. */
typedef struct {
  const sample *pattern; /* CSC takes its transpose, and COO takes it in another order */
  weft_type type;
  int64_t width;
  form form;
  bool wide_indices, conjugate, scales, gives_floats, unchecked, on_host;
  int base, gap, shift; /* the last two in elements after a row, and in parts before the first */
} job;

typedef struct {
  job job;
  sample_entry *entries;
  buffer indices[AXES], factors[AXES], values, host_factors[AXES], before;
  blas_scalar alpha, beta;
  weft_csr csr;
  weft_csc csc;
  weft_coo coo;
  weft_sampling call;
} rig;

static number get(const void *array, weft_type type, int64_t i) {
  if (is_half_type(type)) return (type == WEFT_F16 ? from_f16 : from_bf16)(((const uint16_t *)array)[i]);
  return is_complex_type(type) ? part_at(array, type, 2 * i) + part_at(array, type, 2 * i + 1) * I
                               : part_at(array, type, i);
}

static void put(void *array, weft_type type, int64_t i, number value) {
  if (is_half_type(type)) {
    ((uint16_t *)array)[i] = (type == WEFT_F16 ? to_f16 : to_bf16)((float)creal(value));
    return;
  }
  set_part(array, type, parts_of(type) * i, creal(value));
  if (is_complex_type(type)) set_part(array, type, 2 * i + 1, cimag(value));
}

/* With NaN in the gaps. */
static buffer random_runs(weft_type type, dense_runs runs, uint64_t seed) {
  const buffer made = buffer_new(HOST, NULL, (size_t)runs_span(runs) * weft_type_size(type), 0);
  for (int64_t i = 0; i < runs_span(runs); i++)
    put(made.data, type, i, i % runs.stride < runs.length ? random_number(&seed) / 4 : NAN);
  return made;
}

static place place_for(const job *j) { return gpu == NO_GPU || j->on_host ? HOST : DEVICE; }

static buffer indices_of(const rig *r, int axis, int64_t size) {
  const job *j = &r->job;
  const bool compressed = j->form == (axis == AXIS_ROW ? AS_CSR : AS_CSC);
  const int64_t nnz = j->pattern->nnz, count = compressed ? size + 1 : nnz;
  int64_t *indices = test_allocate(count + 1, sizeof *indices);
  for (int64_t e = 0; e < nnz; e++) {
    const int64_t index = axis == AXIS_ROW ? r->entries[e].row : r->entries[e].column;
    indices[compressed ? index + 1 : e] += compressed ? 1 : index;
  }
  for (int64_t i = 0; compressed && i < size; i++) indices[i + 1] += indices[i];
  const size_t bytes = j->wide_indices ? sizeof(int64_t) : sizeof(int32_t);
  for (int64_t i = 0; i < count; i++)
    memcpy((char *)indices + i * bytes, &(int64_t){indices[i] + j->base}, bytes);
  const buffer made = buffer_new(place_for(j), indices, count * bytes, 0);
  free(indices);
  return made;
}

static void describe_pattern(rig *r, const int64_t size[AXES]) {
  const job *j = &r->job;
  const int64_t nnz = j->pattern->nnz;
  const weft_type index = j->wide_indices ? WEFT_I64 : WEFT_I32;
  r->entries = test_allocate(nnz + 1, sizeof *r->entries);
  for (int64_t e = 0; e < nnz; e++) {
    const sample_entry given = j->pattern->entries[j->form == AS_COO && e % 3 ? e * 7919 % nnz : e];
    r->entries[e] = j->form == AS_CSC ? (sample_entry){.row = given.column, .column = given.row} : given;
  }
  for (int axis = 0; axis < AXES; axis++) r->indices[axis] = indices_of(r, axis, size[axis]);
  const void *rows = r->indices[AXIS_ROW].data, *columns = r->indices[AXIS_COLUMN].data;
  r->csr = (weft_csr){size[0], size[1], nnz, rows, columns, NULL, index, index, .index_base = j->base};
  r->csc = (weft_csc){size[0], size[1], nnz, columns, rows, NULL, index, index, .index_base = j->base};
  r->coo = (weft_coo){size[0], size[1], nnz, rows, columns, NULL, index, .index_base = j->base};
  r->call = (weft_sampling){.csr = j->form == AS_CSR ? &r->csr : NULL,
                            .csc = j->form == AS_CSC ? &r->csc : NULL,
                            .coo = j->form == AS_COO ? &r->coo : NULL};
}

static weft_type value_type_of(const job *j) { return j->gives_floats ? summed_as(j->type) : j->type; }

static void rig_open(rig *r, job j) {
  const int64_t given[] = {j.pattern->rows, j.pattern->cols}, nnz = j.pattern->nnz;
  const int64_t size[] = {given[j.form == AS_CSC], given[j.form != AS_CSC]};
  const size_t shift = j.shift * weft_type_size(real_type(j.type));
  check_context("%s, width %d, form %d, gap %d, shift %d", weft_type_name(j.type), (int)j.width, (int)j.form,
                j.gap, j.shift);
  *r = (rig){.job = j};
  describe_pattern(r, size);
  for (int axis = 0; axis < AXES; axis++) {
    const buffer host = random_runs(j.type, (dense_runs){size[axis], j.width, j.width + j.gap}, 1 + axis);
    r->host_factors[axis] = host;
    r->factors[axis] = buffer_new(place_for(&j), host.data, host.bytes, shift);
  }
  r->before = random_runs(value_type_of(&j), (dense_runs){1, nnz, nnz}, 3);
  if (!j.scales && nnz) memset(r->before.data, 0xff, r->before.bytes); /* NaN */
  r->values = buffer_new(place_for(&j), r->before.data, r->before.bytes, 2 * shift);
  put(&r->alpha, summed_as(j.type), 0, j.scales ? 0.3 - 1.1 * I : 1);
  put(&r->beta, summed_as(j.type), 0, j.scales ? -0.7 + 0.2 * I : 0);
  weft_sampling *call = &r->call;
  call->x = r->factors[AXIS_ROW].data, call->y = r->factors[AXIS_COLUMN].data, call->values = r->values.data;
  call->width = j.width, call->ldx = call->ldy = j.gap ? j.width + j.gap : 0;
  call->vector_type = j.type, call->value_type = j.gives_floats ? value_type_of(&j) : WEFT_TYPE_DEFAULT;
  call->conjugate = j.conjugate, call->unchecked = j.unchecked;
  if (j.scales) call->alpha = &r->alpha, call->beta = &r->beta;
}

static void rig_close(rig *r) {
  for (int axis = 0; axis < AXES; axis++) {
    buffer_free(&r->indices[axis]);
    buffer_free(&r->factors[axis]);
    buffer_free(&r->host_factors[axis]);
  }
  buffer_free(&r->values);
  buffer_free(&r->before);
  free(r->entries);
}

static buffer values_on_host(const rig *r) {
  const buffer host = buffer_new(HOST, NULL, r->values.bytes, 0);
  CHECK_OK(weft_engine_synchronize(engine));
  buffer_copy(&host, &r->values);
  return host;
}

/* By the contract. */
static bool is_right(const rig *r, int64_t e, number actual) {
  const job *j = &r->job;
  const weft_type summed = summed_as(j->type), stored = value_type_of(j);
  const int64_t ld = j->width + j->gap;
  const number alpha = get(&r->alpha, summed, 0), beta = get(&r->beta, summed, 0);
  long double complex sum = beta == 0 ? 0 : (long double complex)beta * get(r->before.data, stored, e);
  double size = cabs((number)sum);
  for (int64_t k = 0; alpha != 0 && k < j->width; k++) {
    const number x = get(r->host_factors[AXIS_ROW].data, j->type, r->entries[e].row * ld + k),
                 y = get(r->host_factors[AXIS_COLUMN].data, j->type, r->entries[e].column * ld + k);
    const long double complex term = (long double complex)alpha * x * (j->conjugate ? conj(y) : y);
    sum += term;
    size += cabs((number)term);
  }
  if (isnan(size)) return isnan(creal(actual));
  const double bound =
      (double)(j->width + 2) * (is_single_type(summed) ? FLT_EPSILON : DBL_EPSILON) * parts_of(summed) * size;
  const double rounding = stored == WEFT_F16 ? 0x1p-11 : stored == WEFT_BF16 ? 0x1p-8 : 0;
  return cabsl(actual - sum) <= bound + rounding * fmax(cabs(actual), 0x1p-14);
}

/* Checks the values, and returns a digest of their bits. */
static uint64_t rig_check(const rig *r) {
  buffer host = values_on_host(r);
  for (int64_t e = 0; e < r->job.pattern->nnz; e++)
    if (!CHECK_THAT(is_right(r, e, get(host.data, value_type_of(&r->job), e)), "entry %d", (int)e)) break;
  const uint64_t digest = buffer_digest(&host);
  buffer_free(&host);
  return digest;
}

static uint64_t run_job(job j) {
  rig r;
  rig_open(&r, j);
  const uint64_t digest = CHECK_OK(weft_sddmm(engine, &r.call)) ? rig_check(&r) : 0;
  rig_close(&r);
  return digest;
}

static sample small_pattern(void) { return sample_of_lengths(9, 7, (int64_t[]){3, 0, 1, 13}, 4, 1); }

TEST(sampled_at_every_width_with_the_same_bits_however_aligned) {
  static const int widths[] = {0, 1, 2, 3, 7, 8, 9, 16, 30, 41, 64, 100, 136, 263, 520};
  sample pattern = small_pattern();
  EACH_TYPE(type) {
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
      job j = {&pattern, type, widths[i], .conjugate = i % 2, .scales = i % 3 == 0, .unchecked = true};
      const uint64_t aligned = run_job(j);
      j.gap = (int)(i % 3), j.shift = j.gap ? 0 : 1 + (int)(i % 2);
      CHECK(run_job(j) == aligned);
    }
  }
  sample_free(&pattern);
}

TEST(sampled_on_every_form_of_pattern) {
  sample pattern = small_pattern();
  EACH_TYPE(type) {
    for (int way = 0; way < 2 * FORMS; way++)
      run_job((job){&pattern, type, 12, (form)(way / 2), .wide_indices = way % 2, .conjugate = way % 2,
                    .scales = (way + type) % 2, .gives_floats = way % 3, .base = way % 3 == 1,
                    .on_host = way % 5 == 4});
  }
  sample_free(&pattern);
}

/* On the smallest device, the longest of these gives a warp several batches. */
TEST(sampled_on_long_rows_and_runs_of_empty_ones) {
  static const int64_t gaps[] = {0, 1, 30, 31, 32, 33, 700, 1, 1, 64, 2};
  sample pattern = {.rows = 9000, .cols = 50}, empty = {.rows = 5}, nothing = {0};
  uint64_t seed = 1;
  for (int64_t row = 40, i = 0; row < 8000; row += 1 + gaps[i++ % 11])
    sample_add_row(&pattern, row, i == 20 ? 6100 : 1 + i % 3, &seed);
  for (int64_t row = 8000; row < 8100; row++) sample_add_row(&pattern, row, 1, &seed);
  for (form f = AS_CSR; f < FORMS; f++) {
    run_job((job){&pattern, WEFT_F32, 4, .form = f});
    run_job((job){&empty, WEFT_F64, 4, .form = f});
    run_job((job){&nothing, WEFT_F64, 4, .form = f});
  }
  sample_free(&pattern);
}

TEST(sampled_nan_reaches_only_its_entries_and_none_if_alpha_is_zero) {
  sample pattern = small_pattern();
  for (int way = 0; way < 3; way++) {
    rig r;
    rig_open(&r, (job){&pattern, WEFT_F32, 11, .scales = true});
    for (int axis = 0; axis < AXES; axis++) {
      put(r.host_factors[axis].data, WEFT_F32, 2 * 11 + 4 * axis, NAN);
      buffer_copy(&r.factors[axis], &r.host_factors[axis]);
    }
    if (way > 0) r.alpha = (blas_scalar){{0}};
    if (way > 1) r.call.x = r.call.y = NULL;
    if (CHECK_OK(weft_sddmm(engine, &r.call))) rig_check(&r);
    rig_close(&r);
  }
  sample_free(&pattern);
}

/* The call fails, and leaves the values as they were. */
static void refuse(const rig *r, const weft_sampling *call, const char *words) {
  CHECK_FAILS(weft_sddmm(engine, call), WEFT_ERROR_ARGUMENT, words);
  buffer host = values_on_host(r);
  CHECK(buffer_digest(&host) == buffer_digest(&r->before));
  buffer_free(&host);
}

#define REFUSE(field, value, words)                                                                          \
  do {                                                                                                       \
    weft_sampling changed = r.call;                                                                          \
    changed.field = (value);                                                                                 \
    refuse(&r, &changed, words);                                                                             \
  } while (0)

TEST(sampled_refuses_bad_arguments) {
  sample pattern = small_pattern();
  rig r;
  rig_open(&r, (job){&pattern, WEFT_F32, .width = 5});
  refuse(&r, NULL, "sampling is NULL");
  REFUSE(csr, NULL, "exactly one");
  REFUSE(coo, &r.coo, "exactly one");
  REFUSE(reserved[7], 1, "reserved[7]");
  REFUSE(width, -1, "width is -1");
  REFUSE(ldy, 4, "ldy is 4");
  r.call.ldx = INT64_C(1) << 30;
  CHECK_FAILS(weft_sddmm(engine, &r.call), WEFT_ERROR_UNSUPPORTED, "ldx is 1073741824, past the limit");
  r.call.ldx = 0;
  REFUSE(x, NULL, "x is NULL");
  REFUSE(y, (const char *)r.call.y + 2, "not aligned");
  REFUSE(values, NULL, "values is NULL");
  REFUSE(values, (float *)r.call.y + 1, "values overlaps");
  REFUSE(vector_type, WEFT_I32, "vector_type");
  REFUSE(value_type, WEFT_BF16, "f32 factors give f32 values");
  rig_close(&r);
  sample_free(&pattern);
}

TEST(sampled_names_a_bad_index) {
  static const char *const words[FORMS][AXES] = {
      {"row_offsets[4] is 4, which falls", "columns[3] is 99"},
      {"row_indices[3] is 99", "column_offsets[4] is 4, which falls"},
      {"row_indices[3] is 99", "column_indices[3] is 99"}};
  sample pattern = sample_of_lengths(9, 7, (int64_t[]){1}, 1, 1);
  for (int way = 0; way < FORMS * AXES; way++) {
    rig r;
    rig_open(&r, (job){&pattern, WEFT_F64, 3, .form = (form)(way / AXES)});
    const buffer *indices = &r.indices[way % AXES];
    buffer_copy(&(buffer){(int32_t *)indices->data + 3, sizeof(int32_t), .where = indices->where},
                &(buffer){.data = &(int32_t){99}});
    refuse(&r, &r.call, words[way / AXES][way % AXES]);
    rig_close(&r);
  }
  sample_free(&pattern);
}

TEST(sampled_survives_a_failed_allocation) {
  NEEDS_CUDA();
  sample pattern = small_pattern();
  rig r;
  rig_open(&r, (job){&pattern, WEFT_F64, 3, .scales = true, .on_host = true});
  weft_status status = WEFT_ERROR_MEMORY;
  long nth = 0;
  while (status == WEFT_ERROR_MEMORY) {
    memory_fail_at(++nth);
    status = weft_sddmm(engine, &r.call);
    memory_fail_at(0);
  }
  if (CHECK_OK(status) && CHECK(nth > 1)) rig_check(&r);
  rig_close(&r);
  sample_free(&pattern);
}

static uint64_t run_with(const isa *with, int threads, job j) {
  rig r;
  rig_open(&r, j);
  const sampled_work work = {.pattern = input_csr(&r.csr),
                             .factor = {r.call.x, r.call.y},
                             .ld = {j.width, j.width},
                             .width = j.width,
                             .type = j.type,
                             .value_type = j.type,
                             .alpha = r.alpha,
                             .values = r.call.values};
  const int usual = omp_get_max_threads();
  threads_assume_cores(threads);
  omp_set_num_threads(threads);
  cpu_sample_with(with, &work);
  omp_set_num_threads(usual);
  threads_assume_cores(0);
  const uint64_t digest = buffer_digest(&r.values);
  rig_close(&r);
  return digest;
}

/* The large pattern's Y is prefetched. */
TEST(sampled_bits_on_the_cpu_depend_on_neither_instruction_set_nor_threads) {
  if (gpu != NO_GPU) SKIP("needs the CPU's engine");
  sample small = small_pattern(), large = sample_skewed(1000, 8000, 1);
  EACH_TYPE(type) {
    for (int width = 5; width < 40; width += 11) {
      const job j = {&small, type, .width = width};
      const uint64_t digest = run_job(j);
      for (const isa *with = isas; with->name; with++)
        if (with->is_present()) CHECK_THAT(run_with(with, 1, j) == digest, "%s", with->name);
    }
  }
  const job j = {&large, WEFT_F64, .width = 41};
  const uint64_t digest = run_job(j);
  CHECK(run_with(isa_best(), 1, j) == digest && run_with(isa_best(), 3, j) == digest);
  sample_free(&small);
  sample_free(&large);
}
