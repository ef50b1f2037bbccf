/* PETSc matrix types that keep AIJ's data and operations, and multiply with Weft. */
#ifndef WEFT_PETSC_AIJWEFT_H
#define WEFT_PETSC_AIJWEFT_H

#include <petsc/private/matimpl.h>
#include <weft/weft.h>

#define MATAIJWEFT "aijweft"
#define MATSEQAIJWEFT "seqaijweft"
#define MATMPIAIJWEFT "mpiaijweft"

/* Each makes a plain AIJ matrix one of the derived type, in place. */
PetscErrorCode seq_adopt(Mat a);
PetscErrorCode mpi_adopt(Mat a);

/* Tells a block the state of the parallel matrix that holds it, which may change it directly. */
PetscErrorCode seq_follow(Mat block, PetscObjectState whole);

/* Finds this rank's place on its node. Collective. */
PetscErrorCode engine_initialize(void);

/* The process's one engine encodes `csr`, or sets y = op(A) x + beta y. */
PetscErrorCode engine_encode(const weft_csr *csr, weft_matrix **matrix);
PetscErrorCode engine_multiply(weft_op op, const weft_matrix *a, const PetscScalar *x, PetscScalar beta,
                               PetscScalar *y);

#endif
