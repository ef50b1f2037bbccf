/* Parts of PETSc look a routine up by the names of its operands' types, or insist on AIJ's own name. Wherever
 * one can be reached, Weft's matrices are plain AIJ for as long as it runs. */
#include <petsc/private/pcimpl.h>

#include "aijweft.h"

#define PRODUCT_NAME "MatProductSetFromOptions_anytype_C"
#define KRON_NAME "MatSeqAIJKron_C"
#define ORIGINAL_NAME "weft_original_C"

enum { MOST_OPERANDS = 3 };

/* Any may be NULL, or of another type, or the same as another. */
typedef struct {
  Mat matrices[MOST_OPERANDS];
  bool released[MOST_OPERANDS];
} operands;

static PetscErrorCode release_all(operands *o) {
  for (int i = 0; i < MOST_OPERANDS; i++) PetscCall(release(o->matrices[i], &o->released[i]));
  return 0;
}

/* Passes on the `failure` of what ran meanwhile. */
static PetscErrorCode adopt_again(const operands *o, PetscErrorCode failure) {
  for (int i = 0; i < MOST_OPERANDS; i++)
    if (o->released[i]) PetscCall(adopt(o->matrices[i]));
  return failure;
}

/* PETSc's last resort for these is a MatMult for each column, which unlike AIJ's routine stays on the GPU. */
static PetscErrorCode is_better_by_columns(const Mat_Product *p, PetscBool *better) {
  bool cuda = false;
  PetscCall(engine_has_cuda_vectors(&cuda));
  if (!cuda || !is_weft(p->A) || (p->type != MATPRODUCT_AB && p->type != MATPRODUCT_AtB)) return 0;
  return PetscObjectTypeCompareAny((PetscObject)p->B, better, MATSEQDENSECUDA, MATMPIDENSECUDA, "");
}

/* PETSc asks for this when it has found no routine for the operands' names. */
static PetscErrorCode find_product(Mat c) {
  const Mat_Product *p = c->product;
  operands o = {.matrices = {p->A, p->B, p->C}};
  PetscBool by_columns = PETSC_FALSE;
  PetscCall(is_better_by_columns(p, &by_columns));
  if (by_columns) return 0;
  PetscCall(release_all(&o));
  for (int i = 0; i < MOST_OPERANDS; i++) /* a plain matrix may have been given a copy of Weft's functions */
    if (o.matrices[i]) PetscCall(by_name_attach(o.matrices[i], false));
  return adopt_again(&o, MatProductSetFromOptions(c));
}

static PetscErrorCode (*parent_kron)(Mat, Mat, MatReuse, Mat *);

static PetscErrorCode kron(Mat a, Mat b, MatReuse reuse, Mat *c) {
  operands o = {.matrices = {b}};
  PetscCall(release_all(&o));
  return adopt_again(&o, parent_kron(a, b, reuse, c));
}

PetscErrorCode by_name_attach(Mat a, bool attached) {
  PetscErrorCode (*product)(Mat) = NULL, (*present_kron)(Mat, Mat, MatReuse, Mat *) = NULL;
  PetscCall(PetscObjectQueryFunction((PetscObject)a, PRODUCT_NAME, &product));
  PetscCall(PetscObjectQueryFunction((PetscObject)a, KRON_NAME, &present_kron));
  if (!attached)
    return product == find_product ? PetscObjectComposeFunction((PetscObject)a, PRODUCT_NAME, NULL) : 0;
  if (!parent_kron) parent_kron = present_kron;
  if (present_kron) PetscCall(PetscObjectComposeFunction((PetscObject)a, KRON_NAME, kron));
  return PetscObjectComposeFunction((PetscObject)a, PRODUCT_NAME, find_product);
}

/* The rest are classes of PETSc's, whose constructors are registered again. */
static PetscFunctionList constructors;

