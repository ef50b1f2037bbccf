/* A matrix's block size and near-null space, which PETSc does not hand down to all its parts. */
#ifndef WEFT_PETSC_NODES_H
#define WEFT_PETSC_NODES_H

#include <petscmat.h>

typedef struct {
  PetscInt block_size, count;
  Vec near_null; /* this rank's rows of `count` vectors, one after another, on the host */
} nodes;

/* The matrix's own, or else those that were handed down to it. The caller destroys `near_null`. */
PetscErrorCode nodes_get(Mat a, nodes *found);

PetscErrorCode nodes_hand_to_block(Mat a, Mat diagonal_block);

/* Collective. */
PetscErrorCode nodes_hand_to_parts(Mat a, PetscInt count, const IS rows[], Mat parts[]);

#endif
