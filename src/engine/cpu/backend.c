#include "cpu/backend.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "cpu/device.h"
#include "cpu/matrix.h"
#include "formats/csr.h"
#include "formats/csr_check.h"

/* A task's rows and entries come to about this many, and a longer row is split. */
enum { TASK_WORK = 4096 };

typedef struct {
  const cpu_matrix *matrix;
  void *scratch;
} cpu_binding;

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

static weft_status synchronize(backend_engine *engine) {
  (void)engine;
  return WEFT_OK;
}

static void close_engine(backend_engine *engine) { (void)engine; }

static void release(backend_matrix *matrix) {
  cpu_matrix *a = (cpu_matrix *)matrix;
  if (!a) return;
  free(a->cuts);
  free(a->offsets);
  free(a->columns);
  free(a->values);
  free(a);
}

static cut next_cut(const cpu_matrix *a, cut from) {
  const int64_t *offsets = a->offsets;
  if (offsets[from.row + 1] - from.position > TASK_WORK) return (cut){from.row, from.position + TASK_WORK};
  int64_t row = from.row + 1;
  if (from.position == offsets[from.row])
    while (row < a->rows && offsets[row + 1] - from.position + row - from.row <= TASK_WORK) row++;
  return (cut){row, offsets[row]};
}

static weft_status fill(cpu_matrix *a, const weft_csr *csr) {
  const size_t size = weft_type_size(csr->value_type);
  a->type = csr->value_type;
  a->rows = csr->rows;
  TRY(ALLOCATE(a->offsets, csr->rows + 1));
  TRY(ALLOCATE(a->columns, csr->nnz));
  if (!(a->values = memory_allocate((size_t)csr->nnz, size))) return WEFT_ERROR_MEMORY;
  for (int64_t row = 0; row <= csr->rows; row++) a->offsets[row] = csr_row_start(csr, row);
  for (int64_t k = 0; k < csr->nnz; k++) a->columns[k] = csr_column(csr, k);
  if (csr->nnz) memcpy(a->values, csr->values, (size_t)csr->nnz * size);

  for (cut at = {0, 0}; at.row < a->rows; at = next_cut(a, at)) a->tasks++;
  TRY(ALLOCATE_ZEROED(a->cuts, a->tasks + 1));
  for (int64_t t = 0; t < a->tasks; t++) a->cuts[t + 1] = next_cut(a, a->cuts[t]);
  return WEFT_OK;
}

static weft_status encode(backend_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                          backend_matrix **matrix, weft_matrix_facts *facts) {
  (void)engine;
  if (options->layout != WEFT_LAYOUT_AUTO && options->layout != WEFT_LAYOUT_CSR)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the CPU has no %s layout", weft_layout_name(options->layout));
  TRY(csr_check(csr));

  weft_status status = WEFT_OK;
  cpu_matrix *a = NULL;
  TRY_OR_DONE(ALLOCATE_ZEROED(a, 1));
  TRY_OR_DONE(fill(a, csr));
  facts->layout = WEFT_LAYOUT_CSR;
  facts->gather = WEFT_GATHER_PLAIN;
  facts->groups = a->tasks;
  facts->bytes = (csr->rows + 1) * 8 + csr->nnz * (int64_t)(4 + weft_type_size(a->type)) +
                 (a->tasks + 1) * (int64_t)sizeof(cut);
  (void)snprintf(facts->encoding, sizeof facts->encoding, "32-bit indices, full values");
  (void)snprintf(facts->reason, sizeof facts->reason, "the CPU's one layout");
  *matrix = (backend_matrix *)a;
done:
  if (status != WEFT_OK) release((backend_matrix *)a);
  return status;
}

static void unbind(backend_binding *binding) {
  cpu_binding *bound = (cpu_binding *)binding;
  free(bound->scratch);
  free(bound);
}

static weft_status bind(backend_engine *engine, const backend_matrix *matrix, backend_binding **binding) {
  (void)engine;
  cpu_binding *bound = NULL;
  TRY(ALLOCATE(bound, 1));
  bound->matrix = (const cpu_matrix *)matrix;
  bound->scratch = memory_allocate((size_t)bound->matrix->tasks, weft_type_size(bound->matrix->type));
  if (!bound->scratch) {
    free(bound);
    return WEFT_ERROR_MEMORY;
  }
  *binding = (backend_binding *)bound;
  return WEFT_OK;
}

static weft_status multiply(backend_binding *binding, const product *work) {
#define ENTRY(name, type, part, parts) [type] = cpu_multiply_##name,
  static cpu_multiply *const kernels[TYPE_COUNT] = {PRECISIONS(ENTRY)};
  const cpu_binding *bound = (const cpu_binding *)binding;
  kernels[bound->matrix->type](bound->matrix, work, bound->scratch);
  return WEFT_OK;
}

const backend cpu_backend = {.device_count = device_count,
                             .device_facts = device_facts,
                             .open = open_engine,
                             .set_stream = set_stream,
                             .synchronize = synchronize,
                             .close = close_engine,
                             .encode = encode,
                             .release = release,
                             .bind = bind,
                             .unbind = unbind,
                             .multiply = multiply};
