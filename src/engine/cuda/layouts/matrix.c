/* From the user's arrays, or from an original, to an encoded matrix: arrange, survey, plan, encode. */
#include "cuda/layouts/matrix.h"

#include "base/memory.h"
#include "cuda/csr/entries.h"
#include "cuda/layouts/encoder.h"
#include "cuda/layouts/launches.h"
#include "cuda/staging.h"

static weft_status (*const encoders[])(encoder *) = {[WEFT_LAYOUT_SEGMENTS] = encode_segments,
                                                     [WEFT_LAYOUT_PANELS] = encode_panels,
                                                     [WEFT_LAYOUT_DIAGONALS] = encode_diagonals,
                                                     [WEFT_LAYOUT_TILES] = encode_tiles};

/* What one of the back end's calls is to encode. */
typedef struct {
  const input_matrix *input;
  const cuda_matrix *original;
  const void *values;
  matrix_variant variant;
  const weft_matrix_options *options;
} request;

static void drop_encoding(cuda_matrix *matrix) {
  for (int i = 0; i < matrix->block_count; i++) device_free(matrix->gpu, matrix->blocks[i]);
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
  device_release(matrix->gpu);
  free(matrix);
}

static weft_status follow_plan(encoder *e) {
  weft_matrix_facts *facts = e->facts;
  e->matrix->gather = facts->gather = e->plan->gather;
  e->matrix->keeps_order = e->plan->layout == WEFT_LAYOUT_SEGMENTS;
  facts->layout = e->plan->layout;
  facts->encoding[0] = '\0';
  facts->groups = 0;
  if (e->found->profile.nnz == 0) {
    encoder_describe(e, "no entries");
    return encoder_add_launch(e, scale_launch(e->matrix));
  }
  e->matrix->alternates = e->plan->streaming;
  if (e->found->profile.empty_rows) TRY(encoder_mark_empty_rows(e));
  TRY(encoder_store_table(e));
  return encoders[e->plan->layout](e);
}

/* An updatable matrix keeps its values as wide as they are given. */
static value_codec fixed_codec(const cuda_matrix *matrix) {
  return csr_shape(0, 0, 0, matrix->type).part_bytes > matrix->source.part_bytes ? CODEC_halved : CODEC_plain;
}

/* Says whether decoding will give each row back in the order it has here. */
static weft_status encode_csr(encoder e, const input_matrix *csr, const weft_matrix_options *options,
                              bool *decodes_in_order) {
  cuda_matrix *matrix = e.matrix;
  survey found;
  plan_list list;
  TRY(survey_matrix(e.engine, csr, e.updatable ? fixed_codec(matrix) : CODEC_COUNT, &found));
  TRY(plan_matrix(&found.profile, &matrix->gpu->limits, options, &list));
  e.found = &found;
  matrix->nnz = csr->nnz;
  matrix->codec = found.profile.codec;
  const int mark = e.engine->borrowed_count;
  int chosen = 0;
  for (;; chosen++) {
    e.plan = &list.plans[chosen];
    TRY(follow_plan(&e));
    if (matrix->bytes <= list.byte_limit || chosen == list.count - 1) break;
    cuda_engine_give_back(e.engine, mark);
    TRY(cuda_engine_wait(e.engine));
    drop_encoding(matrix);
  }
  plan_explain(&list, chosen, options, e.facts->reason, sizeof e.facts->reason);
  *decodes_in_order = matrix->keeps_order || found.sorted;
  return WEFT_OK;
}

static weft_status keep_pattern(encoder *e, const input_matrix *input) {
  input_matrix *pattern = &e->matrix->pattern;
  *pattern = *input;
  for (int axis = 0; axis < AXES; axis++) {
    void *copy = NULL;
    TRY(encoder_keep_for_updates(e, input_bytes(input, axis), &copy));
    TRY(cuda_engine_copy(e->engine, copy, input->along[axis].data, input_bytes(input, axis)));
    pattern->along[axis].data = copy;
  }
  return WEFT_OK;
}

