/* mpiaijweft: a parallel AIJ matrix whose two blocks on each rank are seqaijweft. AIJ sends the messages, and
 * queues the diagonal block's product while they travel. */
#include "aijweft.h"
#include "nodes.h"

#define ORDER_NAME "weft_mult_in_best_order_C"

/* AIJ's own operations, which are the same for every matrix. */
static struct _MatOps parent;

/* Before each use, because AIJ makes new, plain blocks in many places. */
static PetscErrorCode adopt_blocks(Mat a, Mat blocks[2]) {
  PetscObjectState state = 0;
  PetscCall(PetscObjectStateGet((PetscObject)a, &state));
  PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  for (int i = 0; a->assembled && i < 2; i++) {
    PetscBool plain = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)blocks[i], MATSEQAIJ, &plain));
    if (plain && !is_weft(blocks[i])) PetscCall(adopt(blocks[i]));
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
  const PetscErrorCode failure = parent.mult(a, x, y);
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
  chosen = shares && !overlap ? mult_then_exchange : parent.mult;
  PetscCall(PetscInfo(a, "Weft's diagonal block %s the exchange\n",
                      chosen == parent.mult ? "overlaps" : "precedes"));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, ORDER_NAME, chosen));
  return chosen(a, x, y);
}

/* z = op(A) x + y, where y may be NULL. */
static PetscErrorCode product(bool transposed, Mat a, Vec x, Vec y, Vec z) {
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
  const PetscErrorCode failure = y ? (transposed ? parent.multtransposeadd : parent.multadd)(a, x, y, z)
                                   : (transposed ? parent.multtranspose : mult_in_best_order)(a, x, z);
  off_diagonal->multadd = usual_add;
  off_diagonal->multtranspose = usual_transpose;
  return failure;
}

static PetscErrorCode mult(Mat a, Vec x, Vec y) { return product(false, a, x, NULL, y); }

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) { return product(false, a, x, y, z); }

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec y) { return product(true, a, x, NULL, y); }

static PetscErrorCode mult_transpose_add(Mat a, Vec x, Vec y, Vec z) { return product(true, a, x, y, z); }

static PetscErrorCode get_diagonal_block(Mat a, Mat *block) {
  PetscCall(parent.getdiagonalblock(a, block));
  PetscCall(adopt_blocks(a, (Mat[2]){NULL, NULL}));
  return a->assembled ? nodes_hand_to_block(a, *block) : 0;
}

/* The parts take the blocks' type. */
static PetscErrorCode create_submatrices(Mat a, PetscInt count, const IS rows[], const IS cols[],
                                         MatReuse reuse, Mat *parts[]) {
  PetscCall(adopt_blocks(a, (Mat[2]){NULL, NULL}));
  PetscCall(parent.createsubmatrices(a, count, rows, cols, reuse, parts));
  return nodes_hand_to_parts(a, count, rows, *parts);
}

/* Also runs when the matrix is given another type. */
static PetscErrorCode destroy(Mat a) {
  PetscCall(forget(a));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, ORDER_NAME, NULL));
  return parent.destroy(a);
}

PetscErrorCode mpi_exchange(Mat a, bool to_weft) {
  static const struct _MatOps own = {.mult = mult,
                                     .multadd = mult_add,
                                     .multtranspose = mult_transpose,
                                     .multtransposeadd = mult_transpose_add,
                                     .getdiagonalblock = get_diagonal_block,
                                     .createsubmatrices = create_submatrices,
                                     .destroy = destroy};
  const struct _MatOps *from = to_weft ? &parent : &own, *to = to_weft ? &own : &parent;
  Mat blocks[2] = {NULL, NULL};
  if (!parent.destroy) parent = *a->ops;
  EXCHANGE(a, mult, from, to);
  EXCHANGE(a, multadd, from, to);
  EXCHANGE(a, multtranspose, from, to);
  EXCHANGE(a, multtransposeadd, from, to);
  EXCHANGE(a, getdiagonalblock, from, to);
  EXCHANGE(a, createsubmatrices, from, to);
  EXCHANGE(a, destroy, from, to);
  if (to_weft) return adopt_blocks(a, blocks);
  PetscCall(MatMPIAIJGetSeqAIJ(a, &blocks[0], &blocks[1], NULL));
  PetscCall(release(blocks[0], NULL));
  return release(blocks[1], NULL);
}
