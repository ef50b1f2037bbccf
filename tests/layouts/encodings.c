/* Each way of storing a matrix is chosen when it should be, and only then, and gives right products. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "rig.h"

static const weft_type types[] = {WEFT_F32, WEFT_F64, WEFT_CF32, WEFT_CF64};
#define EACH_TYPE for (const weft_type *type = types; type < types + 4; type++)

#define EXPECT(a, type, layout, words) expect(a, type, layout, words, __LINE__)
static weft_matrix_facts expect(const sample *a, weft_type type, weft_layout layout, const char *words,
                                int line) {
  const weft_matrix_facts facts = exercise(a, type, layout);
  check_that(strstr(facts.encoding, words), __FILE__, line, "%s %s has \"%s\", not \"%s\"",
             weft_type_name(type), weft_layout_name(facts.layout), facts.encoding, words);
  return facts;
}

static number one_value(int64_t i) { return (void)i, 0.1; }
static number dictionary_value(int64_t i) { return 0.1 * (double)(i % 256); }
static number integer_value(int64_t i) { return (double)(i * 257 % 65536) + INT16_MIN; }
static number half_value(int64_t i) { return ldexp((double)(128 + i % 127), (int)(i % 11) - 16); }
static number plain_value(int64_t i) { return 0.1 * (double)(i + 1); }

static const struct {
  number (*value)(int64_t);
  const char *words;
} codecs[] = {{one_value, "one value"},
              {dictionary_value, "dictionary"},
              {integer_value, "integer"},
              {half_value, "half-width"},
              {plain_value, "full-width"}};
enum { CODECS = sizeof codecs / sizeof *codecs };

static void give_values(sample *a, int codec) {
  for (int64_t i = 0; i < a->nnz; i++) a->entries[i].value = codecs[codec].value(i);
}

TEST(every_kernel_runs_with_every_codec) {
  struct {
    sample a;
    weft_layout layout;
  } shapes[] = {{sample_band(500, 500, 3, 50), WEFT_LAYOUT_SEGMENTS},
                {sample_band(150, 500, 11, 50), WEFT_LAYOUT_SEGMENTS},
                {sample_band(500, 200000, 3, 200000), WEFT_LAYOUT_SEGMENTS},
                {sample_band(150, 200000, 11, 200000), WEFT_LAYOUT_SEGMENTS},
                {sample_band(500, 500, 3, 50), WEFT_LAYOUT_SLICES},
                {sample_band(150, 200000, 27, 200000), WEFT_LAYOUT_SLICES},
                {sample_band(150, 500, 11, 500), WEFT_LAYOUT_PANELS},
                {sample_band(150, 500, 11, 500), WEFT_LAYOUT_TILES},
                {sample_stencil(7, 7, 7, 1), WEFT_LAYOUT_DIAGONALS}};
  for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
    for (int codec = 0; codec < CODECS; codec++) {
      give_values(&shapes[s].a, codec);
      EACH_TYPE EXPECT(&shapes[s].a, *type, shapes[s].layout, codecs[codec].words);
    }
    sample_free(&shapes[s].a);
  }
}

TEST(one_odd_value_rules_a_codec_out) {
  sample a = sample_band(3000, 3000, 7, 50);
  for (int codec = 0; codec < CODECS - 1; codec++) {
    give_values(&a, codec);
    a.entries[a.nnz - 2].value = nextafter(creal(a.entries[a.nnz - 2].value), INFINITY);
    EXPECT(&a, WEFT_F64, WEFT_LAYOUT_SEGMENTS, codec == 0 ? "dictionary" : "full-width");
  }
  const number not_integers[] = {-0.0, INT16_MAX + 1.0, I};
  for (int i = 0; i < 3; i++) {
    give_values(&a, 2);
    a.entries[a.nnz / 2].value = not_integers[i];
    EXPECT(&a, WEFT_CF64, WEFT_LAYOUT_SEGMENTS, "half-width");
  }
  sample_free(&a);
}

TEST(a_few_groups_spill_and_many_make_indices_wide) {
  sample a = sample_band(2000, 300000, 16, 3000);
  uint64_t seed = 2;
  const int64_t unspilled = EXPECT(&a, WEFT_F64, WEFT_LAYOUT_SEGMENTS, "16-bit").bytes;
  for (int64_t i = 5000; i < 7000; i++) a.entries[i].column = random_below(&seed, a.cols);
  CHECK(EXPECT(&a, WEFT_F64, WEFT_LAYOUT_SEGMENTS, "16-bit").bytes > unspilled);
  EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_SEGMENTS, "16-bit");
  for (int64_t i = 0; i < a.nnz; i++) a.entries[i].column = random_below(&seed, a.cols);
  EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_SEGMENTS, "24-bit");
  a.cols = (1 << 24) + 300000;
  for (int64_t i = 0; i < a.nnz; i += 2) a.entries[i].column += 1 << 24;
  EXPECT(&a, WEFT_F32, WEFT_LAYOUT_SEGMENTS, "32-bit");
  sample_free(&a);
}

TEST(runs_share_an_index_unless_one_is_broken) {
  for (int run = 2; run <= 3; run++) {
    sample a = sample_blocks(200, run, 3);
    EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_SEGMENTS, run == 2 ? "runs of 2" : "runs of 3");
    a.entries[a.nnz - 1].column = 0;
    CHECK(!strstr(exercise(&a, WEFT_F64, WEFT_LAYOUT_SEGMENTS).encoding, "runs"));
    sample_free(&a);
  }
}

TEST(a_symmetric_stencil_stores_half_and_an_odd_entry_apart) {
  sample a = sample_stencil(7, 6, 40, 3);
  sample_draw_values(&a, 0, SYMMETRIC);
  EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_DIAGONALS, "14 stored, 13 mirrored and 0 constant");
  int64_t lower = a.nnz / 2;
  while (a.entries[lower].column >= a.entries[lower].row) lower++;
  a.entries[lower].value = nextafter(creal(a.entries[lower].value), 0);
  EXPECT(&a, WEFT_F64, WEFT_LAYOUT_DIAGONALS, "13 mirrored and 0 constant diagonals, 1 apart");
  sample_free(&a);
}

/* Every 97th row is fixed to its boundary value, and a last row constrains all the unknowns. */
static sample with_odd_rows(const sample *stencil) {
  sample a = {.rows = stencil->rows + 1, .cols = stencil->cols};
  for (const sample_entry *e = stencil->entries; e < stencil->entries + stencil->nnz; e++)
    if (e->row % 97 || e->row == e->column) sample_add(&a, e->row, e->column, e->row % 97 ? e->value : 1);
  for (int64_t column = 0; column < a.cols; column++) sample_add(&a, stencil->rows, column, 0.25);
  return a;
}

