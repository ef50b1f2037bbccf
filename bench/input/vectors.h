/* Vectors that go with a matrix: the columns of one file. */
#ifndef WEFT_BENCH_VECTORS_H
#define WEFT_BENCH_VECTORS_H

#include "input/input.h"

/* The owner sets the first two fields, zeroes the others, and frees it even if a call fails. */
typedef struct {
  const char *role; /* what messages call them */
  const char *path; /* NULL for one vector of ones */
  input file;
  int64_t count;
  void *values; /* one vector after another */
} vectors;

/* Comes before the matrix is loaded with `options`, because complex vectors make it complex. */
bool vectors_read(vectors *v, input_options *options);

/* Fills in the values, in the matrix's type and with an entry for each of its columns. */
bool vectors_fit(vectors *v, const weft_csr *a);

void vectors_free(vectors *v);

#endif
