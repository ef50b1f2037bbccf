#include "report/picture.h"

#include <math.h>

#include "support/values.h"

static int cells_along(int64_t length, int64_t other, int side) {
  const double cells =
      length >= other ? side : fmax(round(side * (double)length / (double)other), side / 4.0);
  return (int)fmin(cells, (double)length);
}

/* The first row or column of a cell. */
static int64_t cell_start(int cell, int cells, int64_t length) { return (cell * length + cells - 1) / cells; }

void picture_draw(const weft_csr *a, int side, picture *p) {
  *p = (picture){.height = cells_along(a->rows, a->cols, side), .width = cells_along(a->cols, a->rows, side)};
  int64_t counts[PICTURE_SIDE][PICTURE_SIDE] = {0}, most = 0;
#pragma omp parallel for schedule(dynamic) reduction(max : most)
  for (int i = 0; i < p->height; i++) {
    const int64_t end = row_start(a, cell_start(i + 1, p->height, a->rows));
    for (int64_t k = row_start(a, cell_start(i, p->height, a->rows)); k < end; k++) {
      const int64_t count = ++counts[i][(int64_t)column_at(a, k) * p->width / a->cols];
      if (count > most) most = count;
    }
  }
  for (int i = 0; i < p->height; i++)
    for (int j = 0; j < p->width; j++)
      p->shade[i][j] =
          counts[i][j] == most
              ? PICTURE_SHADES * (most > 0)
              : (uint8_t)ceil(PICTURE_SHADES * log1p((double)counts[i][j]) / log1p((double)most));
}
