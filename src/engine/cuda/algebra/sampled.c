#include "cuda/algebra/sampled.h"

#include <stdio.h>

#include "cuda/csr/check.h"
#include "cuda/staging.h"
#include "kernels/algebra/sampled.h"
#include "modules/sampled.h"

/* Warps take more than WARP entries, and so search less for their rows, once each multiprocessor has this
 * many warps to run. A share of more bytes would leave too long a tail. */
enum { FILLING_WARPS = 96, LARGEST_SHARE = 256, SHARE_BYTES = 128 << 10 };

/* The widest load that the type has a kernel for, and that divides `bytes`. */
static int load_dividing(weft_type type, uint64_t bytes) {
  if (bytes % WIDEST_LOAD == 0) return WIDEST_LOAD;
  return is_half_type(type) && bytes % 4 == 0 ? 4 : (int)weft_type_size(real_type(type));
}

/* A team makes about two passes over a row, so that its shuffles cost little beside its loads. Eight lanes
 * read a whole cache line, and a row that fills one gets them. */
static uint32_t team_for(int64_t lane_passes) {
  int team = lane_passes < 8 ? ENTRIES_AT_ONCE : 8;
  while (team < WARP && lane_passes >= 4 * (int64_t)team) team *= 2;
  return (uint32_t)team;
}

static int share_for(const cuda_engine *engine, const sampled_view *view, int64_t row_bytes) {
  const int64_t even = view->nnz / FILLING_WARPS / engine->gpu->limits.multiprocessors;
  const int least = ENTRIES_AT_ONCE * WARP / (int)view->team;
  int share = LARGEST_SHARE;
  while (share > WARP && (share > even || share * row_bytes > SHARE_BYTES)) share /= 2;
  while (share > least && share > even && share * row_bytes > SHARE_BYTES / 16) share /= 2;
  return share;
}

static weft_status launch(cuda_engine *engine, const sampled_work *work, sampled_view *view) {
  const int64_t element = (int64_t)weft_type_size(work->type), row_bytes = work->width * element;
  const int natural = load_dividing(work->type, (uint64_t)row_bytes);
  const int piece = natural < element ? (int)element : natural;
  const int load =
      load_dividing(work->type, (uint64_t)(row_bytes | view->held_stride | view->gathered_stride) |
                                    (uintptr_t)view->held | (uintptr_t)view->gathered);
  char name[32];
  view->loads = (uint32_t)(row_bytes / load);
  view->piece = (uint32_t)(piece / load);
  view->team = team_for(divide_up(row_bytes, (int64_t)natural * loads_a_pass(natural)));
  view->share = share_for(engine, view, row_bytes);
  snprintf(name, sizeof name, "sample_%d", load);
  return RUN(engine, &sampled_modules[work->type], name, *view, .threads = SAMPLED_THREADS,
             .blocks = divide_up(view->nnz, (int64_t)view->share * (SAMPLED_THREADS / WARP)));
}

static weft_status stage_pattern(cuda_engine *engine, const sampled_work *work, index_array indices[AXES]) {
  if (!work->unchecked) {
    TRY(cuda_engine_refuse_capture(engine, "check the indices of a pattern that is not `unchecked`"));
    return stage_checked(engine, &work->pattern, indices);
  }
  for (int axis = 0; axis < AXES; axis++) TRY(stage_indices(engine, &work->pattern, axis, &indices[axis]));
  return WEFT_OK;
}

static weft_status sample(cuda_engine *engine, const sampled_work *work) {
  const input_matrix *pattern = &work->pattern;
  const int major = pattern->along[AXIS_COLUMN].compressed ? AXIS_COLUMN : AXIS_ROW;
  const int64_t element = (int64_t)weft_type_size(work->type);
  const size_t value_bytes = (size_t)pattern->nnz * weft_type_size(work->value_type);
  index_array indices[AXES] = {0};
  const void *factors[AXES], *values = NULL;
  TRY(stage_pattern(engine, work, indices));
  if (!pattern->nnz) return WEFT_OK;
  for (int axis = 0; axis < AXES; axis++)
    TRY(stage_array(engine, axis == AXIS_ROW ? "x" : "y", work->factor[axis], factor_bytes(work, axis),
                    &factors[axis]));
  TRY(stage_array(engine, "values", work->values, value_bytes, &values));

  sampled_view view = {.alpha = work->alpha,
                       .beta = work->beta,
                       .major = indices[major],
                       .minor = indices[!major],
                       .nnz = pattern->nnz,
                       .majors = pattern->along[major].compressed ? (int32_t)pattern->size[major] : 0,
                       .held = factors[major],
                       .gathered = factors[!major],
                       .held_stride = work->width ? (uint32_t)(work->ld[major] * element) : 0,
                       .gathered_stride = work->width ? (uint32_t)(work->ld[!major] * element) : 0,
                       .conjugates_held = work->conjugate, /* x conj(y) = conj(conj(x) y) */
                       .conjugates_sum = work->conjugate && major == AXIS_ROW,
                       .reads_values = work->reads_values,
                       .narrows = is_half_type(work->value_type),
                       .values = (void *)values};
  TRY(launch(engine, work, &view));
  return values == work->values ? WEFT_OK : cuda_engine_copy(engine, work->values, values, value_bytes);
}

weft_status cuda_sample(backend_engine *engine, const sampled_work *work) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, sample(self, work));
}
