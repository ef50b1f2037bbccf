/* Accuracy on matrices of many shapes, chosen to fall on both sides of every layout's boundaries. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "suite.h"

static void run_and_free(const setting *s, sample a) {
  trial_run(s, &a);
  sample_free(&a);
}

MATRIX_CASE(every_form_of_input, ANY_BACKEND, FORMS) {
  static const int64_t lengths[] = {3, 0, 9, 1, 5};
  run_and_free(s, sample_of_lengths(11, 23, lengths, COUNT(lengths), 1));
}

MATRIX_CASE(rows_of_one_length, ANY_BACKEND, 1) {
  static const int64_t lengths[] = {1, 2, 3, 4, 5, 7, 8, 9, 31, 32, 33, 127, 128, 129, 255, 256, 257, 513};
  for (size_t i = 0; i < COUNT(lengths); i++)
    run_and_free(s, sample_of_lengths(3 + suite_size(600, 6000) / lengths[i], 700, &lengths[i], 1, i));
}

static int64_t length_near_a_boundary(uint64_t *seed, int64_t choices) {
  static const int64_t boundaries[] = {1, 4, 8, 4, 8, 16, 32, 128, 256, 512, 4096};
  const int64_t boundary = boundaries[random_below(seed, choices)];
  return boundary - 1 + random_below(seed, 3);
}

MATRIX_CASE(row_lengths_straddle_lanes_and_groups, ANY_BACKEND, 1) {
  for (int64_t round = 0; round < suite_size(6, 24); round++) {
    uint64_t seed = (uint64_t)round * 8 + s->type;
    int64_t lengths[41];
    const int64_t choices = 11 - round % 6 * 9 / 5; /* from all of them down to the first two */
    for (size_t i = 0; i < COUNT(lengths); i++) lengths[i] = length_near_a_boundary(&seed, choices);
    const int64_t rows = 1 + random_below(&seed, suite_size(600, 1500) / choices);
    const int64_t cols = 1 + random_below(&seed, 2000);
    run_and_free(s, sample_of_lengths(rows, cols, lengths, COUNT(lengths), seed));
  }
}

/* With integers every order of summing is exact, so one entry lost from a long row cannot hide in the bound.
 */
MATRIX_CASE(long_rows_lose_no_entry, ANY_BACKEND, 1) {
  const int64_t n = suite_size(1024, 32768);
  const int64_t lengths[] = {1, n - 1, n, 0, n + 1, 3, 2 * n + 255, 0, 0, 257, n / 2, 2};
  sample a = sample_of_lengths(COUNT(lengths), 3 * n, lengths, COUNT(lengths), 1);
  number *x = vector_filled(a.cols, 0), y[COUNT(lengths)] = {0}, sums[COUNT(lengths)] = {0};
  for (int64_t i = 0; i < a.cols; i++) x[i] = (double)(1 + i % 7);
  for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++) {
    e->value = ceil(fabs(creal(e->value)));
    sums[e->row] += e->value * x[e->column];
  }
  trial t = trial_open(s, &a);
  trial_multiply(&t, 1, x, 0, y);
  for (int64_t row = 0; row < a.rows; row++) CHECK_THAT(y[row] == sums[row], "row %d is wrong", (int)row);
  trial_close(&t);
  free(x);
  sample_free(&a);
}

MATRIX_CASE(empty_rows_anywhere, ANY_BACKEND, 1) {
  static const int64_t gaps[] = {1, 2, 31, 33, 127, 129, 257, 600};
  sample a = {.cols = 90};
  uint64_t seed = 1;
  for (size_t i = 0; i < COUNT(gaps); i++) {
    a.rows += gaps[i];
    for (int k = 0; k < 40; k++) sample_add_row(&a, a.rows++, k == 39 && i % 2 ? 300 : 6, &seed);
  }
  a.rows += 300;
  run_and_free(s, a);
}

