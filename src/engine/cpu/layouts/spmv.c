#include "cpu/layouts/spmv.h"

#include "base/memory.h"
#include "cpu/csr/entries.h"
#include "cpu/csr/sort.h"
#include "cpu/layouts/encode.h"
#include "cpu/layouts/multiply.h"
#include "cpu/layouts/share.h"

typedef struct {
  cpu_encoding common;
  cpu_matrix *slices;

  /* Of an updatable matrix, as cpu_renewal has them. */
  int64_t *origins, *offsets, *scratch;
  int threads;
} sliced_matrix;

/* They make an update quicker, but are not to outweigh the entries. */
static weft_status keep_offsets(sliced_matrix *self, const csr_matrix *a) {
  if (a->lists_rows || a->rows > a->nnz) return WEFT_OK;
  TRY(ALLOCATE(self->offsets, a->rows));
  for (int64_t row = 0; row < a->rows; row++) self->offsets[row] = row_start(a, row);
  return WEFT_OK;
}

static weft_status prepare_renewal(sliced_matrix *self, csr_matrix *a, weft_matrix_facts *facts) {
  self->threads = most_threads();
  self->origins = host_origins(a);
  a->origins.data = NULL;
  const int64_t scratch = renewal_scratch(self->slices, self->threads);
  facts->update_bytes =
      (scratch + (self->offsets ? a->rows : 0) + (self->origins ? a->nnz : 0)) * (int64_t)sizeof(int64_t);
  return ALLOCATE(self->scratch, scratch);
}

static weft_status encode_values(sliced_matrix *self, csr_matrix *a, const encode_request *request,
                                 weft_matrix_facts *facts) {
  cpu_plan plan = cpu_plan_for(a, request->options->layout, facts);
  plan.updatable = request->options->updatable;
  plan.frugal = request->is_transpose;
  plan.consumes = a->release != NULL;
  if (plan.updatable) TRY(keep_offsets(self, a));
  TRY(cpu_encode(a, &plan, &self->slices, facts));
  return plan.updatable ? prepare_renewal(self, a, facts) : WEFT_OK;
}

static weft_status encode_halves(sliced_matrix *self, const encode_request *request,
                                 weft_matrix_facts *facts) {
  const input_matrix input = input_of(request->csr);
  const value_source halves = source_of(&input);
  csr_matrix floats = *request->csr;
  TRY(host_allocate_scattered(floats.nnz, sizeof(float), &floats.values));
  feed_halves(&halves, floats.values);
  const weft_status status = encode_values(self, &floats, request, facts);
  free(floats.values);
  return status;
}

/* The encoder reads every value, so ones are written out first. */
static weft_status encode(cpu_encoding *common, const encode_request *request, encoded_matrix *encoded) {
  sliced_matrix *self = (sliced_matrix *)common;
  const weft_matrix_options *options = request->options;
  if (options->layout && options->layout != WEFT_LAYOUT_SLICES && options->layout != WEFT_LAYOUT_PANELS)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the CPU has no %s layout", weft_layout_name(options->layout));
  encoded->decodes_in_order = request->csr->values != NULL;
  if (request->csr->values && request->csr->half) return encode_halves(self, request, &encoded->facts);
  if (request->csr->values) return encode_values(self, request->csr, request, &encoded->facts);

  const input_matrix input = input_of(request->csr);
  csr_matrix filled = {0};
  weft_status status = host_sort(&input, (matrix_variant){.type = input.type}, options->updatable, &filled);
  if (status == WEFT_OK) status = encode_values(self, &filled, request, &encoded->facts);
  csr_free(&filled);
  return status;
}

static void release(cpu_encoding *common) {
  sliced_matrix *self = (sliced_matrix *)common;
  cpu_release(self->slices);
  free(self->origins);
  free(self->offsets);
  free(self->scratch);
}

static weft_status decode_rows(const cpu_matrix *a, matrix_variant variant, row_order order,
                               bool with_origins, csr_matrix *decoded) {
  *decoded = host_csr(a->rows, a->cols, a->nnz, a->type);
  TRY(host_allocate(decoded));
  cpu_decode(a, host_offsets(decoded), host_columns(decoded), decoded->values);
  if (order == ROWS_AS_ENCODED) return WEFT_OK;
  if (variant.type == a->type && !variant.conjugated && !with_origins) return host_sort_in_place(decoded);
  csr_matrix unsorted = *decoded;
  const input_matrix input = input_of(&unsorted);
  const weft_status status = host_sort(&input, variant, with_origins, decoded);
  csr_free(&unsorted);
  return status;
}

static weft_status decode(const cpu_encoding *common, matrix_variant variant, row_order order,
                          bool with_origins, csr_matrix *decoded) {
  const sliced_matrix *self = (const sliced_matrix *)common;
  TRY(variant.transposed ? cpu_decode_transposed(self->slices, variant, with_origins, decoded)
                         : decode_rows(self->slices, variant, order, with_origins, decoded));
  host_trace_origins(decoded, self->origins);
  return WEFT_OK;
}

static void refresh(const cpu_encoding *common, const value_feed *feed) {
  const sliced_matrix *self = (const sliced_matrix *)common;
  cpu_renew(self->slices, &(cpu_renewal){*feed, self->origins, self->offsets, self->scratch, self->threads});
}

static weft_status bind(const cpu_encoding *common, void **scratch) {
  cpu_binding *binding = NULL;
  TRY(cpu_bind(((const sliced_matrix *)common)->slices, isa_best(), &binding));
  *scratch = binding;
  return WEFT_OK;
}

static void unbind(void *scratch) { cpu_unbind(scratch); }

static void multiply(const cpu_encoding *common, void *scratch, const product *work) {
  (void)common;
  cpu_multiply(scratch, work);
}

const cpu_layout cpu_spmv_layout = {
    sizeof(sliced_matrix), encode, release, decode, refresh, bind, unbind, multiply};
