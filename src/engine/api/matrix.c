#include <inttypes.h>
#include <weft/market.h>

#include "api/arguments.h"
#include "base/forks.h"
#include "matrix/encodings.h"
#include "matrix/forms.h"

static weft_status check_options(const weft_matrix_options *options, const input_matrix *input) {
  TRY(RESERVED_IS_ZERO(options));
  if (!weft_layout_name(options->layout))
    return FAIL(WEFT_ERROR_ARGUMENT, "options->layout is %d, not a weft_layout", (int)options->layout);
  if (!weft_gather_name(options->gather))
    return FAIL(WEFT_ERROR_ARGUMENT, "options->gather is %d, not a weft_gather", (int)options->gather);
  if (!weft_symmetry_name(options->symmetry))
    return FAIL(WEFT_ERROR_ARGUMENT, "options->symmetry is %d, not a weft_symmetry", (int)options->symmetry);
  if (options->unchecked && !options->transient)
    return FAIL(WEFT_ERROR_ARGUMENT, "only a transient matrix can be unchecked");
  if (options->symmetry && input->size[AXIS_ROW] != input->size[AXIS_COLUMN])
    return FAIL(WEFT_ERROR_ARGUMENT, "a %s matrix is square, and this one is %" PRId64 " x %" PRId64,
                weft_symmetry_name(options->symmetry), input->size[AXIS_ROW], input->size[AXIS_COLUMN]);
  return WEFT_OK;
}

static weft_status create(weft_engine *engine, input_matrix input, const weft_matrix_options *options,
                          weft_matrix **result) {
  static const weft_matrix_options defaults;
  if (!options) options = &defaults;
  if (is_half_type(input.type)) input.half = input.type;
  input.type = summed_as(input.type);
  TRY(check_input(&input));
  TRY(check_options(options, &input));
  TRY(check_input_place(engine, &input));
  input.symmetry = options->symmetry;
  return matrix_create(engine, &input, options, result);
}

static weft_status begin_creating(const weft_engine *engine, weft_matrix **matrix) {
  TRY(REQUIRED(matrix));
  *matrix = NULL;
  return REQUIRED(engine);
}

weft_status weft_matrix_from_csr(weft_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                                 weft_matrix **matrix) {
  TRY(begin_creating(engine, matrix));
  TRY(REQUIRED(csr));
  TRY(RESERVED_IS_ZERO(csr));
  return create(engine, input_csr(csr), options, matrix);
}

weft_status weft_matrix_from_csc(weft_engine *engine, const weft_csc *csc, const weft_matrix_options *options,
                                 weft_matrix **matrix) {
  TRY(begin_creating(engine, matrix));
  TRY(REQUIRED(csc));
  TRY(RESERVED_IS_ZERO(csc));
  return create(engine, input_csc(csc), options, matrix);
}

weft_status weft_matrix_from_coo(weft_engine *engine, const weft_coo *coo, const weft_matrix_options *options,
                                 weft_matrix **matrix) {
  TRY(begin_creating(engine, matrix));
  TRY(REQUIRED(coo));
  TRY(RESERVED_IS_ZERO(coo));
  return create(engine, input_coo(coo), options, matrix);
}

static weft_status check_blocks(const weft_bsr *bsr, const weft_matrix_options *options) {
  const int height = bsr->block_height, width = bsr->block_width;
  if (height < 1 || width < 1)
    return FAIL(WEFT_ERROR_ARGUMENT, "a block is %d x %d, and must have entries", height, width);
  TRY(check_extent("rows", bsr->rows, WEFT_MAX_DIMENSION));
  TRY(check_extent("cols", bsr->cols, WEFT_MAX_DIMENSION));
  TRY(check_extent("block_count", bsr->block_count, MOST_ENTRIES / height / width));
  if (bsr->rows % height || bsr->cols % width)
    return FAIL(WEFT_ERROR_ARGUMENT, "blocks of %d x %d do not tile a matrix of %" PRId64 " x %" PRId64,
                height, width, bsr->rows, bsr->cols);
  if (options && options->symmetry)
    return FAIL(WEFT_ERROR_ARGUMENT, "options->symmetry must be general, as BSR has both triangles");
  return check_dense_order(bsr->block_order);
}

