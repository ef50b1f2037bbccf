/* A Weft matrix that follows a sequential AIJ matrix through its changes. */
#ifndef WEFT_PETSC_ENCODING_H
#define WEFT_PETSC_ENCODING_H

#include <petscmat.h>

#include "engine.h"

typedef struct {
  weft_matrix *matrix; /* NULL at first */
  uint64_t pattern; /* a hash: PETSc's nonzero state misses some changes, such as those to a user's arrays */
  int new_values;   /* how often they have come for this pattern */
  bool updatable;
} encoding;

/* Gives the encoding a's present entries: by an update in place, where that can be. */
PetscErrorCode encoding_renew(encoding *self, Mat a);

typedef enum { UNSYMMETRIC, SYMMETRIC_PATTERN, SYMMETRIC } symmetry;

/* The same for the transpose, but only if `found` is SYMMETRIC_PATTERN. That needs no sorting, and so costs
 * the CPU far less than a general transpose. */
PetscErrorCode encoding_renew_transposed(encoding *self, Mat a, symmetry *found);

void encoding_clear(encoding *self);

#endif
