#include "cuda/layouts/survey.h"

#include "base/memory.h"
#include "base/precision.h"
#include "cpu/csr/check.h"
#include "cuda/csr/entries.h"
#include "cuda/csr/scan.h"
#include "cuda/staging.h"
#include "kernels/csr/survey.h"
#include "kernels/layouts/segments.h"
#include "modules/diagonals_encode.h"
#include "modules/survey.h"
#include "modules/values.h"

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

/* Begins a survey, whose rows lie along `axis`. */
static weft_status survey_offsets(cuda_engine *engine, const input_matrix *input, int axis, survey_view *view,
                                  survey_counts *counts) {
  const index_array *offsets = &view->csr.offsets;
  int64_t offset = 0, previous = 0;
  *view = (survey_view){.csr = csr_shape(input->size[axis], input->size[!axis], input->nnz, input->type)};
  TRY(BORROW(engine, view->counts, 1));
  TRY(cuda_engine_fill(engine, view->counts, 0, sizeof *counts));
  if (!input->along[axis].data) return WEFT_OK;
  TRY(stage_indices(engine, input, axis, &view->csr.offsets));
  TRY(run_survey(engine, "survey_rows", view, striding_blocks(engine, view->csr.rows)));
  TRY(cuda_engine_read(engine, counts, view->counts, sizeof *counts));
  TRY(read_index(engine, offsets, 0, &offset));
  if (offset != input->base) return fault_first_offset(input, axis, offset);
  if (counts->falling_offset) {
    const int64_t position = (int64_t)~counts->falling_offset;
    TRY(read_index(engine, offsets, position - 1, &previous));
    TRY(read_index(engine, offsets, position, &offset));
    return fault_falling_offset(input, axis, position, previous, offset);
  }
  TRY(read_index(engine, offsets, view->csr.rows, &offset));
  return offset - input->base == input->nnz ? WEFT_OK : fault_last_offset(input, axis, offset);
}

weft_status check_offsets(cuda_engine *engine, const input_matrix *input, int axis, index_array *staged) {
  survey_view view;
  survey_counts counts;
  TRY(survey_offsets(engine, input, axis, &view, &counts));
  *staged = view.csr.offsets;
  return WEFT_OK;
}

static weft_status survey_columns(cuda_engine *engine, const input_matrix *csr, survey_view *view,
                                  survey_counts *counts) {
  const int64_t stretches = divide_up(csr->nnz, LOCALITY_STRETCH);
  TRY(stage_indices(engine, csr, AXIS_COLUMN, &view->csr.columns));
  TRY(run_survey(engine, "survey_columns", view, striding_blocks(engine, csr->nnz)));
  TRY(run_survey(engine, "survey_locality", view,
                 stretches < LOCALITY_SAMPLES ? stretches : LOCALITY_SAMPLES));
  TRY(cuda_engine_read(engine, counts, view->counts, sizeof *counts));
  return report_bad_index(engine, csr, AXIS_COLUMN, &view->csr.columns, counts->bad_column);
}

static weft_status survey_values(cuda_engine *engine, survey *found) {
  matrix_profile *profile = &found->profile;
  value_counts counts;
  TRY(BORROW(engine, found->values, 1));
  TRY(cuda_engine_fill(engine, found->values, 0, sizeof *found->values));
  const values_view view = {.csr = found->csr, .survey = found->values};
  TRY(RUN(engine, &values_module, "values_survey", view, .blocks = striding_blocks(engine, profile->nnz),
          .threads = ENCODER_THREADS));
  TRY(cuda_engine_read(engine, &counts, &found->values->counts, sizeof counts));
  if (counts.distinct > 1) counts.unfit |= 1U << CODEC_constant;
  profile->codec = (value_codec)__builtin_ctz(~counts.unfit);
  profile->table_entries = profile->codec <= CODEC_dictionary ? (int)counts.distinct : 0;
  return WEFT_OK;
}

static weft_status survey_diagonals(cuda_engine *engine, value_outlook values, survey *found) {
  weft_status status = WEFT_OK;
  row_sampling sampling = {.csr = found->csr,
                           .rows = found->csr.rows < SAMPLED_ROWS ? (int)found->csr.rows : SAMPLED_ROWS};
  const int count = sampling.rows * SAMPLED_ENTRIES;
  sampled_entry *entries = NULL;
  TRY(ALLOCATE(entries, count));
  TRY_OR_DONE(BORROW(engine, sampling.entries, count));
  TRY_OR_DONE(RUN_THREADS(engine, &diagonals_encode_module, "sample_rows", sampling, count));
  TRY_OR_DONE(cuda_engine_read(engine, entries, sampling.entries, count * sizeof *entries));
  found->profile.diagonals = choose_diagonals(entries, sampling.rows, found->csr.rows, values);
done:
  free(entries);
  return status;
}

weft_status survey_matrix(cuda_engine *engine, const input_matrix *csr, value_codec codec, survey *found) {
  const precision *type = precision_of(csr->type);
  survey_view view;
  survey_counts counts = {0};
  matrix_profile *profile = &found->profile;
  *found = (survey){.profile = {.rows = csr->size[AXIS_ROW],
                                .cols = csr->size[AXIS_COLUMN],
                                .nnz = csr->nnz,
                                .value_bytes = (int)type->size,
                                .run = 1,
                                .codec = CODEC_plain}};
  TRY(survey_offsets(engine, csr, AXIS_ROW, &view, &counts));
  if (csr->nnz == 0) return WEFT_OK;
  TRY(survey_columns(engine, csr, &view, &counts));
  TRY(csr->values
          ? stage_array(engine, "values", csr->values, (size_t)csr->nnz * type->size, &view.csr.values)
          : borrow_ones(engine, csr, &view.csr.values));

  found->csr = view.csr;
  found->sorted = counts.falls == 0;
  profile->empty_rows = (int64_t)counts.empty_rows;
  profile->longest_row = (int64_t)counts.longest_row;
  profile->sectors = (double)counts.sampled_sectors / counts.sampled_entries;
  profile->lines = (double)counts.sampled_lines / counts.sampled_entries;
  for (int run = 2; run <= LONGEST_RUN; run++)
    if (!(counts.broken_runs >> run & 1)) profile->run = run;
  profile->codec = codec;
  if (codec != CODEC_COUNT) return survey_diagonals(engine, VALUES_MAY_CHANGE, found);
  TRY(survey_values(engine, found));
  return survey_diagonals(engine, profile->codec == CODEC_constant ? VALUES_ALL_ONE : VALUES_AS_SAMPLED,
                          found);
}
