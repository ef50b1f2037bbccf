/* The four products of a matrix with a vector. */
#include "aijweft.h"

static PetscErrorCode product(weft_op op, Mat a, Vec x, Vec y, Vec z) {
  return (is_parallel(a) ? mpi_product : seq_product)(op, a, x, y, z);
}

static PetscErrorCode mult(Mat a, Vec x, Vec y) {
  return is_weft(a) ? product(WEFT_OP_NONE, a, x, NULL, y) : aij_of(a)->mult(a, x, y);
}

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) {
  return is_weft(a) ? product(WEFT_OP_NONE, a, x, y, z) : aij_of(a)->multadd(a, x, y, z);
}

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec y) {
  return is_weft(a) ? product(WEFT_OP_TRANSPOSE, a, x, NULL, y) : aij_of(a)->multtranspose(a, x, y);
}

static PetscErrorCode mult_transpose_add(Mat a, Vec x, Vec y, Vec z) {
  return is_weft(a) ? product(WEFT_OP_TRANSPOSE, a, x, y, z) : aij_of(a)->multtransposeadd(a, x, y, z);
}

void products_exchange(Mat a, bool to_weft) {
  static const struct _MatOps own = {.mult = mult,
                                     .multadd = mult_add,
                                     .multtranspose = mult_transpose,
                                     .multtransposeadd = mult_transpose_add};
  const struct _MatOps *from = to_weft ? aij_of(a) : &own, *to = to_weft ? &own : aij_of(a);
  EXCHANGE(a, mult, from, to);
  EXCHANGE(a, multadd, from, to);
  EXCHANGE(a, multtranspose, from, to);
  EXCHANGE(a, multtransposeadd, from, to);
}
