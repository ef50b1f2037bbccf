#include "report/statistics.h"

#include <math.h>
#include <string.h>

#include "support/values.h"

enum { PATTERN = 1, SYMMETRIC = 2, SKEW = 4, HERMITIAN = 8, EVERY_SYMMETRY = 15 };

static bool same(double a, double b) { return a == b || (isnan(a) && isnan(b)); }

/* The symmetries that an entry and its mirror image allow. A missing image is a zero. */
static int symmetries_at(const weft_csr *a, int32_t row, int64_t position) {
  const int32_t *columns = a->columns, column = columns[position];
  const int32_t *mirror =
      bsearch(&row, columns + row_start(a, column), row_length(a, column), sizeof row, compare_columns);
  const double complex v = value_at(a->values, a->value_type, position);
  const double complex w = mirror ? value_at(a->values, a->value_type, mirror - columns) : 0;
  return (mirror ? PATTERN : 0) | (same(creal(v), creal(w)) && same(cimag(v), cimag(w)) ? SYMMETRIC : 0) |
         (same(creal(v), -creal(w)) && same(cimag(v), -cimag(w)) ? SKEW : 0) |
         (same(creal(v), creal(w)) && same(cimag(v), -cimag(w)) ? HERMITIAN : 0);
}

static int symmetries(const weft_csr *a) {
  if (a->rows != a->cols) return 0;
  int left = EVERY_SYMMETRY;
#pragma omp parallel for reduction(& : left)
  for (int64_t row = 0; row < a->rows; row++)
    for (int64_t k = row_start(a, row); left && k < row_start(a, row + 1); k++)
      left &= symmetries_at(a, (int32_t)row, k);
  return left;
}

static const char *find_symmetry(const weft_csr *a) {
  const int left = symmetries(a);
  if (left & SYMMETRIC) return weft_symmetry_name(WEFT_SYMMETRY_SYMMETRIC);
  if (left & HERMITIAN) return weft_symmetry_name(WEFT_SYMMETRY_HERMITIAN);
  if (left & SKEW) return weft_symmetry_name(WEFT_SYMMETRY_SKEW);
  return left & PATTERN ? "symmetric pattern" : weft_symmetry_name(WEFT_SYMMETRY_GENERAL);
}

/* The lower median, by bisection, which needs no copy of the lengths. */
static int64_t median_length(const weft_csr *a, int64_t low, int64_t high) {
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    int64_t within = 0;
    for (int64_t row = 0; row < a->rows; row++) within += row_length(a, row) <= middle;
    if (2 * within >= a->rows)
      high = middle;
    else
      low = middle + 1;
  }
  return low;
}

static void measure_rows(const weft_csr *a, statistics *s) {
  if (a->rows == 0) return;
  s->shortest = INT64_MAX;
  s->mean = (double)a->nnz / (double)a->rows;
  double squares = 0;
  for (int64_t row = 0; row < a->rows; row++) {
    const int64_t length = row_length(a, row);
    if (length < s->shortest) s->shortest = length;
    if (length > s->longest) s->longest = length;
    s->empty_rows += length == 0;
    squares += ((double)length - s->mean) * ((double)length - s->mean);
    for (int64_t k = row_start(a, row); k < row_start(a, row + 1); k++)
      if (llabs(column_at(a, k) - row) > s->bandwidth) s->bandwidth = llabs(column_at(a, k) - row);
  }
  s->deviation = sqrt(squares / (double)a->rows);
  s->median = median_length(a, s->shortest, s->longest);
}

static bool count_distinct(const weft_csr *a, int64_t *count) {
  enum { SLOTS = 1 << 21 };
  _Static_assert(SLOTS > 2 * MOST_DISTINCT, "the table stays half empty");
  const size_t size = weft_type_size(a->value_type);
  const char *values = a->values, **seen = NULL;
  if (!ALLOCATE(seen, SLOTS)) return false;
  for (int64_t k = 0; k < a->nnz && *count <= MOST_DISTINCT; k++) {
    uint64_t bits[2] = {0};
    memcpy(bits, values + k * size, size);
    uint64_t slot = mix(mix(bits[0]) ^ bits[1]) % SLOTS;
    while (seen[slot] && memcmp(seen[slot], bits, size) != 0) slot = (slot + 1) % SLOTS;
    *count += !seen[slot];
    seen[slot] = values + k * size;
  }
  free(seen);
  return true;
}

bool statistics_measure(const weft_csr *a, statistics *s) {
  *s = (statistics){.symmetry = find_symmetry(a)};
  measure_rows(a, s);
  for (int64_t k = 0; k < a->nnz; k++) {
    const double complex value = value_at(a->values, a->value_type, k);
    s->zeros += value == 0;
    s->not_finite += !isfinite(creal(value)) || !isfinite(cimag(value));
  }
  return count_distinct(a, &s->distinct_values);
}
