#include "patterns.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

int by_position(const void *a, const void *b) {
  const sample_entry *p = a, *q = b;
  return p->row != q->row ? (p->row > q->row) - (p->row < q->row)
                          : (p->column > q->column) - (p->column < q->column);
}

sample arrow(int64_t order) {
  sample a = {.rows = 60, .cols = order};
  for (int64_t column = 0; column < order; column += 1 + (column > order / 5)) sample_add(&a, 0, column, 1);
  for (int64_t row = 1; row < a.rows; row++) {
    for (int64_t k = 0; k < 4; k++) sample_add(&a, row, k ? row + 100 * k : 0, 1);
    if (row % 3 == 0) sample_add(&a, row, row * row % order, 1);
  }
  return a;
}

sample band(int64_t rows, int64_t width) {
  sample a = {.rows = rows, .cols = rows + width};
  for (int64_t k = 0; k < rows * width; k++) sample_add(&a, k / width, k / width + k % width, 1);
  return a;
}

/* Groups of 1, 2, 3 and more rows that have the same columns. */
static sample nodes(int largest) {
  sample a = {.rows = largest * (largest + 1) / 2, .cols = 500};
  for (int64_t size = 1, row = 0; size <= largest; size++)
    for (const int64_t end = row + size; row < end; row++)
      for (int64_t k = 0; k < 4 + size; k++) sample_add(&a, row, (size * 37 + k * k) % a.cols, 1);
  return a;
}

/* Long rows: dense; half so; a little too sparse for row slices; dense but for a gap; with an entry out of
 * order; half dense up to the last column, so that a window would pass the end of x; and one short of that.
 */
static sample long_rows(void) {
  static const struct {
    int64_t first, step, length;
  } rows[] = {{0, 1, 600},  {1, 2, 1031},   {2, 9, 520},   {3, 1, 1100},
              {4, 3, 1200}, {3977, 2, 512}, {3976, 2, 512}};
  sample a = {.rows = COUNT(rows), .cols = 5000};
  for (int64_t row = 0; row < a.rows; row++)
    for (int64_t k = 0; k < rows[row].length; k++) {
      const int64_t column = rows[row].first + k * rows[row].step + (k % 7 == 3 ? rows[row].step / 2 : 0);
      sample_add(&a, row, row == 4 && k == 700 ? 0 : column + (row == 3 && k > 100 ? 50 : 0), 1);
    }
  return a;
}

sample pattern(int which) {
  static const int64_t lengths[] = {0, 1, 63, 64, 65, 2, 700, 128, 7};
  switch (which) {
  case 0: return sample_stencil(43, 5, 3, 1);
  case 1: return sample_stencil(18, 3, 3, 3);
  case 2: return sample_skewed(500, 100000, 1);
  case 3: return sample_of_lengths(40, 300, lengths, COUNT(lengths), 2);
  case 4: return (sample){.rows = 70, .cols = 3};
  case 5: return arrow(5600);
  case 6: return band(19, 70);
  case 7: return nodes(11);
  case LONG_ROWS: return long_rows();
  default: {
    sample a = sample_of_lengths(40, 900, lengths, COUNT(lengths), 3);
    qsort(a.entries, (size_t)a.nnz, sizeof *a.entries, by_position);
    return a;
  }
  }
}

void set_values(sample *a, int kind) {
  const double edges[] = {-0.0, 0.0, NAN, -NAN, INFINITY, FLT_TRUE_MIN, FLT_MAX, DBL_TRUE_MIN, 0x1p128, 1};
  sample_draw_values(a, kind == 1 ? 1 : kind == 2 ? 100 : 0, GENERAL);
  for (sample_entry *e = a->entries; e < a->entries + a->nnz; e++) {
    if (kind == 3) e->value = (float complex)e->value;
    if (kind == 4) e->value = round(creal(e->value)) / 4 + round(cimag(e->value)) * I;
    if (kind == 5 && e->row != e->column) e->value = -1;
    if (kind == 6)
      e->value = e->row % 16 == 3 ? edges[(size_t)(e->row / 16) % COUNT(edges)] : (double)(e->column % 3);
  }
}
