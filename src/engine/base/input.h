/* A matrix as the user's arrays hold it, in any of the three forms, and the variants that are made of it. */
#ifndef WEFT_BASE_INPUT_H
#define WEFT_BASE_INPUT_H

#include <weft/matrix.h>

#include "base/precision.h"

enum { AXIS_ROW, AXIS_COLUMN, AXES };

typedef struct {
  const char *name, *type_name; /* of the user's fields, for messages */
  const void *data;
  weft_type type;
  bool compressed; /* offsets, and not an index for each entry */
} index_list;

typedef struct {
  int64_t size[AXES], nnz;
  index_list along[AXES];
  int base;
  const void *values; /* NULL for ones */
  weft_type type;
  weft_symmetry symmetry;
} input_matrix;

input_matrix input_csr(const weft_csr *csr);

/* Whether it can be encoded as it stands, and then its arrays. */
bool input_is_csr(const input_matrix *input);
weft_csr csr_of_input(const input_matrix *input);

/* Of one axis's array. */
size_t input_bytes(const input_matrix *input, int axis);

/* A bit for each part of a value whose sign is to change. */
enum { FLIP_REAL = 1, FLIP_IMAGINARY = 2 };

/* What turns a value into its mirror image's. */
unsigned mirror_flips(weft_symmetry symmetry);

/* What a call multiplies by: op(A) with its values in `type`, laid out for one column or for several. */
typedef struct {
  weft_type type;
  bool transposed, conjugated, spmm;
  bool column_major; /* only if several */
} matrix_variant;

#endif
