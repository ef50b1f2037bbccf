/* The CPU's layout from inside: it decodes exactly, and every way of running it gives the same bits. Plans
 * with tiny bands and panels take small matrices down the paths that only large ones would go. */
#include <fenv.h>
#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/threads.h"
#include "cpu/csr/host.h"
#include "cpu/csr/read.h"
#include "cpu/csr/symmetric.h"
#include "cpu/layouts/encode.h"
#include "cpu/layouts/multiply.h"
#include "patterns.h"
#include "trial.h"

static const cpu_plan plans[] = {
    {.band_rows = 2048, .task_work = 4096, .forecasts = true},
    {.band_rows = 50, .task_work = 300, .dictionaries = true, .prefetches = true},
    {.band_rows = 24, .task_work = 500, .panel_columns = 64, .dictionaries = true},
    {.band_rows = 65536,
     .task_work = 1 << 20,
     .panel_columns = 40000,
     .prefetches = true,
     .forecasts = true}};

typedef void examine(const trial *t, const cpu_matrix *a);

static bool encodes(const weft_csr *csr, const cpu_plan *plan, cpu_matrix **a) {
  const input_matrix input = input_csr(csr);
  const csr_matrix view = csr_of_input(&input);
  return CHECK_OK(cpu_encode(&view, plan, a, &(weft_matrix_facts){0}));
}

static void encode_and(examine *look, const sample *values, weft_type type, const cpu_plan *plan) {
  const setting s = {.type = type, .offset_type = WEFT_I64, .column_type = WEFT_I32};
  trial t = {.setting = s, .host = csr_arrays_new(&s, values, HOST)};
  cpu_matrix *a = NULL;
  if (encodes(&t.host.csr, plan, &a)) look(&t, a);
  cpu_release(a);
  trial_close(&t);
}

static void for_each_encoding(examine *look) {
  for (int which = 0; which < PATTERNS * VALUE_KINDS; which++) {
    sample a = pattern(which / VALUE_KINDS);
    set_values(&a, which % VALUE_KINDS);
    for (weft_type type = WEFT_F32; type <= WEFT_CF64; type++)
      for (size_t p = 0; p < COUNT(plans); p++) {
        check_context("pattern %d, values %d, %s, plan %zu", which / VALUE_KINDS, which % VALUE_KINDS,
                      weft_type_name(type), p);
        encode_and(look, &a, type, &plans[p]);
      }
    sample_free(&a);
  }
}

static bool holds(const buffer *b, const void *bytes) {
  return !b->bytes || memcmp(b->data, bytes, b->bytes) == 0;
}

static void check_round_trip(const trial *t, const cpu_matrix *a) {
  int64_t *offsets = test_allocate(a->rows + 1, sizeof *offsets);
  int32_t *columns = test_allocate(a->nnz, sizeof *columns);
  void *values = test_allocate(a->nnz, weft_type_size(a->type));
  cpu_decode(a, offsets, columns, values);
  CHECK(holds(&t->host.offsets, offsets) && holds(&t->host.columns, columns) &&
        holds(&t->host.values, values));
  free(offsets);
  free(columns);
  free(values);
}

TEST(decoding_gives_back_every_bit_in_order) { for_each_encoding(check_round_trip); }

/* Takes the entries in their order, each to the next place in its column. */
static void check_transpose(const trial *t, const cpu_matrix *a) {
  const weft_csr *csr = &t->host.csr;
  const size_t size = weft_type_size(a->type);
  csr_matrix turned = {0};
  int64_t *next = test_allocate(a->cols, sizeof *next), wrong = 0;
  const bool with_origins = a->prefetches; /* for some of the plans */
  if (CHECK_OK(cpu_decode_transposed(a, (matrix_variant){.type = a->type, .transposed = true}, with_origins,
                                     &turned))) {
    const int64_t *offsets = host_offsets(&turned);
    for (int64_t row = 0; row < a->rows; row++)
      for (int64_t k = csr_row_start(csr, row); k < csr_row_start(csr, row + 1); k++) {
        const int32_t column = csr_column(csr, k);
        const int64_t to = offsets[column] + next[column]++;
        wrong += to >= offsets[column + 1] || host_columns(&turned)[to] != row ||
                 (with_origins && host_origins(&turned)[to] != k) ||
                 memcmp((char *)turned.values + to * size, (const char *)csr->values + k * size, size) != 0;
      }
    CHECK(wrong == 0 && offsets[0] == 0 && offsets[a->cols] == a->nnz);
  }
  csr_free(&turned);
  free(next);
}

