#include <weft/multiply.h>

#include "api/arguments.h"
#include "api/bindings.h"
#include "cpu/reference.h"
#include "formats/csr_check.h"

static weft_status check_product(const product *work, weft_type type, int64_t rows, int64_t cols) {
  const size_t alignment = value_alignment(precision_of(type));
  TRY(check_array("alpha", work->alpha, true, alignment));
  TRY(check_array("beta", work->beta, true, alignment));
  TRY(check_array("x", work->x, !work->x && cols > 0 && !scalar_is_zero(type, work->alpha), alignment));
  return check_array("y", work->y, rows > 0, alignment);
}

static weft_status check_apart(const product *work, const weft_matrix *a) {
  const size_t size = a->precision->size;
  const uintptr_t x = (uintptr_t)work->x, x_end = x + (size_t)a->facts.cols * size;
  const uintptr_t y = (uintptr_t)work->y, y_end = y + (size_t)a->facts.rows * size;
  const uintptr_t first = x > y ? x : y;
  if (!x || first >= x_end || first >= y_end) return WEFT_OK;
  return FAIL(WEFT_ERROR_ARGUMENT, "x overlaps y, from x[%zu] and y[%zu] on", (first - x) / size,
              (first - y) / size);
}

static weft_status check_vectors_on_host(const product *work) {
  TRY(check_on_host("x", work->x));
  return check_on_host("y", work->y);
}

static weft_status check_vectors_for_gpu(const product *work, const precision *p) {
  TRY(check_whole_values("x", work->x, p));
  return check_whole_values("y", work->y, p);
}

weft_status weft_spmv(weft_engine *engine, weft_op op, const void *alpha, const weft_matrix *a, const void *x,
                      const void *beta, void *y) {
  const product work = {alpha, x, beta, y};
  backend_binding *bound = NULL;
  TRY(REQUIRED(engine));
  if (!a) return FAIL(WEFT_ERROR_ARGUMENT, "the matrix is NULL");
  TRY(check_op(op));
  TRY(check_product(&work, a->facts.value_type, a->facts.rows, a->facts.cols));
  TRY(check_apart(&work, a));
  TRY(engine->facts.device.kind == WEFT_DEVICE_CPU ? check_vectors_on_host(&work)
                                                   : check_vectors_for_gpu(&work, a->precision));
  TRY(bindings_get(engine, a, &bound));
  return a->facts.rows > 0 ? engine->device.table->multiply(bound, &work) : WEFT_OK;
}

weft_status weft_spmv_validate(weft_op op, const void *alpha, const weft_csr *a, const void *x,
                               const void *beta, const void *y_before, const void *y,
                               weft_validation *validation) {
  const product work = {alpha, x, beta, (void *)y};
  weft_csr csr;
  TRY(REQUIRED(validation));
  TRY(check_op(op));
  TRY(check_csr(a, &csr));
  TRY(check_product(&work, csr.value_type, csr.rows, csr.cols));
  TRY(check_array("y_before", y_before, csr.rows > 0 && !scalar_is_zero(csr.value_type, beta),
                  value_alignment(precision_of(csr.value_type))));
  TRY(check_csr_on_host(&csr));
  TRY(check_vectors_on_host(&work));
  TRY(check_on_host("y_before", y_before));
  TRY(csr_check(&csr));
  *validation = reference_validate(&csr, &work, y_before);
  return WEFT_OK;
}