static weft_status encode_input(encoder *e, const request *r) {
  input_matrix csr = *r->input;
  bool was_in_order = true, decodes_in_order = true;
  e->matrix->source = source_of(r->input, NULL);
  if (!input_is_csr(&csr)) {
    arranged_csr arranged;
    TRY(arrange_input(e->engine, r->input, e->updatable, &arranged, &was_in_order));
    csr = input_of_view(&arranged.csr, csr.type);
    e->origins = arranged.origins;
  }
  TRY(encode_csr(*e, &csr, r->options, &decodes_in_order));
  return e->updatable || !csr.nnz || (was_in_order && decodes_in_order) ? WEFT_OK : keep_pattern(e, r->input);
}

static weft_status encode_again(encoder *e, const request *r) {
  const cuda_matrix *original = r->original;
  input_matrix input = original->pattern;
  if (!input.nnz) {
    arranged_csr decoded = {.csr = csr_shape(original->rows, original->cols, original->nnz, original->type)};
    TRY(borrow_csr(e->engine, &decoded.csr));
    TRY(arrange_decoded(e->engine, original, (matrix_variant){0}, false, &decoded));
    input = input_of_view(&decoded.csr, original->type);
  }
  input.values = r->values;
  return encode_input(e, &(request){.input = &input, .options = r->options});
}

static weft_status encode_variant(encoder *e, const request *r) {
  cuda_matrix *matrix = e->matrix;
  if (r->original->update_was_captured)
    return FAIL(WEFT_ERROR_ARGUMENT,
                "a graph that was captured with an update of this matrix would not reach the "
                "encoding that this call needs: call weft_matrix_prepare before the capture");
  matrix->nnz = r->original->nnz;
  matrix->source = r->original->source;
  matrix->source.flips = r->variant.conjugated ? FLIP_IMAGINARY : 0;
  arranged_csr arranged = {.csr = csr_shape(matrix->rows, matrix->cols, matrix->nnz, matrix->type)};
  TRY(borrow_csr(e->engine, &arranged.csr));
  if (e->updatable) TRY(borrow_indices(e->engine, matrix->nnz, 2 * matrix->source.count, &arranged.origins));
  TRY(arrange_decoded(e->engine, r->original, r->variant, false, &arranged));
  e->origins = arranged.origins;

  const survey unplanned = {
      .csr = arranged.csr,
      .profile = {.value_bytes = (int)weft_type_size(matrix->type), .codec = CODEC_plain}};
  const input_matrix csr = input_of_view(&arranged.csr, matrix->type);
  bool unused = false;
  if (!r->variant.spmm) return encode_csr(*e, &csr, r->options, &unused);
  encoder bundler = *e;
  bundler.found = &unplanned;
  matrix->spmm = true;
  return encode_spmm(&bundler, r->variant.column_major);
}

static weft_status build(backend_engine *engine, weft_status (*encode)(encoder *, const request *), request r,
                         encoded_matrix *encoded) {
  weft_matrix_facts *facts = &encoded->facts;
  encoder e = {.engine = as_cuda_engine(engine), .updatable = r.options->updatable, .facts = facts};
  TRY(cuda_engine_begin(e.engine));
  weft_status status = cuda_engine_refuse_capture(e.engine, "encode a matrix");
  if (status == WEFT_OK) status = ALLOCATE(e.matrix, 1);
  if (status != WEFT_OK) return cuda_engine_end(e.engine, status);
  *e.matrix = (cuda_matrix){.owners = {1, destroy},
                            .gpu = device_retain(e.engine->gpu),
                            .type = facts->value_type,
                            .rows = facts->rows,
                            .cols = facts->cols};
  status = cuda_engine_end(e.engine, encode(&e, &r));
  facts->nnz = e.matrix->nnz;
  facts->bytes = e.matrix->bytes;
  facts->update_bytes = e.matrix->update_bytes;
  if (status == WEFT_OK)
    encoded->matrix = (backend_matrix *)e.matrix;
  else
    cuda_matrix_release((backend_matrix *)e.matrix);
  return status;
}

