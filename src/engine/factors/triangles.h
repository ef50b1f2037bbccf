/* Passes over a triangle's rows. */
#ifndef WEFT_FACTORS_TRIANGLES_H
#define WEFT_FACTORS_TRIANGLES_H

#include "base/triangular.h"

/* Fills in its splits. */
weft_status triangle_split(weft_engine *engine, const triangle *t);

/* Points its inverses at temporaries, and waits. `row` gets the first that has no inverse, or -1. */
weft_status triangle_invert_diagonal(arena *scratch, triangle *t, int64_t *row);

/* Makes an owner of it, with one entry on the diagonal of each row. Free it even if this fails. */
weft_status triangle_extract(arena *scratch, const triangle *t, csr_matrix *made);

#endif