/* On a smaller one, slices are estimated to be as quick. */
TEST(a_stencil_with_odd_rows_is_still_planned_as_diagonals) {
  sample stencil = sample_stencil(24, 24, 60 + 7L * multiprocessors, 3), a = with_odd_rows(&stencil);
  CHECK(EXPECT(&a, WEFT_F64, WEFT_LAYOUT_AUTO, "0 stored, 0 mirrored and 27 constant").bytes < a.nnz);
  uint64_t seed = 4;
  for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++)
    if (e->row == e->column) e->value += random_number(&seed);
  EXPECT(&a, WEFT_F64, WEFT_LAYOUT_AUTO, "1 stored, 0 mirrored and 26 constant");
  sample_free(&a);
  sample_free(&stencil);
}

/* Past the size of a small matrix, warps take several groups and a finalize kernel joins the rows. */
TEST(large_matrices_take_each_schedule) {
  const int64_t entries = 56000L * multiprocessors;
  const int64_t lengths[][3] = {{2, 3, 2}, {14, 19, 0}, {40, 700, 30000}};
  for (int i = 0; i < 3; i++) {
    const int64_t rows = 3 * entries / (lengths[i][0] + lengths[i][1] + lengths[i][2]);
    sample a = sample_of_lengths(rows, 20000, lengths[i], 3, 5);
    for (weft_type type = WEFT_F32; type <= WEFT_F64; type++)
      EXPECT(&a, type, WEFT_LAYOUT_SEGMENTS, "16-bit");
    give_values(&a, 1);
    CHECK(EXPECT(&a, WEFT_F64, WEFT_LAYOUT_SEGMENTS, "dictionary").gather == WEFT_GATHER_TEXTURE || i == 0);
    sample_free(&a);
  }
}

