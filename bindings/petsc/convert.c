/* MatConvert to Weft's types, and from them to the others that derive from AIJ. The rest are AIJ's own. */
#include "aijweft.h"

typedef PetscErrorCode converter(Mat, MatType, MatReuse, Mat *);

/* While it is set, MatConvert is not to be led back to convert_to_weft, as -matconvert_type would do. */
static bool converting;

bool convert_is_running(void) { return converting; }

/* By way of AIJ. PETSc's general conversion would copy the matrix row by row, lose what is attached to it,
 * and fail for some types. */
PetscErrorCode convert_to_weft(Mat a, MatType type, MatReuse reuse, Mat *result) {
  char aij[sizeof MATSEQAIJWEFT] = "";
  PetscCall(PetscSNPrintf(aij, sizeof aij, "%.*s", (int)(strlen(type) - strlen("weft")), type));
  if (is_aij(a) && strstr(((PetscObject)a)->type_name, aij)) {
    if (reuse == MAT_INITIAL_MATRIX) PetscCall(a->ops->duplicate(a, MAT_COPY_VALUES, result));
    if (reuse == MAT_REUSE_MATRIX) PetscCall(MatCopy(a, *result, SAME_NONZERO_PATTERN));
  } else {
    converting = true;
    const PetscErrorCode failure = MatConvert(a, aij, reuse, result);
    converting = false;
    PetscCall(failure);
  }
  return adopt(*result);
}

/* These types replace some operations of the matrix, or of a duplicate, and count on the rest being AIJ's. */
static struct {
  const char *name;
  converter *parents[2];
} relatives[] = {{.name = "aijcrl"},    {.name = "aijcusparse"}, {.name = "aijhipsparse"},
                 {.name = "aijkokkos"}, {.name = "aijmkl"},      {.name = "aijperm"},
                 {.name = "aijsell"},   {.name = "aijviennacl"}};

enum { RELATIVES = sizeof relatives / sizeof *relatives };

/* A plain matrix may come here too, since PETSc copies composed functions from one matrix to another. */
static PetscErrorCode convert_to_relative(Mat a, MatType type, MatReuse reuse, Mat *result) {
  const bool was_weft = is_weft(a), stays = reuse != MAT_INPLACE_MATRIX;
  int which = 0;
  while (which < RELATIVES && !strstr(type, relatives[which].name)) which++;
  PetscCheck(which < RELATIVES, PETSC_COMM_SELF, PETSC_ERR_PLIB, "Weft has no conversion to %s", type);
  converter *const parent = relatives[which].parents[is_parallel(a)];
  PetscCall(release(a));
  const PetscErrorCode failure = parent(a, type, reuse, result);
  if (was_weft && (stays || failure)) PetscCall(adopt(a));
  return failure;
}

PetscErrorCode convert_attach(Mat a) {
  const char *const kind = is_parallel(a) ? "mpi" : "seq";
  for (int i = 0; i < RELATIVES; i++) {
    char name[64];
    converter *present = NULL;
    PetscCall(PetscSNPrintf(name, sizeof name, "MatConvert_%saij_%s%s_C", kind, kind, relatives[i].name));
    PetscCall(PetscObjectQueryFunction((PetscObject)a, name, &present));
    if (!present || present == convert_to_relative) continue;
    relatives[i].parents[is_parallel(a)] = present;
    PetscCall(PetscObjectComposeFunction((PetscObject)a, name, convert_to_relative));
  }
  return 0;
}
