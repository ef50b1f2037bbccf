/* PETSc makes a matrix from another by the name of its type, and empties one before it says which type comes
 * next. So Weft watches the making, assembly and end of every AIJ matrix. One that stays plain works as ever.
 */
#include "aijweft.h"

#define CHANGE_NAME "weft_change_after_hashing_C"
#define RESET_HASH_NAME "MatResetHash_C"

struct _MatOps seq_aij, mpi_aij;

/* AIJ's routines that are not among those operations. */
static struct { PetscErrorCode (*create)(Mat), (*reset_hash)(Mat), (*destroy_hashing)(Mat); } parents[2];

bool is_aij(Mat a) {
  const char *name = ((PetscObject)a)->type_name;
  return name && (strcmp(name, MATSEQAIJ) == 0 || strcmp(name, MATMPIAIJ) == 0);
}

/* Not by its name, which a derived type changes, and MatHeaderMerge takes away. */
bool is_parallel(Mat a) { return a->ops->getghosts != NULL; }

const struct _MatOps *aij_of(Mat a) { return is_parallel(a) ? &mpi_aij : &seq_aij; }

static const char *conversion_name(Mat a) {
  return is_parallel(a) ? "MatConvert_mpiaij_mpiaijweft_C" : "MatConvert_seqaij_seqaijweft_C";
}

/* Whether MatSetType is destroying an unassembled matrix. If another destructor has called the `running` one,
 * part of the matrix is gone already. */
static bool is_worth_keeping(Mat a, PetscErrorCode (*running)(Mat)) {
  return ((PetscObject)a)->refct > 0 && is_aij(a) && !a->assembled && a->ops->destroy == running;
}

static PetscErrorCode free_contents(Mat a) {
  PetscCall((is_parallel(a) ? mpi_forget : seq_forget)(a));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, CHANGE_NAME, NULL));
  PetscCall(PetscObjectComposeFunction((PetscObject)a, conversion_name(a), NULL));
  return aij_of(a)->destroy(a);
}

static PetscErrorCode destroy(Mat a) {
  if (is_worth_keeping(a, destroy)) PetscCall(spare_keep(a));
  return free_contents(a);
}

static PetscErrorCode destroy_hashing(Mat a) {
  if (!is_worth_keeping(a, destroy_hashing)) return parents[is_parallel(a)].destroy_hashing(a);
  PetscCall(spare_keep(a));
  return free_contents(a);
}

/* A hash table comes with a destructor of its own. */
static PetscErrorCode watch_hashing(Mat a, PetscErrorCode (*may_begin)(Mat)) {
  const bool is_watched = a->ops->destroy == destroy;
  PetscCall(may_begin(a));
  if (!is_watched || a->ops->destroy == destroy || a->ops->destroy == destroy_hashing) return 0;
  parents[is_parallel(a)].destroy_hashing = a->ops->destroy;
  a->ops->destroy = destroy_hashing;
  return 0;
}

static PetscErrorCode set_up(Mat a) { return watch_hashing(a, aij_of(a)->setup); }

static PetscErrorCode reset_hash(Mat a) { return watch_hashing(a, parents[is_parallel(a)].reset_hash); }

PetscErrorCode aij_repeat_after_hashing(Mat a, PetscErrorCode (*change)(Mat)) {
  if (a->ops->destroy != destroy_hashing) change = NULL;
  return PetscObjectComposeFunction((PetscObject)a, CHANGE_NAME, change);
}

/* MatCreateMPIAIJWithSeqAIJ builds a matrix around the blocks that it is given. */
static PetscErrorCode follow_given_block(Mat a) {
  Mat diagonal = NULL;
  if (!is_parallel(a) || !is_aij(a) || a->num_ass > 0) return 0;
  PetscCall(MatMPIAIJGetSeqAIJ(a, &diagonal, NULL, NULL));
  return is_weft(diagonal) ? adopt(a) : 0;
}

static PetscErrorCode end_assembly(Mat a, MatAssemblyType type) {
  PetscErrorCode (*change)(Mat) = NULL;
  PetscCall(aij_of(a)->assemblyend(a, type));
  PetscCall(PetscObjectQueryFunction((PetscObject)a, CHANGE_NAME, &change));
  return (change ? change : follow_given_block)(a);
}

/* A matrix may be older than this library. AIJ's operations are still taken from a new one, whose prefix
 * keeps the options from choosing another type. */
static PetscErrorCode find_operations(MatType type) {
  Mat first = NULL;
  PetscCall(MatCreate(PETSC_COMM_SELF, &first));
  PetscCall(MatSetOptionsPrefix(first, "weft_first_"));
  PetscCall(MatSetType(first, type));
  return MatDestroy(&first);
}

PetscErrorCode aij_watch(Mat a) {
  static const struct _MatOps own = {.setup = set_up, .assemblyend = end_assembly, .destroy = destroy};
  if (!aij_of(a)->destroy) PetscCall(find_operations(((PetscObject)a)->type_name));
  EXCHANGE(a, setup, aij_of(a), &own);
  EXCHANGE(a, assemblyend, aij_of(a), &own);
  EXCHANGE(a, destroy, aij_of(a), &own);
  if (parents[is_parallel(a)].reset_hash)
    PetscCall(PetscObjectComposeFunction((PetscObject)a, RESET_HASH_NAME, reset_hash));
  return PetscObjectComposeFunction((PetscObject)a, conversion_name(a), convert_to_weft);
}

static PetscErrorCode create(Mat a, bool parallel) {
  struct _MatOps *ops = parallel ? &mpi_aij : &seq_aij;
  PetscCall(spare_drop(a));
  PetscCall(parents[parallel].create(a));
  if (!is_aij(a)) return 0; /* -mat_seqaij_type has chosen another */
  if (!ops->destroy) {
    *ops = *a->ops;
    PetscCall(PetscObjectQueryFunction((PetscObject)a, RESET_HASH_NAME, &parents[parallel].reset_hash));
  }
  const bool is_wefts_product = a->product && (is_weft(a->product->A) || is_weft(a->product->B));
  return is_wefts_product ? adopt(a) : aij_watch(a);
}

static PetscErrorCode create_seq(Mat a) { return create(a, false); }

static PetscErrorCode create_mpi(Mat a) { return create(a, true); }

static PetscErrorCode take_over(MatType type, bool parallel, PetscErrorCode (*own)(Mat)) {
  PetscErrorCode (*present)(Mat) = NULL;
  PetscCall(PetscFunctionListFind(MatList, type, &present));
  if (present == own) return 0;
  parents[parallel].create = present;
  return MatRegister(type, own);
}

PetscErrorCode aij_register(void) {
  PetscCall(MatInitializePackage());
  PetscCall(take_over(MATSEQAIJ, false, create_seq));
  return take_over(MATMPIAIJ, true, create_mpi);
}
