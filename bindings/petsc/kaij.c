/* MatKAIJSetAIJ insists on the name of sequential AIJ, and calls nothing of its operand's. So from a KAIJ
 * matrix's creation until its set-up, the name of each of Weft's sequential matrices is cut short to that. */
#include <search.h>

#include "aijweft.h"

/* A tree of those names' addresses. The matrices' own would not do: PETSc moves them from header to header.
 */
static void *names;

static int by_address(const void *a, const void *b) {
  return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

void kaij_forget(Mat a) { tdelete(((PetscObject)a)->type_name, &names, by_address); }

/* MatHeaderMerge frees a header without destroying its matrix, and tells only the handlers of options. */
static PetscErrorCode on_destruction(PetscObject object, void *unused) {
  (void)unused;
  kaij_forget((Mat)object);
  return 0;
}

#if PETSC_VERSION_GE(3, 23, 0)
typedef PetscOptionItems option_items;
#else
typedef PetscOptionItems *option_items;
#endif

static PetscErrorCode take_no_options(PetscObject object, option_items items, void *unused) {
  (void)object, (void)items, (void)unused;
  return 0;
}

PetscErrorCode kaij_note(Mat a) {
  PetscObject object = (PetscObject)a;
  bool is_watched = false;
  for (PetscInt i = 0; i < object->noptionhandler; i++)
    is_watched |= object->optiondestroy[i] == on_destruction;
  if (!is_watched) PetscCall(PetscObjectAddOptionsHandler(object, take_no_options, on_destruction, NULL));
  PetscCheck(tsearch(object->type_name, &names, by_address), PETSC_COMM_SELF, PETSC_ERR_MEM,
             "Weft: out of memory");
  return 0;
}

static void cut_short(const void *node, VISIT visit, int depth) {
  (void)visit, (void)depth;
  (*(char *const *)node)[strlen(MATSEQAIJ)] = '\0';
}

static void restore(const void *node, VISIT visit, int depth) {
  (void)visit, (void)depth;
  memcpy(*(char *const *)node, MATSEQAIJWEFT, sizeof MATSEQAIJWEFT);
}

static PetscErrorCode (*parent_create)(Mat), (*parent_set_up)(Mat);

static PetscErrorCode set_up(Mat kaij) {
  twalk(names, restore);
  return parent_set_up(kaij);
}

static PetscErrorCode create(Mat kaij) {
  PetscBool sequential = PETSC_FALSE;
  PetscCall(parent_create(kaij));
  PetscCall(PetscObjectTypeCompare((PetscObject)kaij, MATSEQKAIJ, &sequential));
  if (!sequential) return 0;
  parent_set_up = kaij->ops->setup;
  kaij->ops->setup = set_up;
  twalk(names, cut_short);
  return 0;
}

PetscErrorCode kaij_register(void) {
  PetscErrorCode (*present)(Mat) = NULL;
  PetscCall(PetscFunctionListFind(MatList, MATKAIJ, &present));
  if (!present || present == create) return 0;
  parent_create = present;
  PetscCall(MatRegister(MATKAIJ, create));
  return MatRegister(MATSEQKAIJ, create);
}
