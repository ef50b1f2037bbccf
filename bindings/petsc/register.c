/* What -dll_append calls, and the ways to come by a matrix of the new types. */
#include "aijweft.h"

static PetscErrorCode adopt(Mat a) {
  PetscBool parallel = PETSC_FALSE;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)a, MATMPIAIJ, &parallel));
  return parallel ? mpi_adopt(a) : seq_adopt(a);
}

/* PETSc's general conversion would copy the matrix row by row, and lose what is attached to it. */
static PetscErrorCode convert(Mat a, MatType type, MatReuse reuse, Mat *result) {
  (void)type;
  if (reuse == MAT_REUSE_MATRIX) return MatCopy(a, *result, SAME_NONZERO_PATTERN);
  if (reuse == MAT_INITIAL_MATRIX) PetscCall(MatDuplicate(a, MAT_COPY_VALUES, result));
  return adopt(*result);
}

static PetscErrorCode create(Mat a, MatType parent, const char *conversion) {
  PetscCall(MatSetType(a, parent));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, conversion, convert));
  return adopt(a);
}

static PetscErrorCode create_seq(Mat a) { return create(a, MATSEQAIJ, "MatConvert_seqaij_seqaijweft_C"); }

static PetscErrorCode create_mpi(Mat a) { return create(a, MATMPIAIJ, "MatConvert_mpiaij_mpiaijweft_C"); }

WEFT_API PetscErrorCode PetscDLLibraryRegister_weft_petsc(void) {
  PetscCall(engine_initialize());
  PetscCall(MatRegister(MATSEQAIJWEFT, create_seq));
  PetscCall(MatRegister(MATMPIAIJWEFT, create_mpi));
  return MatRegisterRootName(MATAIJWEFT, MATSEQAIJWEFT, MATMPIAIJWEFT);
}
