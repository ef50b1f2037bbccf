/* A sequential AIJ matrix, and beside it an encoded copy that is renewed whenever it is out of date. */
#include "aijweft.h"
#include "vectors.h"

#define COPY_NAME "weft_encoded_copy"
#define RETRIEVE_NAME "MatRetrieveValues_C"

typedef struct {
  encoding itself, transposed;
  bool itself_is_current, transposed_is_current;
  symmetry symmetry; /* found along with `transposed` */
  Mat source;        /* PETSc may move a matrix's contents to another header, which has its own states */
  PetscObjectState state, whole_state;
} encoded_copy;

static PetscErrorCode (*parent_retrieve_values)(Mat);

static PetscErrorCode free_copy(void *pointer) {
  encoded_copy *copy = pointer;
  encoding_clear(&copy->itself);
  encoding_clear(&copy->transposed);
  return PetscFree(copy);
}

#if PETSC_VERSION_GE(3, 23, 0)
static PetscErrorCode free_copy_at(void **address) { return free_copy(*address); }
#define FREE_WITH(container) PetscContainerSetCtxDestroy(container, (PetscCtxDestroyFn *)free_copy_at)
#else
#define FREE_WITH(container) PetscContainerSetUserDestroy(container, free_copy)
#endif

/* AIJ's leaves the state as it was. */
static PetscErrorCode retrieve_values(Mat a) {
  PetscCall(parent_retrieve_values(a));
  return PetscObjectStateIncrease((PetscObject)a);
}

/* Attaches on demand, because MatHeaderMerge keeps a matrix's operations but not what is composed with it. */
static PetscErrorCode find_copy(Mat a, encoded_copy **copy) {
  PetscContainer container = NULL;
  PetscCall(PetscObjectQuery((PetscObject)a, COPY_NAME, (PetscObject *)&container));
  if (container) return PetscContainerGetPointer(container, (void **)copy);
  if (!parent_retrieve_values)
    PetscCall(PetscObjectQueryFunction((PetscObject)a, RETRIEVE_NAME, &parent_retrieve_values));
  PetscCall(PetscNew(copy));
  PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
  PetscCall(PetscContainerSetPointer(container, *copy));
  PetscCall(FREE_WITH(container));
  PetscCall(PetscObjectCompose((PetscObject)a, COPY_NAME, (PetscObject)container));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, RETRIEVE_NAME, retrieve_values));
  return PetscContainerDestroy(&container);
}

PetscErrorCode seq_forget(Mat a) { return PetscObjectCompose((PetscObject)a, COPY_NAME, NULL); }

static void outdate(encoded_copy *copy) { copy->itself_is_current = copy->transposed_is_current = false; }

PetscErrorCode seq_follow(Mat block, PetscObjectState whole) {
  encoded_copy *copy = NULL;
  PetscCall(find_copy(block, &copy));
  if (copy->whole_state != whole) outdate(copy);
  copy->whole_state = whole;
  return 0;
}

/* Finds an encoding that serves for `op`, and changes that to the operation which it needs. A GPU derives
 * every transpose itself. */
static PetscErrorCode find_encoding(Mat a, weft_op *op, const encoding **found) {
  encoded_copy *copy = NULL;
  PetscObjectState state = 0;
  PetscCall(engine_prepare());
  PetscCall(find_copy(a, &copy));
  PetscCall(PetscObjectStateGet((PetscObject)a, &state));
  if (copy->source != a || copy->state != state) outdate(copy);
  copy->source = a;
  copy->state = state;
  if (*op == WEFT_OP_TRANSPOSE && engine_device()->kind == WEFT_DEVICE_CPU) {
    if (!copy->transposed_is_current)
      PetscCall(encoding_renew_transposed(&copy->transposed, a, &copy->symmetry));
    copy->transposed_is_current = true;
    if (copy->symmetry != UNSYMMETRIC) *op = WEFT_OP_NONE;
    *found = &copy->transposed;
    if (copy->symmetry == SYMMETRIC_PATTERN) return 0;
  }
  if (!copy->itself_is_current) PetscCall(encoding_renew(&copy->itself, a));
  copy->itself_is_current = true;
  *found = &copy->itself;
  return 0;
}

PetscErrorCode seq_encoding(Mat a, const encoding **current) {
  return find_encoding(a, &(weft_op){WEFT_OP_NONE}, current);
}

PetscErrorCode seq_product(weft_op op, Mat a, Vec x, Vec y, Vec z) {
  const encoding *found = NULL;
  PetscCall(find_encoding(a, &op, &found));
  if (y && y != z) PetscCall(VecCopy(y, z));
  return vectors_multiply(op, found->matrix, x, y != NULL, z);
}
