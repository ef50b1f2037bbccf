/* What is handed down is one vector, whose own block size is the nodes'. It cannot be a MatNullSpace, since a
 * part of orthonormal vectors is not orthonormal. */
#include "nodes.h"

#include <petscsf.h>
#include <stdbool.h>

#define HANDED_DOWN "weft_nodes"

static PetscErrorCode create_vectors(PetscInt rows, nodes *n) {
  PetscInt size = 0;
  PetscCall(PetscIntMultError(rows, n->count, &size));
  PetscCall(VecCreate(PETSC_COMM_SELF, &n->near_null));
  PetscCall(VecSetSizes(n->near_null, size, size));
  PetscCall(VecSetBlockSize(n->near_null, n->block_size));
  return VecSetType(n->near_null, VECSEQ);
}

static PetscErrorCode copy_space(MatNullSpace space, PetscInt rows, nodes *n) {
  PetscBool has_constant = PETSC_FALSE;
  PetscInt given = 0;
  const Vec *vectors = NULL;
  PetscScalar *to = NULL;
  if (space) PetscCall(MatNullSpaceGetVecs(space, &has_constant, &given, &vectors));
  n->count = given + (has_constant ? 1 : 0);
  PetscCall(create_vectors(rows, n));
  PetscCall(VecSet(n->near_null, 1));
  PetscCall(VecGetArray(n->near_null, &to));
  for (PetscInt i = 0; rows && i < given; i++) {
    const PetscScalar *from = NULL;
    PetscCall(VecGetArrayRead(vectors[i], &from));
    PetscCall(PetscArraycpy(to + i * rows, from, rows));
    PetscCall(VecRestoreArrayRead(vectors[i], &from));
  }
  return VecRestoreArray(n->near_null, &to);
}

PetscErrorCode nodes_get(Mat a, nodes *found) {
  MatNullSpace space = NULL;
  PetscInt rows = 0, size = 0;
  PetscCall(MatGetLocalSize(a, &rows, NULL));
  PetscCall(MatGetBlockSize(a, &found->block_size));
  PetscCall(MatGetNearNullSpace(a, &space));
  PetscCall(PetscObjectQuery((PetscObject)a, HANDED_DOWN, (PetscObject *)&found->near_null));
  if (space || !found->near_null) return copy_space(space, rows, found);
  if (found->block_size == 1) PetscCall(VecGetBlockSize(found->near_null, &found->block_size));
  PetscCall(VecGetSize(found->near_null, &size));
  found->count = rows ? size / rows : 0;
  return PetscObjectReference((PetscObject)found->near_null);
}

/* Uses `n` up. */
static PetscErrorCode attach(nodes *n, Mat part) {
  PetscCall(PetscObjectCompose((PetscObject)part, HANDED_DOWN, (PetscObject)n->near_null));
  return VecDestroy(&n->near_null);
}

PetscErrorCode nodes_hand_to_block(Mat a, Mat diagonal_block) {
  nodes n;
  PetscCall(nodes_get(a, &n));
  return attach(&n, diagonal_block);
}

/* Gives the chosen rows of every vector, from whichever ranks have them. Collective. */
static PetscErrorCode gather(Mat a, const nodes *whole, IS chosen, PetscScalar *to) {
  PetscSF links = NULL;
  PetscLayout layout = NULL;
  PetscInt rows = 0, size = 0;
  const PetscInt *indices = NULL;
  const PetscScalar *from = NULL;
  PetscCall(MatGetLocalSize(a, &rows, NULL));
  PetscCall(MatGetLayouts(a, &layout, NULL));
  PetscCall(ISGetLocalSize(chosen, &size));
  PetscCall(ISGetIndices(chosen, &indices));
  PetscCall(PetscSFCreate(PetscObjectComm((PetscObject)a), &links));
  PetscCall(PetscSFSetGraphLayout(links, layout, size, NULL, PETSC_COPY_VALUES, indices));
  PetscCall(ISRestoreIndices(chosen, &indices));
  PetscCall(VecGetArrayRead(whole->near_null, &from));
  for (PetscInt i = 0; i < whole->count; i++) {
    PetscCall(PetscSFBcastBegin(links, MPIU_SCALAR, from + i * rows, to + i * size, MPI_REPLACE));
    PetscCall(PetscSFBcastEnd(links, MPIU_SCALAR, from + i * rows, to + i * size, MPI_REPLACE));
  }
  PetscCall(VecRestoreArrayRead(whole->near_null, &from));
  return PetscSFDestroy(&links);
}

/* Lowers the block size to 1 unless the rows are whole nodes. */
static PetscErrorCode check_whole_nodes(IS rows, PetscInt size, PetscInt *block_size) {
  const PetscInt *indices = NULL, unknowns = *block_size;
  bool whole = size % unknowns == 0;
  PetscCall(ISGetIndices(rows, &indices));
  for (PetscInt i = 0; whole && i < size; i++)
    whole = i % unknowns ? indices[i] == indices[i - 1] + 1 : indices[i] % unknowns == 0;
  if (!whole) *block_size = 1;
  return ISRestoreIndices(rows, &indices);
}

/* `from` has the part's rows of each vector, `stride` apart. */
static PetscErrorCode hand_to_part(nodes n, IS rows, const PetscScalar *from, PetscInt stride, Mat part) {
  PetscInt size = 0;
  PetscScalar *to = NULL;
  PetscCall(ISGetLocalSize(rows, &size));
  PetscCall(check_whole_nodes(rows, size, &n.block_size));
  PetscCall(create_vectors(size, &n));
  PetscCall(VecGetArrayWrite(n.near_null, &to));
  for (PetscInt i = 0; size && i < n.count; i++)
    PetscCall(PetscArraycpy(to + i * size, from + i * stride, size));
  PetscCall(VecRestoreArrayWrite(n.near_null, &to));
  return attach(&n, part);
}

PetscErrorCode nodes_hand_to_parts(Mat a, PetscInt count, const IS rows[], Mat parts[]) {
  nodes whole;
  IS all = NULL;
  PetscInt total = 0;
  PetscScalar *gathered = NULL;
  PetscCall(nodes_get(a, &whole));
  if (whole.count) {
    PetscCall(ISConcatenate(PETSC_COMM_SELF, count, rows, &all));
    PetscCall(ISGetLocalSize(all, &total));
  }
  PetscCall(PetscMalloc1((size_t)total * (size_t)whole.count + 1, &gathered));
  if (whole.count) PetscCall(gather(a, &whole, all, gathered));
  for (PetscInt i = 0, first = 0, size = 0; i < count; i++, first += size) {
    PetscCall(hand_to_part(whole, rows[i], gathered + first, total, parts[i]));
    if (whole.count) PetscCall(ISGetLocalSize(rows[i], &size));
  }
  PetscCall(PetscFree(gathered));
  PetscCall(ISDestroy(&all));
  return VecDestroy(&whole.near_null);
}
