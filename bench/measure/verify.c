#include "measure/verify.h"

#include <inttypes.h>
#include <string.h>

void poison(void *vector, weft_type type, int64_t length) {
  memset(vector, 0xFF, length * weft_type_size(type));
}

typedef struct {
  char text[64];
} numeral;

static numeral spell(const double parts[2], weft_type type) {
  numeral n;
  (void)snprintf(n.text, sizeof n.text, is_complex(type) ? "%.17g%+.17gi" : "%.17g", parts[0], parts[1]);
  return n;
}

bool verify(const weft_csr *a, double complex alpha, const void *x, double complex beta, const void *y_before,
            const void *y, double *worst_error) {
  const scalar typed_alpha = make_scalar(a->value_type, alpha), typed_beta = make_scalar(a->value_type, beta);
  weft_validation v = {0};
  if (!succeeded(weft_spmv_validate(WEFT_OP_NONE, &typed_alpha, a, x, &typed_beta, y_before, y, &v)))
    return false;
  if (worst_error && v.worst_error > *worst_error) *worst_error = v.worst_error;
  return v.wrong_rows == 0 ||
         FAIL("WRONG in %" PRId64 " of %" PRId64 " rows: row %" PRId64 " is %s, not %s", v.wrong_rows,
              a->rows, v.worst_row + 1, spell(v.actual, a->value_type).text,
              spell(v.expected, a->value_type).text);
}
