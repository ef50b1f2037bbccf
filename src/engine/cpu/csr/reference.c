#include "cpu/csr/reference.h"

#include <float.h>
#include <math.h>
#include <pthread.h>

#include "base/threads.h"
#include "cpu/csr/read.h"

/* Smaller matrices are checked sooner than threads wake. */
enum { PARALLEL_ENTRIES = 1 << 16 };

typedef struct {
  long double re, im;
} number;

typedef struct {
  bool single, is_complex;
  long double epsilon, smallest, largest;
} format;

typedef struct {
  number value;
  long double bound; /* on the error of a finite result */
  bool may_overflow; /* in some order of summing, in the matrix's own precision */
} expectation;

static format format_of(weft_type type) {
  const precision *p = precision_of(type);
  if (p->size == sizeof(float) * (size_t)p->parts)
    return (format){true, p->parts == 2, FLT_EPSILON, FLT_TRUE_MIN, FLT_MAX};
  return (format){false, p->parts == 2, DBL_EPSILON, DBL_TRUE_MIN, DBL_MAX};
}

static inline long double long_part_at(const format *f, const void *parts, int64_t i) {
  return f->single ? ((const float *)parts)[i] : ((const double *)parts)[i];
}

static inline number at(const format *f, const void *array, int64_t i) {
  if (!f->is_complex) return (number){long_part_at(f, array, i), 0};
  return (number){long_part_at(f, array, 2 * i), long_part_at(f, array, 2 * i + 1)};
}

static inline number plus(number a, number b) { return (number){a.re + b.re, a.im + b.im}; }

static inline number times(const format *f, number a, number b) {
  if (!f->is_complex) return (number){a.re * b.re, 0};
  return (number){a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}

static inline long double modulus(number a) {
  return a.im == 0 ? fabsl(a.re) : sqrtl(a.re * a.re + a.im * a.im);
}

static inline bool is_finite(number a) { return isfinite(a.re) && isfinite(a.im); }

static inline long double modulus_if_finite(number a) { return is_finite(a) ? modulus(a) : 0; }

static expectation expect(const format *f, const weft_csr *a, const product *work, const void *y_before,
                          int64_t row) {
  const number alpha = at(f, work->alpha, 0), beta = at(f, work->beta, 0);
  const int64_t start = csr_row_start(a, row), end = csr_row_start(a, row + 1);
  number value = {0, 0};
  long double terms = 0; /* (|A| |x|) of this row */
  if (modulus(alpha) != 0 && end > start) {
    for (int64_t k = start; k < end; k++) {
      const number term = times(f, at(f, a->values, k), at(f, work->x, csr_column(a, k)));
      value = plus(value, term);
      terms += modulus_if_finite(term);
    }
    value = times(f, alpha, value);
  }
  long double size = modulus(alpha) * terms;
  if (modulus(beta) != 0) {
    const number kept = times(f, beta, at(f, y_before, row));
    value = plus(value, kept);
    size += modulus_if_finite(kept);
  }

  /* Each rounding costs at most a relative epsilon or, on underflow, the smallest subnormal number. */
  const long double roundings = (long double)(end - start + 2) * (f->is_complex ? 2 : 1);
  const long double underflow = f->smallest * (1 + modulus_if_finite(alpha));
  const long double peak = (size < terms ? terms : size) * (1 + roundings * f->epsilon);
  const long double bound = roundings * (f->epsilon * (isfinite(size) ? size : 0) + underflow);
  return (expectation){value, bound, !(peak <= f->largest)};
}

/* The error over its bound; 0 or infinity where either side is not finite. */
static double error_of(const format *f, const expectation *expected, number actual) {
  const number wanted = expected->value;
  if (is_finite(actual) && is_finite(wanted))
    return (double)(modulus((number){actual.re - wanted.re, actual.im - wanted.im}) / expected->bound);
  if (is_finite(actual)) return INFINITY;
  if (expected->may_overflow) return 0;
  /* Which parts of a complex result are Inf and which NaN depends on the order of the arithmetic. */
  if (f->is_complex) return is_finite(wanted) ? INFINITY : 0;
  return actual.re == wanted.re || (isnan(actual.re) && isnan(wanted.re)) ? 0 : INFINITY;
}

static bool is_worse(double error, int64_t row, const weft_validation *than) {
  if (than->worst_row < 0) return true;
  return error > than->worst_error || (error == than->worst_error && row < than->worst_row);
}

weft_validation reference_validate(const weft_csr *a, const product *work, const void *y_before) {
  const format f = format_of(a->value_type);
  weft_validation all = {.worst_row = -1};
  int64_t wrong_rows = 0;
  pthread_mutex_t comparing = PTHREAD_MUTEX_INITIALIZER;
#pragma omp parallel reduction(+ : wrong_rows) num_threads(threads_if(a->rows + a->nnz >= PARALLEL_ENTRIES))
  {
    weft_validation mine = {.worst_row = -1};
#pragma omp for schedule(dynamic, 256) nowait
    for (int64_t row = 0; row < a->rows; row++) {
      const expectation expected = expect(&f, a, work, y_before, row);
      const number actual = at(&f, work->y, row);
      const double error = error_of(&f, &expected, actual);
      wrong_rows += error > 1;
      if (is_worse(error, row, &mine))
        mine = (weft_validation){.worst_row = row,
                                 .worst_error = error,
                                 .expected = {(double)expected.value.re, (double)expected.value.im},
                                 .actual = {(double)actual.re, (double)actual.im}};
    }
    pthread_mutex_lock(&comparing);
    if (mine.worst_row >= 0 && is_worse(mine.worst_error, mine.worst_row, &all)) all = mine;
    pthread_mutex_unlock(&comparing);
  }
  all.wrong_rows = wrong_rows;
  return all;
}