TEST(a_transpose_has_every_bit_in_order) { for_each_encoding(check_transpose); }

static void check_filled_rows(const trial *t, const cpu_matrix *a) {
  const weft_csr *csr = &t->host.csr;
  int64_t wrong = 0;
  for (const task *band = a->tasks; band < a->tasks + a->task_count; band += band->parts) {
    uint8_t filled[MAX_BAND_ROWS / 8];
    memset(filled, 0x55, sizeof filled);
    cpu_find_filled_rows(a, band, filled);
    for (int64_t i = 0, row = band->first_row; i < band->rows; i++, row++)
      wrong += (filled[i / 8] >> i % 8 & 1) != (csr_row_start(csr, row + 1) > csr_row_start(csr, row));
  }
  CHECK(wrong == 0);
}

TEST(the_rows_that_have_entries_are_found) { for_each_encoding(check_filled_rows); }

/* Each place above and below the diagonal has no entry, one, or two whose values differ. */
TEST(symmetry_is_found_in_every_small_matrix_that_has_it) {
  for (int code = 0; code < 729; code++) {
    int64_t offsets[4] = {0}, nnz = 0;
    int32_t columns[15], counts[3][3];
    double values[15];
    for (int cell = 0, rest = code; cell < 9; cell++) {
      const int row = cell / 3, column = cell % 3;
      counts[row][column] = row == column ? row % 2 : rest % 3;
      rest /= row == column ? 1 : 3;
      for (int i = 0; i < counts[row][column]; i++, nnz++) columns[nnz] = column, values[nnz] = i;
      offsets[row + 1] = nnz;
    }
    csr_matrix a = host_csr(3, 3, nnz, WEFT_F64);
    a.offsets.data = offsets, a.columns.data = columns, a.values = values;
    bool found = false;
    CHECK_OK(host_is_symmetric(&a, &found));
    CHECK(found ==
          (counts[0][1] == counts[1][0] && counts[0][2] == counts[2][0] && counts[1][2] == counts[2][1]));
    if (!found || !counts[0][1]) continue;
    values[0] = -0.0;
    CHECK_OK(host_is_symmetric(&a, &found));
    CHECK(!found);
  }
}

/* The first and the last entry mirror each other if the last is in column 2. */
TEST(symmetry_is_found_where_most_rows_are_empty) {
  for (int32_t last = 0; last < 9; last++) {
    csr_matrix a = host_csr(9, 9, 3, WEFT_F64);
    a.offsets.data = (int64_t[]){0, 0, 0, 1, 1, 2, 2, 2, 3, 3};
    a.columns.data = (int32_t[]){7, 4, last};
    a.values = (double[]){5, 6, 5};
    bool found = false;
    CHECK_OK(host_is_symmetric(&a, &found));
    CHECK(found == (last == 2));
  }
}

TEST(threads_share_a_transpose) {
  sample a = sample_of_lengths(900, 2000, (int64_t[]){3, 300, 0, 40}, 4, 1);
  const int usual = omp_get_max_threads();
  omp_set_num_threads(4);
  for (size_t p = 0; p < COUNT(plans); p++) encode_and(check_transpose, &a, WEFT_F64, &plans[p]);
  omp_set_num_threads(usual);
  sample_free(&a);
}

static const isa *tested;

