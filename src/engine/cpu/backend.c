#include "cpu/backend.h"

#include "base/memory.h"
#include "cpu/device.h"
#include "cpu/layouts/matrix.h"
#include "cpu/layouts/multiply.h"
#include "cpu/layouts/spmm.h"

typedef struct {
  const cpu_encoding *a;
  cpu_binding *slices; /* NULL for several columns */
} operator_binding;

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

static void unbind(backend_binding *binding) {
  operator_binding *bound = (operator_binding *)binding;
  if (bound->slices) cpu_unbind(bound->slices);
  free(bound);
}

static weft_status bind(backend_engine *engine, const backend_matrix *matrix, backend_binding **binding) {
  (void)engine;
  operator_binding *bound = NULL;
  TRY(ALLOCATE_ZEROED(bound, 1));
  bound->a = (const cpu_encoding *)matrix;
  const weft_status status =
      bound->a->slices ? cpu_bind(bound->a->slices, isa_best(), &bound->slices) : WEFT_OK;
  if (status == WEFT_OK)
    *binding = (backend_binding *)bound;
  else
    unbind((backend_binding *)bound);
  return status;
}

static weft_status multiply(backend_binding *binding, const product *work) {
  const operator_binding *bound = (const operator_binding *)binding;
  const cpu_encoding *a = bound->a;
  const weft_type type = a->slices ? a->slices->type : a->rows.type;
  if (work->y_in && !scalar_is_zero(type, work->beta))
    runs_copy(runs_of(work, a->slices ? a->slices->rows : a->rows.rows, work->ldy), weft_type_size(type),
              work->y, work->y_in);
  if (bound->slices)
    cpu_multiply(bound->slices, work);
  else
    cpu_spmm(&a->rows, work);
  return WEFT_OK;
}

const backend cpu_backend = {.device_count = device_count,
                             .device_facts = device_facts,
                             .open = open_engine,
                             .set_stream = set_stream,
                             .synchronize = succeed,
                             .close = close_engine,
                             .may_prepare = succeed,
                             .encode = cpu_encoding_encode,
                             .derive = cpu_encoding_derive,
                             .encode_again = cpu_encoding_encode_again,
                             .to_csr = cpu_encoding_to_csr,
                             .may_replace = may_replace,
                             .refresh = cpu_encoding_refresh,
                             .release = cpu_encoding_release,
                             .bind = bind,
                             .unbind = unbind,
                             .multiply = multiply};
