#include "cuda/layouts/survey.h"

#include "cuda/csr/check.h"
#include "cuda/csr/entries.h"
#include "cuda/csr/scan.h"
#include "modules/values.h"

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
  TRY(stage_values(engine, csr, &view.csr.values));

  found->csr = view.csr;
  found->sorted = counts.falls == 0;
  found->distinct = found->sorted && counts.repeats == 0;
  profile->empty_rows = (int64_t)counts.empty_rows;
  profile->longest_row = (int64_t)counts.longest_row;
  profile->sectors = (double)counts.sampled_sectors / counts.sampled_entries;
  profile->few_sectors = (double)counts.first_sectors / counts.first_entries;
  profile->lines = (double)counts.sampled_lines / counts.sampled_entries;
  profile->neighbours = (double)counts.sampled_neighbours / counts.sampled_entries;
  profile->far = (double)counts.sampled_far * WARP * LANE_ENTRIES / counts.sampled_entries;
  for (int run = 2; run <= LONGEST_RUN; run++)
    if (!(counts.broken_runs >> run & 1)) profile->run = run;
  profile->codec = codec;
  found->values_may_change = codec != CODEC_COUNT;
  return found->values_may_change ? WEFT_OK : survey_values(engine, found);
}