/* A NaN's sign and payload may differ between instruction sets, so all NaNs count as one. */
static bool same_numbers(const number *a, const number *b, int64_t count) {
  const double *p = (const double *)a, *q = (const double *)b;
  for (int64_t i = 0; i < 2 * count; i++)
    if (isnan(p[i]) ? !isnan(q[i]) : p[i] != q[i] || signbit(p[i]) != signbit(q[i])) return false;
  return true;
}

static void multiply_with(const isa *with, const cpu_matrix *a, const operands *v, number *y) {
  cpu_binding *binding = NULL;
  if (!CHECK_OK(cpu_bind(a, with, &binding))) return;
  cpu_multiply(binding,
               &(product){.alpha = v->alpha.data, .x = v->x.data, .beta = v->beta.data, .y = v->y.data});
  operands_check(v, y);
  cpu_unbind(binding);
}

static void check_against_portable(const trial *t, const cpu_matrix *a) {
  const isa *portable = tested;
  while (portable[1].name) portable++;
  operands v = operands_random(t, 1);
  number *expected = vector_filled(a->rows, 0), *actual = vector_filled(a->rows, 1);
  multiply_with(portable, a, &v, expected);
  multiply_with(tested, a, &v, actual);
  CHECK(same_numbers(expected, actual, a->rows));
  free(expected);
  free(actual);
  operands_free(&v);
}

static void check_isa(const char *name) {
  for (tested = isas; tested->name && strcmp(tested->name, name) != 0;) tested++;
  if (!tested->name || !tested->is_present()) SKIP("this processor does not have it");
  for_each_encoding(check_against_portable);
}

TEST(portable_kernels) { check_isa("portable"); }
TEST(avx2_kernels) { check_isa("AVX2"); }
TEST(avx512_kernels) { check_isa("AVX-512"); }

static setting cpu_setting(weft_layout layout) {
  setting s = {.type = WEFT_F64, .options = {.layout = layout}};
  CHECK_OK(weft_engine_create("cpu", &s.engine));
  return s;
}

/* Its long rows are split, and it is worth threads. Two have enough of it to help each other, and more do
 * not. */
static sample threaded_sample(void) {
  static const int64_t lengths[] = {3, 20000, 0, 9, 700, 64, 1};
  return sample_of_lengths(49, 100000, lengths, COUNT(lengths), 1);
}

TEST(any_number_of_threads_gives_the_same_bits) {
  static const int counts[] = {2, 3, 1, 7, 33};
  const int usual = omp_get_max_threads();
  sample a = threaded_sample();
  for (int panels = 0; panels < 2; panels++) {
    const setting s = cpu_setting(panels ? WEFT_LAYOUT_PANELS : WEFT_LAYOUT_SLICES);
    omp_set_num_threads(1);
    trial first = trial_open(&s, &a);
    const uint64_t expected = trial_exercise(&first);
    for (size_t i = 0; i < COUNT(counts); i++) {
      omp_set_num_threads(counts[i]);
      CHECK_THAT(trial_run(&s, &a) == expected && trial_exercise(&first) == expected, "%d threads",
                 counts[i]);
    }
    trial_close(&first);
    weft_engine_destroy(s.engine);
  }
  omp_set_num_threads(usual);
  sample_free(&a);
}

TEST(it_is_right_inside_a_parallel_region) {
  const int usual = omp_get_max_active_levels();
  const setting s = cpu_setting(WEFT_LAYOUT_AUTO);
  sample a = threaded_sample();
  const uint64_t expected = trial_run(&s, &a);
  for (int levels = 1; levels <= 2; levels++) {
    omp_set_max_active_levels(levels);
#pragma omp parallel num_threads(3)
    if (omp_get_thread_num() != 1) { /* one stays out, so a barrier of this team would hang */
      const setting own = cpu_setting(WEFT_LAYOUT_AUTO);
      CHECK(trial_run(&own, &a) == expected);
      weft_engine_destroy(own.engine);
    }
  }
  omp_set_max_active_levels(usual);
  weft_engine_destroy(s.engine);
  sample_free(&a);
}