weft_status weft_matrix_from_bsr(weft_engine *engine, const weft_bsr *bsr, const weft_matrix_options *options,
                                 weft_matrix **matrix) {
  TRY(begin_creating(engine, matrix));
  TRY(REQUIRED(bsr));
  TRY(RESERVED_IS_ZERO(bsr));
  TRY(check_blocks(bsr, options));
  input_matrix input = input_csr(&(weft_csr){.rows = bsr->rows / bsr->block_height,
                                             .cols = bsr->cols / bsr->block_width,
                                             .nnz = bsr->block_count,
                                             .row_offsets = bsr->row_offsets,
                                             .columns = bsr->columns,
                                             .values = bsr->values,
                                             .offset_type = bsr->offset_type,
                                             .column_type = bsr->column_type,
                                             .value_type = bsr->value_type,
                                             .index_base = bsr->index_base});
  input.block = (block_shape){{bsr->block_height, bsr->block_width}, bsr->block_order == WEFT_COLUMN_MAJOR};
  return create(engine, input, options, matrix);
}

weft_status weft_matrix_update(weft_engine *engine, weft_matrix *matrix, const void *values) {
  TRY(check_pair(engine, matrix));
  if (matrix->source.count == 0) return WEFT_OK;
  TRY(check_array("values", values, true, type_alignment(matrix->given_type)));
  TRY(check_place(engine, "values", values));
  forks_defer(); /* so that a child has the old values or the new */
  const weft_status status = encodings_update(engine, matrix, values);
  forks_allow();
  return status;
}

weft_status weft_matrix_to_csr(weft_engine *engine, const weft_matrix *matrix,
                               const weft_csr_arrays *arrays) {
  TRY(check_pair(engine, matrix));
  TRY(REQUIRED(arrays));
  weft_csr_arrays checked = *arrays;
  TRY(check_arrays(engine, matrix->facts.nnz, matrix->given_type, &checked));
  csr_matrix csr = {0};
  weft_status status =
      matrix_decode(engine, matrix, variant_for(WEFT_OP_NONE, matrix->facts.value_type), ROWS_SORTED, &csr);
  if (status == WEFT_OK) status = csr_write_as(engine, &csr, matrix->given_type, &checked);
  csr_free(&csr);
  return status;
}

weft_status weft_matrix_get_indices(weft_engine *engine, const weft_matrix *matrix, weft_type type,
                                    void *rows, void *columns) {
  TRY(check_pair(engine, matrix));
  TRY(check_index_type("type", &type));
  if (matrix->options.updatable || !matrix->source.count)
    return FAIL(WEFT_ERROR_ARGUMENT, "a matrix that %s does not keep its index arrays",
                matrix->source.count ? "is updatable" : "has no entries");
  if (type == WEFT_I32 && matrix->source.count > INT32_MAX)
    return FAIL(WEFT_ERROR_ARGUMENT, "the indices of %" PRId64 " entries need WEFT_I64",
                matrix->source.count);
  TRY(check_array("rows", rows, true, weft_type_size(type)));
  TRY(check_array("columns", columns, true, weft_type_size(type)));
  TRY(check_place(engine, "rows", rows));
  TRY(check_place(engine, "columns", columns));
  return matrix_write_indices(engine, matrix, type, (void *[AXES]){rows, columns});
}

weft_status weft_matrix_prepare(weft_engine *engine, const weft_matrix *matrix, weft_op op) {
  backend_binding *bound = NULL;
  TRY(check_pair(engine, matrix));
  TRY(check_op(op));
  return encodings_bind(engine, matrix, variant_for(op, matrix->facts.value_type), &bound, NULL);
}

weft_status weft_matrix_get_facts(const weft_matrix *matrix, weft_matrix_facts *facts) {
  TRY(REQUIRED(matrix));
  TRY(REQUIRED(facts));
  *facts = matrix->facts;
  facts->value_type = matrix->given_type;
  facts->total_bytes = matrix->total_bytes;
  facts->host_bytes = matrix->host_bytes;
  return WEFT_OK;
}

void weft_matrix_destroy(weft_matrix *matrix) {
  if (matrix) counted_release(&matrix->owners);
}
