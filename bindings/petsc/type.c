/* How a matrix becomes Weft's, and stops being so. */
#include "aijweft.h"

bool is_weft(Mat a) { return a && derived_is_attached(a) && a->ops->view != view_as_plain && is_aij(a); }

static PetscErrorCode exchange_vector_type(Mat a, VecType from, VecType to) {
  bool cuda = false;
  PetscCall(engine_has_cuda_vectors(&cuda));
  return cuda && strcmp(a->defaultvectype, from) == 0 ? MatSetVecType(a, to) : 0;
}

/* MatSetType has seen nothing to do if the options ask for AIJ. */
static PetscErrorCode set_from_options(Mat a, option_items items) {
  PetscObject object = (PetscObject)a;
  char type[64] = "";
  PetscCall(PetscOptionsGetString(object->options, object->prefix, "-mat_type", type, sizeof type, NULL));
  if (strcmp(type, MATAIJ) == 0 || strcmp(type, object->type_name) == 0) PetscCall(release(a));
  return aij_of(a)->setfromoptions ? aij_of(a)->setfromoptions(a, items) : 0;
}

static void exchange(Mat a, bool to_weft) {
  static const struct _MatOps own = {.setfromoptions = set_from_options};
  EXCHANGE(a, setfromoptions, to_weft ? aij_of(a) : &own, to_weft ? &own : aij_of(a));
  products_exchange(a, to_weft);
  if (is_parallel(a)) mpi_exchange(a, to_weft);
  derived_exchange(a, to_weft);
  view_exchange(a, to_weft);
  grid_exchange(a, to_weft);
}

PetscErrorCode adopt(Mat a) {
  if (!is_aij(a)) return 0;
  PetscCall(aij_watch(a));
  exchange(a, true);
  PetscCall(convert_attach(a));
  PetscCall(columns_attach(a));
  PetscCall(exchange_vector_type(a, VECSTANDARD, VECCUDA));
  return aij_repeat_after_hashing(a, adopt);
}

PetscErrorCode release(Mat a) {
  if (!a || !is_aij(a)) return 0;
  if (is_weft(a)) PetscCall(exchange_vector_type(a, VECCUDA, VECSTANDARD));
  exchange(a, false);
  PetscCall(is_parallel(a) ? mpi_release_blocks(a) : seq_forget(a));
  return aij_repeat_after_hashing(a, release);
}

/* MatConvert to AIJ calls the same operation as MatDuplicate. But only MatDuplicate goes on to give the copy
 * its original's view and type of vector, so a view that says "plain" stays in a conversion alone. */
PetscErrorCode adopt_if_duplicate(Mat copy) {
  if (!is_aij(copy)) return 0;
  PetscCall(adopt(copy));
  copy->ops->view = view_as_plain;
  if (is_parallel(copy)) PetscCall(mpi_release_blocks(copy));
  return exchange_vector_type(copy, VECCUDA, VECSTANDARD);
}

static PetscErrorCode create(Mat a, MatType parent) {
  bool has_contents = false;
  PetscCall(spare_take_back(a, parent, &has_contents));
  if (!has_contents) PetscCall(MatSetType(a, parent));
  if (!convert_is_running()) a->ops->convertfrom = convert_to_weft;
  return adopt(a);
}

static PetscErrorCode create_seq(Mat a) { return create(a, MATSEQAIJ); }

static PetscErrorCode create_mpi(Mat a) { return create(a, MATMPIAIJ); }

PetscErrorCode register_types(void) {
  PetscCall(MatRegister(MATSEQAIJWEFT, create_seq));
  PetscCall(MatRegister(MATMPIAIJWEFT, create_mpi));
  return MatRegisterRootName(MATAIJWEFT, MATSEQAIJWEFT, MATMPIAIJWEFT);
}
