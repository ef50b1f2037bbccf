/* One step down a hierarchy: the transfers P and R, and the next matrix R A P. All are owners of doubles. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_COARSEN_H
#define WEFT_PRECONDITIONERS_MULTIGRID_COARSEN_H

#include "preconditioners/multigrid/prolongator.h"

typedef struct {
  csr_matrix p, r, ap, coarse;
} coarsening;

/* A product's pattern, for new values. Zeroed, it is not known. */
typedef struct {
  csr_matrix view; /* without values */
  array_store *store;
} kept_pattern;

enum { PATTERN_AP, PATTERN_COARSE, LEVEL_PATTERNS };

typedef struct {
  const csr_matrix *a;
  int node_size;
  bool symmetric;
  near_null vectors;
  block_inverse inverse; /* of doubles */
  double radius;         /* of that times A */
} fine_level;

/* Leaves `made` zeroed if the matrix does not coarsen. The next level's vectors are the arena's. */
weft_status coarsen(arena *scratch, const fine_level *fine, coarsening *made, near_null *vectors);

/* Release the stores even if this fails. */
weft_status keep_patterns(weft_engine *engine, const coarsening *made, kept_pattern kept[LEVEL_PATTERNS]);

/* For a coarsening that has its P and R. The patterns save time, if A still has the one that they came from.
 */
weft_status galerkin_product(weft_engine *engine, const csr_matrix *a,
                             const kept_pattern known[LEVEL_PATTERNS], coarsening *made);

/* Also after a failure. */
void coarsening_drop(weft_engine *engine, coarsening *made);

#endif
