/* Every product is compared bit for bit with sums in the promised order. */
#include <math.h>
#include <omp.h>
#include <stdlib.h>

#include "base/engine.h"
#include "rig.h"

static sample product_of_any(weft_type type, const sample *a, const sample *b) {
  sample x = canonical(type, copy_of(a)), y = canonical(type, copy_of(b)), c = product_of(type, &x, &y);
  sample_free(&x);
  sample_free(&y);
  return c;
}

static weft_status multiply_into(const setting *s, const sample *a, const sample *b, csr_arrays *c) {
  csr_arrays x = csr_arrays_new(s, a, s->arrays), y = csr_arrays_new(s, b, s->arrays);
  const weft_status status =
      weft_spgemm_values(engine, &(weft_operand){.csr = &x.csr}, &(weft_operand){.csr = &y.csr},
                         &(weft_operand){.csr = &c->csr}, c->values.data);
  csr_arrays_free(&x);
  csr_arrays_free(&y);
  return status;
}

/* A new product, and then new values in its arrays. It frees the samples. */
static void check_product(const setting *s, sample a, sample b) {
  csr_arrays x = csr_arrays_new(s, &a, s->arrays), y = csr_arrays_new(s, &b, s->arrays);
  catcher c = {.setting = *s};
  const weft_result result = result_in(&c, a.rows, b.cols);
  sample expected = product_of_any(s->type, &a, &b);
  if (CHECK_OK(
          weft_spgemm(engine, &(weft_operand){.csr = &x.csr}, &(weft_operand){.csr = &y.csr}, &result))) {
    check_arrays_hold(&c.arrays, &expected);
    sample_free(&expected);
    sample_draw_values(&a, 0, GENERAL);
    expected = product_of_any(s->type, &a, &b);
    CHECK_OK(multiply_into(s, &a, &b, &c.arrays));
  }
  check_caught(&c, &expected);
  csr_arrays_free(&x);
  csr_arrays_free(&y);
  sample_free(&expected);
  sample_free(&a);
  sample_free(&b);
}

static void check_canonical(weft_type type, sample a, sample b) {
  const setting s = in_place(type);
  check_product(&s, canonical(type, a), canonical(type, b));
}

/* The GPU's thresholds go by its size. */
static int64_t for_each_multiprocessor(int64_t count) {
  return count * (gpu == NO_GPU ? 1 : engine->facts.device.multiprocessors);
}

static sample diagonal(int64_t size) {
  sample a = {.rows = size, .cols = size};
  for (int64_t i = 0; i < size; i++) sample_add(&a, i, i, (double)i + 0.1);
  return a;
}

TEST(stencils_and_blocks_multiply_in_every_precision) {
  EACH_PRECISION(type) {
    check_context("%s", weft_type_name(type));
    check_canonical(type, sample_stencil(5, 6, 5, 1), sample_of_lengths(150, 200, LENGTHS(7, 0, 3, 30), 1));
    check_canonical(type, sample_blocks(8, 3, 2), sample_blocks(8, 3, 3));
  }
}

/* Rows of a few terms to a few thousand, whose columns are close together or far apart. */
TEST(rows_of_every_size_multiply) {
  const int64_t widths[] = {40, 20000, 3000000};
  for (int i = 0; i < 3; i++) {
    check_context("%ld columns", (long)widths[i]);
    check_canonical(WEFT_F64,
                    sample_of_lengths(14, 90, LENGTHS(0, 1, 9, 10, 3, 0, 2, 1, 0, 4, 1, 1, 2, 70), 4),
                    sample_of_lengths(90, widths[i], LENGTHS(1, 0, 33, 5, 260), 5));
    check_canonical(WEFT_CF32, sample_of_lengths(4, 60, LENGTHS(12, 0, 150, 33), 6),
                    sample_of_lengths(60, widths[i], LENGTHS(2, 150, 0, 64), 7));
  }
}

