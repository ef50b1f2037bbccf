/* Linked in place of weft_spmv, to show that the tool notices a wrong product. */
#include <weft/weft.h>

__typeof__(weft_spmv) __real_weft_spmv, __wrap_weft_spmv;

weft_status __wrap_weft_spmv(weft_engine *engine, weft_op op, const void *alpha, const weft_matrix *a,
                             const void *x, const void *beta, void *y) {
  const weft_status status = __real_weft_spmv(engine, op, alpha, a, x, beta, y);
  *(double *)y += 1e-9;
  return status;
}