weft_status cuda_matrix_encode(backend_engine *engine, const input_matrix *input,
                               const weft_matrix_options *options, encoded_matrix *encoded) {
  return build(engine, encode_input, (request){.input = input, .options = options}, encoded);
}

weft_status cuda_matrix_derive(backend_engine *engine, const backend_matrix *original, matrix_variant variant,
                               const weft_matrix_options *options, encoded_matrix *encoded) {
  const request r = {.original = (const cuda_matrix *)original, .variant = variant, .options = options};
  return build(engine, encode_variant, r, encoded);
}

weft_status cuda_matrix_encode_again(backend_engine *engine, const backend_matrix *original,
                                     const void *values, const weft_matrix_options *options,
                                     encoded_matrix *encoded) {
  const request r = {.original = (const cuda_matrix *)original, .values = values, .options = options};
  return build(engine, encode_again, r, encoded);
}

static weft_status write_csr(cuda_engine *engine, const cuda_matrix *matrix, const weft_csr_arrays *to) {
  arranged_csr decoded = {.csr = csr_shape(matrix->rows, matrix->cols, matrix->nnz, matrix->type)};
  csr_view *csr = &decoded.csr;
  csr->offsets = (index_array){.is_64 = to->offset_type == WEFT_I64, .base = to->index_base};
  csr->columns = (index_array){.is_64 = to->column_type == WEFT_I64, .base = to->index_base};
  TRY(cuda_engine_refuse_capture(engine, "write a matrix out"));
  TRY(borrow_csr(engine, csr));
  TRY(arrange_decoded(engine, matrix, (matrix_variant){0}, true, &decoded));
  if (to->row_offsets)
    TRY(cuda_engine_copy(engine, to->row_offsets, csr->offsets.data,
                         indices_bytes(&csr->offsets, csr->rows + 1)));
  if (to->columns)
    TRY(cuda_engine_copy(engine, to->columns, csr->columns.data, indices_bytes(&csr->columns, csr->nnz)));
  if (!to->values) return WEFT_OK;
  return cuda_engine_copy(engine, to->values, csr->values, (size_t)csr->nnz * weft_type_size(matrix->type));
}

weft_status cuda_matrix_to_csr(backend_engine *engine, const backend_matrix *original,
                               const weft_csr_arrays *arrays) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, write_csr(self, (const cuda_matrix *)original, arrays));
}

static weft_status refresh(cuda_engine *engine, backend_matrix *const *matrices, int count,
                           const void *values) {
  cuda_matrix *original = (cuda_matrix *)matrices[0];
  TRY(stage_array(engine, "values", values, (size_t)original->source.count * weft_type_size(original->type),
                  &values));
  original->update_was_captured |= engine->capturing != NULL;
  for (int i = 0; i < count; i++) {
    cuda_matrix *matrix = (cuda_matrix *)matrices[i];
    TRY(cuda_engine_keep(engine, &matrix->owners));
    TRY(refresh_values(engine, matrix, values));
  }
  return fence_values(engine);
}

weft_status cuda_matrix_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                                const void *values) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, refresh(self, matrices, count, values));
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

weft_status cuda_matrix_may_replace(backend_engine *engine, const backend_matrix *encoded) {
  cuda_engine *self = as_cuda_engine(engine);
  TRY(cuda_engine_begin(self));
  return cuda_engine_end(self, refuse_graphs(self, (const cuda_matrix *)encoded));
}

void cuda_matrix_release(backend_matrix *encoded) {
  cuda_matrix *matrix = (cuda_matrix *)encoded;
  device_wait(matrix->gpu);
  counted_release(&matrix->owners);
  graph_holds_collect();
}
