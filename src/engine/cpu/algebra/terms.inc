/* Included by product.c once for each precision, which PRECISION names. */
#define TYPED(name) JOIN(name##_, PRECISION)

static bool TYPED(add_terms)(const product_work *work, int64_t row, row_places places) {
  typedef TYPED(part) real;
  enum { PARTS = TYPED(PARTS), IMAGINARY = PARTS - 1 };
  const csr_matrix *a = work->a, *b = work->b;
  const index_array starts = b->offsets;
  const int32_t *columns = host_columns(b);
  const real *values = b->values;
  real *sums = (real *)work->c->values + index_in(&work->c->offsets, row) * PARTS;
  memset(sums, 0, (size_t)places.length * PARTS * sizeof *sums);
  for (int64_t k = index_in(&a->offsets, row), last = index_in(&a->offsets, row + 1); k < last; k++) {
    const int32_t named = host_columns(a)[k];
    const real re = ((const real *)a->values)[k * PARTS],
               im = ((const real *)a->values)[k * PARTS + IMAGINARY];
    for (int64_t j = index_in(&starts, named), end = index_in(&starts, named + 1); j < end; j++) {
      const int64_t place = place_of(&places, columns[j]);
      const real *x = values + j * PARTS;
      if (place < 0) return false;
      if (IMAGINARY) sums[place * PARTS + IMAGINARY] += re * x[IMAGINARY] + im * x[0];
      sums[place * PARTS] += IMAGINARY ? re * x[0] - im * x[IMAGINARY] : re * x[0];
    }
  }
  return true;
}

#undef TYPED
#undef PRECISION
