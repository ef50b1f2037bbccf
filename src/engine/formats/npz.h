/* SciPy's save_npz: a zip archive with a .npy for each of a sparse matrix's arrays, in any order. */
#ifndef WEFT_FORMATS_NPZ_H
#define WEFT_FORMATS_NPZ_H

#include "formats/npy.h"

typedef enum {
  NPZ_FORMAT,
  NPZ_SHAPE,
  NPZ_DATA,
  NPZ_INDICES,
  NPZ_INDPTR,
  NPZ_ROW,
  NPZ_COL,
  NPZ_COORDS,
  NPZ_OFFSETS,
  NPZ_PARTS
} npz_part;

/* Zeroed at first. */
typedef struct {
  npy_array parts[NPZ_PARTS];
} npz;

/* NPZ_PARTS if a member of this name is none. */
npz_part npz_part_named(const char *member);

weft_status npz_read_part(npz *z, npz_part part, stream *s, const read_request *request);

/* Uses the parts up, but they are still to be freed. */
weft_status npz_become_entries(npz *z, const read_request *request, coo *entries);

/* Leaves it zeroed. */
void npz_free(npz *z);

#endif
