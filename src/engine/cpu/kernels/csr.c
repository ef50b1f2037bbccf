/* Compiled once for each precision, which PRECISION names. */
#include "cpu/matrix.h"

#define JOIN_(a, b) a##b
#define JOIN(a, b) JOIN_(a, b)
#define DECLARE(name, type, part, parts)                                                                     \
  typedef part part_##name;                                                                                  \
  enum { PARTS_##name = (parts) };
PRECISIONS(DECLARE)

enum { PARTS = JOIN(PARTS_, PRECISION), PARALLEL_TASKS = 4 };
typedef struct {
  JOIN(part_, PRECISION) part[PARTS];
} value;

static inline value plus(value a, value b) {
  for (int i = 0; i < PARTS; i++) a.part[i] += b.part[i];
  return a;
}

static inline value times(value a, value b) {
  value c = {{a.part[0] * b.part[0]}};
  if (PARTS == 2) {
    c.part[0] -= a.part[PARTS - 1] * b.part[PARTS - 1];
    c.part[PARTS - 1] = a.part[0] * b.part[PARTS - 1] + a.part[PARTS - 1] * b.part[0];
  }
  return c;
}

static inline value sum_of(const cpu_matrix *a, const value *x, int64_t start, int64_t end) {
  value sum = {{0}};
  for (int64_t k = start; k < end; k++) sum = plus(sum, times(((value *)a->values)[k], x[a->columns[k]]));
  return sum;
}

static inline void store(const product *work, bool reads_y, int64_t row, value sum) {
  value *y = work->y;
  const value scaled = times(*(const value *)work->alpha, sum);
  y[row] = reads_y ? plus(scaled, times(*(const value *)work->beta, y[row])) : scaled;
}

void JOIN(cpu_multiply_, PRECISION)(const cpu_matrix *a, const product *work, void *scratch) {
  const bool reads_y = !scalar_is_zero(a->type, work->beta);
  value *partial = scratch;
  if (scalar_is_zero(a->type, work->alpha)) {
    for (int64_t row = 0; row < a->rows; row++) store(work, reads_y, row, (value){{0}});
    return;
  }
#pragma omp parallel for schedule(static) if (a->tasks >= PARALLEL_TASKS)
  for (int64_t t = 0; t < a->tasks; t++) {
    const cut from = a->cuts[t], to = a->cuts[t + 1];
    if (from.position > a->offsets[from.row] || to.row == from.row)
      partial[t] = sum_of(a, work->x, from.position, to.position);
    else
      for (int64_t row = from.row; row < to.row; row++)
        store(work, reads_y, row, sum_of(a, work->x, a->offsets[row], a->offsets[row + 1]));
  }
  for (int64_t t = 0; t < a->tasks; t++) {
    const int64_t row = a->cuts[t].row;
    if (a->cuts[t + 1].row != row) continue;
    value sum = partial[t];
    while (a->cuts[t + 1].row == row) sum = plus(sum, partial[++t]);
    store(work, reads_y, row, sum);
  }
}
