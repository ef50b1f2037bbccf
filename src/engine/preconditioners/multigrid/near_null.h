/* The vectors that a level's matrix nearly annihilates, and so that the next level must be able to show. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_NEAR_NULL_H
#define WEFT_PRECONDITIONERS_MULTIGRID_NEAR_NULL_H

#include "preconditioners/multigrid/aggregates.h"

/* Vector c has values[row * count + c]. */
typedef struct {
  int count;
  double *values;
} near_null;

#ifndef PRECISION
/* The user's vectors, one after another in host or device memory. Without `given`, vector c is 1 at unknown c
 * of each node. `made` has its count. The values of both of these are the arena's. */
weft_status near_null_of_user(arena *scratch, const void *given, weft_type type, int64_t rows,
                              near_null *made);

/* On each aggregate the vectors are Q R, with orthonormal Q. The triangles R are the next level's vectors.
 * Where a vector depends on those before it, its row of R is zero. */
weft_status near_null_coarsened(arena *scratch, const near_null *fine, const node_graph *g,
                                const aggregates *groups, near_null *coarse);
#endif

#endif