TEST(it_is_right_in_a_forked_child) {
  const setting s = cpu_setting(WEFT_LAYOUT_AUTO);
  sample a = threaded_sample();
  const uint64_t expected = trial_run(&s, &a);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60); /* in case it hangs */
    _exit(trial_run(&s, &a) != expected);
  }
  int status = -1;
  CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
  weft_engine_destroy(s.engine);
  sample_free(&a);
}

TEST(the_programs_rounding_mode_is_kept_and_changes_nothing) {
  const setting s = cpu_setting(WEFT_LAYOUT_AUTO);
  sample a = threaded_sample();
  trial t = trial_open(&s, &a);
  operands v = operands_random(&t, 1);
  CHECK_OK(operands_multiply(&v, s.engine));
  const uint64_t expected = operands_check(&v, NULL);
  fesetround(FE_UPWARD);
  CHECK_OK(operands_multiply(&v, s.engine));
  CHECK(fegetround() == FE_UPWARD);
  fesetround(FE_TONEAREST);
  CHECK(operands_check(&v, NULL) == expected);
  operands_free(&v);
  trial_close(&t);
  weft_engine_destroy(s.engine);
  sample_free(&a);
}

static weft_matrix_facts facts_of(sample a) {
  const setting s = cpu_setting(WEFT_LAYOUT_AUTO);
  trial t = trial_open(&s, &a);
  trial_exercise(&t);
  trial_close(&t);
  weft_engine_destroy(s.engine);
  sample_free(&a);
  return t.facts;
}

static bool takes_at_most(weft_matrix_facts facts, double bytes_an_entry) {
  return CHECK_THAT((double)facts.bytes <= bytes_an_entry * (double)facts.nnz, "%.2f bytes an entry (%s)",
                    (double)facts.bytes / (double)facts.nnz, facts.encoding);
}

TEST(structure_saves_bytes) {
  sample varying = sample_stencil(130, 10, 10, 1), potential = sample_stencil(130, 10, 10, 1);
  sample ones = sample_blocks(3000, 3, 1), counts = sample_blocks(3000, 3, 1);
  set_values(&varying, 0);
  set_values(&potential, 5);
  set_values(&ones, 1);
  set_values(&counts, 4);
  takes_at_most(facts_of(sample_stencil(130, 10, 10, 1)), 0.3);
  takes_at_most(facts_of(potential), 1.7);
  takes_at_most(facts_of(varying), 8.3);
  takes_at_most(facts_of(ones), 2.5);
  takes_at_most(facts_of(counts), 4.5);
  takes_at_most(facts_of(sample_blocks(3000, 3, 1)), 10.5);
  takes_at_most(facts_of(sample_blocks(1000, 6, 1)), 9.2);
  takes_at_most(facts_of(band(2000, 100)), 0.5);
  takes_at_most(facts_of(arrow(50000)), 1.7);
}

static void check_row_slices(const trial *t, const cpu_matrix *a) {
  static const struct {
    int column_bytes, in_windows;
  } firsts[] = {{0, 1}, {2, 1}, {-1, 0}, {2, 0}, {2, 0}, {2, 0}, {2, 1}};
  CHECK(a->task_count == t->host.csr.rows && a->task_count == COUNT(firsts));
  for (int64_t row = 0; row < a->task_count; row++) {
    const slice *s = (const slice *)a->tasks[row].stream;
    CHECK_THAT((s->is_row_slice ? s->column_bytes : -1) == firsts[row].column_bytes &&
                   s->in_windows == firsts[row].in_windows,
               "row %d", (int)row);
  }
}

TEST(long_rows_with_close_columns_lie_along_the_lanes) {
  sample a = pattern(LONG_ROWS);
  encode_and(check_row_slices, &a, WEFT_F64, &(cpu_plan){.band_rows = 1, .task_work = 4096});
  sample_free(&a);
}