/* Enough of them that several share a warp, with a few that outgrow their table and their window. */
TEST(many_rows_of_middling_size_multiply) {
  const int64_t rows = for_each_multiprocessor(280);
  check_canonical(WEFT_F64, sample_of_lengths(rows, 200, LENGTHS(10, 11, 0, 19, 12, 10, 13), 16),
                  sample_of_lengths(200, 400, LENGTHS(1, 2, 0, 5, 1, 3), 17));
  sample b = sample_of_lengths(200, 90000, LENGTHS(1, 2, 0, 5, 1, 3), 18);
  sample_add_row(&b, 199, 100, &(uint64_t){19});
  check_canonical(WEFT_CF32, sample_of_lengths(rows / 2, 200, LENGTHS(12, 3, 30), 20), b);
}

/* With enough terms to look for that, and in the last case with one row that is unlike the others. */
TEST(rows_that_come_in_bundles_multiply) {
  for (int size = 2; size <= 4; size++) {
    const int64_t nodes = for_each_multiprocessor(12);
    sample a = {.rows = nodes * size, .cols = 300};
    for (int64_t row = 0; row < a.rows; row++)
      sample_add_row(&a, row, row / size % 4 ? 70 : 0, &(uint64_t){(uint64_t)(row / size)});
    if (size == 4) sample_add(&a, a.rows - 1, 299, 1);
    sample_draw_values(&a, 0, GENERAL);
    check_canonical(size == 2 ? WEFT_F32 : WEFT_F64, a, sample_of_lengths(300, 700, LENGTHS(190, 100), 21));
  }
}

/* Each of so many rows of blocks has `length` of them, or none. */
static sample of_blocks(int64_t rows, int64_t cols, int64_t length, int height, int width) {
  sample a = {.rows = rows * height, .cols = cols * width};
  for (int64_t row = 0; row < a.rows; row++) {
    uint64_t seed = (uint64_t)(row / height);
    for (int64_t k = 0; k < length && row / height % 7; k++) {
      const int64_t block = k * (cols / length) + random_below(&seed, cols / length);
      for (int i = 0; i < width; i++) sample_add(&a, row, block * width + i, 0);
    }
  }
  sample_draw_values(&a, 0, GENERAL);
  return a;
}

/* The last two have a row of b that is unlike its neighbours, and runs that straddle b's bundles. */
TEST(matrices_of_blocks_multiply) {
  const int shapes[][3] = {{3, 3, 6}, {2, 2, 2}, {6, 2, 3}, {2, 6, 1}, {3, 3, 3}, {3, 3, 3}};
  for (int i = 0; i < 6; i++) {
    const int height = shapes[i][0], inner = shapes[i][1], width = shapes[i][2];
    sample a = of_blocks(for_each_multiprocessor(48 / height), 100, 72 / inner, height, inner),
           b = of_blocks(101, 900 / width, 120 / width, inner, width);
    a.cols = b.rows;
    for (sample_entry *e = b.entries; e < b.entries + b.nnz && i == 4; e++)
      e->column = (e->column + (e->row == 32)) % b.cols;
    for (sample_entry *e = a.entries; e < a.entries + a.nnz && i == 5; e++) e->column += e->row / height == 1;
    check_canonical(i == 1 ? WEFT_F32 : WEFT_F64, a, b);
  }
}

TEST(a_few_rows_of_many_terms_multiply) {
  check_canonical(WEFT_F64, dense(3, 300), sample_of_lengths(300, 90, LENGTHS(20, 0, 3), 8));
  check_canonical(WEFT_F32, dense(1, 140), sample_of_lengths(140, 300000, LENGTHS(9, 1), 9));
}

/* Of millions of entries on a GPU. The second product's terms take two batches. */
TEST(long_rows_multiply) {
  const int64_t length = for_each_multiprocessor(17000);
  check_canonical(WEFT_F64, dense(1, length), diagonal(length));
  check_canonical(WEFT_CF64, dense(2, length), dense(length, 1));
  check_canonical(WEFT_F32, diagonal(1), dense(1, length));
}

