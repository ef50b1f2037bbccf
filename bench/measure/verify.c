#include "measure/verify.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "measure/call.h"

void poison(void *vector, weft_type type, int64_t length) {
  memset(vector, 0xFF, length * weft_type_size(type));
}

void spoil(void *vector, weft_type type, int64_t length) {
  memset(vector, 0x7B, length * weft_type_size(type));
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

static bool verify_entry(const weft_csr *a, int width, const void *factors, int64_t row, int64_t entry,
                         double complex actual) {
  const weft_type type = a->value_type;
  const double epsilon =
      (type == WEFT_F32 || type == WEFT_CF32 ? FLT_EPSILON : DBL_EPSILON) * (1 + is_complex(type));
  long double complex sum = 0;
  double size = 0;
  for (int k = 0; k < width; k++) {
    const double complex x = value_at(factors, type, row * width + k),
                         y = value_at(factors, type, (call_y_row(a) + column_at(a, entry)) * width + k);
    sum += (long double complex)x * y;
    size += cabs(x * y);
  }
  return cabsl(actual - sum) <= (width + 2) * epsilon * size ||
         FAIL("WRONG: entry (%" PRId64 ", %d) is %s, not %s", row + 1, column_at(a, entry) + 1,
              spell((double[]){creal(actual), cimag(actual)}, type).text,
              spell((double[]){(double)creall(sum), (double)cimagl(sum)}, type).text);
}

bool verify_sampled(const weft_csr *a, int width, const void *factors, const void *values) {
  enum { MOST_PRODUCTS = 1 << 22 };
  const int64_t step = (a->nnz * width / MOST_PRODUCTS) | 1;
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t entry = row_start(a, row); entry < row_start(a, row + 1); entry++) {
      const double complex actual = value_at(values, a->value_type, entry);
      if (entry % step && fabs(creal(actual)) + fabs(cimag(actual)) <= width) continue;
      if (!verify_entry(a, width, factors, row, entry, actual)) return false;
    }
  return true;
}
