/* The pattern of an incomplete factorisation. */
#ifndef WEFT_FACTORS_FILL_H
#define WEFT_FACTORS_FILL_H

#include <weft/triangular.h>

#include "base/arena.h"

/* Makes an owner of the pattern of L + U: sorted, with a diagonal and no duplicates. Its values mean nothing.
 * Row and column i of the owner `a` go to positions[i], unless that is NULL. Free it even if this fails. */
weft_status fill_pattern(arena *scratch, const csr_matrix *a, const int32_t *positions,
                         const weft_incomplete_options *options, csr_matrix *pattern);

#endif
