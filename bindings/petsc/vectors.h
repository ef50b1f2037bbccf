/* Weft's products and operators on PETSc's vectors. Vectors on the engine's GPU stay there, and nothing waits
 * for a product of them. Call engine_prepare first. */
#ifndef WEFT_PETSC_VECTORS_H
#define WEFT_PETSC_VECTORS_H

#include <petscvec.h>

#include "engine.h"

/* y = op(A) x, or with `adds`, y += op(A) x. */
PetscErrorCode vectors_multiply(weft_op op, const weft_matrix *a, Vec x, bool adds, Vec y);

/* y = M x, on this rank's elements. */
PetscErrorCode vectors_apply(const weft_operator *m, Vec x, Vec y);

#endif