/* Most rows of a product on a grid repeat the one before, a column on. */
TEST(a_grid_multiplies_by_itself) {
  for (int reach = 1; reach <= 3; reach += 2)
    check_canonical(WEFT_F64, sample_stencil(11, 3, 2, reach), sample_stencil(11, 3, 2, reach));
}

TEST(the_widest_matrix_multiplies) {
  sample b = sample_of_lengths(30, WEFT_MAX_DIMENSION, LENGTHS(3, 9), 10);
  sample_add(&b, 29, WEFT_MAX_DIMENSION - 1, 2);
  sample_add(&b, 29, 0, 3);
  check_canonical(WEFT_F64, sample_of_lengths(6, 30, LENGTHS(2, 90), 11), b);
}

TEST(empty_matrices_multiply) {
  for (int shape = 0; shape < 8; shape++) {
    const int64_t m = shape & 1 ? 3 : 0, k = shape & 2 ? 12 : 0, n = shape & 4 ? 5 : 0;
    check_canonical(WEFT_F64, dense(m, k), (sample){.rows = k, .cols = n});
    check_canonical(WEFT_F64, (sample){.rows = m, .cols = k}, dense(k, n));
  }
}

TEST(zeros_stay_and_values_that_are_not_finite_spoil_only_their_own_entries) {
  for (int64_t size = 4; size < 20; size += 12) {
    sample a = dense(2, size), b = dense(size, 3);
    for (int64_t k = 0; k < a.nnz; k++) a.entries[k].value = k < size ? 1 : -0.0;
    for (int64_t k = 0; k < b.nnz; k++) b.entries[k].value = k % 2 ? 1 : -1;
    b.entries[1].value = INFINITY;
    check_canonical(WEFT_F64, a, b);
  }
}

TEST(arrays_may_be_unsorted_repeated_wide_and_anywhere) {
  for (int form = 0; form < 6; form++) {
    setting s = in_place(form == 5 ? WEFT_CF64 : WEFT_F64);
    check_context("form %d", form);
    s.offset_type = form == 1 || form == 2 ? WEFT_I64 : WEFT_I32;
    s.column_type = form == 2 ? WEFT_I64 : WEFT_I32;
    s.index_base = form == 3;
    s.arrays = form == 4 ? HOST : s.arrays;
    s.shift = form == 5;
    sample a = sample_of_lengths(12, 9, LENGTHS(3, 0, 14), 12),
           b = sample_of_lengths(9, 20, LENGTHS(25, 2), 13);
    check_product(&s, form ? canonical(s.type, a) : a, form ? canonical(s.type, b) : b);
  }
}

TEST(the_threads_do_not_change_the_bits) {
  if (gpu != NO_GPU) SKIP("needs a CPU engine");
  const int threads = omp_get_max_threads();
  omp_set_num_threads(3);
  check_canonical(WEFT_F64, sample_stencil(8, 8, 6, 3), sample_stencil(8, 8, 6, 3));
  omp_set_num_threads(threads);
}

TEST(matrices_of_two_types_give_a_matrix_that_takes_new_values) {
  const setting single = in_place(WEFT_CF32), twice = in_place(WEFT_F64);
  sample a = canonical(WEFT_CF32, sample_of_lengths(10, 14, LENGTHS(4, 0, 9), 14));
  sample b = sample_of_lengths(10, 8, LENGTHS(11, 2), 15);
  trial x = trial_open(&single, &a), y = trial_open(&twice, &b);
  const weft_operand adjoint = {.matrix = x.matrix, .op = WEFT_OP_ADJOINT}, right = {.matrix = y.matrix};
  a = transpose_of(WEFT_CF64, a, true);
  b = canonical(WEFT_F64, b);
  sample expected = product_of(WEFT_CF64, &a, &b);
  number *zeros = vector_filled(expected.nnz, 0);
  for (int kind = 0; kind < 3; kind++) {
    const weft_matrix_options options = {.updatable = kind == 1, .transient = kind == 2};
    weft_matrix *c = NULL;
    CHECK_OK(weft_spgemm(engine, &adjoint, &right, &(weft_result){.matrix = &c, .options = &options}));
    check_matrix_holds(c, &expected);
    CHECK_OK(weft_matrix_update(engine, c, zeros));
    buffer values = numbers_in(HOST, WEFT_CF64, zeros, expected.nnz);
    CHECK_OK(weft_spgemm_values(engine, &adjoint, &right, &(weft_operand){.matrix = c}, values.data));
    CHECK_OK(weft_matrix_update(engine, c, values.data));
    check_matrix_holds(c, &expected);
    buffer_free(&values);
    weft_matrix_destroy(c);
  }
  free(zeros);
  trial_close(&x);
  trial_close(&y);
  sample_free(&expected);
  sample_free(&a);
  sample_free(&b);
}