MATRIX_CASE(mostly_empty, ANY_BACKEND, 1) {
  sample a = {.rows = suite_size(5000, 150000), .cols = 1000};
  uint64_t seed = 1;
  for (int64_t row = 700; row < a.rows; row += 1 + random_below(&seed, 1000))
    sample_add_row(&a, row, row == 700 ? 600 : 1 + row % 5, &seed);
  run_and_free(s, a);
}

MATRIX_CASE(skewed_rows_and_columns, ANY_BACKEND, 1) {
  const int64_t n = suite_size(700, 30000);
  run_and_free(s, sample_skewed(n, n, s->type));
}

MATRIX_CASE(wide_and_tall, ANY_BACKEND, 1) {
  const int64_t long_rows[] = {suite_size(300, 3000), 40}, short_rows[] = {2, 3};
  run_and_free(s, sample_of_lengths(suite_size(12, 70), 140001, long_rows, 2, 1));
  run_and_free(s, sample_of_lengths(suite_size(1500, 70001), 3, short_rows, 2, 2));
}

MATRIX_CASE(few_distinct_values, ANY_BACKEND, 1) {
  static const int64_t counts[] = {1, 2, 17, 256, 257, 700}, lengths[] = {9, 14, 0, 150};
  for (size_t i = 0; i < COUNT(counts); i++) {
    sample a = sample_of_lengths(suite_size(8 + counts[i] / 6, 500), 300, lengths, COUNT(lengths), i);
    sample_draw_values(&a, counts[i], GENERAL);
    run_and_free(s, a);
  }
}

MATRIX_CASE(values_that_fit_a_narrower_type, ANY_BACKEND, 1) {
  static const int64_t lengths[] = {9, 14, 0, 150};
  sample a = sample_of_lengths(suite_size(60, 2000), 300, lengths, COUNT(lengths), 1);
  for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value = (float complex)a.entries[k].value;
  trial_run(s, &a);
  a.entries[a.nnz - 2].value *= 1 + 0x1p-30; /* all but one */
  run_and_free(s, a);
}

MATRIX_CASE(stencils, ANY_BACKEND, 1) {
  for (int reach = 1; reach <= 3; reach += 2) {
    sample a = sample_stencil(suite_size(37, 131), suite_size(4, 13), suite_size(3, 5), reach);
    trial_run(s, &a);
    sample_draw_values(&a, 0, SYMMETRIC);
    trial_run(s, &a);
    a.entries[a.nnz / 2 + 1].value *= 2; /* no longer quite symmetric */
    trial_run(s, &a);
    sample_draw_values(&a, 0, GENERAL);
    run_and_free(s, a);
  }
}

MATRIX_CASE(stencil_with_odd_rows, ANY_BACKEND, 1) {
  sample grid = sample_stencil(suite_size(45, 131), suite_size(7, 21), suite_size(3, 7), 1);
  sample a = {.rows = grid.rows + 1, .cols = grid.cols};
  for (const sample_entry *e = grid.entries; e < grid.entries + grid.nnz; e++) {
    const bool diagonal = e->row == e->column;
    if (e->row == 70 || (e->row % 97 == 0 && !diagonal)) continue; /* empty, or a boundary condition */
    sample_add(&a, e->row, e->column, e->row % 211 == 5 && diagonal ? 27.5 : e->value);
    if (e->row == 333 && diagonal) sample_add(&a, e->row, e->column, e->value);
    if (e->row == 400 && diagonal) sample_add(&a, e->row, 3, e->value);
  }
  for (int64_t column = 0; column < a.cols; column++) sample_add(&a, grid.rows, column, 1);
  run_and_free(s, a);
  sample_free(&grid);
}

MATRIX_CASE(block_meshes, ANY_BACKEND, 1) {
  run_and_free(s, sample_blocks(suite_size(70, 2000), 3, 1));
  run_and_free(s, sample_blocks(suite_size(50, 500), 2, 2));
}

