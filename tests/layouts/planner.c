/* The planner on made-up profiles of matrices too large for a test to encode. */

#include "check.h"
#include "cuda/layouts/plan.h"

static const device_limits hopper = {.multiprocessors = 132,
                                     .clock_khz = 1980000,
                                     .memory_clock_khz = 3201000,
                                     .memory_bus_bits = 6016,
                                     .l2_bytes = 50 << 20,
                                     .shared_per_block = 227 << 10,
                                     .shared_per_multiprocessor = 228 << 10};
static const device_limits turing = {.multiprocessors = 40,
                                     .clock_khz = 1590000,
                                     .memory_clock_khz = 5001000,
                                     .memory_bus_bits = 256,
                                     .l2_bytes = 4 << 20,
                                     .shared_per_block = 64 << 10,
                                     .shared_per_multiprocessor = 64 << 10};

static matrix_profile profile(int64_t rows, int64_t cols, int64_t length, double sectors) {
  return (matrix_profile){.rows = rows,
                          .cols = cols,
                          .nnz = rows * length,
                          .longest_row = length,
                          .value_bytes = 8,
                          .run = 1,
                          .codec = CODEC_plain,
                          .sectors = sectors,
                          .lines = sectors < 0.5 ? 0.4 : 1};
}

static plan first_plan(const matrix_profile *matrix, const device_limits *limits, weft_layout layout) {
  plan_list list = {0};
  CHECK_OK(plan_matrix(matrix, limits, &(weft_matrix_options){.layout = layout}, &list));
  CHECK(layout || list.plans[list.count - 1].layout == WEFT_LAYOUT_SEGMENTS);
  return list.plans[0];
}

static weft_layout choice(matrix_profile matrix) {
  return first_plan(&matrix, &hopper, WEFT_LAYOUT_AUTO).layout;
}

TEST(the_layout_follows_from_where_the_columns_are) {
  CHECK(choice(profile(5000000, 5000000, 5, 0.1)) == WEFT_LAYOUT_SEGMENTS);
  CHECK(choice(profile(3000000, 3000000, 25, 0.95)) == WEFT_LAYOUT_TILES);
  CHECK(choice(profile(5000, 3000000, 9000, 0.9)) == WEFT_LAYOUT_PANELS);
  CHECK(choice(profile(20000, 20000, 10, 0.6)) == WEFT_LAYOUT_SLICES);
  CHECK(choice(profile(1000000, 1000000, 40, 0.02)) == WEFT_LAYOUT_SLICES);
}

TEST(one_dense_row_is_not_cut_into_panels) {
  matrix_profile matrix = profile(1, 20000000, 10000000, 0.5);
  matrix.neighbours = 0.875;
  CHECK(choice(matrix) == WEFT_LAYOUT_SLICES);
}

TEST(diagonals_need_to_hold_most_of_the_entries) {
  matrix_profile matrix = profile(4000000, 4000000, 9, 0.1);
  matrix.diagonals = (diagonal_choice){.set = {.count = 9, .stored_end = 9, .triples_end = 9, .arrays = 9},
                                       .row_entries = 8.9};
  CHECK(choice(matrix) == WEFT_LAYOUT_DIAGONALS);
  matrix.diagonals.row_entries = 5;
  CHECK(choice(matrix) != WEFT_LAYOUT_DIAGONALS);
}

TEST(scattered_segments_use_a_texture_and_small_ones_start_early) {
  const matrix_profile large = profile(3000000, 3000000, 25, 0.95), small = profile(30000, 30000, 25, 0.95);
  CHECK(first_plan(&large, &hopper, WEFT_LAYOUT_SEGMENTS).gather == WEFT_GATHER_TEXTURE);
  CHECK(first_plan(&small, &hopper, WEFT_LAYOUT_SEGMENTS).gather == WEFT_GATHER_PLAIN);
}

TEST(plans_fit_the_shared_memory_of_the_device) {
  matrix_profile matrix = profile(1000000, 1000, 30, 0.1);
  for (matrix.value_bytes = 4; matrix.value_bytes <= 16; matrix.value_bytes *= 2)
    for (int card = 0; card < 2; card++) {
      const device_limits *limits = card ? &turing : &hopper;
      const int room = limits->shared_per_block / matrix.value_bytes - DICTIONARY_ENTRIES;
      for (weft_layout layout = WEFT_LAYOUT_SEGMENTS; layout <= WEFT_LAYOUT_TILES; layout++) {
        const plan made = first_plan(&matrix, limits, layout);
        const int staged =
            made.segments.schedule.warps * WARP * lane_slots(made.segments.grain, matrix.value_bytes);
        CHECK(staged + made.panel_width + made.tile_accumulators <= room);
      }
    }
}

TEST(a_forced_layout_that_cannot_hold_the_matrix_is_refused) {
  const matrix_profile matrix = profile(200000000, 200000000, 3, 0.1);
  plan_list list;
  CHECK_FAILS(plan_matrix(&matrix, &hopper, &(weft_matrix_options){.layout = WEFT_LAYOUT_PANELS}, &list),
              WEFT_ERROR_UNSUPPORTED, "too large for the panels layout");
  CHECK(choice(matrix) == WEFT_LAYOUT_SEGMENTS);
}

int main(int argc, char **argv) { return check_run(argc > 1 ? argv[1] : NULL); }