TEST(more_panels_than_one_sorting_pass_tells_apart) {
  sample a = sample_band(9, 2200000, 700, 2200000);
  const weft_matrix_facts facts = EXPECT(&a, WEFT_CF64, WEFT_LAYOUT_PANELS, " panels");
  CHECK(facts.groups > 256);
  sample_free(&a);
}

/* In one panel and in several, and with every column in one bank. */
TEST(long_rows_of_panels_are_spread_over_banks) {
  const int64_t shapes[][3] = {{2000, 1100, 1}, {60000, 9000, 1}, {2000, 1100, 32}};
  for (int i = 0; i < 3; i++) {
    sample a = sample_band(5, shapes[i][0], shapes[i][1], shapes[i][0]);
    for (sample_entry *e = a.entries; e < a.entries + a.nnz; e++) e->column -= e->column % shapes[i][2];
    EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_PANELS, "spread over banks");
    sample_free(&a);
  }
}

/* The short rows would overfill the tiles of an even cut, and the long one crosses several. */
TEST(tiles_are_cut_until_their_sums_fit) {
  sample a = {.rows = 9000L * multiprocessors, .cols = 300000};
  uint64_t seed = 6;
  sample_add_row(&a, 0, 2 * a.rows, &seed);
  for (int64_t row = 1; row < a.rows; row++) sample_add_row(&a, row, 1, &seed);
  EXPECT(&a, WEFT_CF64, WEFT_LAYOUT_TILES, "tiles");
  sample_free(&a);
}

/* Short rows have one accumulator each, longer ones are cut between rows, and a long one crosses tiles. */
TEST(tiles_take_rows_of_each_kind) {
  const int64_t longest[] = {16, 40, 9000};
  const char *const words[] = {"undivided rows", "whole rows", "crossing rows"};
  for (int i = 0; i < 3; i++) {
    sample a = {.rows = 600L * multiprocessors, .cols = 200000};
    uint64_t seed = 8;
    for (int64_t row = 0; row < a.rows; row++)
      sample_add_row(&a, row, row == 77 ? longest[i] : row % 11, &seed);
    EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_TILES, words[i]);
    sample_free(&a);
  }
}

TEST(slices_of_nearby_columns_are_dealt_out_in_strands) {
  for (int64_t rows = 2000; rows < 5000; rows += 1300) {
    sample a = sample_band(rows, rows, 9, 1500);
    EXPECT(&a, WEFT_F64, WEFT_LAYOUT_SLICES, "strands");
    sample_free(&a);
  }
}

static double index_bits(const weft_matrix_facts *facts) {
  return strtod(strchr(facts->encoding, ',') + 1, NULL);
}

TEST(slices_share_their_lists_and_take_short_codes) {
  struct {
    sample a;
    double most_bits;
  } shapes[] = {{sample_stencil(300, 300, 2, 1), 4}, /* anchored */
                {sample_blocks(3000, 6, 1), 8},
                {sample_band(400, 400, 30, 100), 12},
                {sample_band(4000, 4000, 12, 4000), 18}};
  for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++) {
    const weft_matrix_facts facts = exercise(&shapes[s].a, WEFT_F64, WEFT_LAYOUT_SLICES);
    CHECK_THAT(index_bits(&facts) < shapes[s].most_bits, "shape %zu has %s", s, facts.encoding);
    sample_free(&shapes[s].a);
  }
}

/* Around each length at which a row takes more lanes, more warps or more blocks. */
TEST(slices_take_rows_of_every_length) {
  int64_t lengths[3 * 15];
  for (int i = 0; i < 3 * 15; i++) lengths[i] = (INT64_C(2) << i / 3) + i % 3 - 1;
  sample a = sample_of_lengths(3 * 15, 100000, lengths, 3 * 15, 7);
  EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_SLICES, "padding");
  EACH_TYPE EXPECT(&a, *type, WEFT_LAYOUT_CSR, "CSR");
  sample_free(&a);
}
