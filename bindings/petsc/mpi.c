/* A parallel AIJ matrix whose two blocks on each rank are Weft's. AIJ sends the messages, and
 * queues the diagonal block's product while they travel. */
#include "aijweft.h"
#include "nodes.h"

#define ORDER_NAME "weft_mult_in_best_order_C"

/* Before each use, because AIJ makes new, plain blocks in many places. */
static PetscErrorCode adopt_blocks(Mat a, Mat blocks[2]) {
  PetscObjectState state = 0;
  PetscCall(PetscObjectStateGet((PetscObject)a, &state));
  PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  for (int i = 0; a->assembled && i < 2; i++) {
    if (!is_weft(blocks[i])) PetscCall(adopt(blocks[i]));
    if (is_weft(blocks[i])) PetscCall(seq_follow(blocks[i], state));
  }
  return 0;
}

/* AIJ has no call that gives its vector for the halo, but passes that to the off-diagonal block. It is moved
 * to the GPU there, the first time that it meets a vector which is. */
static PetscErrorCode keep_beside(Vec halo, Vec other) {
  PetscBool cuda = PETSC_FALSE;
  PetscCall(PetscObjectTypeCompareAny((PetscObject)other, &cuda, VECSEQCUDA, VECMPICUDA, ""));
  return cuda ? VecSetType(halo, VECSEQCUDA) : 0;
}

static PetscErrorCode add_from_halo(Mat block, Vec halo, Vec y, Vec z) {
  PetscCall(seq_product(WEFT_OP_NONE, block, halo, y, z));
  return keep_beside(halo, z);
}

static PetscErrorCode transpose_to_halo(Mat block, Vec x, Vec halo) {
  PetscCall(keep_beside(halo, x));
  return seq_product(WEFT_OP_TRANSPOSE, block, x, NULL, halo);
}

static PetscErrorCode leave_as_it_is(Mat block, Vec x, Vec y) {
  (void)block, (void)x, (void)y;
  return 0;
}

/* Processes take turns on a GPU, and a change of turn costs more than the overlap gains. So ranks that share
 * one multiply their diagonal blocks first, in the turn that they need for the exchange anyway. */
static PetscErrorCode mult_then_exchange(Mat a, Vec x, Vec y) {
  Mat diagonal = NULL;
  PetscCall(MatMPIAIJGetSeqAIJ(a, &diagonal, NULL, NULL));
  PetscErrorCode (*const usual)(Mat, Vec, Vec) = diagonal->ops->mult;
  PetscCall(usual(diagonal, x, y));
  diagonal->ops->mult = leave_as_it_is;
  const PetscErrorCode failure = mpi_aij.mult(a, x, y);
  diagonal->ops->mult = usual;
  return failure;
}

static PetscErrorCode mult_in_best_order(Mat a, Vec x, Vec y) {
  PetscErrorCode (*chosen)(Mat, Vec, Vec) = NULL;
  PetscBool shares = PETSC_FALSE, overlap = PETSC_FALSE;
  PetscCall(PetscObjectQueryFunction((PetscObject)a, ORDER_NAME, &chosen));
  if (chosen) return chosen(a, x, y);
  PetscCall(engine_prepare());
  PetscCall(engine_shares_gpu((PetscObject)a, &shares));
  PetscCall(PetscOptionsGetBool(NULL, NULL, "-mat_weft_overlap", &overlap, NULL));
  chosen = shares && !overlap ? mult_then_exchange : mpi_aij.mult;
  PetscCall(PetscInfo(a, "Weft's diagonal block %s the exchange\n",
                      chosen == mpi_aij.mult ? "overlaps" : "precedes"));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, ORDER_NAME, chosen));
  return chosen(a, x, y);
}

PetscErrorCode mpi_product(weft_op op, Mat a, Vec x, Vec y, Vec z) {
  const bool transposed = op == WEFT_OP_TRANSPOSE;
  Mat blocks[2] = {NULL, NULL};
  bool cuda = false;
  PetscCall(adopt_blocks(a, blocks));
  PetscCall(engine_has_cuda_vectors(&cuda));
  struct _MatOps *off_diagonal = blocks[1]->ops;
  PetscErrorCode (*const usual_add)(Mat, Vec, Vec, Vec) = off_diagonal->multadd;
  PetscErrorCode (*const usual_transpose)(Mat, Vec, Vec) = off_diagonal->multtranspose;
  if (cuda && is_weft(blocks[1])) {
    off_diagonal->multadd = add_from_halo;
    off_diagonal->multtranspose = transpose_to_halo;
  }
  const PetscErrorCode failure = y ? (transposed ? mpi_aij.multtransposeadd : mpi_aij.multadd)(a, x, y, z)
                                   : (transposed ? mpi_aij.multtranspose : mult_in_best_order)(a, x, z);
  off_diagonal->multadd = usual_add;
  off_diagonal->multtranspose = usual_transpose;
  return failure;
}

static PetscErrorCode get_diagonal_block(Mat a, Mat *block) {
  PetscCall(mpi_aij.getdiagonalblock(a, block));
  if (!is_weft(a)) return 0;
  PetscCall(adopt_blocks(a, (Mat[2]){NULL, NULL}));
  return a->assembled ? nodes_hand_to_block(a, *block) : 0;
}

PetscErrorCode mpi_forget(Mat a) { return PetscObjectComposeFunction((PetscObject)a, ORDER_NAME, NULL); }

PetscErrorCode mpi_release_blocks(Mat a) {
  Mat blocks[2] = {NULL, NULL};
  PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  PetscCall(release(blocks[0]));
  return release(blocks[1]);
}

void mpi_exchange(Mat a, bool to_weft) {
  static const struct _MatOps own = {.getdiagonalblock = get_diagonal_block};
  EXCHANGE(a, getdiagonalblock, to_weft ? &mpi_aij : &own, to_weft ? &own : &mpi_aij);
}
