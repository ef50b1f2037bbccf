/* AIJ multiplies a dense CUDA matrix on the host. PETSc's last resort is a MatMult for each column, which
 * with Weft stays on the GPU. */
#include "aijweft.h"

static const char *product_name(Mat a) {
  return is_parallel(a) ? "MatProductSetFromOptions_mpiaij_mpidensecuda_C"
                        : "MatProductSetFromOptions_seqaij_seqdensecuda_C";
}

/* PETSc asks the sparse operand first, and takes its last resort if this chooses nothing. */
static PetscErrorCode choose_product(Mat c) {
  const Mat_Product *p = c->product;
  PetscErrorCode (*usual)(Mat) = NULL;
  if (is_weft(p->A) && (p->type == MATPRODUCT_AB || p->type == MATPRODUCT_AtB)) return 0;
  PetscCall(PetscObjectQueryFunction((PetscObject)p->B, product_name(p->A), &usual));
  return usual ? usual(c) : 0;
}

PetscErrorCode columns_attach(Mat a) {
  bool cuda = false;
  PetscCall(engine_has_cuda_vectors(&cuda));
  return cuda ? PetscObjectComposeFunction((PetscObject)a, product_name(a), choose_product) : 0;
}
