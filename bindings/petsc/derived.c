/* AIJ makes duplicates, transposes and parts by the type's name, and so they are plain until adopted here.
 * Products are adopted as they are made, in aij.c. */
#include "aijweft.h"
#include "nodes.h"

static PetscErrorCode duplicate(Mat a, MatDuplicateOption option, Mat *copy) {
  PetscCall(aij_of(a)->duplicate(a, option, copy));
  return is_weft(a) ? adopt_if_duplicate(*copy) : 0;
}

bool derived_is_attached(Mat a) { return a->ops->duplicate == duplicate; }

/* A matrix that the program gives for reuse stays what it is. */
static PetscErrorCode hand_on(Mat a, MatReuse reuse, Mat made) {
  return is_weft(reuse == MAT_REUSE_MATRIX ? made : a) ? adopt(made) : 0;
}

static PetscErrorCode transpose(Mat a, MatReuse reuse, Mat *made) {
  PetscCall(aij_of(a)->transpose(a, reuse, made));
  return hand_on(a, reuse, *made);
}

static PetscErrorCode permute(Mat a, IS rows, IS cols, Mat *made) {
  PetscCall(aij_of(a)->permute(a, rows, cols, made));
  return hand_on(a, MAT_INITIAL_MATRIX, *made);
}

static PetscErrorCode create_submatrix(Mat a, IS rows, IS cols, MatReuse reuse, Mat *made) {
  PetscCall(aij_of(a)->createsubmatrix(a, rows, cols, reuse, made));
  return hand_on(a, reuse, *made);
}

static PetscErrorCode create_submatrices(Mat a, PetscInt count, const IS rows[], const IS cols[],
                                         MatReuse reuse, Mat *parts[]) {
  PetscCall(aij_of(a)->createsubmatrices(a, count, rows, cols, reuse, parts));
  if (!is_weft(a)) return 0;
  for (PetscInt i = 0; i < count; i++) PetscCall(hand_on(a, reuse, (*parts)[i]));
  return nodes_hand_to_parts(a, count, rows, *parts);
}

/* With a new pattern, y takes on a plain matrix's type of vector and composed functions. */
static PetscErrorCode add(const struct _MatOps *aij, Mat y, PetscScalar alpha, Mat x, MatStructure pattern) {
  const void *const before = y->data;
  PetscCall(aij->axpy(y, alpha, x, pattern));
  return y->data == before ? 0 : hand_on(y, MAT_INPLACE_MATRIX, y);
}

/* Two, because MatAXPY takes matrices with the same operation to be stored alike. */
static PetscErrorCode add_seq(Mat y, PetscScalar alpha, Mat x, MatStructure pattern) {
  return add(&seq_aij, y, alpha, x, pattern);
}

static PetscErrorCode add_mpi(Mat y, PetscScalar alpha, Mat x, MatStructure pattern) {
  return add(&mpi_aij, y, alpha, x, pattern);
}

void derived_exchange(Mat a, bool to_weft) {
  const struct _MatOps own = {.duplicate = duplicate,
                              .transpose = transpose,
                              .permute = permute,
                              .createsubmatrix = aij_of(a)->createsubmatrix ? create_submatrix : NULL,
                              .createsubmatrices = create_submatrices,
                              .axpy = is_parallel(a) ? add_mpi : add_seq};
  const struct _MatOps *from = to_weft ? aij_of(a) : &own, *to = to_weft ? &own : aij_of(a);
  EXCHANGE(a, duplicate, from, to);
  EXCHANGE(a, transpose, from, to);
  EXCHANGE(a, permute, from, to);
  EXCHANGE(a, createsubmatrix, from, to);
  EXCHANGE(a, createsubmatrices, from, to);
  EXCHANGE(a, axpy, from, to);
}
