/* -pc_type weft: Weft's multigrid or incomplete factors, for the rank's diagonal block. */
#include <petsc/private/pcimpl.h>

#include "aijweft.h"
#include "nodes.h"
#include "vectors.h"

static const char *const KIND_NAMES[] = {"amg", "ilu", "ic"};
static const weft_preconditioner KINDS[] = {WEFT_PRECONDITIONER_AMG, WEFT_PRECONDITIONER_ILU,
                                            WEFT_PRECONDITIONER_IC};

typedef struct {
  PetscInt kind, fill, degree;
} settings;

/* The preconditioner of the matrix, or of its transpose. */
typedef struct {
  weft_operator *m; /* NULL on a rank without rows, and after a failure */
  uint64_t pattern;
  bool is_current;
} side;

typedef struct {
  settings chosen;
  PetscBool reuses;
  PetscInt block_size, near_null_count; /* as last given to Weft */
  side sides[2];
} preconditioner;

static void clear(side *s) {
  weft_operator_destroy(s->m);
  *s = (side){0};
}

/* The options have been checked, so a bad argument is an entry, such as a NaN. Unless the program wants an
 * error, that only ends the solve, as in PETSc's own factorisations: a time step can then be tried again. */
static weft_status make_or_update(weft_engine *engine, PC pc, const weft_matrix *matrix, weft_op op,
                                  const weft_solver_options *options, side *s) {
  weft_operator *a = NULL;
  weft_status status = weft_operator_from_matrix(engine, matrix, op, VALUE_TYPE, &a);
  if (status == WEFT_OK)
    status = s->m ? weft_operator_update(engine, s->m, a)
                  : weft_operator_preconditioner(engine, a, options, &s->m);
  weft_operator_destroy(a);
  if (status != WEFT_ERROR_ARGUMENT || pc->erroriffailure) return status;
  clear(s);
  pc->failedreason = PC_FACTOR_OTHER;
  return WEFT_OK;
}

static PetscErrorCode build(PC pc, bool transposed, const encoding *block) {
  preconditioner *self = pc->data;
  side *s = &self->sides[transposed];
  nodes n;
  const PetscScalar *near_null = NULL;
  const bool is_multigrid = KINDS[self->chosen.kind] == WEFT_PRECONDITIONER_AMG;
  if (!self->reuses || s->pattern != block->pattern) clear(s);
  PetscCall(PetscInfo(pc, "Weft %s its %s\n", s->m ? "updates" : "builds", KIND_NAMES[self->chosen.kind]));
  PetscCall(nodes_get(pc->pmat, &n));
  if (!s->m) {
    self->block_size =
        is_multigrid && n.block_size > 1 && n.block_size <= WEFT_MAX_BLOCK_SIZE ? n.block_size : 0;
    self->near_null_count = is_multigrid ? PetscMin(n.count, WEFT_MAX_BLOCK_SIZE) : 0;
  }
  PetscCall(VecGetArrayRead(n.near_null, &near_null));
  const weft_solver_options options = {.preconditioner = KINDS[self->chosen.kind],
                                       .block_size = (int)self->block_size,
                                       .near_null = self->near_null_count ? near_null : NULL,
                                       .near_null_count = (int)self->near_null_count,
                                       .degree = (int)self->chosen.degree,
                                       .fill = (int)self->chosen.fill};
  const PetscErrorCode failure = ON_ENGINE(make_or_update, pc, block->matrix,
                                           transposed ? WEFT_OP_TRANSPOSE : WEFT_OP_NONE, &options, s);
  PetscCall(VecRestoreArrayRead(n.near_null, &near_null));
  PetscCall(VecDestroy(&n.near_null));
  if (!failure && !s->m) PetscCall(PetscInfo(pc, "Weft: %s\n", weft_last_error()));
  s->pattern = block->pattern;
  s->is_current = !failure;
  return failure;
}

/* A block of another type is encoded for the set-up alone. */
static PetscErrorCode build_from_other(PC pc, bool transposed, Mat block) {
  Mat converted = NULL;
  PetscBool aij = PETSC_FALSE;
  encoding passing = {0};
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)block, MATSEQAIJ, &aij));
  PetscCheck(aij || block->ops->getrow, PETSC_COMM_SELF, PETSC_ERR_SUP,
             "-pc_type weft needs a matrix's entries, which the type %s does not give",
             ((PetscObject)block)->type_name);
  if (!aij) PetscCall(MatConvert(block, MATSEQAIJ, MAT_INITIAL_MATRIX, &converted));
  PetscErrorCode failure = encoding_renew(&passing, aij ? block : converted);
  if (!failure) failure = build(pc, transposed, &passing);
  encoding_clear(&passing);
  PetscCall(MatDestroy(&converted));
  return failure;
}

static PetscErrorCode renew(PC pc, bool transposed) {
  Mat block = pc->pmat;
  PetscBool sequential = PETSC_FALSE;
  const encoding *own = NULL;
  PetscCall(engine_prepare());
  PetscCall(PetscObjectBaseTypeCompare((PetscObject)block, MATSEQAIJ, &sequential));
  if (!sequential) PetscCall(MatGetDiagonalBlock(pc->pmat, &block));
  if (block->rmap->n == 0) return 0;
  if (!is_weft(block)) return build_from_other(pc, transposed, block);
  PetscCall(seq_encoding(block, &own));
  return build(pc, transposed, own);
}

