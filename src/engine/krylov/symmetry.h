/* Whether an operator is Hermitian, from (A u).w and u.(A w) for two vectors that follow no pattern. */
#ifndef WEFT_KRYLOV_SYMMETRY_H
#define WEFT_KRYLOV_SYMMETRY_H

#include "krylov/solver.h"

/* Uses up the workspace's vectors, but for x and the best x. The solver's diagonal preconditioner, if it has
 * one, scales u and w, so that large rows do not hide the others. */
weft_status probe_symmetry(solving *s, const weft_operator *a, bool *symmetric);

#endif
