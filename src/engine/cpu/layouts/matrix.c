#include "cpu/layouts/matrix.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/csr/check.h"
#include "cpu/csr/read.h"
#include "cpu/layouts/encode.h"

static weft_status prepare_renewal(const weft_csr *csr, cpu_encoding *a, weft_matrix_facts *facts) {
  TRY(ALLOCATE(a->scratch, csr->rows));
  facts->update_bytes += (2 * csr->rows + 1) * (int64_t)sizeof(int64_t);
  if (a->rows.offsets) return WEFT_OK;
  TRY(ALLOCATE(a->rows.offsets, csr->rows + 1));
  for (int64_t row = 0; row <= csr->rows; row++) a->rows.offsets[row] = csr_row_start(csr, row);
  return WEFT_OK;
}

static weft_status encode_slices(const weft_csr *csr, const weft_matrix_options *options, cpu_encoding *a,
                                 weft_matrix_facts *facts) {
  cpu_plan plan = cpu_plan_for(csr, options->layout, facts);
  plan.updatable = options->updatable;
  facts->nnz = csr->nnz;
  if (plan.updatable) TRY(prepare_renewal(csr, a, facts));
  return cpu_encode(csr, &plan, &a->slices, facts);
}

static void describe_rows(const host_csr *rows, weft_matrix_facts *facts) {
  facts->nnz = rows->nnz;
  facts->bytes = (rows->rows + 1) * (int64_t)sizeof *rows->offsets +
                 rows->nnz * (int64_t)(sizeof *rows->columns + weft_type_size(rows->type));
  (void)snprintf(facts->encoding, sizeof facts->encoding, "CSR");
  (void)snprintf(facts->reason, sizeof facts->reason, "it is for several columns");
}

static weft_status encode_variant(const input_matrix *input, matrix_variant variant,
                                  const weft_matrix_options *options, cpu_encoding *a,
                                  weft_matrix_facts *facts) {
  TRY(rearrange(input, variant, options->updatable, &a->rows));
  if (options->updatable) facts->update_bytes = a->rows.nnz * (int64_t)sizeof *a->rows.origins;
  if (variant.spmm) {
    describe_rows(&a->rows, facts);
    return WEFT_OK;
  }
  const weft_csr csr = host_csr_view(&a->rows);
  TRY(encode_slices(&csr, options, a, facts));
  host_csr spent = a->rows;
  a->rows = (host_csr){0};
  if (options->updatable) {
    a->rows = (host_csr){.offsets = spent.offsets, .origins = spent.origins};
    spent.offsets = spent.origins = NULL;
  }
  host_csr_free(&spent);
  return WEFT_OK;
}

static weft_status keep_pattern(const input_matrix *input, cpu_encoding *a, weft_matrix_facts *facts) {
  a->pattern = *input;
  a->pattern.along[AXIS_ROW].data = a->pattern.along[AXIS_COLUMN].data = NULL;
  for (int axis = 0; axis < AXES && input->nnz; axis++) {
    const size_t bytes = input_bytes(input, axis);
    char *copy = NULL;
    TRY(ALLOCATE(copy, bytes));
    a->pattern.along[axis].data = memcpy(copy, input->along[axis].data, bytes);
    facts->update_bytes += (int64_t)bytes;
  }
  return WEFT_OK;
}

static weft_status encode_original(const input_matrix *input, const weft_matrix_options *options,
                                   cpu_encoding *a, weft_matrix_facts *facts) {
  const weft_layout layout = options->layout;
  if (layout != WEFT_LAYOUT_AUTO && layout != WEFT_LAYOUT_SLICES && layout != WEFT_LAYOUT_PANELS)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the CPU has no %s layout", weft_layout_name(layout));
  TRY(input_check(input));
  a->feed = feed_of(input, (matrix_variant){.type = input->type});
  if (input_is_csr(input) && input->values) {
    const weft_csr csr = csr_of_input(input);
    return encode_slices(&csr, options, a, facts);
  }
  TRY(encode_variant(input, (matrix_variant){.type = input->type}, options, a, facts));
  return options->updatable ? WEFT_OK : keep_pattern(input, a, facts);
}

/* Hands the matrix over, or on failure releases it. */
static weft_status deliver(cpu_encoding *a, weft_status status, encoded_matrix *encoded) {
  encoded->facts.gather = WEFT_GATHER_PLAIN;
  if (status == WEFT_OK)
    encoded->matrix = (backend_matrix *)a;
  else if (a)
    cpu_encoding_release((backend_matrix *)a);
  return status;
}

weft_status cpu_encoding_encode(backend_engine *engine, const input_matrix *input,
                                const weft_matrix_options *options, encoded_matrix *encoded) {
  (void)engine;
  cpu_encoding *a = NULL;
  TRY(ALLOCATE_ZEROED(a, 1));
  return deliver(a, encode_original(input, options, a, &encoded->facts), encoded);
}

