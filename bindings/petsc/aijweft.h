/* PETSc matrix types that keep AIJ's data and operations, and multiply with Weft. */
#ifndef WEFT_PETSC_AIJWEFT_H
#define WEFT_PETSC_AIJWEFT_H

#include <petsc/private/matimpl.h>

#include "encoding.h"

#define MATAIJWEFT "aijweft"
#define MATSEQAIJWEFT "seqaijweft"
#define MATMPIAIJWEFT "mpiaijweft"
#define PCWEFT "weft"

/* Exchanges one operation of `a`, unless PETSc or the program has put in another. */
#define EXCHANGE(a, operation, from, to)                                                                     \
  if ((a)->ops->operation == (from)->operation) (a)->ops->operation = (to)->operation

/* type.c: adopt makes an AIJ matrix Weft's, in place. release makes it plain AIJ again, and keeps its
 * encodings for the next adopt. `was` may be NULL. */
bool is_weft(Mat a);
PetscErrorCode adopt(Mat a);
PetscErrorCode release(Mat a, bool *was);
PetscErrorCode register_types(void);

/* Takes away all that the type has attached to `a`. */
PetscErrorCode forget(Mat a);

/* seq.c and mpi.c: their parts of the above. */
PetscErrorCode seq_exchange(Mat a, bool to_weft);
PetscErrorCode mpi_exchange(Mat a, bool to_weft);
PetscErrorCode seq_forget(Mat a);

/* Tells a block the state of the parallel matrix that holds it, which may change it directly. */
PetscErrorCode seq_follow(Mat block, PetscObjectState whole);

/* The matrix's own encoding, brought up to date. */
PetscErrorCode seq_encoding(Mat a, const encoding **current);

/* z = op(A) x + y, where y may be z or NULL. */
PetscErrorCode seq_product(weft_op op, Mat a, Vec x, Vec y, Vec z);

/* by_name.c: shows Weft's matrices as plain AIJ to the parts of PETSc that go by a type's name. */
PetscErrorCode by_name_attach(Mat a, bool attached);
PetscErrorCode by_name_register(void);

/* kaij.c: a sequential matrix is noted once it has Weft's name, and forgotten before it loses that. */
PetscErrorCode kaij_note(Mat a);
void kaij_forget(Mat a);
PetscErrorCode kaij_register(void);

/* pc.c */
PetscErrorCode register_preconditioner(void);

#endif
