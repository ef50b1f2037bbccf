/* Diagonals. Up to 32 diagonals are named once by their offsets, column - row, and each row has a mask of
 * those it has an entry on. No index is stored.
 *
 *   offset   -2  0  1      mask    A diagonal's values are one of:
 *   row 0     .  a  b      011       stored    an array with a value a row
 *   row 1     .  c  d      011       mirrored  the stored diagonal at -offset, read `offset` rows away
 *   row 2     e  f  .      110       constant  one value, among the kernel's parameters
 *
 * Entries that fit none are kept as segments, and added afterwards. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_DIAGONALS_H
#define WEFT_KERNELS_LAYOUTS_DIAGONALS_H

#include "kernels/common/views.h"

/* Constant diagonals are read a batch at a time, and the last batch may run past the last of them. */
enum {
  MOST_DIAGONALS = 32,
  CONSTANT_BATCH = 4,
  DIAGONAL_PLACES = MOST_DIAGONALS + CONSTANT_BATCH - 1,
  DIAGONAL_THREADS = 512
};

/* Diagonals are in this order: stored ones, each followed by its mirror, then constants in triples, then
 * other constants. A lane takes rows that are `stride` apart, and so are a triple's offsets, so that its
 * three diagonals share their reads of x. In the same way a mirror often reads what the lane has just loaded.
 */
typedef struct {
  int32_t stored_end, triples_end, count;
  int32_t arrays; /* the diagonals before `stored_end` that are not mirrors */
  int32_t stride;
  int32_t offset[DIAGONAL_PLACES];
  int32_t shift[MOST_DIAGONALS]; /* a row's value is at start + row + shift; only a mirror has a shift */
  int64_t start[MOST_DIAGONALS];
  value_bits constant[DIAGONAL_PLACES];
} diagonal_set;

SHARED_FUNCTION int mask_bytes(int diagonals) { return diagonals <= 8 ? 1 : diagonals <= 16 ? 2 : 4; }

SHARED_FUNCTION int lane_rows(int value_bytes) { return value_bytes > 8 ? 2 : 4; }

/* Stored arrays start on whole cache lines. */
SHARED_FUNCTION int64_t array_length(int64_t rows) { return divide_up(rows, 128) * 128; }

typedef struct {
  const void *masks;
  value_store values;
  int32_t rows, cols, mask_bytes;
  diagonal_set set;
} diagonals_view;

/* The encoder's kernels. A row with more entries than `taken` has bits goes to the remainder whole. */
enum { LONGEST_DIAGONAL_ROW = 64 };

typedef struct {
  csr_matrix csr;
  diagonal_set set;
  bool mirrors; /* the second pass, which checks mirrored diagonals against the stored ones */
  void *masks;
  index_array sources; /* each stored value's position in the user's arrays */
  uint64_t *taken;     /* for each row, the entries that are on a diagonal */
  int64_t *leftovers;  /* each row's other entries; once summed, the remainder's offsets */
  index_array order;   /* of the remainder */
} diagonals_encoding;

/* A few rows, from which the host proposes the diagonals. */
enum { SAMPLED_ROWS = 256, SAMPLED_ENTRIES = 40 };

typedef struct {
  value_bits value;
  int32_t offset;
  bool present, has_mirror;
} sampled_entry;

typedef struct {
  csr_matrix csr;
  int rows;
  sampled_entry *entries;
} row_sampling;

#endif
