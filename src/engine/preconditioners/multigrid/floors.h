/* Where a system is singular, a coarse level has pivots that are only what rounding left of the finest
 * level's entries. A floor is how large that can be, for one unknown. */
#ifndef WEFT_PRECONDITIONERS_MULTIGRID_FLOORS_H
#define WEFT_PRECONDITIONERS_MULTIGRID_FLOORS_H

#include "base/arena.h"

/* The least and the largest size of the diagonal's entries that are not zero. */
typedef struct {
  double least, largest;
} diagonal_range;

/* Of a sorted owner of doubles, whose values had `epsilon` as their precision. Both arrays are the arena's.
 */
weft_status floors_of_finest(arena *scratch, const csr_matrix *a, double epsilon, double **floors,
                             diagonal_range *range);
weft_status floors_restricted(arena *scratch, const csr_matrix *r, const double *fine, double **coarse);

#endif
