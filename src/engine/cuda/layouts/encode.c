#include "cuda/layouts/encode.h"

#include <stdio.h>

#include "base/memory.h"
#include "cuda/layouts/plan.h"
#include "cuda/layouts/wide.h"

static void drop_encoding(cuda_matrix *matrix) {
  device_free_all(matrix->gpu, matrix->blocks, matrix->block_count);
  *matrix = (cuda_matrix){.owners = {1, matrix->owners.destroy},
                          .gpu = matrix->gpu,
                          .type = matrix->type,
                          .rows = matrix->rows,
                          .cols = matrix->cols,
                          .nnz = matrix->nnz,
                          .codec = matrix->codec,
                          .source = matrix->source};
}

static void destroy(counted *owners) {
  cuda_matrix *matrix = (cuda_matrix *)owners;
  drop_encoding(matrix);
  if (matrix->source.owner) counted_release(matrix->source.owner);
  device_release(matrix->gpu);
  free(matrix);
}

static weft_status follow_plan(encoder *e) {
  weft_matrix_facts *facts = e->facts;
  e->matrix->layout = layout_of(e->plan);
  e->matrix->gather = facts->gather = e->plan->gather;
  facts->layout = e->plan->layout;
  facts->encoding[0] = '\0';
  facts->groups = 0;
  if (e->found->profile.nnz == 0) {
    encoder_describe(e, "no entries");
    return encoder_add_launch(e, scale_launch(e->matrix));
  }
  e->matrix->sorted = e->found->sorted;
  e->matrix->direction = e->plan->direction;
  if (e->found->profile.empty_rows) TRY(encoder_mark_empty_rows(e));
  TRY(encoder_store_table(e));
  return e->matrix->layout->encode(e);
}

/* An updatable matrix keeps its values as wide as the input's. */
static value_codec fixed_codec(const encode_request *request) {
  return request->csr->part_bytes > request->source.part_bytes ? CODEC_halved : CODEC_plain;
}

static weft_status encode_by_plan(encoder e, bool *decodes_in_order) {
  const encode_request *request = e.request;
  cuda_matrix *matrix = e.matrix;
  const input_matrix csr = input_of(request->csr);
  const weft_layout forced = request->options->layout;
  survey found;
  plan_list list;
  TRY(survey_matrix(e.engine, &csr, request->options->updatable ? fixed_codec(request) : CODEC_COUNT,
                    &found));
  for (const cuda_layout *const *row = spmv_layouts; *row && csr.nnz; row++)
    if ((*row)->sample && (!forced || forced == (*row)->id)) TRY((*row)->sample(e.engine, &found, forced));
  TRY(plan_matrix(&found.profile, &matrix->gpu->limits, request->options, &list));
  e.found = &found;
  matrix->codec = found.profile.codec;
  const int mark = e.engine->borrowed_count;
  int chosen = 0;
  for (;; chosen++) {
    e.plan = &list.plans[chosen];
    TRY(follow_plan(&e));
    if ((double)matrix->bytes <= e.plan->bytes_allowed * list.csr_bytes + BYTES_SLACK ||
        chosen == list.count - 1)
      break;
    cuda_engine_give_back(e.engine, mark);
    TRY(cuda_engine_wait(e.engine));
    drop_encoding(matrix);
  }
  plan_explain(&list, chosen, request->options, e.facts->reason, sizeof e.facts->reason);
  *decodes_in_order = matrix->keeps_order || found.sorted;
  e.facts->sorted = found.sorted;
  return WEFT_OK;
}

static weft_status encode_unplanned(encoder e, const cuda_layout *layout, bool *decodes_in_order) {
  const encode_request *request = e.request;
  const survey unplanned = {
      .csr = *request->csr,
      .profile = {.value_bytes = (int)weft_type_size(e.matrix->type), .codec = CODEC_plain}};
  e.found = &unplanned;
  e.matrix->layout = layout;
  e.matrix->codec = CODEC_plain;
  e.matrix->sorted = request->is_sorted;
  if (layout->id) {
    e.facts->layout = layout->id;
    e.matrix->gather = e.facts->gather =
        request->options->gather ? request->options->gather : WEFT_GATHER_PLAIN;
  }
  (void)snprintf(e.facts->reason, sizeof e.facts->reason, "%s",
                 request->operand == OPERAND_VECTOR ? layout->reason : "it is for several columns");
  TRY(layout->encode(&e));
  *decodes_in_order = e.matrix->keeps_order;
  return WEFT_OK;
}

void cuda_choose_encoding(const weft_matrix_facts *facts, const weft_matrix_options *options,
                          const product *work, matrix_variant *variant) {
  const bool is_plain = asks_for_plain(options);
  const operand_kind plain = is_plain ? OPERAND_VECTOR : OPERAND_WIDE;
  const wide_fitness fitness = wide_fitness_for(facts, variant->type, work);
  if (fitness >= (is_plain ? WIDE_UNLESS_ENCODED : WIDE_IS_BEST))
    variant->operand = plain;
  else if (fitness != WIDE_CANNOT)
    variant->stand_in = plain;
}

weft_status cuda_encode(backend_engine *engine, const encode_request *request, encoded_matrix *encoded) {
  const csr_matrix *csr = request->csr;
  weft_matrix_facts *facts = &encoded->facts;
  const cuda_layout *unplanned = unplanned_layout(request);
  encoder e = {.engine = as_cuda_engine(engine), .request = request, .facts = facts};
  TRY(cuda_engine_begin(e.engine));
  weft_status status = cuda_engine_refuse_capture(e.engine, "encode a matrix");
  if (status == WEFT_OK) status = ALLOCATE(e.matrix, 1);
  if (status != WEFT_OK) return cuda_engine_end(e.engine, status);
  *e.matrix = (cuda_matrix){.owners = {1, destroy},
                            .gpu = device_retain(e.engine->gpu),
                            .type = csr->type,
                            .rows = csr->rows,
                            .cols = csr->cols,
                            .nnz = csr->nnz,
                            .source = request->source};
  if (request->source.owner) counted_retain(request->source.owner);
  status = unplanned ? encode_unplanned(e, unplanned, &encoded->decodes_in_order)
                     : encode_by_plan(e, &encoded->decodes_in_order);
  e.engine->must_wait |= status != WEFT_OK;
  status = cuda_engine_end(e.engine, status);
  facts->bytes = e.matrix->bytes;
  facts->update_bytes = e.matrix->update_bytes;
  if (status == WEFT_OK)
    encoded->matrix = (backend_matrix *)e.matrix;
  else
    cuda_release((backend_matrix *)e.matrix);
  return status;
}

/* A graph that has been destroyed keeps the matrix until its last launch is done, which is likely to be on
 * this stream. */
static weft_status refuse_graphs(cuda_engine *engine, const cuda_matrix *matrix) {
  if (engine->capturing)
    return FAIL(WEFT_ERROR_ARGUMENT, "an update can be captured into a CUDA graph only if the matrix is made "
                                     "with the option `updatable`");
  TRY(cuda_engine_wait(engine));
  if (!is_in_a_graph(&matrix->owners)) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT,
              "a CUDA graph uses this matrix, and would keep the old values: make the "
              "matrix with the option `updatable`, or destroy the graph before the update");
}

weft_status cuda_may_replace(backend_engine *engine, const backend_matrix *encoded) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, refuse_graphs(self, (const cuda_matrix *)encoded));
}

void cuda_release(backend_matrix *encoded) {
  cuda_matrix *matrix = (cuda_matrix *)encoded;
  if (matrix->block_count) device_wait(matrix->gpu);
  counted_release(&matrix->owners);
  graph_holds_collect();
}
