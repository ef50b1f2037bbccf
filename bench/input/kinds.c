/* The kinds of generated matrix. Each row is a function of its number and the seed alone. */
#include <math.h>

#include "input/generate.h"
#include "support/values.h"

enum { MAX_NEIGHBOURS = 27, SHUFFLED_RUN = 64 };

/* Independent streams of random numbers. */
typedef enum { VALUE, JITTER, LABEL, DEGREE, TARGET, STREAMS } purpose;

static double draw(const recipe *r, purpose use, uint64_t key) {
  return uniform(r->seed * STREAMS + use, key);
}

static uint64_t pair(int64_t first, int64_t second) { return (uint64_t)first << 32 | (uint64_t)second; }

typedef struct {
  int64_t node;
  int step[3];
} neighbour;

/* The nodes around one in a grid, itself included, in rising order. */
static int grid_neighbours(const recipe *r, int64_t node, neighbour found[MAX_NEIGHBOURS]) {
  const int64_t n = r->size, depth = r->kind->dimensions == 3 ? n : 1;
  const int64_t x = node % n, y = node / n % n, z = node / n / n;
  int count = 0;
  for (int dz = -(z > 0); dz <= (z + 1 < depth); dz++)
    for (int dy = -(y > 0); dy <= (y + 1 < n); dy++)
      for (int dx = -(x > 0); dx <= (x + 1 < n); dx++)
        if (abs(dx) + abs(dy) + abs(dz) <= r->kind->reach)
          found[count++] = (neighbour){node + dx + n * (dy + n * dz), {dx, dy, dz}};
  return count;
}

static int32_t stencil(const recipe *r, int64_t row, int32_t *columns) {
  neighbour around[MAX_NEIGHBOURS];
  const int count = grid_neighbours(r, row, around);
  for (int i = 0; columns && i < count; i++) columns[i] = (int32_t)around[i].node;
  return count;
}

/* Shuffles the numbers within each run of nodes, as a mesher leaves them. It is its own inverse. */
static int64_t relabel(const recipe *r, int64_t node) {
  const int64_t run = node / SHUFFLED_RUN;
  return run < r->nodes / SHUFFLED_RUN ? node ^ (int64_t)(SHUFFLED_RUN * draw(r, LABEL, run)) : node;
}

/* Each node lies up to 1.6 cells from its grid point along each axis, and is joined to those within 2 cells.
 */
static bool are_joined(const recipe *r, int64_t node, const neighbour *other) {
  double squared = 0;
  for (int axis = 0; axis < 3; axis++) {
    const double apart = other->step[axis] +
                         1.6 * (draw(r, JITTER, pair(other->node, axis)) - draw(r, JITTER, pair(node, axis)));
    squared += apart * apart;
  }
  return squared < 4;
}

static int32_t mesh(const recipe *r, int64_t row, int32_t *columns) {
  const int block = r->kind->block;
  const int64_t node = relabel(r, row / block);
  neighbour around[MAX_NEIGHBOURS];
  int32_t joined[MAX_NEIGHBOURS], count = 0;
  for (int i = grid_neighbours(r, node, around); i-- > 0;)
    if (are_joined(r, node, &around[i])) joined[count++] = (int32_t)relabel(r, around[i].node);
  if (columns) qsort(joined, count, sizeof *joined, compare_columns);
  for (int k = 0; columns && k < count * block; k++) columns[k] = joined[k / block] * block + k % block;
  return count * block;
}

/* Out-degrees follow a Pareto law. Targets are drawn by rank of popularity, one from each of `degree` strata
 * so that they are distinct, and the ranks are scattered by a prime that exceeds any number of nodes. */
static int32_t power_law(const recipe *r, int64_t row, int32_t *columns) {
  const double n = (double)r->nodes;
  const int32_t degree = (int32_t)fmin(9 * (pow(1 - draw(r, DEGREE, row), -0.7) - 1), ceil(n / 8));
  if (!columns) return degree;
  int64_t rank = -1;
  for (int32_t k = 0; k < degree; k++) {
    const double u = (k + draw(r, TARGET, pair(row, k))) / degree;
    rank = (int64_t)fmin(fmax(n * u * u * u, (double)rank + 1), n - (degree - k));
    columns[k] = (int32_t)(rank * 2654435761 % r->nodes);
  }
  qsort(columns, degree, sizeof *columns, compare_columns);
  return degree;
}

static double laplacian(const recipe *r, int64_t row, int64_t column, int32_t row_length) {
  (void)row_length;
  return row != column ? -1 : r->kind->reach == 1 ? 2 * r->kind->dimensions : MAX_NEIGHBOURS - 1;
}

/* Random and diagonally dominant. */
static double general(const recipe *r, int64_t row, int64_t column, int32_t row_length) {
  const double u = draw(r, VALUE, pair(row, column));
  return row == column ? row_length + u : u - 1;
}

static double symmetric(const recipe *r, int64_t row, int64_t column, int32_t row_length) {
  return general(r, row < column ? row : column, row < column ? column : row, row_length);
}

static double weight(const recipe *r, int64_t row, int64_t column, int32_t row_length) {
  (void)row_length;
  return 1 - draw(r, VALUE, pair(row, column));
}

static double one(const recipe *r, int64_t row, int64_t column, int32_t row_length) {
  (void)r, (void)row, (void)column, (void)row_length;
  return 1;
}

const matrix_kind matrix_kinds[] = {{"poisson5", 2, 1, 1, stencil, laplacian},
                                    {"poisson7", 3, 1, 1, stencil, laplacian},
                                    {"poisson27", 3, 1, 3, stencil, laplacian},
                                    {"heat5", 2, 1, 1, stencil, symmetric},
                                    {"heat7", 3, 1, 1, stencil, symmetric},
                                    {"heat27", 3, 1, 3, stencil, symmetric},
                                    {"flow5", 2, 1, 1, stencil, general},
                                    {"flow7", 3, 1, 1, stencil, general},
                                    {"flow27", 3, 1, 3, stencil, general},
                                    {"mesh", 3, 3, 3, mesh, symmetric},
                                    {"powerlaw", 1, 1, 0, power_law, weight},
                                    {"graph", 1, 1, 0, power_law, one},
                                    {0}};
