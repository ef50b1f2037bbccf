/* Plain CSR. kernels/layouts/plain.h says how it is multiplied. */
#include "kernels/layouts/plain.h"

#include "cuda/csr/check.h"
#include "cuda/csr/entries.h"
#include "cuda/layouts/wide.h"
#include "cuda/staging.h"
#include "modules/plain.h"
#include "modules/plain_encode.h"

/* Brings the arrays to the device, and checks them unless someone vouches for them. */
static weft_status reach(encoder *e, csr_matrix *csr) {
  const input_matrix input = input_of(csr);
  index_array staged[AXES] = {csr->offsets, csr->columns};
  if (csr->release || e->request->options->unchecked) {
    TRY(stage_indices(e->engine, &input, AXIS_ROW, &staged[AXIS_ROW]));
    TRY(stage_indices(e->engine, &input, AXIS_COLUMN, &staged[AXIS_COLUMN]));
  } else {
    TRY(stage_checked(e->engine, &input, staged));
  }
  csr->offsets = staged[AXIS_ROW];
  csr->columns = staged[AXIS_COLUMN];
  return stage_values(e->engine, &input, &csr->values);
}

/* The caller's array stays where it is if it may, and an owner's changes hands. */
static bool takes_as_it_is(encoder *e, void **input, const void *staged, size_t bytes) {
  const encode_request *request = e->request;
  if (staged != *input) return false;
  if (!request->csr->release || request->options->updatable) return request->may_borrow;
  encoder_adopt(e, bytes, input);
  return true;
}

static weft_status hold_indices(encoder *e, index_array *input, int64_t count, index_array *array) {
  const void *staged = array->data;
  const size_t bytes = indices_bytes(array, count);
  if (takes_as_it_is(e, &input->data, staged, bytes)) return WEFT_OK;
  TRY(encoder_keep(e, bytes, &array->data));
  return cuda_engine_copy(e->engine, array->data, staged, bytes);
}

static weft_status hold(encoder *e, csr_matrix *csr) {
  csr_matrix *input = e->request->csr;
  const survey staged = {.csr = *csr, .profile = e->found->profile};
  encoder storing = *e;
  value_store values;
  TRY(hold_indices(e, &input->offsets, csr->rows + 1, &csr->offsets));
  TRY(hold_indices(e, &input->columns, csr->nnz, &csr->columns));
  if (takes_as_it_is(e, &input->values, csr->values, (size_t)csr->nnz * weft_type_size(csr->type)))
    return WEFT_OK;
  storing.found = &staged;
  TRY(encoder_store_values(&storing, (index_array){0}, csr->nnz, 1, 1, &values));
  csr->values = (void *)values.data;
  return WEFT_OK;
}

/* A multiply needs no scratch if it knows that no row is long. */
static weft_status find_longest_row(encoder *e, const csr_matrix *csr) {
  const input_matrix input = input_of(csr);
  survey_view view;
  survey_counts counts;
  TRY(survey_offsets(e->engine, &input, AXIS_ROW, &view, &counts));
  e->matrix->longest_row = (int64_t)counts.longest_row;
  return WEFT_OK;
}

static weft_status encode(encoder *e) {
  cuda_matrix *matrix = e->matrix;
  plain_view view = {.csr = e->found->csr};
  TRY(reach(e, &view.csr));
  matrix->keeps_order = true;
  encoder_describe(e, "CSR");
  if (!matrix->nnz) return encoder_add_launch(e, scale_launch(matrix));
  TRY(hold(e, &view.csr));
  if (e->request->operand == OPERAND_WIDE) TRY(find_longest_row(e, &view.csr));

  const int64_t items = matrix->nnz + matrix->rows,
                most = (int64_t)PLAIN_UNITS * matrix->gpu->limits.multiprocessors;
  view.share = divide_up(items, most * PLAIN_CHUNK) * PLAIN_CHUNK;
  view.units = (int32_t)divide_up(items, view.share);
  view.streaming = (double)matrix->nnz * (double)(sizeof(int32_t) + weft_type_size(matrix->type)) >
                   STREAMING_SHARE * matrix->gpu->limits.l2_bytes;
  matrix->partial_count = 4 * (int64_t)view.units; /* with room for the units */
  matrix->shares_scratch = true;
  e->facts->groups = view.units;
  e->facts->values_per_thread = PLAIN_CHUNK / WARP;
  const decoding_recipe decoding = {.module = &plain_encode_module,
                                    .kernel = "decode_plain",
                                    .by_rows = true,
                                    .places = matrix->nnz,
                                    .values = view.csr.values};
  TRY(encoder_add_launch(
      e, WITH_VIEW(view, .module = &plain_modules[matrix->type], .kernel = "multiply_plain",
                   .shape = {.blocks = divide_up(view.units, PLAIN_THREADS / WARP), .threads = PLAIN_THREADS},
                   .reads_x = true, .decoding = decoding)));
  return encoder_add_launch(e,
                            finalize_launch(matrix, &(crossings_view){.count = view.units}, LAUNCH_WRITES_Y));
}

const cuda_layout plain_layout = {.id = WEFT_LAYOUT_CSR,
                                  .reason = "the options ask for no encoding",
                                  .encode = encode,
                                  .multiply = launch_in_order,
                                  .columns = &wide_multiply};
