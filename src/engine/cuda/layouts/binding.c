#include "cuda/layouts/binding.h"

#include "base/memory.h"
#include "cuda/layouts/layout.h"
#include "cuda/layouts/refresh.h"
#include "cuda/staging.h"

typedef struct {
  cuda_engine *engine;
  cuda_matrix *matrix;
  kernel kernels[MOST_LAUNCHES + 1]; /* as multiply_call has them */
  scratch scratch;                   /* the partial sums, and after them the others */
  bool backwards;
} cuda_binding;

static weft_status load(const device *gpu, const launch_recipe *recipe, kernel *loaded) {
  TRY(kernel_load(recipe->module, recipe->kernel, loaded));
  return recipe->shape.shared_bytes ? kernel_allow_shared(gpu, loaded, recipe->shape.shared_bytes) : WEFT_OK;
}

static weft_status refuse_capture(const cuda_engine *engine) {
  if (!engine->capturing) return recorder_refuse("prepare a matrix");
  return FAIL(
      WEFT_ERROR_ARGUMENT,
      "the matrix is not prepared for this engine and call, which cannot be done while the "
      "stream is being captured: call weft_matrix_prepare or weft_multiply_prepare before the capture");
}

weft_status cuda_may_prepare(backend_engine *engine) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, refuse_capture(self));
}

static size_t scratch_bytes(const cuda_matrix *matrix) {
  return (size_t)(matrix->partial_count + matrix->sum_count) * weft_type_size(matrix->type);
}

static weft_status find_scratch(cuda_binding *binding, scratch *usable) {
  *usable = (scratch){0};
  return binding->matrix->shares_scratch
             ? cuda_engine_shared_scratch(binding->engine, scratch_bytes(binding->matrix), &usable->data)
             : cuda_engine_scratch(binding->engine, &binding->scratch, usable);
}

static weft_status prepare(cuda_binding *binding) {
  const cuda_matrix *matrix = binding->matrix;
  TRY(refuse_capture(binding->engine));
  TRY(matrix->shares_scratch
          ? find_scratch(binding, &(scratch){0})
          : cuda_engine_make_scratch(binding->engine,
                                     (scratch_size){scratch_bytes(matrix), matrix->zeroed_bytes},
                                     &binding->scratch));
  if (matrix->map_count) TRY(load_refresh());
  for (int i = 0; i < matrix->launch_count; i++)
    TRY(load(matrix->gpu, &matrix->launches[i], &binding->kernels[i]));
  const launch_recipe scale = scale_launch(matrix);
  return load(matrix->gpu, &scale, &binding->kernels[matrix->launch_count]);
}

weft_status cuda_bind(backend_engine *engine, const backend_matrix *matrix, backend_binding **bound) {
  weft_status status = WEFT_OK;
  cuda_binding *binding = NULL;
  TRY(ALLOCATE_ZEROED(binding, 1));
  binding->engine = as_cuda_engine(engine);
  binding->matrix = (cuda_matrix *)matrix; /* only its owners change */
  TRY_OR_DONE(cuda_engine_begin(binding->engine));
  status = cuda_engine_end(binding->engine, prepare(binding));
done:
  if (status == WEFT_OK)
    *bound = (backend_binding *)binding;
  else
    cuda_unbind((backend_binding *)binding);
  return status;
}

void cuda_unbind(backend_binding *bound) {
  cuda_binding *binding = (cuda_binding *)bound;
  if (binding->scratch.zeroed) device_wait(binding->matrix->gpu);
  scratch_free(binding->matrix->gpu, &binding->scratch);
  free(binding);
}

static weft_status multiply(cuda_binding *binding, const product *work) {
  const cuda_matrix *matrix = binding->matrix;
  staged_vectors vectors;
  scratch sums;
  TRY(stage_vectors(binding->engine, work, matrix->type, matrix->cols, matrix->rows, &vectors));
  TRY(cuda_engine_keep(binding->engine, &binding->matrix->owners));
  TRY(find_scratch(binding, &sums));
  /* Launches that are recorded must be the same each time. */
  const matrix_direction direction = recorder_is_on() ? DIRECTION_FORWARDS : matrix->direction;
  binding->backwards =
      direction == DIRECTION_BACKWARDS || (direction == DIRECTION_ALTERNATING && !binding->backwards);
  product_view view = {.alpha = bits_of(matrix->type, work->alpha_on_device ? NULL : work->alpha),
                       .beta = bits_of(matrix->type, work->beta_on_device ? NULL : work->beta),
                       .x = vectors.x,
                       .y = vectors.y,
                       .y_in = vectors.y_in,
                       .alpha_at = work->alpha_on_device ? work->alpha : NULL,
                       .beta_at = work->beta_on_device ? work->beta : NULL,
                       .blends = work->alpha_on_device || work->beta_on_device ||
                                 !scalar_is_zero(matrix->type, work->beta) ||
                                 !scalar_is_finite(matrix->type, work->alpha),
                       .backwards = binding->backwards,
                       .empty_rows = matrix->empty_rows,
                       .partials = sums.data,
                       .posts = sums.zeroed};
  if (vectors.x && matrix->gather == WEFT_GATHER_TEXTURE) {
    const texture x = cuda_engine_texture(binding->engine, vectors.x, &vectors.x_memory, matrix->cols,
                                          weft_type_size(matrix->type));
    view.texture = x.object;
    view.texture_offset = x.offset;
  }
  TRY(matrix->layout->multiply(&(multiply_call){binding->engine, matrix, binding->kernels, work, view}));
  return unstage_vectors(binding->engine, &vectors);
}

weft_status cuda_multiply(backend_binding *bound, const product *work) {
  cuda_binding *binding = (cuda_binding *)bound;
  TRY(cuda_engine_begin(binding->engine));
  return cuda_engine_end(binding->engine, multiply(binding, work));
}
