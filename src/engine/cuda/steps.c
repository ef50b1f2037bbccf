#include "cuda/steps.h"

#include "modules/finalize.h"

step scale_step(const cuda_matrix *matrix) {
  enum { ROWS_A_THREAD = 4 };
  return (step){.module = &finalize_modules[matrix->type],
                .kernel = "scale",
                .shape = {.blocks = divide_up(matrix->rows, (int64_t)ROWS_A_THREAD * FINALIZE_THREADS),
                          .threads = FINALIZE_THREADS},
                .view.rows = (int32_t)matrix->rows,
                .view_bytes = sizeof(int32_t)};
}

step finalize_step(const cuda_matrix *matrix, const crossings_view *rows, step_output output) {
  return (step){.module = &finalize_modules[matrix->type],
                .kernel = "finalize",
                .shape = {.blocks = divide_up(rows->count, FINALIZE_THREADS), .threads = FINALIZE_THREADS},
                .output = output,
                .view.crossings = *rows,
                .view_bytes = sizeof *rows};
}

step combine_step(const cuda_matrix *matrix, int panels) {
  enum { PANELS_A_WARP = 8 };
  int sharing = 1;
  while (sharing * PANELS_A_WARP < panels && sharing * WARP < COMBINE_THREADS) sharing *= 2;
  return (step){
      .module = &finalize_modules[matrix->type],
      .kernel = "combine",
      .shape = {.blocks = divide_up(matrix->rows, COMBINE_THREADS / sharing), .threads = COMBINE_THREADS},
      .view.combine = {.sums_at = (size_t)matrix->partial_count,
                       .rows = (int32_t)matrix->rows,
                       .panels = panels,
                       .sharing = sharing},
      .view_bytes = sizeof(combine_view)};
}