/* Of GAMG's kinds only "classical" goes by name. The others keep Weft's type for their coarse levels. */
static PetscErrorCode set_up_preconditioner(PC pc) {
  PetscErrorCode (*original)(PC) = NULL;
  PetscBool gamg = PETSC_FALSE;
  PCGAMGType kind = NULL;
  operands o = {.matrices = {pc->pmat}};
  PetscCall(PetscObjectQueryFunction((PetscObject)pc, ORIGINAL_NAME, &original));
  PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCGAMG, &gamg));
  if (gamg) PetscCall(PCGAMGGetType(pc, &kind));
  if (!kind || strcmp(kind, PCGAMGCLASSICAL) == 0) PetscCall(release_all(&o));
  return adopt_again(&o, original(pc));
}

static PetscErrorCode create_preconditioner(PC pc) {
  PetscErrorCode (*create)(PC) = NULL;
  PetscCall(PetscFunctionListFind(constructors, ((PetscObject)pc)->type_name, &create));
  PetscCall(create(pc));
  PetscCall(PetscObjectComposeFunction((PetscObject)pc, ORIGINAL_NAME, pc->ops->setup));
  pc->ops->setup = set_up_preconditioner;
  return 0;
}

static PetscErrorCode apply_coloring(MatColoring coloring, ISColoring *colors) {
  PetscErrorCode (*original)(MatColoring, ISColoring *) = NULL;
  operands o = {.matrices = {coloring->mat}};
  PetscCall(PetscObjectQueryFunction((PetscObject)coloring, ORIGINAL_NAME, &original));
  PetscCall(release_all(&o));
  return adopt_again(&o, original(coloring, colors));
}

static PetscErrorCode create_coloring(MatColoring coloring) {
  PetscErrorCode (*create)(MatColoring) = NULL;
  PetscCall(PetscFunctionListFind(constructors, ((PetscObject)coloring)->type_name, &create));
  PetscCall(create(coloring));
  PetscCall(PetscObjectComposeFunction((PetscObject)coloring, ORIGINAL_NAME, coloring->ops->apply));
  coloring->ops->apply = apply_coloring;
  return 0;
}

static PetscErrorCode (*parent_match_edges)(MatCoarsen);

static PetscErrorCode match_edges(MatCoarsen coarsen) {
  operands o = {.matrices = {coarsen->graph}};
  PetscCall(release_all(&o));
  return adopt_again(&o, parent_match_edges(coarsen));
}

static PetscErrorCode create_edge_matching(MatCoarsen coarsen) {
  PetscErrorCode (*create)(MatCoarsen) = NULL;
  PetscCall(PetscFunctionListFind(constructors, MATCOARSENHEM, &create));
  PetscCall(create(coarsen));
  parent_match_edges = coarsen->ops->apply;
  coarsen->ops->apply = match_edges;
  return 0;
}

static PetscErrorCode free_constructors(void) { return PetscFunctionListDestroy(&constructors); }

typedef void any_function(void);

PetscErrorCode by_name_register(void) {
  static const struct {
    PetscFunctionList *list;
    const char *name;
    any_function *create;
  } classes[] = {{&PCList, PCCP, (any_function *)create_preconditioner},
                 {&PCList, PCGAMG, (any_function *)create_preconditioner},
                 {&PCList, PCILU, (any_function *)create_preconditioner},
                 {&PCList, PCTFS, (any_function *)create_preconditioner},
                 {&MatColoringList, MATCOLORINGGREEDY, (any_function *)create_coloring},
                 {&MatColoringList, MATCOLORINGJP, (any_function *)create_coloring},
                 {&MatCoarsenList, MATCOARSENHEM, (any_function *)create_edge_matching}};
  PetscCall(MatInitializePackage());
  PetscCall(PCInitializePackage());
  for (size_t i = 0; i < sizeof classes / sizeof *classes; i++) {
    any_function *original = NULL;
    PetscCall(PetscFunctionListFind(*classes[i].list, classes[i].name, &original));
    if (!original || original == classes[i].create) continue;
    PetscCall(PetscFunctionListAdd(&constructors, classes[i].name, original));
    PetscCall(PetscFunctionListAdd(classes[i].list, classes[i].name, classes[i].create));
  }
  return PetscRegisterFinalize(free_constructors);
}
