/* mpiaijweft: a parallel AIJ matrix whose two blocks on each rank are seqaijweft. AIJ sends the messages. */
#include "aijweft.h"

/* AIJ's own operations, which are the same for every matrix. */
static struct _MatOps parent;

/* Before each product, because AIJ makes new, plain blocks in many places. */
static PetscErrorCode adopt_blocks(Mat a) {
  Mat blocks[2] = {NULL, NULL};
  PetscObjectState state = 0;
  PetscCall(PetscObjectStateGet((PetscObject)a, &state));
  PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  for (int i = 0; i < 2; i++) {
    PetscBool plain = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)blocks[i], MATSEQAIJ, &plain));
    if (plain) PetscCall(seq_adopt(blocks[i]));
    PetscCall(seq_follow(blocks[i], state));
  }
  return 0;
}

static PetscErrorCode mult(Mat a, Vec x, Vec y) {
  PetscCall(adopt_blocks(a));
  return parent.mult(a, x, y);
}

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) {
  PetscCall(adopt_blocks(a));
  return parent.multadd(a, x, y, z);
}

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec y) {
  PetscCall(adopt_blocks(a));
  return parent.multtranspose(a, x, y);
}

static PetscErrorCode mult_transpose_add(Mat a, Vec x, Vec y, Vec z) {
  PetscCall(adopt_blocks(a));
  return parent.multtransposeadd(a, x, y, z);
}

PetscErrorCode mpi_adopt(Mat a) {
  if (!parent.mult) parent = *a->ops;
  a->ops->mult = mult;
  a->ops->multadd = mult_add;
  a->ops->multtranspose = mult_transpose;
  a->ops->multtransposeadd = mult_transpose_add;
  return PetscObjectChangeTypeName((PetscObject)a, MATMPIAIJWEFT);
}
