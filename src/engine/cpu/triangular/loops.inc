/* Substitution and elimination, in the precision that PRECISION names. */
#define TYPED(name) JOIN(name##_, PRECISION)
#define PARTS JOIN(PARTS_, PRECISION)
#define scalar TYPED(scalar)

typedef struct {
  TYPED(part) part[PARTS];
} scalar;

static inline scalar TYPED(times)(scalar a, scalar b) {
  scalar made = {{a.part[0] * b.part[0]}};
  if (PARTS == 2) {
    made.part[0] -= a.part[PARTS - 1] * b.part[PARTS - 1];
    made.part[PARTS - 1] = a.part[0] * b.part[PARTS - 1] + a.part[PARTS - 1] * b.part[0];
  }
  return made;
}

/* from - a b */
static inline scalar TYPED(less)(scalar from, scalar a, scalar b) {
  const scalar term = TYPED(times)(a, b);
  for (int i = 0; i < PARTS; i++) from.part[i] -= term.part[i];
  return from;
}

static inline scalar TYPED(inverse)(scalar a) {
  if (PARTS == 1) return (scalar){{1 / a.part[0]}};
  const double size = hypot(a.part[0], a.part[PARTS - 1]);
  for (int i = 0; i < PARTS; i++) a.part[i] = (TYPED(part))((i ? -a.part[i] : a.part[i]) / size / size);
  return a;
}

static inline __attribute__((always_inline)) void TYPED(steps)(const backend_triangle *plan, int32_t block,
                                                               one_column v, bool plain, bool in_chains) {
  const int64_t *starts = plan->starts;
  const int32_t *columns = plan->columns;
  const scalar *values = plan->values, *inverses = plan->inverses, *b = v.b;
  const int64_t b_stride = plain ? 1 : v.b_stride, x_stride = plain ? 1 : v.x_stride;
  const int64_t end = plan->block_starts[block + 1], direction = plan->upper ? -1 : 1;
  int64_t step = plan->block_starts[block], row = plan->upper ? plan->rows - 1 - step : step;
  scalar *x = v.x, latest = {{0}}; /* a chain of rows need not wait for it to go through memory */
  for (int64_t k = starts[step], place = -1; step < end; step++, row += direction) {
    scalar sum = b[(!plain && plan->sources ? plan->sources[row] : row) * b_stride];
    const int64_t stop = starts[step + 1], chained = in_chains && k < stop && columns[stop - 1] == place;
    for (; k < stop - chained; k++) sum = TYPED(less)(sum, values[k], x[columns[k] * x_stride]);
    if (chained) sum = TYPED(less)(sum, values[k++], latest);
    place = !plain && plan->places ? plan->places[row] : row;
    x[place * x_stride] = latest = inverses ? TYPED(times)(sum, inverses[step]) : sum;
  }
}

static void TYPED(substitute)(const backend_triangle *plan, int32_t block, one_column v) {
  if (v.b_stride != 1 || v.x_stride != 1 || plan->sources || plan->places)
    TYPED(steps)(plan, block, v, false, false);
  else if (plan->in_chains)
    TYPED(steps)(plan, block, v, true, true);
  else
    TYPED(steps)(plan, block, v, true, false);
}

/* `at` begins as zeros, and has for each column 1 more than the position of its latest entry. */
static void TYPED(eliminate)(const triangle *lower, int64_t *at, void *factored) {
  const int64_t *offsets = host_offsets(&lower->a), *diagonals = lower->splits;
  const int32_t *columns = host_columns(&lower->a);
  scalar *values = memcpy(factored, lower->a.values, (size_t)lower->a.nnz * sizeof(scalar));
  for (int64_t row = 0; row < lower->a.rows; row++) {
    for (int64_t k = offsets[row]; k < offsets[row + 1]; k++) at[columns[k]] = k + 1;
    for (int64_t k = offsets[row]; k < diagonals[row]; k++) {
      const int64_t pivot = diagonals[columns[k]], end = offsets[columns[k] + 1];
      const scalar factor = values[k] = TYPED(times)(values[k], TYPED(inverse)(values[pivot]));
      if (end - pivot > LOPSIDED * (offsets[row + 1] - k)) {
        for (int64_t to = k + 1; to < offsets[row + 1]; to++) {
          const int32_t *from =
              bsearch(columns + to, columns + pivot, (size_t)(end - pivot), sizeof *columns, by_column);
          if (from) values[to] = TYPED(less)(values[to], factor, values[from - columns]);
        }
        continue;
      }
      for (int64_t from = pivot + 1; from < end; from++) {
        const int64_t to = at[columns[from]] - 1;
        if (to >= offsets[row]) values[to] = TYPED(less)(values[to], factor, values[from]);
      }
    }
  }
}

#undef scalar
#undef PARTS
#undef TYPED
#undef PRECISION
