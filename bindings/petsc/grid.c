/* A DMDA gives its parallel matrices a view and a load of its own, in the grid's order. The view would not
 * name Weft, and the load replaces the matrix with a plain one. */
#include <petsc/private/dmimpl.h>

#include "aijweft.h"

static struct _MatOps parent;
static PetscErrorCode (*parent_create)(DM), (*parent_create_matrix)(DM, Mat *);

static PetscErrorCode view(Mat a, PetscViewer viewer) {
  PetscCall(view_add_weft(a, viewer));
  return parent.view(a, viewer);
}

static PetscErrorCode load(Mat a, PetscViewer viewer) {
  PetscCall(parent.load(a, viewer));
  return adopt(a);
}

void grid_exchange(Mat a, bool to_weft) {
  static const struct _MatOps own = {.view = view, .load = load};
  const struct _MatOps *from = to_weft ? &parent : &own, *to = to_weft ? &own : &parent;
  if (!parent.load) return;
  EXCHANGE(a, view, from, to);
  EXCHANGE(a, load, from, to);
}

static PetscErrorCode create_matrix(DM grid, Mat *a) {
  PetscCall(parent_create_matrix(grid, a));
  if (!is_aij(*a) || (*a)->ops->load == aij_of(*a)->load) return 0;
  parent = *(*a)->ops;
  grid_exchange(*a, is_weft(*a));
  return 0;
}

static PetscErrorCode create(DM grid) {
  PetscCall(parent_create(grid));
  parent_create_matrix = grid->ops->creatematrix;
  grid->ops->creatematrix = create_matrix;
  return 0;
}

PetscErrorCode grid_register(void) {
  PetscErrorCode (*present)(DM) = NULL;
  PetscCall(DMInitializePackage());
  PetscCall(PetscFunctionListFind(DMList, DMDA, &present));
  if (present == create) return 0;
  parent_create = present;
  return DMRegister(DMDA, create);
}