/* Nine entries in ten lie in the first panel. */
TEST(parts_of_a_band_have_like_work) {
  const setting s = {.type = WEFT_F64, .offset_type = WEFT_I32, .column_type = WEFT_I32};
  sample skewed = sample_of_lengths(100, 64000, &(int64_t){1000}, 1, 1);
  for (int64_t k = 0; k < skewed.nnz; k++) skewed.entries[k].column /= k % 10 ? 64 : 1;
  qsort(skewed.entries, (size_t)skewed.nnz, sizeof *skewed.entries, by_position);
  csr_arrays arrays = csr_arrays_new(&s, &skewed, HOST);
  const cpu_plan plan = {.band_rows = 100, .task_work = 10000, .panel_columns = 1000};
  cpu_matrix *a = NULL;
  if (encodes(&arrays.csr, &plan, &a) && CHECK(a->tasks->parts > 8))
    for (const task *t = a->tasks; t < a->tasks + a->task_count; t++)
      CHECK(t[1].cost_before - t->cost_before < 3 * a->tasks[a->task_count].cost_before / a->task_count);
  cpu_release(a);
  csr_arrays_free(&arrays);
  sample_free(&skewed);
}

static void check_parts_apart(const trial *t, const cpu_matrix *a) {
  int64_t entries = 0;
  for (const task *part = a->tasks; part < a->tasks + a->task_count; part++) entries += part->entries_apart;
  CHECK(a->tasks->parts > 2 && entries == a->nnz);
  check_transpose(t, a);
}

TEST(a_wide_band_is_transposed_by_parts_unless_they_share_columns) {
  const cpu_plan plan = {.band_rows = 100, .task_work = 1000, .panel_columns = 100};
  for (int rows = 1; rows < 8; rows += 4) {
    sample a = sample_of_lengths(rows, 5000, &(int64_t){3000}, 1, 1);
    encode_and(rows == 1 ? check_parts_apart : check_transpose, &a, WEFT_F64, &plan);
    qsort(a.entries, (size_t)a.nnz, sizeof *a.entries, by_position);
    encode_and(check_parts_apart, &a, WEFT_F64, &plan);
    sample_free(&a);
  }
}

/* Memory that was given back reads as zeros. */
TEST(an_encoder_gives_back_only_what_it_has_read) {
  const setting s = {.type = WEFT_CF64, .offset_type = WEFT_I64, .column_type = WEFT_I32};
  sample entries = sample_of_lengths(6000, 5000, (int64_t[]){3, 300, 0, 97}, 4, 1);
  csr_arrays consumed = csr_arrays_new(&s, &entries, HOST);
  trial t = {.setting = s, .host = csr_arrays_new(&s, &entries, HOST)};
  const cpu_plan plan = {.band_rows = 50, .task_work = 4096, .consumes = true};
  const int usual = omp_get_max_threads();
  cpu_matrix *a = NULL;
  omp_set_num_threads(2);
  if (encodes(&consumed.csr, &plan, &a)) check_round_trip(&t, a);
  omp_set_num_threads(usual);
  CHECK(!holds(&t.host.values, consumed.values.data));
  cpu_release(a);
  trial_close(&t);
  csr_arrays_free(&consumed);
  sample_free(&entries);
}

TEST(panels_are_chosen_where_rows_share_a_large_x) {
  sample sorted = sample_of_lengths(2000, 400000, &(int64_t){600}, 1, 1);
  qsort(sorted.entries, (size_t)sorted.nnz, sizeof *sorted.entries, by_position);
  CHECK(facts_of(sorted).layout == WEFT_LAYOUT_PANELS);
  CHECK(facts_of(sample_of_lengths(2000, 400000, &(int64_t){50}, 1, 1)).layout == WEFT_LAYOUT_SLICES);
  CHECK(facts_of(sample_stencil(200000, 1, 1, 1)).layout == WEFT_LAYOUT_SLICES);
}

int main(int argc, char **argv) {
  threads_assume_cores(33);
  return check_run(argc > 1 ? argv[1] : NULL);
}
