/* P = (I - w B F) Q, which takes a level's vectors to the finer one. Q has the near-null vectors of each
 * aggregate, made orthonormal, and B inverts diagonal blocks. F is A with each weak neighbour of a node moved
 * into that node's own aggregate, which keeps P sparse, and leaves what A makes of the near-null vectors as
 * it is. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_PROLONGATOR_H
#define WEFT_PRECONDITIONERS_MULTIGRID_PROLONGATOR_H

#include "preconditioners/blocks.h"
#include "preconditioners/multigrid/near_null.h"

typedef struct {
  csr_matrix a;
  node_graph g;
  aggregates groups;
  near_null fine, coarse;
  block_inverse inverse; /* of doubles */
  bool transposes_inverse;
  double weight; /* 0 gives Q */
} prolongation;

#ifndef PRECISION
/* A sorted owner. Free it even if this fails. */
weft_status make_prolongator(weft_engine *engine, const prolongation *from, csr_matrix *p);
#endif

#endif
