/* Included by terms.c once for each precision, which PRECISION names. */
#define TYPED(name) JOIN(name##_, PRECISION)

/* Of `count` rows, with room for `width`. It and `checks` are constants. Says whether each term had a place.
 */
static inline __attribute__((always_inline)) bool TYPED(add_bundle)(const row_sums *self,
                                                                    const product_work *work, int64_t row,
                                                                    int count, int width, bool checks) {
  typedef TYPED(part) real;
  typedef real side_by_side __attribute__((vector_size(BUNDLE * sizeof(real)), aligned(sizeof(real))));
  enum { PARTS = TYPED(PARTS), IMAGINARY = PARTS - 1 };
  const csr_matrix *a = work->a, *b = work->b, *c = work->c;
  const int64_t a_start = index_in(&a->offsets, row), a_length = index_in(&a->offsets, row + 1) - a_start;
  const int64_t c_start = index_in(&c->offsets, row), c_length = index_in(&c->offsets, row + 1) - c_start;
  const index_array starts = {b->offsets.data, b->offsets.is_64, 0};
  const int32_t *named = host_columns(a), *columns = host_columns(b), *pattern = host_columns(c);
  const real *restrict values = b->values;
  real *restrict sums = self->sums, *restrict results = c->values;
  bool *restrict has_place = self->has_place, placed = true;
  for (int64_t k = c_start; checks && k < c_start + c_length; k++) has_place[pattern[k]] = true;
  const int64_t prefetch_end = width == 1 && self->prefetches ? a->nnz - 3 * ROWS_AHEAD : 0;
  for (int64_t k = a_start; k < a_start + a_length; k++) {
    if (k < prefetch_end) {
      const int64_t later = index_in(&starts, named[k + 2 * ROWS_AHEAD]),
                    soon = index_in(&starts, named[k + ROWS_AHEAD]);
      __builtin_prefetch((const char *)starts.data + indices_bytes(&starts, named[k + 3 * ROWS_AHEAD]));
      __builtin_prefetch(columns + later);
      __builtin_prefetch(values + later * PARTS);
      if (soon + 1 < b->nnz)
        for (int i = 0; i < 2; i++) __builtin_prefetch(sums + (int64_t)columns[soon + i] * PARTS, 1);
    }
    side_by_side factors = {0};
    for (int i = 0; i < width * PARTS && i < BUNDLE; i++)
      if (i < count * PARTS)
        factors[i] = ((const real *)a->values)[(k + i / PARTS * a_length) * PARTS + i % PARTS];
    for (int64_t j = index_in(&starts, named[k]), end = index_in(&starts, (int64_t)named[k] + 1); j < end;
         j++) {
      const real re = values[j * PARTS];
      real *sum = sums + (int64_t)columns[j] * width * PARTS;
      if (checks) placed &= has_place[columns[j]];
      if (IMAGINARY) {
        const real im = values[j * PARTS + IMAGINARY];
        sum[0] += factors[0] * re - factors[IMAGINARY] * im;
        sum[IMAGINARY] += factors[0] * im + factors[IMAGINARY] * re;
      } else if (width == 1) {
        sum[0] += factors[0] * re;
      } else {
        *(side_by_side *)sum += factors * re;
      }
    }
  }
  for (int64_t k = c_start; k < c_start + c_length; k++) {
    real *sum = sums + (int64_t)pattern[k] * width * PARTS;
    for (int i = 0; i < width * PARTS; i++) {
      if (i < count * PARTS) results[(k + i / PARTS * c_length) * PARTS + i % PARTS] = sum[i];
      sum[i] = 0;
    }
    if (checks) has_place[pattern[k]] = false;
  }
  return placed;
}

static int64_t TYPED(add_rows)(const row_sums *self, const product_work *work, row_range rows) {
  for (int64_t row = rows.first, count = 0; row < rows.end; row += count) {
    count = TYPED(PARTS) == 1 ? bundle_at(self, work, row, rows.end) : 1;
    bool placed = false;
    if (count == 1)
      placed = work->to ? TYPED(add_bundle)(self, work, row, 1, 1, false)
                        : TYPED(add_bundle)(self, work, row, 1, 1, true);
    else
      placed = work->to ? TYPED(add_bundle)(self, work, row, (int)count, BUNDLE, false)
                        : TYPED(add_bundle)(self, work, row, (int)count, BUNDLE, true);
    if (!placed) return row;
  }
  return INT64_MAX;
}

#undef TYPED
#undef PRECISION