static PetscErrorCode set_up(PC pc) {
  preconditioner *self = pc->data;
  self->sides[0].is_current = self->sides[1].is_current = false;
  pc->failedreason = PC_NOERROR;
  PetscCall(renew(pc, false));
  int failed = pc->failedreason != PC_NOERROR; /* a Krylov method may hang unless every rank knows */
  PetscCallMPI(MPI_Allreduce(MPI_IN_PLACE, &failed, 1, MPI_INT, MPI_MAX, PetscObjectComm((PetscObject)pc)));
  if (failed) pc->failedreason = PC_FACTOR_OTHER;
  return 0;
}

/* This is how a failure reaches the Krylov method. One without rows comes here too, so that all ranks count
 * the vector as changed. */
static PetscErrorCode fill_with_infinity(Vec y) {
  PetscInt size = 0;
  PetscScalar *elements = NULL;
  PetscCall(VecGetLocalSize(y, &size));
  PetscCall(VecGetArrayWrite(y, &elements));
  for (PetscInt i = 0; i < size; i++) elements[i] = INFINITY;
  return VecRestoreArrayWrite(y, &elements);
}

static PetscErrorCode apply_side(PC pc, bool transposed, Vec x, Vec y) {
  const side *s = &((preconditioner *)pc->data)->sides[transposed];
  if (!s->is_current) PetscCall(renew(pc, transposed));
  PetscCall(engine_prepare());
  return s->m ? vectors_apply(s->m, x, y) : fill_with_infinity(y);
}

static PetscErrorCode apply(PC pc, Vec x, Vec y) { return apply_side(pc, false, x, y); }

static PetscErrorCode apply_transpose(PC pc, Vec x, Vec y) { return apply_side(pc, true, x, y); }

static PetscErrorCode reset(PC pc) {
  preconditioner *self = pc->data;
  for (int i = 0; i < 2; i++) clear(&self->sides[i]);
  return 0;
}

static PetscErrorCode destroy(PC pc) {
  PetscCall(reset(pc));
  return PetscFree(pc->data);
}

static PetscErrorCode check_range(const char *option, PetscInt value, PetscInt most) {
  PetscCheck(value >= 0 && value <= most, PETSC_COMM_SELF, PETSC_ERR_ARG_OUTOFRANGE,
             "%s is %" PetscInt_FMT ", not from 0 to %" PetscInt_FMT, option, value, most);
  return 0;
}

static PetscErrorCode set_from_options(PC pc, option_items PetscOptionsObject) {
  preconditioner *self = pc->data;
  settings s = self->chosen;
  PetscOptionsHeadBegin(PetscOptionsObject, "Weft's options");
  PetscCall(PetscOptionsEList("-pc_weft_type", "Multigrid, or an incomplete factorisation", NULL, KIND_NAMES,
                              sizeof KINDS / sizeof *KINDS, KIND_NAMES[s.kind], &s.kind, NULL));
  PetscCall(PetscOptionsInt("-pc_weft_fill", "The k of ILU(k) and IC(k)", NULL, s.fill, &s.fill, NULL));
  PetscCall(PetscOptionsInt("-pc_weft_degree", "Steps of multigrid's smoother, or 0 for Weft's choice", NULL,
                            s.degree, &s.degree, NULL));
  PetscCall(PetscOptionsBool("-pc_weft_reuse", "Keep the coarsening or the factors' pattern for new values",
                             NULL, self->reuses, &self->reuses, NULL));
  PetscOptionsHeadEnd();
  PetscCall(check_range("-pc_weft_fill", s.fill, WEFT_MAX_FILL_LEVEL));
  PetscCall(check_range("-pc_weft_degree", s.degree, WEFT_MAX_DEGREE));
  if (memcmp(&s, &self->chosen, sizeof s) != 0) PetscCall(reset(pc));
  self->chosen = s;
  return 0;
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
  const preconditioner *self = pc->data;
  const settings *s = &self->chosen;
  PetscBool text = PETSC_FALSE;
  PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &text));
  if (!text) return 0;
  if (KINDS[s->kind] == WEFT_PRECONDITIONER_AMG)
    PetscCall(PetscViewerASCIIPrintf(viewer,
                                     "  multigrid, with %" PetscInt_FMT
                                     " near-null vectors and a block size of %" PetscInt_FMT
                                     " (0: Weft's choice)\n",
                                     self->near_null_count, self->block_size));
  else
    PetscCall(PetscViewerASCIIPrintf(viewer, "  %s(%" PetscInt_FMT ")\n", KIND_NAMES[s->kind], s->fill));
  return pc->setupcalled ? PetscViewerASCIIPrintf(viewer, "  on %s\n", engine_device()->id) : 0;
}

static PetscErrorCode create(PC pc) {
  preconditioner *self = NULL;
  PetscCall(PetscNew(&self));
  self->chosen.kind = PetscDefined(USE_COMPLEX); /* multigrid is for real matrices */
  self->reuses = PETSC_TRUE;
  pc->data = self;
  pc->ops->setup = set_up;
  pc->ops->apply = apply;
  pc->ops->applytranspose = apply_transpose;
  pc->ops->reset = reset;
  pc->ops->destroy = destroy;
  pc->ops->setfromoptions = set_from_options;
  pc->ops->view = view;
  return 0;
}

PetscErrorCode register_preconditioner(void) { return PCRegister(PCWEFT, create); }
