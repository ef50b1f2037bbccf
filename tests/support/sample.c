#include "sample.h"

#include <stdlib.h>

void *test_allocate(int64_t count, size_t size) {
  void *block = calloc(count > 0 ? (size_t)count : 1, size);
  if (!block) abort();
  return block;
}

void sample_add(sample *a, int64_t row, int64_t column, number value) {
  if (a->nnz == a->capacity) {
    a->capacity = 2 * a->capacity + 64;
    sample_entry *grown = realloc(a->entries, (size_t)a->capacity * sizeof *grown);
    if (!grown) abort();
    a->entries = grown;
  }
  a->entries[a->nnz++] = (sample_entry){row, column, value};
}

void sample_free(sample *a) {
  free(a->entries);
  *a = (sample){0};
}

/* SplitMix64. */
static uint64_t random_bits(uint64_t *seed) {
  uint64_t z = *seed += UINT64_C(0x9E3779B97F4A7C15);
  z = (z ^ z >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
  z = (z ^ z >> 27) * UINT64_C(0x94D049BB133111EB);
  return z ^ z >> 31;
}

int64_t random_below(uint64_t *seed, int64_t limit) { return (int64_t)(random_bits(seed) % (uint64_t)limit); }

static double random_part(uint64_t *seed) {
  const uint64_t bits = random_bits(seed);
  const double size = (1 + (double)(bits >> 12) * 0x1p-52) * (1 << (bits & 7)) / 16;
  return bits & 8 ? size : -size;
}

number random_number(uint64_t *seed) {
  const double real = random_part(seed);
  return real + random_part(seed) * I;
}

number *vector_random(int64_t length, uint64_t seed) {
  number *v = test_allocate(length, sizeof *v);
  for (int64_t i = 0; i < length; i++) v[i] = random_number(&seed);
  return v;
}

number *vector_filled(int64_t length, number value) {
  number *v = test_allocate(length, sizeof *v);
  for (int64_t i = 0; i < length; i++) v[i] = value;
  return v;
}

void sample_add_row(sample *a, int64_t row, int64_t length, uint64_t *seed) {
  for (int64_t k = 0; k < length; k++) {
    const int64_t column = random_below(seed, a->cols);
    sample_add(a, row, column, random_number(seed));
  }
}

sample sample_of_lengths(int64_t rows, int64_t cols, const int64_t *lengths, size_t count, uint64_t seed) {
  sample a = {.rows = rows, .cols = cols};
  for (int64_t row = 0; row < rows; row++) sample_add_row(&a, row, lengths[(size_t)row % count], &seed);
  return a;
}

sample sample_skewed(int64_t rows, int64_t cols, uint64_t seed) {
  sample a = {.rows = rows, .cols = cols};
  for (int64_t row = 0; row < rows; row++)
    sample_add_row(&a, row, rows / (1 + random_below(&seed, rows)) - 1, &seed);
  for (int64_t k = 0; k < a.nnz; k++)
    a.entries[k].column = (a.entries[k].column >> random_below(&seed, 12)) * 7919 % cols;
  return a;
}

static int inside(int64_t place, int64_t size) { return place >= 0 && place < size; }

sample sample_stencil(int64_t nx, int64_t ny, int64_t nz, int reach) {
  sample a = {.rows = nx * ny * nz, .cols = nx * ny * nz};
  for (int64_t row = 0; row < a.rows; row++)
    for (int step = 0; step < 27; step++) {
      const int dx = step % 3 - 1, dy = step / 3 % 3 - 1, dz = step / 9 - 1;
      const int distance = abs(dx) + abs(dy) + abs(dz);
      if (distance <= reach && inside(row % nx + dx, nx) && inside(row / nx % ny + dy, ny) &&
          inside(row / nx / ny + dz, nz))
        sample_add(&a, row, row + dx + nx * (dy + ny * dz), distance ? -1 + 0.25 * I : 26);
    }
  return a;
}

sample sample_blocks(int64_t nodes, int size, uint64_t seed) {
  enum { REACH = 40 };
  sample a = {.rows = nodes * size, .cols = nodes * size};
  for (int64_t row = 0; row < a.rows; row++) {
    const int64_t node = row / size;
    uint64_t neighbours = (uint64_t)node;
    for (int64_t other = node - REACH; other <= node + REACH; other += 1 + random_below(&neighbours, REACH))
      for (int k = 0; k < size && inside(other, nodes); k++)
        sample_add(&a, row, other * size + k, random_number(&seed));
  }
  return a;
}

void sample_draw_values(sample *a, int64_t distinct, sample_symmetry symmetry) {
  for (int64_t k = 0; k < a->nnz; k++) {
    sample_entry *e = &a->entries[k];
    const int mirrored = symmetry == SYMMETRIC && e->column < e->row;
    uint64_t seed = (uint64_t)(mirrored ? e->column << 31 | e->row : e->row << 31 | e->column);
    if (distinct) seed = (uint64_t)random_below(&seed, distinct);
    e->value = random_number(&seed);
  }
}
