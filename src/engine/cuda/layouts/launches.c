#include "cuda/layouts/launches.h"

#include "modules/finalize.h"

launch_recipe scale_launch(const cuda_matrix *matrix) {
  enum { ROWS_A_THREAD = 4 };
  return (launch_recipe){
      .module = &finalize_modules[matrix->type],
      .kernel = "scale",
      .shape = {.blocks = divide_up(matrix->rows, (int64_t)ROWS_A_THREAD * FINALIZE_THREADS),
                .threads = FINALIZE_THREADS},
      .view.rows = (int32_t)matrix->rows,
      .view_bytes = sizeof(int32_t)};
}

launch_recipe finalize_launch(const cuda_matrix *matrix, const crossings_view *rows, launch_output output) {
  return (launch_recipe){
      .module = &finalize_modules[matrix->type],
      .kernel = "finalize",
      .shape = {.blocks = divide_up(rows->count, FINALIZE_THREADS), .threads = FINALIZE_THREADS},
      .output = output,
      .view.crossings = *rows,
      .view_bytes = sizeof *rows};
}

launch_recipe combine_launch(const cuda_matrix *matrix, int panels) {
  enum { PANELS_A_WARP = 8 };
  int sharing = 1;
  while (sharing * PANELS_A_WARP < panels && sharing * WARP < COMBINE_THREADS) sharing *= 2;
  return (launch_recipe){
      .module = &finalize_modules[matrix->type],
      .kernel = "combine",
      .shape = {.blocks = divide_up(matrix->rows, COMBINE_THREADS / sharing), .threads = COMBINE_THREADS},
      .view.combine = {.sums_at = (size_t)matrix->partial_count,
                       .rows = (int32_t)matrix->rows,
                       .panels = panels,
                       .sharing = sharing},
      .view_bytes = sizeof(combine_view)};
}
