/* From CSR to an encoded matrix: survey, plan, encode. */
#include "cuda/matrix.h"

#include <stdio.h>

#include "base/memory.h"
#include "cuda/encoder.h"
#include "cuda/steps.h"

static weft_status (*const encoders[])(encoder *) = {[WEFT_LAYOUT_SEGMENTS] = encode_segments,
                                                     [WEFT_LAYOUT_PANELS] = encode_panels,
                                                     [WEFT_LAYOUT_DIAGONALS] = encode_diagonals,
                                                     [WEFT_LAYOUT_TILES] = encode_tiles};

static void drop_encoding(cuda_matrix *matrix) {
  for (int i = 0; i < matrix->block_count; i++) device_free(matrix->gpu, matrix->blocks[i]);
  *matrix =
      (cuda_matrix){.gpu = matrix->gpu, .type = matrix->type, .rows = matrix->rows, .cols = matrix->cols};
}

static weft_status follow_plan(encoder *e) {
  weft_matrix_facts *facts = e->facts;
  e->matrix->gather = facts->gather = e->plan->gather;
  facts->layout = e->plan->layout;
  facts->encoding[0] = '\0';
  facts->groups = 0;
  if (e->found->profile.nnz == 0) {
    encoder_describe(e, "no entries");
    encoder_add_step(e, scale_step(e->matrix));
    return WEFT_OK;
  }
  e->matrix->alternates = e->plan->streaming;
  TRY(encoder_store_table(e));
  return encoders[e->plan->layout](e);
}

static weft_status encode(cuda_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                          cuda_matrix *matrix, weft_matrix_facts *facts) {
  survey found;
  plan_list list;
  TRY(cuda_engine_refuse_capture(engine, "create a matrix"));
  TRY(survey_matrix(engine, csr, &found));
  TRY(plan_matrix(&found.profile, &engine->gpu->limits, options, &list));
  const int mark = engine->borrowed_count;
  int chosen = 0;
  for (;; chosen++) {
    TRY(follow_plan(&(encoder){
        .engine = engine, .found = &found, .plan = &list.plans[chosen], .matrix = matrix, .facts = facts}));
    if (matrix->bytes <= list.byte_limit || chosen == list.count - 1) break;
    cuda_engine_give_back(engine, mark);
    drop_encoding(matrix);
  }
  facts->bytes = matrix->bytes;
  plan_explain(&list, chosen, options, facts->reason, sizeof facts->reason);
  return WEFT_OK;
}

weft_status cuda_matrix_encode(backend_engine *engine, const weft_csr *csr,
                               const weft_matrix_options *options, backend_matrix **encoded,
                               weft_matrix_facts *facts) {
  weft_status status = WEFT_OK;
  cuda_engine *self = as_cuda_engine(engine);
  cuda_matrix *matrix = NULL;
  TRY(ALLOCATE(matrix, 1));
  *matrix = (cuda_matrix){
      .gpu = device_retain(self->gpu), .type = csr->value_type, .rows = csr->rows, .cols = csr->cols};
  TRY_OR_DONE(cuda_engine_begin(self));
  status = cuda_engine_end(self, encode(self, csr, options, matrix, facts));
done:
  if (status == WEFT_OK)
    *encoded = (backend_matrix *)matrix;
  else
    cuda_matrix_release((backend_matrix *)matrix);
  return status;
}

void cuda_matrix_release(backend_matrix *encoded) {
  cuda_matrix *matrix = (cuda_matrix *)encoded;
  drop_encoding(matrix);
  device_release(matrix->gpu);
  free(matrix);
}
