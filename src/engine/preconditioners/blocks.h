/* The inverse of a matrix's diagonal blocks, which block Jacobi and the smoothers multiply by. */
#ifndef WEFT_PRECONDITIONERS_BLOCKS_H
#define WEFT_PRECONDITIONERS_BLOCKS_H

#include "base/csr.h"

typedef struct {
  int64_t rows;
  weft_type type;
  int size;
  void *entries; /* entry j of a row of its block is at j * rows + row */
} block_inverse;

static inline size_t block_inverse_bytes(const block_inverse *b) {
  return (size_t)b->rows * (size_t)b->size * weft_type_size(b->type);
}

typedef struct {
  const double
      *floors; /* an unknown whose pivot is no larger than its floor, or zero without any, is left out */
  double
      dominance; /* for real blocks of one: the diagonal is raised to this share of the row's other entries */
} block_limits;

/* Fills in the entries from a sorted owner of the same type. `singular_row`, unless NULL, gets the first row
 * that was left out and is not all zeros, or -1. */
weft_status blocks_invert(weft_engine *engine, const csr_matrix *a, block_limits limits,
                          const block_inverse *b, int64_t *singular_row);

/* x = weight B r, or x += that. A float inverse can also read and write doubles. */
typedef struct {
  double weight;
  const void *r;
  void *x;
  int64_t adds;         /* wide, since recorded launches are compared by their bytes, padding too */
  const double *wide_r; /* unless NULL, this is read in place of r, and is copied to `narrowed` */
  void *narrowed;
  double *wide_x;           /* unless NULL, this is written in place of x */
  unsigned long long *most; /* unless NULL, keeps the bits of the largest part of the result, as a double */
} block_step;

weft_status blocks_apply(weft_engine *engine, const block_inverse *b, block_step step);

/* Sets each part of x to a number from -1 to 1 that follows no pattern. */
weft_status fill_with_noise(weft_engine *engine, weft_type type, int64_t rows, void *x);

#endif
