/* MatSetType empties an unassembled matrix unless the name that it asks for is the matrix's, and "aijweft"
 * never is. So the contents move to a spare header, from which Weft's constructors take them back.
 *
 * Nothing here involves another rank, where the same matrix may count as assembled and be converted. */
#include "aijweft.h"

#define SPARE_NAME "weft_spare"

#define SWAP(type, a, b)                                                                                     \
  do {                                                                                                       \
    type held = (a);                                                                                         \
    (a) = (b);                                                                                               \
    (b) = held;                                                                                              \
  } while (0)

/* All that AIJ's destructor and MatSetType take from a matrix. */
static PetscErrorCode move_contents(Mat from, Mat to) {
  SWAP(void *, from->data, to->data);
  SWAP(struct _MatOps, *from->ops, *to->ops);
  SWAP(MatStash, from->stash, to->stash);
  SWAP(PetscBool, from->preallocated, to->preallocated);
  SWAP(PetscBool, from->was_assembled, to->was_assembled);
#if PETSC_VERSION_GE(3, 19, 0)
  SWAP(PetscBool, from->hash_active, to->hash_active);
#endif
  SWAP(MatNullSpace, from->nullsp, to->nullsp);
  SWAP(MatNullSpace, from->nearnullsp, to->nearnullsp);
  to->nonzerostate = from->nonzerostate;
  PetscCall(PetscObjectListDuplicate(((PetscObject)from)->olist, &((PetscObject)to)->olist));
  return PetscFunctionListDuplicate(((PetscObject)from)->qlist, &((PetscObject)to)->qlist);
}

PetscErrorCode spare_drop(Mat a) { return PetscObjectCompose((PetscObject)a, SPARE_NAME, NULL); }

static PetscErrorCode drop_after_options(PetscObject a, option_items items, void *unused) {
  (void)items, (void)unused;
  return spare_drop((Mat)a);
}

/* Nothing tells of another type's constructor. So a spare that is not taken back goes at the end of
 * MatSetFromOptions, or else with the matrix. */
static PetscErrorCode watch_options(PetscObject a) {
  for (PetscInt i = 0; i < a->noptionhandler; i++)
    if (a->optionhandler[i] == drop_after_options) return 0;
  if (a->noptionhandler == PETSC_MAX_OPTIONS_HANDLER) return 0;
  return PetscObjectAddOptionsHandler(a, drop_after_options, NULL, NULL);
}

/* Leaves `a` an empty AIJ matrix. */
PetscErrorCode spare_keep(Mat a) {
  Mat spare = NULL;
  PetscCall(MatCreate(PETSC_COMM_SELF, &spare));
  PetscCall(PetscObjectSetOptions((PetscObject)spare, ((PetscObject)a)->options));
  PetscCall(MatSetOptionsPrefix(spare, ((PetscObject)a)->prefix));
  PetscCall(MatSetType(spare, ((PetscObject)a)->type_name));
  PetscCall(move_contents(a, spare));
  ((PetscObject)spare)->state = ((PetscObject)a)->state;
  PetscCall(PetscObjectCompose((PetscObject)a, SPARE_NAME, (PetscObject)spare));
  PetscCall(watch_options((PetscObject)a));
  return MatDestroy(&spare);
}

PetscErrorCode spare_take_back(Mat a, MatType type, bool *taken) {
  Mat spare = NULL;
  PetscCall(PetscObjectQuery((PetscObject)a, SPARE_NAME, (PetscObject *)&spare));
  /* Each MatSetType raises both states by one. A spare from an earlier call is out of date. */
  *taken = spare && strcmp(((PetscObject)spare)->type_name, type) == 0 &&
           ((PetscObject)a)->state == ((PetscObject)spare)->state + 1 &&
           a->nonzerostate == spare->nonzerostate + 1;
  if (!*taken) return 0;
  PetscCall(move_contents(spare, a));
  PetscCall(PetscObjectChangeTypeName((PetscObject)a, type));
  return spare_drop(a);
}
