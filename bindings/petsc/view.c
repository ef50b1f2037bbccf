/* The type's name does not show that a matrix is Weft's, so its summary says so. */
#include "aijweft.h"

PetscErrorCode view_add_weft(Mat a, PetscViewer viewer) {
  PetscBool text = PETSC_FALSE;
  PetscViewerFormat format = PETSC_VIEWER_DEFAULT;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &text));
  PetscCall(PetscViewerGetFormat(viewer, &format));
  const bool is_summary = format == PETSC_VIEWER_ASCII_INFO || format == PETSC_VIEWER_ASCII_INFO_DETAIL;
  if (!text || !is_summary || !is_weft(a) || a->factortype != MAT_FACTOR_NONE) return 0;
  PetscCall(engine_prepare());
  return PetscViewerASCIIPrintf(viewer, "Weft multiplies on %s\n", engine_device()->id);
}

/* Its address marks a matrix as plain: see adopt_if_duplicate. */
PetscErrorCode view_as_plain(Mat a, PetscViewer viewer) { return aij_of(a)->view(a, viewer); }

static PetscErrorCode view(Mat a, PetscViewer viewer) {
  PetscCall(view_add_weft(a, viewer));
  return aij_of(a)->view(a, viewer);
}

void view_exchange(Mat a, bool to_weft) {
  if (a->ops->view == view_as_plain || a->ops->view == (to_weft ? aij_of(a)->view : view))
    a->ops->view = to_weft ? view : aij_of(a)->view;
}
