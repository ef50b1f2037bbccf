/* Matrices and vectors for tests, apart from any precision. A real precision takes the real parts. */
#ifndef WEFT_TESTS_SAMPLE_H
#define WEFT_TESTS_SAMPLE_H

#include <complex.h>
#include <stddef.h>
#include <stdint.h>

typedef double complex number;

typedef struct {
  int64_t row, column;
  number value;
} sample_entry;

/* Starts as {.rows = m, .cols = n}. */
typedef struct {
  int64_t rows, cols, nnz, capacity;
  sample_entry *entries;
} sample;

/* Rows are added in rising order; columns in any. */
void sample_add(sample *a, int64_t row, int64_t column, number value);
void sample_free(sample *a);

/* Each advances `seed`. Both parts of a number have all their bits in use, either sign, and a size between
 * 1/16 and 16. */
int64_t random_below(uint64_t *seed, int64_t limit);
number random_number(uint64_t *seed);

/* Both are for free(). */
number *vector_random(int64_t length, uint64_t seed);
number *vector_filled(int64_t length, number value);

/* Adds `length` random values in random columns, unsorted and perhaps repeated. */
void sample_add_row(sample *a, int64_t row, int64_t length, uint64_t *seed);

/* Row i has lengths[i % count] random entries. */
sample sample_of_lengths(int64_t rows, int64_t cols, const int64_t *lengths, size_t count, uint64_t seed);

/* Most rows are short, some are empty and a few are long; a few columns take most of the entries. */
sample sample_skewed(int64_t rows, int64_t cols, uint64_t seed);

/* The 7-point (reach 1), 19-point (2) or 27-point (3) Laplacian on a grid. */
sample sample_stencil(int64_t nx, int64_t ny, int64_t nz, int reach);

/* Dense blocks of random values near the diagonal, as from a mesh with `size` unknowns a node. */
sample sample_blocks(int64_t nodes, int size, uint64_t seed);

/* Replaces the values by random ones that depend on the position alone, and so can be symmetric. `distinct`
 * limits how many different values there are (0: no limit). */
typedef enum { GENERAL, SYMMETRIC } sample_symmetry;
void sample_draw_values(sample *a, int64_t distinct, sample_symmetry symmetry);

/* Zeroed memory for free(). A test cannot go on without it, so failure ends the program. */
void *test_allocate(int64_t count, size_t size);

#endif
