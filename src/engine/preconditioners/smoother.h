/* Steps x += w B (b - A x), where B inverts A's diagonal blocks. With Chebyshev's weights they damp a whole
 * range of B A's eigenvalues evenly. */
#ifndef WEFT_PRECONDITIONERS_SMOOTHER_H
#define WEFT_PRECONDITIONERS_SMOOTHER_H

#include <weft/solver.h>

#include "matrix/matrix.h"
#include "preconditioners/blocks.h"

typedef struct {
  weft_matrix *a;
  block_inverse inverse;
  double radius; /* a little above the largest eigenvalue of B A */
  int steps;
  double weights[WEFT_MAX_DEGREE];
} smoother;

/* Encodes a sorted owner, which stays as it is, in `type`. Release the matrix's `owners`. */
weft_status matrix_of_copy(weft_engine *engine, const csr_matrix *a, weft_type type, weft_matrix **made);

/* Sets the radius, by a few multiplies, once the matrix and the inverse are there. */
weft_status smoother_estimate(weft_engine *engine, smoother *self);

/* For the eigenvalues from `share` times the radius up to it. */
void smoother_weigh_as_chebyshev(smoother *self, int steps, double share);
void smoother_weigh_evenly(smoother *self, int steps, double weight);

typedef struct {
  void *b, *x, *r; /* r is for passing residuals */
  bool from_zero;  /* x is not read */

  /* Unless NULL, a float smoother's first step reads the one and sets b, and its last writes the other for x.
   */
  const double *wide_b;
  double *wide_x;
} smoothing;

weft_status smooth(weft_engine *engine, const smoother *self, smoothing on);

#endif
