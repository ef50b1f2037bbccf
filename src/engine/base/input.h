/* A matrix as the user's arrays hold it, in any of the four forms, and the variants that are made of it. */
#ifndef WEFT_BASE_INPUT_H
#define WEFT_BASE_INPUT_H

#include "base/csr.h"

enum { AXIS_ROW, AXIS_COLUMN, AXES };

typedef struct {
  const char *name, *type_name; /* of the user's fields, for messages */
  const void *data;
  weft_type type;
  bool compressed; /* offsets, and not an index for each entry */
} index_list;

/* Zeroed, there are no blocks. */
typedef struct {
  int size[AXES];
  bool column_major;
} block_shape;

typedef struct {
  int64_t size[AXES], nnz; /* in blocks, if it has any. Only matrix/ reads such input */
  block_shape block;
  index_list along[AXES];
  int base;
  const void *values; /* NULL for ones */
  weft_type type;
  weft_type half; /* unless zero, the 16-bit type in which the values, floats, are given */
  weft_symmetry symmetry;
} input_matrix;

/* A bit for each part of a value whose sign is to change. */
enum { FLIP_REAL = 1, FLIP_IMAGINARY = 2 };

/* The user's values, or ones if there are none. An entry's origin is its position among them, plus `count` if
 * it is a mirror image. */
typedef struct {
  const void *values;
  int64_t count;
  int parts, part_bytes;
  unsigned flips, mirror_flips;
  weft_type half;

  /* Where duplicates were summed, origin i stands for the sum of those at origins[starts[i] .. starts[i +
   * 1]). */
  index_array starts, origins;
  struct counted *owner; /* of those two */
} value_source;

/* What an encoding is laid out for: one vector, several in row- or column-major order, or many in either. */
typedef enum { OPERAND_VECTOR, OPERAND_ROWS, OPERAND_COLUMNS, OPERAND_WIDE, OPERAND_KINDS } operand_kind;

/* What a call multiplies by: op(A) with its values in `type`. */
typedef struct {
  weft_type type;
  bool transposed, conjugated;
  bool to_encode; /* only the back end's encoder will read the decoded matrix */
  operand_kind operand;
  operand_kind stand_in; /* serves if it is there, where the other cannot be made */
} matrix_variant;

#ifndef __cplusplus
input_matrix input_csr(const weft_csr *csr);
input_matrix input_csc(const weft_csc *csc);
input_matrix input_coo(const weft_coo *coo);
input_matrix input_of(const csr_matrix *a);
input_matrix input_transposed(input_matrix input);

/* Whether it can be encoded as it stands, and then a view of its arrays. */
bool input_is_csr(const input_matrix *input);
csr_matrix csr_of_input(const input_matrix *input);

/* Of one axis's array. */
index_array input_indices(const input_matrix *input, int axis);
size_t input_bytes(const input_matrix *input, int axis);

static inline bool input_has_blocks(const input_matrix *input) { return input->block.size[AXIS_ROW] != 0; }

/* Of the user's array. */
size_t source_bytes(const value_source *source);

value_source source_of(const input_matrix *input);
value_source source_for(value_source source, matrix_variant variant);
#endif

#endif
