#include "cuda/layouts/binding.h"

#include <string.h>

#include "base/memory.h"
#include "base/precision.h"
#include "cuda/csr/entries.h"
#include "cuda/layouts/launches.h"
#include "cuda/layouts/spmm.h"
#include "cuda/staging.h"

typedef struct {
  launch_recipe recipe;
  kernel loaded;
} bound_launch;

typedef struct {
  cuda_engine *engine;
  cuda_matrix *matrix;
  bound_launch launches[MOST_LAUNCHES];
  bound_launch scale; /* the whole multiply when alpha is zero */
  spmm_binding slices;
  scratch scratch; /* the partial sums, and after them the others */
  bool backwards;
} cuda_binding;

static weft_status bind_launch(const cuda_binding *binding, launch_recipe recipe, bound_launch *bound) {
  bound->recipe = recipe;
  TRY(kernel_load(recipe.module, recipe.kernel, &bound->loaded));
  if (!recipe.shape.shared_bytes) return WEFT_OK;
  return kernel_allow_shared(binding->matrix->gpu, &bound->loaded, recipe.shape.shared_bytes);
}

static weft_status refuse_capture(const cuda_engine *engine) {
  if (!engine->capturing) return WEFT_OK;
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

static weft_status prepare(cuda_binding *binding) {
  const cuda_matrix *matrix = binding->matrix;
  const scratch_size size = {(size_t)(matrix->partial_count + matrix->sum_count) *
                                 weft_type_size(matrix->type),
                             matrix->zeroed_bytes};
  TRY(refuse_capture(binding->engine));
  TRY(scratch_allocate(matrix->gpu, size, &binding->scratch));
  if (matrix->map_count) TRY(load_refresh());
  if (matrix->spmm) TRY(spmm_load(matrix, &binding->slices));
  for (int i = 0; i < matrix->launch_count; i++)
    TRY(bind_launch(binding, matrix->launches[i], &binding->launches[i]));
  return bind_launch(binding, scale_launch(matrix), &binding->scale);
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
  device_wait(binding->matrix->gpu);
  scratch_free(binding->matrix->gpu, &binding->scratch);
  free(binding);
}

static value_bits bits_of(const precision *type, const void *scalar) {
  const size_t part_bytes = type->size / (size_t)type->parts;
  value_bits bits = {0};
  for (int i = 0; scalar && i < type->parts; i++)
    memcpy(&bits.part[i], (const char *)scalar + i * part_bytes, part_bytes);
  return bits;
}

static value_bits one(const precision *type) {
  static const float single[2] = {1};
  static const double twice[2] = {1};
  return bits_of(type, type->size == type->parts * sizeof(float) ? (const void *)single : twice);
}

static weft_status launch(const cuda_binding *binding, const bound_launch *bound, product_view view) {
  const precision *type = precision_of(binding->matrix->type);
  launch_shape shape = bound->recipe.shape;
  call_stack stack;
  if (bound->recipe.output == LAUNCH_ADDS_TO_Y) {
    view.beta = one(type);
    view.beta_at = NULL;
    view.y_in = view.y;
    view.blends = true;
  } else if (bound->recipe.output == LAUNCH_WRITES_SUMS) {
    view.alpha = one(type);
    view.y = after_partials(binding->matrix, view.partials);
    view.blends = false;
  }
  shape.stream = binding->engine->stream;
  /* A kernel that starts early can read stale x through a texture. */
  shape.start_early = !(view.texture && bound->recipe.reads_x);
  stack.size = 0;
  CALL_STACK_PUSH(&stack, view);
  call_stack_push(&stack, &bound->recipe.view, bound->recipe.view_bytes, __alignof__(bound->recipe.view));
  return call_stack_launch(&stack, &bound->loaded, &shape);
}

static weft_status multiply(cuda_binding *binding, const product *work) {
  const cuda_matrix *matrix = binding->matrix;
  const precision *type = precision_of(matrix->type);
  staged_vectors vectors;
  scratch sums;
  TRY(stage_vectors(binding->engine, work, matrix->type, matrix->cols, matrix->rows, &vectors));
  TRY(cuda_engine_keep(binding->engine, &binding->matrix->owners));
  TRY(cuda_engine_scratch(binding->engine, &binding->scratch, &sums));
  /* Launches that are recorded must be the same each time. */
  const bool alternates = matrix->alternates && !call_stack_is_recording();
  product_view view = {.alpha = bits_of(type, work->alpha_on_device ? NULL : work->alpha),
                       .beta = bits_of(type, work->beta_on_device ? NULL : work->beta),
                       .x = vectors.x,
                       .y = vectors.y,
                       .y_in = vectors.y_in,
                       .alpha_at = work->alpha_on_device ? work->alpha : NULL,
                       .beta_at = work->beta_on_device ? work->beta : NULL,
                       .blends = work->alpha_on_device || work->beta_on_device ||
                                 !scalar_is_zero(matrix->type, work->beta) ||
                                 !scalar_is_finite(matrix->type, work->alpha),
                       .backwards = alternates && binding->backwards,
                       .empty_rows = matrix->empty_rows,
                       .partials = sums.data,
                       .posts = sums.zeroed};
  if (matrix->spmm || !vectors.x) {
    TRY(matrix->spmm ? spmm_multiply(binding->engine, matrix, &binding->slices, work, &view)
                     : launch(binding, &binding->scale, view));
    return unstage_vectors(binding->engine, &vectors);
  }
  if (matrix->gather == WEFT_GATHER_TEXTURE) {
    const texture x =
        cuda_engine_texture(binding->engine, vectors.x, &vectors.x_memory, matrix->cols, type->size);
    view.texture = x.object;
    view.texture_offset = x.offset;
  }
  binding->backwards = alternates && !binding->backwards;
  for (int i = 0; i < matrix->launch_count; i++) TRY(launch(binding, &binding->launches[i], view));
  return unstage_vectors(binding->engine, &vectors);
}

weft_status cuda_multiply(backend_binding *bound, const product *work) {
  cuda_binding *binding = (cuda_binding *)bound;
  TRY(cuda_engine_begin(binding->engine));
  return cuda_engine_end(binding->engine, multiply(binding, work));
}
