/* Real systems that need more than Jacobi, on grids of side x side cells. */
#ifndef WEFT_TESTS_SOLVERS_SYSTEMS_H
#define WEFT_TESTS_SOLVERS_SYSTEMS_H

#include <stdbool.h>

#include "sample.h"

typedef struct {
  int64_t side;
  double contrast; /* unless 0, the coefficient of some patches, beside 1 elsewhere */
  double across;   /* unless 0, the conductance along y, beside 1 along x */
  double wind;     /* the speed of a flow that goes round, taken upwind */
  double shift;    /* added to the diagonal */
  double scale;    /* unless 0, of the whole matrix */
  bool floats;     /* the walls are insulated, which makes it singular */
} diffusion;

sample sample_diffusion(diffusion how);

/* A plane truss of nx x ny nodes with two unknowns each, held at one end, and its three rigid body modes, for
 * free(). */
sample sample_truss(int64_t nx, int64_t ny);
double *truss_modes(int64_t nx, int64_t ny);

/* b = A x for a random x, for free(). */
number *consistent_b(const sample *a);

#endif
