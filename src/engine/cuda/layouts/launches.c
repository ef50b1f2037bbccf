#include "cuda/layouts/launches.h"

#include <string.h>

#include "modules/finalize.h"

launch_recipe with_view(launch_recipe recipe, const void *view, size_t bytes) {
  memcpy(recipe.view, view, bytes);
  recipe.decoding.view_bytes = bytes;
  if (!recipe.view_bytes) recipe.view_bytes = bytes;
  return recipe;
}

launch_recipe scale_launch(const cuda_matrix *matrix) {
  enum { ROWS_A_THREAD = 4 };
  const int32_t rows = (int32_t)matrix->rows;
  return WITH_VIEW(rows, .module = &finalize_modules[matrix->type], .kernel = "scale",
                   .output = LAUNCH_SCALES_Y,
                   .shape = {.blocks = divide_up(rows, (int64_t)ROWS_A_THREAD * FINALIZE_THREADS),
                             .threads = FINALIZE_THREADS});
}

launch_recipe finalize_launch(const cuda_matrix *matrix, const crossings_view *rows, launch_output output) {
  return WITH_VIEW(*rows, .module = &finalize_modules[matrix->type], .kernel = "finalize",
                   .shape = {.blocks = divide_up(rows->count, FINALIZE_THREADS), .threads = FINALIZE_THREADS},
                   .output = output);
}

launch_recipe combine_launch(const cuda_matrix *matrix, int panels) {
  enum { PANELS_A_WARP = 8 };
  combine_view view = {(size_t)matrix->partial_count, (int32_t)matrix->rows, panels, .sharing = 1};
  while (view.sharing * PANELS_A_WARP < panels && view.sharing * WARP < COMBINE_THREADS) view.sharing *= 2;
  return WITH_VIEW(view, .module = &finalize_modules[matrix->type], .kernel = "combine",
                   .shape = {.blocks = divide_up(matrix->rows, COMBINE_THREADS / view.sharing),
                             .threads = COMBINE_THREADS});
}

value_bits bits_of(weft_type type, const void *scalar) {
  const precision *p = precision_of(type);
  const size_t part_bytes = p->size / (size_t)p->parts;
  value_bits bits = {0};
  for (int i = 0; scalar && i < p->parts; i++)
    memcpy(&bits.part[i], (const char *)scalar + i * part_bytes, part_bytes);
  return bits;
}

static value_bits one(weft_type type) {
  const blas_scalar scalar = as_blas_scalar(type, (const double[2]){1});
  return bits_of(type, &scalar);
}

static weft_status launch(const multiply_call *call, const launch_recipe *recipe, const kernel *loaded) {
  product_view view = call->view;
  launch_shape shape = recipe->shape;
  call_stack stack;
  if (recipe->output == LAUNCH_ADDS_TO_Y) {
    view.beta = one(call->matrix->type);
    view.beta_at = NULL;
    view.y_in = view.y;
    view.blends = true;
  } else if (recipe->output == LAUNCH_WRITES_SUMS) {
    view.alpha = one(call->matrix->type);
    view.y = after_partials(call->matrix, view.partials);
    view.blends = false;
  }
  shape.stream = call->engine->stream;
  /* A kernel that starts early can read stale x through a texture. */
  view.early = shape.start_early = !(view.texture && recipe->reads_x) &&
                                   !(call->engine->follows_stranger && recipe == call->matrix->launches);
  stack.size = 0;
  CALL_STACK_PUSH(&stack, view);
  call_stack_push(&stack, recipe->view, recipe->view_bytes, __alignof__(view));
  return call_stack_launch(&stack, loaded, &shape);
}

/* Whether the first launch would only write y back as it is. */
static bool scales_by_one(const multiply_call *call) {
  const value_bits unit = one(call->matrix->type);
  const product_view *view = &call->view;
  return call->matrix->launches[0].output == LAUNCH_SCALES_Y && view->y_in == view->y &&
         memcmp(&view->beta, &unit, sizeof unit) == 0;
}

weft_status launch_in_order(const multiply_call *call) {
  const cuda_matrix *matrix = call->matrix;
  if (!call->view.x) {
    const launch_recipe scale = scale_launch(matrix);
    return launch(call, &scale, &call->kernels[matrix->launch_count]);
  }
  for (int i = scales_by_one(call); i < matrix->launch_count; i++)
    TRY(launch(call, &matrix->launches[i], &call->kernels[i]));
  return WEFT_OK;
}
