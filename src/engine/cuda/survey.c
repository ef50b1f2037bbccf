#include "cuda/survey.h"

#include "base/memory.h"
#include "base/precision.h"
#include "cuda/scan.h"
#include "cuda/staging.h"
#include "formats/csr_check.h"
#include "kernels/segments.h"
#include "kernels/survey.h"
#include "modules/diagonals_encode.h"
#include "modules/survey.h"
#include "modules/values.h"

static weft_status stage_indices(cuda_engine *engine, const char *name, const void *array, weft_type type,
                                 int base, int64_t count, index_array *staged) {
  *staged = (index_array){.wide = type == WEFT_I64, .base = base};
  return stage_array(engine, name, array, indices_bytes(staged, count), (const void **)&staged->data);
}

/* An element as the user's array holds it. */
static weft_status read_index(cuda_engine *engine, const index_array *array, int64_t position,
                              int64_t *index) {
  int64_t held = 0;
  TRY(cuda_engine_read(engine, &held, (const char *)array->data + indices_bytes(array, position),
                       indices_bytes(array, 1)));
  *index = array->wide ? held : (int32_t)held;
  return WEFT_OK;
}

static weft_status run_survey(cuda_engine *engine, const char *name, const survey_view *view,
                              int64_t blocks) {
  return RUN(engine, &survey_module, name, *view, .blocks = blocks, .threads = ENCODER_THREADS);
}

static weft_status survey_offsets(cuda_engine *engine, const weft_csr *csr, survey_view *view,
                                  survey_counts *counts) {
  const index_array *offsets = &view->csr.offsets;
  int64_t offset = 0, previous = 0;
  TRY(stage_indices(engine, "row_offsets", csr->row_offsets, csr->offset_type, csr->index_base, csr->rows + 1,
                    &view->csr.offsets));
  TRY(run_survey(engine, "survey_rows", view, striding_blocks(engine, csr->rows)));
  TRY(cuda_engine_read(engine, counts, view->counts, sizeof *counts));
  TRY(read_index(engine, offsets, 0, &offset));
  if (offset != csr->index_base) return csr_fault_first_offset(csr, offset);
  if (counts->falling_offset) {
    const int64_t position = (int64_t)~counts->falling_offset;
    TRY(read_index(engine, offsets, position - 1, &previous));
    TRY(read_index(engine, offsets, position, &offset));
    return csr_fault_falling_offset(position, previous, offset);
  }
  TRY(read_index(engine, offsets, csr->rows, &offset));
  return offset - csr->index_base == csr->nnz ? WEFT_OK : csr_fault_last_offset(csr, offset);
}

static weft_status survey_columns(cuda_engine *engine, const weft_csr *csr, survey_view *view,
                                  survey_counts *counts) {
  const int64_t stretches = divide_up(csr->nnz, LOCALITY_STRETCH);
  int64_t column = 0;
  TRY(stage_indices(engine, "columns", csr->columns, csr->column_type, csr->index_base, csr->nnz,
                    &view->csr.columns));
  TRY(run_survey(engine, "survey_columns", view, striding_blocks(engine, csr->nnz)));
  TRY(run_survey(engine, "survey_locality", view,
                 stretches < LOCALITY_SAMPLES ? stretches : LOCALITY_SAMPLES));
  TRY(cuda_engine_read(engine, counts, view->counts, sizeof *counts));
  if (!counts->bad_column) return WEFT_OK;
  const int64_t position = (int64_t)~counts->bad_column;
  TRY(read_index(engine, &view->csr.columns, position, &column));
  return csr_fault_column(csr, position, column);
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

static weft_status survey_diagonals(cuda_engine *engine, survey *found) {
  weft_status status = WEFT_OK;
  row_sampling sampling = {.csr = found->csr,
                           .rows = found->csr.rows < SAMPLED_ROWS ? (int)found->csr.rows : SAMPLED_ROWS};
  const int count = sampling.rows * SAMPLED_ENTRIES;
  sampled_entry *entries = NULL;
  TRY(ALLOCATE(entries, count));
  TRY_OR_DONE(BORROW(engine, sampling.entries, count));
  TRY_OR_DONE(RUN_THREADS(engine, &diagonals_encode_module, "sample_rows", sampling, count));
  TRY_OR_DONE(cuda_engine_read(engine, entries, sampling.entries, count * sizeof *entries));
  found->profile.diagonals =
      choose_diagonals(entries, sampling.rows, found->csr.rows, found->profile.codec == CODEC_constant);
done:
  free(entries);
  return status;
}

weft_status survey_matrix(cuda_engine *engine, const weft_csr *csr, survey *found) {
  const precision *type = precision_of(csr->value_type);
  survey_view view = {.csr = {.rows = csr->rows,
                              .cols = csr->cols,
                              .nnz = csr->nnz,
                              .parts = type->parts,
                              .part_bytes = (int)type->size / type->parts}};
  survey_counts counts = {0};
  matrix_profile *profile = &found->profile;
  *found = (survey){.profile = {.rows = csr->rows,
                                .cols = csr->cols,
                                .nnz = csr->nnz,
                                .value_bytes = (int)type->size,
                                .run = 1,
                                .codec = CODEC_plain}};
  TRY(BORROW(engine, view.counts, 1));
  TRY(cuda_engine_fill(engine, view.counts, 0, sizeof counts));
  if (csr->row_offsets) TRY(survey_offsets(engine, csr, &view, &counts));
  if (csr->nnz == 0) return WEFT_OK;
  TRY(survey_columns(engine, csr, &view, &counts));
  TRY(stage_array(engine, "values", csr->values, (size_t)csr->nnz * type->size, &view.csr.values));

  found->csr = view.csr;
  profile->empty_rows = (int64_t)counts.empty_rows;
  profile->longest_row = (int64_t)counts.longest_row;
  profile->sectors = (double)counts.sampled_sectors / counts.sampled_entries;
  profile->lines = (double)counts.sampled_lines / counts.sampled_entries;
  for (int run = 2; run <= LONGEST_RUN; run++)
    if (!(counts.broken_runs >> run & 1)) profile->run = run;
  TRY(survey_values(engine, found));
  return survey_diagonals(engine, found);
}
