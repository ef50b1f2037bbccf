#include "cuda/layouts/binding.h"

#include "base/memory.h"
#include "cuda/layouts/halves.h"
#include "cuda/layouts/layout.h"
#include "cuda/layouts/refresh.h"
#include "cuda/layouts/shared_entries.h"
#include "cuda/staging.h"

/* Kernels that are loaded at their first use. */
typedef struct {
  kernel kernels[MOST_KERNELS];
  bool loaded;
} kernel_set;

typedef struct {
  cuda_engine *engine;
  cuda_matrix *matrix;
  kernel kernels[MOST_KERNELS]; /* for one column, as multiply_call has them */
  kernel_set halves;            /* which copy one 16-bit column */
  kernel_set columns[3];        /* for several: of the matrix's type, f16 and bf16 */
  scratch scratch;              /* the partial sums, and after them the others */
  bool backwards;
} cuda_binding;

_Static_assert((int)MOST_LAUNCHES < (int)MOST_KERNELS, "a binding has each launch's kernel, and one more");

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

/* The program's allocator has the larger part back after each call, for its other work. With a thread's
 * default stream that would take a wait. */
static weft_status find_columns_scratch(cuda_engine *engine, scratch_size need, scratch *usable) {
  if (!engine->lender || engine->capturing || engine->stream == CU_STREAM_PER_THREAD || !need.bytes)
    return cuda_engine_shared_parts(engine, need, usable);
  TRY(cuda_engine_shared_parts(engine, (scratch_size){.zeroed_bytes = need.zeroed_bytes}, usable));
  return cuda_engine_borrow(engine, need.bytes, &usable->data);
}

/* A call whose needs its matrix alone does not decide takes the engine's scratch, which grows. */
static weft_status find_scratch(cuda_binding *binding, const product *work, scratch *usable) {
  const cuda_matrix *matrix = binding->matrix;
  scratch_size need = {own_scratch_bytes(matrix), matrix->zeroed_bytes};
  if (work->columns)
    return find_columns_scratch(binding->engine, matrix->layout->columns->scratch(matrix, work), usable);
  if (work->half_type)
    need.bytes = halves_scratch_bytes(matrix, need.bytes);
  else if (!matrix->shares_scratch)
    return cuda_engine_scratch(binding->engine, &binding->scratch, usable);
  return cuda_engine_shared_parts(binding->engine, need, usable);
}

/* For a call with several columns, or with 16-bit vectors. */
static weft_status find_kernels(cuda_binding *binding, const product *work, const kernel **kernels) {
  const cuda_matrix *matrix = binding->matrix;
  kernel_set *found = work->columns ? &binding->columns[work->half_type ? 1 + work->half_type - WEFT_F16 : 0]
                                    : &binding->halves;
  if (!found->loaded)
    TRY(work->columns ? matrix->layout->columns->load(vector_type_of(work, matrix->type), found->kernels)
                      : halves_load(found->kernels));
  found->loaded = true;
  *kernels = found->kernels;
  return WEFT_OK;
}

static weft_status prepare(cuda_binding *binding) {
  const cuda_matrix *matrix = binding->matrix;
  TRY(refuse_capture(binding->engine));
  if (matrix->map_count) TRY(load_refresh());
  if (!matrix->layout->multiply) return WEFT_OK;
  TRY(matrix->shares_scratch
          ? find_scratch(binding, &(product){0}, &(scratch){0})
          : cuda_engine_make_scratch(binding->engine,
                                     (scratch_size){own_scratch_bytes(matrix), matrix->zeroed_bytes},
                                     &binding->scratch));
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

static weft_status prepare_call(cuda_binding *binding, const product *work) {
  const kernel *kernels = NULL;
  if (work->columns || work->half_type) TRY(find_kernels(binding, work, &kernels));
  return binding->engine->capturing ? WEFT_OK : find_scratch(binding, work, &(scratch){0});
}

weft_status cuda_prepare_call(backend_binding *bound, const product *work) {
  cuda_binding *binding = (cuda_binding *)bound;
  TRY(cuda_engine_begin(binding->engine));
  return cuda_engine_end(binding->engine, prepare_call(binding, work));
}

static weft_status launch_all(cuda_binding *binding, multiply_call call) {
  const cuda_layout *layout = call.matrix->layout;
  const kernel *found = NULL;
  if (!call.work->columns && !call.work->half_type) return layout->multiply(&call);
  TRY(find_kernels(binding, call.work, &found));
  if (!call.work->columns) return halves_multiply(&call, found);
  call.kernels = found;
  return layout->columns->multiply(&call);
}

static weft_status multiply(cuda_binding *binding, const product *work, cuda_matrix *plain) {
  const cuda_matrix *matrix = binding->matrix;
  staged_vectors vectors;
  scratch sums;
  TRY(stage_vectors(binding->engine, work, matrix->type, matrix->cols, matrix->rows, &vectors));
  TRY(cuda_engine_keep(binding->engine, &binding->matrix->owners));
  if (plain) TRY(cuda_engine_keep(binding->engine, &plain->owners));
  TRY(find_scratch(binding, work, &sums));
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
                       .blends = work->alpha_on_device || reads_y(work, matrix->type) ||
                                 !scalar_is_finite(matrix->type, work->alpha),
                       .backwards = binding->backwards,
                       .empty_rows = matrix->empty_rows,
                       .partials = sums.data,
                       .posts = sums.zeroed};
  if (vectors.x && matrix->gather == WEFT_GATHER_TEXTURE && !work->half_type) {
    const texture x = cuda_engine_texture(binding->engine, vectors.x, &vectors.x_memory, matrix->cols,
                                          weft_type_size(matrix->type));
    view.texture = x.object;
    view.texture_offset = x.offset;
  }
  TRY(launch_all(binding, (multiply_call){binding->engine, matrix, binding->kernels, work, view, plain}));
  cuda_engine_give_back(binding->engine, 0);
  return unstage_vectors(binding->engine, &vectors);
}

weft_status cuda_multiply(backend_binding *bound, const product *work) {
  cuda_binding *binding = (cuda_binding *)bound;
  TRY(cuda_engine_begin(binding->engine));
  cuda_matrix *plain = work->columns ? entries_enter(binding->matrix) : NULL;
  const weft_status status = cuda_engine_end(binding->engine, multiply(binding, work, plain));
  if (work->columns) entries_leave(binding->matrix, plain);
  return status;
}
