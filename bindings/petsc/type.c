/* How a matrix becomes one of Weft's types, and stops being one. */
#include "aijweft.h"

/* While it is set, MatConvert is not to be led back to convert_to_weft, as -matconvert_type would do. */
static bool converting;

static PetscErrorCode convert_from_weft(Mat a, MatType type, MatReuse reuse, Mat *result);

/* Not by its name, which may be AIJ's. AIJ has no such operation. */
bool is_weft(Mat a) { return a && a->ops->convert == convert_from_weft; }

static PetscErrorCode exchange_vector_type(Mat a, VecType from, VecType to) {
  bool cuda = false;
  PetscCall(engine_has_cuda_vectors(&cuda));
  return cuda && strcmp(a->defaultvectype, from) == 0 ? MatSetVecType(a, to) : 0;
}

PetscErrorCode adopt(Mat a) {
  PetscBool parallel = PETSC_FALSE, keep_name = PETSC_FALSE;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)a, MATMPIAIJ, &parallel));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-mat_weft_aij_name", &keep_name, NULL));
  PetscCall((parallel ? mpi_exchange : seq_exchange)(a, true));
  a->ops->convert = convert_from_weft;
  PetscCall(by_name_attach(a, true));
  PetscCall(exchange_vector_type(a, VECSTANDARD, VECCUDA));
  if (keep_name) return 0;
  kaij_forget(a);
  PetscCall(PetscObjectChangeTypeName((PetscObject)a, parallel ? MATMPIAIJWEFT : MATSEQAIJWEFT));
  return parallel ? 0 : kaij_note(a);
}

PetscErrorCode release(Mat a, bool *was) {
  PetscBool parallel = PETSC_FALSE;
  if (was) *was = is_weft(a);
  if (!is_weft(a)) return 0;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)a, MATMPIAIJ, &parallel));
  PetscCall((parallel ? mpi_exchange : seq_exchange)(a, false));
  a->ops->convert = NULL;
  PetscCall(by_name_attach(a, false));
  PetscCall(exchange_vector_type(a, VECCUDA, VECSTANDARD));
  kaij_forget(a);
  return PetscObjectChangeTypeName((PetscObject)a, parallel ? MATMPIAIJ : MATSEQAIJ);
}

PetscErrorCode forget(Mat a) {
  kaij_forget(a);
  PetscCall(by_name_attach(a, false));
  return seq_forget(a);
}

static PetscErrorCode forget_encodings(Mat a) {
  Mat blocks[2] = {a, a};
  PetscBool parallel = PETSC_FALSE;
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)a, MATMPIAIJ, &parallel));
  if (parallel) PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  PetscCall(seq_forget(blocks[0]));
  return seq_forget(blocks[1]);
}

/* Both conversions go by way of AIJ's. PETSc's general one would copy the matrix row by row, lose what is
 * attached to it, and fail for some types. */
static PetscErrorCode convert_from_weft(Mat a, MatType type, MatReuse reuse, Mat *result) {
  PetscCall(release(a, NULL));
  if (reuse == MAT_INPLACE_MATRIX) PetscCall(forget_encodings(a));
  const PetscErrorCode failure = MatConvert(a, type, reuse, result);
  if (failure || reuse != MAT_INPLACE_MATRIX) PetscCall(adopt(a));
  return failure;
}

static PetscErrorCode convert_to_weft(Mat a, MatType type, MatReuse reuse, Mat *result) {
  char aij[sizeof MATSEQAIJWEFT] = "";
  bool was = false;
  PetscCall(PetscSNPrintf(aij, sizeof aij, "%.*s", (int)(strlen(type) - strlen("weft")), type));
  if (reuse == MAT_REUSE_MATRIX) PetscCall(release(*result, &was));
  converting = true;
  const PetscErrorCode failure = MatConvert(a, aij, reuse, result);
  converting = false;
  if (!failure || was) PetscCall(adopt(*result));
  return failure;
}

static PetscErrorCode create(Mat a, MatType parent) {
  PetscCall(MatSetType(a, parent));
  if (!converting) a->ops->convertfrom = convert_to_weft;
  return adopt(a);
}

static PetscErrorCode create_seq(Mat a) { return create(a, MATSEQAIJ); }

static PetscErrorCode create_mpi(Mat a) { return create(a, MATMPIAIJ); }

PetscErrorCode register_types(void) {
  PetscCall(MatRegister(MATSEQAIJWEFT, create_seq));
  PetscCall(MatRegister(MATMPIAIJWEFT, create_mpi));
  return MatRegisterRootName(MATAIJWEFT, MATSEQAIJWEFT, MATMPIAIJWEFT);
}
