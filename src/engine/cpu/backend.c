#include "cpu/backend.h"

#include "base/memory.h"
#include "cpu/algebra/algebra.h"
#include "cpu/arena.h"
#include "cpu/csr/check.h"
#include "cpu/csr/merge.h"
#include "cpu/csr/sort.h"
#include "cpu/csr/symmetric.h"
#include "cpu/dense/dense.h"
#include "cpu/device.h"
#include "cpu/halves.h"
#include "cpu/layouts/spmm.h"
#include "cpu/layouts/spmv.h"
#include "cpu/sampled.h"
#include "cpu/sweeps.h"
#include "cpu/triangular/triangular.h"

typedef struct {
  const cpu_encoding *a;
  void *scratch;
} binding;

static weft_status device_count(int *count) {
  *count = 1;
  return WEFT_OK;
}

static weft_status device_facts(int ordinal, weft_device_facts *facts) {
  (void)ordinal;
  cpu_describe(facts);
  return WEFT_OK;
}

/* Work is complete when its call returns, so an engine has no state. */
static weft_status open_engine(int ordinal, backend_engine **engine) {
  (void)ordinal;
  *engine = NULL;
  return WEFT_OK;
}

static weft_status set_stream(backend_engine *engine, void *stream) {
  (void)engine;
  (void)stream;
  return WEFT_OK;
}

static weft_status succeed(backend_engine *engine) {
  (void)engine;
  return WEFT_OK;
}

static weft_status may_replace(backend_engine *engine, const backend_matrix *matrix) {
  (void)matrix;
  return succeed(engine);
}

static void close_engine(backend_engine *engine) { (void)engine; }

static void release(backend_matrix *matrix) {
  cpu_encoding *a = (cpu_encoding *)matrix;
  a->layout->release(a);
  free(a);
}

static weft_status encode(backend_engine *engine, const encode_request *request, encoded_matrix *encoded) {
  (void)engine;
  const cpu_layout *layout = request->operand != OPERAND_VECTOR ? &cpu_spmm_layout : &cpu_spmv_layout;
  const input_matrix input = input_of(request->csr);
  if (!request->csr->release) TRY(input_check(&input));
  cpu_encoding *a = memory_zeroed(1, layout->bytes);
  if (!a) return WEFT_ERROR_MEMORY;
  *a = (cpu_encoding){layout,
                      {request->source, precision_of(input.type)},
                      request->csr->rows,
                      request->csr->cols,
                      input.type};
  encoded->facts.gather = WEFT_GATHER_PLAIN;
  encoded->facts.sorted =
      request->options->drop_unused && !request->csr->release && rows_are_sorted(request->csr);
  const weft_status status = layout->encode(a, request, encoded);
  if (status == WEFT_OK)
    encoded->matrix = (backend_matrix *)a;
  else
    release((backend_matrix *)a);
  return status;
}

static weft_status decode(backend_engine *engine, const backend_matrix *matrix, matrix_variant variant,
                          row_order order, bool with_origins, csr_matrix *decoded) {
  (void)engine;
  const cpu_encoding *a = (const cpu_encoding *)matrix;
  return a->layout->decode(a, variant, order, with_origins, decoded);
}

static weft_status refresh(backend_engine *engine, backend_matrix *const *matrices, int count,
                           const void *values, bool *captured) {
  (void)engine;
  for (int i = 0; i < count; i++) {
    const cpu_encoding *a = (const cpu_encoding *)matrices[i];
    value_feed feed = a->feed;
    feed.from.values = values;
    a->layout->refresh(a, &feed);
  }
  *captured = false;
  return WEFT_OK;
}

static void unbind(backend_binding *bound) {
  binding *self = (binding *)bound;
  if (self->scratch) self->a->layout->unbind(self->scratch);
  free(self);
}

static weft_status bind(backend_engine *engine, const backend_matrix *matrix, backend_binding **bound) {
  (void)engine;
  binding *self = NULL;
  TRY(ALLOCATE_ZEROED(self, 1));
  self->a = (const cpu_encoding *)matrix;
  const weft_status status = self->a->layout->bind ? self->a->layout->bind(self->a, &self->scratch) : WEFT_OK;
  if (status == WEFT_OK)
    *bound = (backend_binding *)self;
  else
    unbind((backend_binding *)self);
  return status;
}

static weft_status multiply(backend_binding *bound, const product *work) {
  const binding *self = (const binding *)bound;
  const cpu_encoding *a = self->a;
  if (work->half_type) {
    widened_product wide;
    TRY(product_widen(work, a->rows, a->cols, &wide));
    a->layout->multiply(a, self->scratch, &wide.work);
    product_narrow(&wide);
    return WEFT_OK;
  }
  if (work->y_in && !scalar_is_zero(a->type, work->beta))
    runs_copy(runs_of(work, a->rows, work->ldy), weft_type_size(a->type), work->y, work->y_in);
  a->layout->multiply(a, self->scratch, work);
  return WEFT_OK;
}

static weft_status sort(backend_engine *engine, const input_matrix *input, matrix_variant variant,
                        bool with_origins, csr_matrix *sorted, bool *was_sorted) {
  (void)engine;
  *was_sorted = false;
  TRY(input_check(input));
  *was_sorted = !variant.transposed && host_is_sorted_list(input);
  return host_sort(input, variant, with_origins, sorted);
}

static weft_status merge(backend_engine *engine, csr_matrix *a, csr_matrix *terms) {
  csr_matrix made = host_csr(0, 0, a->nnz, a->type);
  if (a->origins.data) TRY(host_allocate_scattered(a->nnz + 1, sizeof(int64_t), &made.offsets.data));
  host_merge(a, host_offsets(&made), (int64_t[2]){0});
  if (a->origins.data && a->nnz < made.nnz) {
    made.rows = a->nnz;
    made.origins = a->origins;
    a->origins.data = NULL;
    *terms = made;
  } else {
    csr_free(&made);
  }
  return succeed(engine);
}

static weft_status write_csr(backend_engine *engine, const csr_matrix *a, const weft_csr_arrays *arrays) {
  (void)engine;
  return host_write(a, arrays);
}

const backend cpu_backend = {.device_count = device_count,
                             .device_facts = device_facts,
                             .open = open_engine,
                             .set_stream = set_stream,
                             .synchronize = succeed,
                             .close = close_engine,
                             .may_prepare = succeed,
                             .encode = encode,
                             .decode = decode,
                             .may_replace = may_replace,
                             .refresh = refresh,
                             .release = release,
                             .bind = bind,
                             .unbind = unbind,
                             .multiply = multiply,
                             .sample = cpu_sample,
                             .csr = {sort, merge, write_csr},
                             .algebra = &cpu_algebra_backend,
                             .is_symmetric = host_is_symmetric,
                             .arenas = &cpu_arena_backend,
                             .dense = &cpu_dense_backend,
                             .sweeps = &cpu_sweep_backend,
                             .triangular = &cpu_triangular_backend};
