/* The levels of smoothed aggregation. They are worked out as CSR of doubles, and kept as Weft matrices. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_HIERARCHY_H
#define WEFT_PRECONDITIONERS_MULTIGRID_HIERARCHY_H

#include "base/arena.h"
#include "base/operator.h"
#include "preconditioners/multigrid/coarsen.h"
#include "preconditioners/smoother.h"

/* The coarsest has no P and R, and a smoother only if it has no dense inverse. */
typedef struct {
  int64_t rows, nnz;
  smoother smoother;
  weft_matrix *p, *r;                    /* from and to the next level */
  kept_pattern patterns[LEVEL_PATTERNS]; /* as far as memory allows */
} level;

typedef struct {
  weft_type type; /* of the matrices and their vectors */
  int count;
  int node_size, vectors; /* the unknowns of a node: on the finest level, and on the others */
  int64_t dense_rows;     /* the most that a level with a dense inverse may have */
  bool symmetric;
  level levels[WEFT_MAX_LEVELS];
  double *dense_inverse;
  array_store *store;
  int64_t singular_row; /* unless negative, the finest level cannot be smoothed, and there are no others */
} hierarchy;

/* The options have been checked, and `a` is real. With `may_narrow` the levels are floats where that is safe
 * for vectors of about norm 1. `old`, unless NULL, lends its P and R. Free `made` even if this fails. */
weft_status hierarchy_build(weft_engine *engine, const weft_operator *a, const weft_solver_options *options,
                            bool may_narrow, const hierarchy *old, hierarchy *made);

int64_t hierarchy_bytes(const hierarchy *self);
void hierarchy_free(hierarchy *self);

#endif
