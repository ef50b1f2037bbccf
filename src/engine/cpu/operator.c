#include "cpu/operator.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"
#include "cpu/encode.h"
#include "formats/csr.h"
#include "formats/csr_check.h"

static weft_status prepare_renewal(const weft_csr *csr, cpu_operator *a, weft_matrix_facts *facts) {
  TRY(ALLOCATE(a->scratch, csr->rows));
  facts->update_bytes += (2 * csr->rows + 1) * (int64_t)sizeof(int64_t);
  if (a->rows.offsets) return WEFT_OK;
  TRY(ALLOCATE(a->rows.offsets, csr->rows + 1));
  for (int64_t row = 0; row <= csr->rows; row++) a->rows.offsets[row] = csr_row_start(csr, row);
  return WEFT_OK;
}

static weft_status encode_slices(const weft_csr *csr, const weft_matrix_options *options, cpu_operator *a,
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

static weft_status encode_variant(const given_matrix *given, matrix_variant variant,
                                  const weft_matrix_options *options, cpu_operator *a,
                                  weft_matrix_facts *facts) {
  TRY(rearrange(given, variant, options->updatable, &a->rows));
  if (options->updatable) facts->update_bytes = a->rows.nnz * (int64_t)sizeof *a->rows.origins;
  if (variant.several) {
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

static weft_status keep_pattern(const given_matrix *given, cpu_operator *a, weft_matrix_facts *facts) {
  a->pattern = *given;
  a->pattern.along[AXIS_ROW].data = a->pattern.along[AXIS_COLUMN].data = NULL;
  for (int axis = 0; axis < AXES && given->nnz; axis++) {
    const size_t bytes = given_bytes(given, axis);
    char *copy = NULL;
    TRY(ALLOCATE(copy, bytes));
    a->pattern.along[axis].data = memcpy(copy, given->along[axis].data, bytes);
    facts->update_bytes += (int64_t)bytes;
  }
  return WEFT_OK;
}

static weft_status encode_original(const given_matrix *given, const weft_matrix_options *options,
                                   cpu_operator *a, weft_matrix_facts *facts) {
  const weft_layout layout = options->layout;
  if (layout != WEFT_LAYOUT_AUTO && layout != WEFT_LAYOUT_SLICES && layout != WEFT_LAYOUT_PANELS)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the CPU has no %s layout", weft_layout_name(layout));
  TRY(given_check(given));
  a->feed = feed_of(given, (matrix_variant){.type = given->type});
  if (given_is_csr(given) && given->values) {
    const weft_csr csr = csr_of_given(given);
    return encode_slices(&csr, options, a, facts);
  }
  TRY(encode_variant(given, (matrix_variant){.type = given->type}, options, a, facts));
  return options->updatable ? WEFT_OK : keep_pattern(given, a, facts);
}

/* Hands the matrix over, or on failure releases it. */
static weft_status deliver(cpu_operator *a, weft_status status, encoded_matrix *encoded) {
  encoded->facts.gather = WEFT_GATHER_PLAIN;
  if (status == WEFT_OK)
    encoded->matrix = (backend_matrix *)a;
  else if (a)
    cpu_operator_release((backend_matrix *)a);
  return status;
}

weft_status cpu_operator_encode(backend_engine *engine, const given_matrix *given,
                                const weft_matrix_options *options, encoded_matrix *encoded) {
  (void)engine;
  cpu_operator *a = NULL;
  TRY(ALLOCATE_ZEROED(a, 1));
  return deliver(a, encode_original(given, options, a, &encoded->facts), encoded);
}

/* Free `decoded` even if this fails. */
static weft_status decode(const backend_matrix *original, host_csr *decoded, given_matrix *given) {
  const cpu_matrix *a = ((const cpu_operator *)original)->slices;
  *decoded = (host_csr){.rows = a->rows, .cols = a->cols, .nnz = a->nnz, .type = a->type};
  TRY(host_csr_allocate(decoded));
  cpu_decode(a, decoded->offsets, decoded->columns, decoded->values);
  const weft_csr csr = host_csr_view(decoded);
  *given = given_csr(&csr);
  return WEFT_OK;
}

/* A variant's origins are at first positions in the decoded original. */
static void inherit_origins(const cpu_operator *original, matrix_variant variant, int64_t nnz,
                            cpu_operator *a) {
  a->feed = original->feed;
  a->feed.to = precision_of(variant.type);
  a->feed.flips = variant.conjugated ? FLIP_IMAGINARY : 0;
  for (int64_t k = 0; original->rows.origins && a->rows.origins && k < nnz; k++)
    a->rows.origins[k] = original->rows.origins[a->rows.origins[k]];
}

weft_status cpu_operator_derive(backend_engine *engine, const backend_matrix *original,
                                matrix_variant variant, const weft_matrix_options *options,
                                encoded_matrix *encoded) {
  (void)engine;
  weft_status status = WEFT_OK;
  cpu_operator *a = NULL;
  host_csr decoded = {0};
  given_matrix given;
  TRY_OR_DONE(ALLOCATE_ZEROED(a, 1));
  TRY_OR_DONE(decode(original, &decoded, &given));
  TRY_OR_DONE(encode_variant(&given, variant, options, a, &encoded->facts));
  inherit_origins((const cpu_operator *)original, variant, encoded->facts.nnz, a);
done:
  host_csr_free(&decoded);
  return deliver(a, status, encoded);
}

weft_status cpu_operator_encode_again(backend_engine *engine, const backend_matrix *original,
                                      const void *values, const weft_matrix_options *options,
                                      encoded_matrix *encoded) {
  weft_status status = WEFT_OK;
  host_csr decoded = {0};
  given_matrix given = ((const cpu_operator *)original)->pattern;
  if (!given.nnz) TRY_OR_DONE(decode(original, &decoded, &given));
  given.values = values;
  TRY_OR_DONE(cpu_operator_encode(engine, &given, options, encoded));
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

weft_status cpu_operator_refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                                 const void *values) {
  (void)engine;
  for (int i = 0; i < count; i++) {
    const cpu_operator *a = (const cpu_operator *)matrices[i];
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

weft_status cpu_operator_to_csr(backend_engine *engine, const backend_matrix *original,
                                const weft_csr_arrays *arrays) {
  (void)engine;
  weft_status status = WEFT_OK;
  host_csr decoded = {0}, sorted = {0};
  given_matrix given;
  TRY_OR_DONE(decode(original, &decoded, &given));
  TRY_OR_DONE(rearrange(&given, (matrix_variant){.type = given.type}, false, &sorted));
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

void cpu_operator_release(backend_matrix *matrix) {
  cpu_operator *a = (cpu_operator *)matrix;
  cpu_release(a->slices);
  free(a->scratch);
  host_csr_free(&a->rows);
  for (int axis = 0; axis < AXES; axis++) free((void *)a->pattern.along[axis].data);
  free(a);
}