TEST(a_square_may_replace_the_values_of_its_factor) {
  const setting s = in_place(WEFT_F64);
  sample a = canonical(s.type, dense(12, 12)), expected = product_of(s.type, &a, &a);
  csr_arrays x = csr_arrays_new(&s, &a, s.arrays);
  const weft_operand all = {.csr = &x.csr};
  CHECK_OK(weft_spgemm_values(engine, &all, &all, &all, x.values.data));
  check_arrays_hold(&x, &expected);
  csr_arrays_free(&x);
  sample_free(&expected);
  sample_free(&a);
}

/* Row 1 has a term in each even column. */
TEST(a_pattern_may_have_more_entries_than_the_product_but_not_fewer) {
  const setting s = in_place(WEFT_F64);
  for (int64_t size = 5; size < 6000; size *= 30) {
    sample a = {.rows = 2, .cols = size}, b = diagonal(size);
    for (int64_t i = 0; i < size; i++) sample_add(&a, 1, i, 1.5), b.entries[i].column *= 2;
    b.cols *= 2;
    sample expected = product_of(s.type, &a, &b);
    for (int64_t lost = 0; lost < size; lost += size / 2 - (size % 2 == 0)) {
      sample fewer = copy_of(&expected);
      fewer.entries[lost].column++;
      csr_arrays c = csr_arrays_new(&s, &fewer, s.arrays);
      CHECK_FAILS(multiply_into(&s, &a, &b, &c), WEFT_ERROR_ARGUMENT, "row 1 of the product");
      csr_arrays_free(&c);
      sample_free(&fewer);
    }
    sample more = dense(2, b.cols);
    csr_arrays c = csr_arrays_new(&s, &more, s.arrays);
    for (int64_t k = 0; k < more.nnz; k++)
      more.entries[k].value = k < b.cols || k % 2 ? 0 : expected.entries[(k - b.cols) / 2].value;
    CHECK_OK(multiply_into(&s, &a, &b, &c));
    check_arrays_hold(&c, &more);
    csr_arrays_free(&c);
    sample_free(&more);
    sample_free(&expected);
    sample_free(&a);
    sample_free(&b);
  }
}

/* With values of 1, each entry counts its terms. */
TEST(more_terms_than_32_bits_count_multiply) {
  if (gpu != REAL_GPU) SKIP("needs a GPU");
  const setting s = in_place(WEFT_F64);
  for (int64_t inner = 2000; inner < 6000; inner += 3000) {
    const int64_t size = inner < 5000 ? 1500 : 950;
    sample a = dense(size, inner), expected = dense(size, size);
    csr_arrays x = csr_arrays_new(&s, &a, s.arrays);
    catcher c = {.setting = s};
    const weft_result result = result_in(&c, size, size);
    x.csr.values = NULL;
    for (int64_t k = 0; k < expected.nnz; k++) expected.entries[k].value = (double)inner;
    CHECK_OK(weft_spgemm(engine, &(weft_operand){.csr = &x.csr},
                         &(weft_operand){.csr = &x.csr, .op = WEFT_OP_TRANSPOSE}, &result));
    check_caught(&c, &expected);
    csr_arrays_free(&x);
    sample_free(&expected);
    sample_free(&a);
  }
}