/* A stray read of the NaN beside x would show in y, and a stray write would show beside y. */
static void check_vectors_inside_larger_ones(const trial *t, size_t lead) {
  enum { TRAIL = 1024, NAN_BYTE = 0xFF };
  operands v = operands_random(t, 1), inner = v;
  const size_t bytes = lead + TRAIL + TRAIL + v.x.bytes + v.y.bytes, y_at = lead + TRAIL + v.x.bytes;
  const buffer seen = {.data = memset(test_allocate(1, bytes), NAN_BYTE, bytes), .bytes = bytes};
  buffer outer = buffer_new(t->setting.vectors, seen.data, bytes, 0);
  inner.x.data = (char *)outer.data + lead;
  inner.y.data = (char *)outer.data + y_at;
  buffer_copy(&inner.x, &v.host_x);
  buffer_copy(&inner.y, &v.y_before);
  if (CHECK_OK(operands_multiply(&inner, t->setting.engine)) &&
      CHECK_OK(weft_engine_synchronize(t->setting.engine)))
    operands_check(&inner, NULL);

  buffer_copy(&seen, &outer);
  size_t changed = 0;
  for (size_t i = 0; i < bytes; i++)
    if (i - lead >= v.x.bytes && i - y_at >= v.y.bytes) changed += ((uint8_t *)seen.data)[i] != NAN_BYTE;
  CHECK(changed == 0 && memcmp((char *)seen.data + lead, v.host_x.data, v.x.bytes) == 0);
  buffer_free(&outer);
  free(seen.data);
  operands_free(&v);
}

MATRIX_CASE(element_alignment_is_enough, ANY_BACKEND, 2) {
  sample samples[] = {suite_sample(), sample_stencil(35, 3, 3, 1)};
  setting shifted = *s;
  shifted.shift = 1;
  for (size_t i = 0; i < COUNT(samples); i++) {
    trial t = trial_open(&shifted, &samples[i]);
    trial_exercise(&t);
    if (t.matrix) check_vectors_inside_larger_ones(&t, 67 * weft_type_size(s->type));
    trial_close(&t);
    sample_free(&samples[i]);
  }
}

/* C aligns a complex number like its parts, and CUDA to its size. */
MATRIX_CASE(complex_numbers_may_be_aligned_like_their_parts, ANY_BACKEND, 2) {
  if (s->type != WEFT_CF32 && s->type != WEFT_CF64) return;
  const size_t part = weft_type_size(s->type) / 2;
  sample a = suite_sample();
  trial t = trial_open(s, &a);
  weft_csr csr = t.host.csr;
  buffer values = buffer_new(s->arrays, NULL, part + t.host.values.bytes, 0);
  buffer inner = {(char *)values.data + part, t.host.values.bytes, s->arrays, NULL};
  buffer_copy(&inner, &t.host.values);
  csr.values = inner.data;
  weft_matrix_destroy(t.matrix);
  CHECK_OK(weft_matrix_from_csr(s->engine, &csr, &s->options, &t.matrix));
  check_vectors_inside_larger_ones(&t, part);
  buffer_free(&values);
  trial_close(&t);
  sample_free(&a);
}

MATRIX_CASE(facts_describe_the_matrix, ANY_BACKEND, 1) {
  sample a = sample_of_lengths(30, 50, &(int64_t){4}, 1, 1);
  trial t = trial_open(s, &a);
  const weft_matrix_facts *f = &t.facts;
  CHECK(f->rows == 30 && f->cols == 50 && f->nnz == 120 && f->value_type == s->type);
  CHECK(f->layout != WEFT_LAYOUT_AUTO && f->gather != WEFT_GATHER_AUTO);
  CHECK(f->groups > 0 && f->bytes > 0 && f->encoding[0] && f->reason[0]);
  trial_close(&t);
  sample_free(&a);
}
