#include "cuda/csr/check.h"

#include "base/input_faults.h"
#include "cuda/csr/scan.h"
#include "cuda/staging.h"
#include "modules/survey.h"

weft_status stage_indices(cuda_engine *engine, const input_matrix *input, int axis, index_array *staged) {
  const index_list *list = &input->along[axis];
  *staged = (index_array){.is_64 = list->type == WEFT_I64, .base = input->base};
  return stage_array(engine, list->name, list->data, input_bytes(input, axis), (const void **)&staged->data);
}

/* An element as the user's array holds it. */
static weft_status read_index(cuda_engine *engine, const index_array *array, int64_t position,
                              int64_t *index) {
  int64_t held = 0;
  TRY(cuda_engine_read(engine, &held, (const char *)array->data + indices_bytes(array, position),
                       indices_bytes(array, 1)));
  *index = array->is_64 ? held : (int32_t)held;
  return WEFT_OK;
}

static int64_t as_held(const input_matrix *input, int64_t offset) {
  return (int64_t)((uint64_t)offset + (uint64_t)input->base);
}

static weft_status run_survey(cuda_engine *engine, const char *name, const survey_view *view,
                              int64_t blocks) {
  return RUN(engine, &survey_module, name, *view, .blocks = blocks, .threads = ENCODER_THREADS);
}

weft_status report_bad_index(cuda_engine *engine, const input_matrix *input, int axis,
                             const index_array *staged, unsigned long long first) {
  int64_t index = 0;
  if (!first) return WEFT_OK;
  TRY(read_index(engine, staged, (int64_t)~first, &index));
  return fault_index(input, axis, (int64_t)~first, index);
}

weft_status survey_offsets(cuda_engine *engine, const input_matrix *input, int axis, survey_view *view,
                           survey_counts *counts) {
  const index_array *offsets = &view->csr.offsets;
  int64_t offset = 0, previous = 0;
  *view = (survey_view){.csr = csr_shape(input->size[axis], input->size[!axis], input->nnz, input->type)};
  TRY(BORROW(engine, view->counts, 1));
  TRY(cuda_engine_fill(engine, view->counts, 0, sizeof *counts));
  if (!input->along[axis].data) return WEFT_OK;
  TRY(stage_indices(engine, input, axis, &view->csr.offsets));
  TRY(run_survey(engine, "survey_rows", view, striding_blocks(engine, view->csr.rows + 1)));
  TRY(cuda_engine_read(engine, counts, view->counts, sizeof *counts));
  if (counts->first_offset) return fault_first_offset(input, axis, as_held(input, counts->first_offset));
  if (counts->falling_offset) {
    const int64_t position = (int64_t)~counts->falling_offset;
    TRY(read_index(engine, offsets, position - 1, &previous));
    TRY(read_index(engine, offsets, position, &offset));
    return fault_falling_offset(input, axis, position, previous, offset);
  }
  return counts->last_offset == input->nnz
             ? WEFT_OK
             : fault_last_offset(input, axis, as_held(input, counts->last_offset));
}

weft_status stage_offsets(cuda_engine *engine, const input_matrix *input, int axis, index_array *staged) {
  survey_view view;
  survey_counts counts;
  TRY(survey_offsets(engine, input, axis, &view, &counts));
  *staged = view.csr.offsets;
  return WEFT_OK;
}

weft_status survey_columns(cuda_engine *engine, const input_matrix *csr, survey_view *view,
                           survey_counts *counts) {
  const int64_t stretches = divide_up(csr->nnz, LOCALITY_STRETCH);
  TRY(stage_indices(engine, csr, AXIS_COLUMN, &view->csr.columns));
  TRY(run_survey(engine, "survey_columns", view, striding_blocks(engine, csr->nnz + view->csr.rows)));
  TRY(run_survey(engine, "survey_locality", view,
                 stretches < LOCALITY_SAMPLES ? stretches : LOCALITY_SAMPLES));
  TRY(cuda_engine_read(engine, counts, view->counts, sizeof *counts));
  return report_bad_index(engine, csr, AXIS_COLUMN, &view->csr.columns, counts->bad_column);
}

/* An axis's indices are surveyed as the columns of a matrix without rows. */
weft_status stage_checked(cuda_engine *engine, const input_matrix *input, index_array staged[AXES]) {
  for (int axis = 0; axis < AXES; axis++)
    if (input->along[axis].compressed) TRY(stage_offsets(engine, input, axis, &staged[axis]));
  for (int axis = 0; axis < AXES && input->nnz; axis++) {
    if (input->along[axis].compressed) continue;
    survey_view view = {.csr = csr_shape(0, input->size[axis], input->nnz, input->type)};
    survey_counts counts;
    TRY(stage_indices(engine, input, axis, &staged[axis]));
    view.csr.columns = staged[axis];
    TRY(BORROW(engine, view.counts, 1));
    TRY(cuda_engine_fill(engine, view.counts, 0, sizeof counts));
    TRY(run_survey(engine, "survey_columns", &view, striding_blocks(engine, input->nnz)));
    TRY(cuda_engine_read(engine, &counts, view.counts, sizeof counts));
    TRY(report_bad_index(engine, input, axis, &staged[axis], counts.bad_column));
  }
  return WEFT_OK;
}
