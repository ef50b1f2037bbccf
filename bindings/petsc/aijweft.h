/* PETSc matrices that keep AIJ's data and operations, and multiply with Weft. They keep its type's name too,
 * because parts of PETSc, and of programs, take any other name for another kind of matrix. */
#ifndef WEFT_PETSC_AIJWEFT_H
#define WEFT_PETSC_AIJWEFT_H

#include <petsc/private/matimpl.h>

#include "encoding.h"

#define MATAIJWEFT "aijweft"
#define MATSEQAIJWEFT "seqaijweft"
#define MATMPIAIJWEFT "mpiaijweft"
#define PCWEFT "weft"

#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems option_items;
#else
typedef PetscOptionItems *option_items;
#endif

/* Exchanges one operation of `a`, unless PETSc or the program has put in another. */
#define EXCHANGE(a, operation, from, to)                                                                     \
  if ((a)->ops->operation == (from)->operation) (a)->ops->operation = (to)->operation

/* aij.c: AIJ's own operations, and what is added to every AIJ matrix so that it can become Weft's. */
extern struct _MatOps seq_aij, mpi_aij;
bool is_aij(Mat a); /* and not of a type that derives from it */
bool is_parallel(Mat a);
const struct _MatOps *aij_of(Mat a);
PetscErrorCode aij_watch(Mat a);
PetscErrorCode aij_register(void);

/* Without preallocation PETSc may gather entries in a hash table, and then puts back the operations that the
 * matrix had at its set-up. If that lies ahead of `a`, `change` is made again after it. */
PetscErrorCode aij_repeat_after_hashing(Mat a, PetscErrorCode (*change)(Mat));

/* type.c: adopt makes an AIJ matrix Weft's, in place, and leaves any other alone. release makes it plain
 * again, and frees its encodings. A matrix may have Weft's operations and not be Weft's, so each of those
 * asks is_weft, and otherwise does as AIJ's. */
bool is_weft(Mat a);
PetscErrorCode adopt(Mat a);
PetscErrorCode release(Mat a);
PetscErrorCode register_types(void);

/* Makes a new copy Weft's only if MatDuplicate made it, and not MatConvert. */
PetscErrorCode adopt_if_duplicate(Mat copy);

/* products.c, seq.c and mpi.c: the products. */
void products_exchange(Mat a, bool to_weft);
void mpi_exchange(Mat a, bool to_weft);
PetscErrorCode seq_forget(Mat a);
PetscErrorCode mpi_forget(Mat a);
PetscErrorCode mpi_release_blocks(Mat a);

/* Tells a block the state of the parallel matrix that holds it, which may change it directly. */
PetscErrorCode seq_follow(Mat block, PetscObjectState whole);

/* The matrix's own encoding, brought up to date. */
PetscErrorCode seq_encoding(Mat a, const encoding **current);

/* z = op(A) x + y, where y may be z or NULL. */
PetscErrorCode seq_product(weft_op op, Mat a, Vec x, Vec y, Vec z);
PetscErrorCode mpi_product(weft_op op, Mat a, Vec x, Vec y, Vec z);

/* derived.c: what is made from a Weft matrix is Weft's. */
void derived_exchange(Mat a, bool to_weft);
bool derived_is_attached(Mat a);

/* convert.c */
PetscErrorCode convert_to_weft(Mat a, MatType type, MatReuse reuse, Mat *result);
PetscErrorCode convert_attach(Mat a);
bool convert_is_running(void);

/* spare.c: keeps an unassembled matrix's contents while MatSetType destroys it. */
PetscErrorCode spare_keep(Mat a);
PetscErrorCode spare_take_back(Mat a, MatType type, bool *taken);
PetscErrorCode spare_drop(Mat a);

/* view.c: says in a matrix's summary that Weft multiplies. */
void view_exchange(Mat a, bool to_weft);
PetscErrorCode view_add_weft(Mat a, PetscViewer viewer);
PetscErrorCode view_as_plain(Mat a, PetscViewer viewer);

/* grid.c: a DMDA's parallel matrices. */
void grid_exchange(Mat a, bool to_weft);
PetscErrorCode grid_register(void);

/* columns.c */
PetscErrorCode columns_attach(Mat a);

/* pc.c */
PetscErrorCode register_preconditioner(void);

#endif
