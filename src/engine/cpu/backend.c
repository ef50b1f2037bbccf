#include "cpu/backend.h"

#include "base/error.h"
#include "cpu/device.h"
#include "cpu/encode.h"
#include "cpu/multiply.h"
#include "formats/csr_check.h"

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

static weft_status encode(backend_engine *engine, const weft_csr *csr, const weft_matrix_options *options,
                          backend_matrix **matrix, weft_matrix_facts *facts) {
  (void)engine;
  const weft_layout layout = options->layout;
  if (layout != WEFT_LAYOUT_AUTO && layout != WEFT_LAYOUT_SLICES && layout != WEFT_LAYOUT_PANELS)
    return FAIL(WEFT_ERROR_UNSUPPORTED, "the CPU has no %s layout", weft_layout_name(layout));
  cpu_matrix *a = NULL;
  TRY(csr_check(csr));
  const cpu_plan plan = cpu_plan_for(csr, layout, facts);
  TRY(cpu_encode(csr, &plan, &a, facts));
  facts->gather = WEFT_GATHER_PLAIN;
  *matrix = (backend_matrix *)a;
  return WEFT_OK;
}

static void release(backend_matrix *matrix) { cpu_release((cpu_matrix *)matrix); }

static weft_status bind(backend_engine *engine, const backend_matrix *matrix, backend_binding **binding) {
  (void)engine;
  cpu_binding *bound = NULL;
  TRY(cpu_bind((const cpu_matrix *)matrix, isa_best(), &bound));
  *binding = (backend_binding *)bound;
  return WEFT_OK;
}

static void unbind(backend_binding *binding) { cpu_unbind((cpu_binding *)binding); }

static weft_status multiply(backend_binding *binding, const product *work) {
  cpu_multiply((cpu_binding *)binding, work);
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