/* Free `decoded` even if this fails. */
static weft_status decode(const backend_matrix *original, host_csr *decoded, input_matrix *input) {
  const cpu_matrix *a = ((const cpu_encoding *)original)->slices;
  *decoded = (host_csr){.rows = a->rows, .cols = a->cols, .nnz = a->nnz, .type = a->type};
  TRY(host_csr_allocate(decoded));
  cpu_decode(a, decoded->offsets, decoded->columns, decoded->values);
  const weft_csr csr = host_csr_view(decoded);
  *input = input_csr(&csr);
  return WEFT_OK;
}

/* A variant's origins are at first positions in the decoded original. */
static void inherit_origins(const cpu_encoding *original, matrix_variant variant, int64_t nnz,
                            cpu_encoding *a) {
  a->feed = original->feed;
  a->feed.to = precision_of(variant.type);
  a->feed.flips = variant.conjugated ? FLIP_IMAGINARY : 0;
  for (int64_t k = 0; original->rows.origins && a->rows.origins && k < nnz; k++)
    a->rows.origins[k] = original->rows.origins[a->rows.origins[k]];
}

weft_status cpu_encoding_derive(backend_engine *engine, const backend_matrix *original,
                                matrix_variant variant, const weft_matrix_options *options,
                                encoded_matrix *encoded) {
  (void)engine;
  weft_status status = WEFT_OK;
  cpu_encoding *a = NULL;
  host_csr decoded = {0};
  input_matrix input;
  TRY_OR_DONE(ALLOCATE_ZEROED(a, 1));
  TRY_OR_DONE(decode(original, &decoded, &input));
  TRY_OR_DONE(encode_variant(&input, variant, options, a, &encoded->facts));
  inherit_origins((const cpu_encoding *)original, variant, encoded->facts.nnz, a);
done:
  host_csr_free(&decoded);
  return deliver(a, status, encoded);
}

weft_status cpu_encoding_encode_again(backend_engine *engine, const backend_matrix *original,
                                      const void *values, const weft_matrix_options *options,
                                      encoded_matrix *encoded) {
  weft_status status = WEFT_OK;
  host_csr decoded = {0};
  input_matrix input = ((const cpu_encoding *)original)->pattern;
  if (!input.nnz) TRY_OR_DONE(decode(original, &decoded, &input));
  input.values = values;
  TRY_OR_DONE(cpu_encoding_encode(engine, &input, options, encoded));
done:
  host_csr_free(&decoded);
  return status;
}

static void renew_rows(const host_csr *rows, const value_feed *feed) {
  enum { PARALLEL_ENTRIES = 1 << 14 };
#pragma omp parallel for num_threads(threads_if(rows->nnz >= PARALLEL_ENTRIES))
  for (int64_t k = 0; k < rows->nnz; k++)
    feed_value(feed, rows->origins[k], rows->values + (size_t)k * feed->to->size);
}

weft_status cpu_encoding_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                                 const void *values) {
  (void)engine;
  for (int i = 0; i < count; i++) {
    const cpu_encoding *a = (const cpu_encoding *)matrices[i];
    cpu_renewal renewal = {a->feed, a->rows.origins, a->rows.offsets, a->scratch};
    renewal.feed.values = values;
    if (a->slices)
      cpu_renew(a->slices, &renewal);
    else
      renew_rows(&a->rows, &renewal.feed);
  }
  return WEFT_OK;
}

static void put_index(void *indices, weft_type type, int64_t position, int64_t index) {
  if (type == WEFT_I64)
    ((int64_t *)indices)[position] = index;
  else
    ((int32_t *)indices)[position] = (int32_t)index;
}

weft_status cpu_encoding_to_csr(backend_engine *engine, const backend_matrix *original,
                                const weft_csr_arrays *arrays) {
  (void)engine;
  weft_status status = WEFT_OK;
  host_csr decoded = {0}, sorted = {0};
  input_matrix input;
  TRY_OR_DONE(decode(original, &decoded, &input));
  TRY_OR_DONE(rearrange(&input, (matrix_variant){.type = input.type}, false, &sorted));
  for (int64_t row = 0; arrays->row_offsets && row <= sorted.rows; row++)
    put_index(arrays->row_offsets, arrays->offset_type, row, sorted.offsets[row] + arrays->index_base);
  for (int64_t k = 0; arrays->columns && k < sorted.nnz; k++)
    put_index(arrays->columns, arrays->column_type, k, sorted.columns[k] + arrays->index_base);
  if (arrays->values) memcpy(arrays->values, sorted.values, (size_t)sorted.nnz * weft_type_size(sorted.type));
done:
  host_csr_free(&decoded);
  host_csr_free(&sorted);
  return status;
}

void cpu_encoding_release(backend_matrix *matrix) {
  cpu_encoding *a = (cpu_encoding *)matrix;
  cpu_release(a->slices);
  free(a->scratch);
  host_csr_free(&a->rows);
  for (int axis = 0; axis < AXES; axis++) free((void *)a->pattern.along[axis].data);
  free(a);
}
