#include "systems.h"

#include <math.h>
#include <stdlib.h>

static double coefficient(const diffusion *how, int64_t x, int64_t y) {
  return how->contrast != 0 && (x * 7 / how->side) % 2 && (y * 7 / how->side) % 2 ? how->contrast : 1;
}

sample sample_diffusion(diffusion how) {
  static const int steps[4][2] = {{0, -1}, {-1, 0}, {1, 0}, {0, 1}};
  const int64_t n = how.side;
  const double scale = how.scale != 0 ? how.scale : 1;
  sample a = {.rows = n * n, .cols = n * n};
  for (int64_t row = 0; row < a.rows; row++) {
    const int64_t x = row % n, y = row / n;
    const double u = M_PI * ((double)x + 0.5) / (double)n, v = M_PI * ((double)y + 0.5) / (double)n;
    double diagonal = how.shift;
    for (int i = 0; i < 4; i++) {
      const int64_t to_x = x + steps[i][0], to_y = y + steps[i][1];
      const bool inside = to_x >= 0 && to_x < n && to_y >= 0 && to_y < n;
      const double outflow = how.wind * (steps[i][0] * sin(u) * cos(v) - steps[i][1] * cos(u) * sin(v));
      double link =
          2 / (1 / coefficient(&how, x, y) + 1 / coefficient(&how, inside ? to_x : x, inside ? to_y : y));
      link = link * (steps[i][1] && how.across != 0 ? how.across : 1) + fmax(-outflow, 0);
      if (inside || !how.floats) diagonal += link;
      if (inside) sample_add(&a, row, to_y * n + to_x, -link * scale);
    }
    sample_add(&a, row, row, diagonal * scale);
  }
  return a;
}

/* Each bar adds its own entries, so there are duplicates. */
sample sample_truss(int64_t nx, int64_t ny) {
  sample a = {.rows = 2 * nx * ny, .cols = 2 * nx * ny};
  for (int64_t row = 0; row < a.rows; row++)
    for (int bar = 0; bar < 9; bar++) {
      const int along[] = {bar % 3 - 1, bar / 3 - 1};
      const int64_t x = row / 2 / ny + along[0], y = row / 2 % ny + along[1];
      if (bar == 4 || x >= nx || y < 0 || y >= ny) continue;
      for (int j = 0; j < 2; j++) {
        const double stiffness = (double)along[row % 2] * along[j] / (abs(along[0]) + abs(along[1]));
        sample_add(&a, row, row - row % 2 + j, stiffness);
        if (x >= 0) sample_add(&a, row, 2 * (x * ny + y) + j, -stiffness);
      }
    }
  return a;
}

double *truss_modes(int64_t nx, int64_t ny) {
  const int64_t rows = 2 * nx * ny;
  double *modes = test_allocate(3 * rows, sizeof *modes);
  for (int64_t row = 0; row < rows; row++) {
    const int64_t x = row / 2 / ny, y = row / 2 % ny;
    modes[row % 2 * rows + row] = 1;
    modes[2 * rows + row] = (double)(row % 2 ? x : -y);
  }
  return modes;
}

number *consistent_b(const sample *a) {
  number *x = vector_random(a->cols, 3), *b = vector_filled(a->rows, 0);
  for (const sample_entry *e = a->entries; e < a->entries + a->nnz; e++)
    b[e->row] += creal(e->value) * creal(x[e->column]);
  free(x);
  return b;
}
