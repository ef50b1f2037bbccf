/* The layout for SpMM, a sorted sliced ELL. Rows that follow each other and have the same columns may form a
 * stack, which stores those once. Rows, or stacks, are dealt out to pieces, entry by entry, so that those
 * read neighbouring rows of X together. An empty row is one piece. The pieces of each window are sorted by
 * height and length, and SLICE_PIECES that follow each other are a slice, stored side by side. A slice has a
 * plane of columns, and one of values for each row of its tallest piece:
 *
 *   piece     0 1 2 3
 *   depth 0   a d f g
 *   depth 1   b e . .
 *   depth 2   c . . .
 *
 * A team of lanes takes a piece and a strip of X, each lane a few of the strip's columns. The team of a whole
 * row writes Y. The pieces of a longer row leave partial sums, which a second launch adds in their order.
 * Padding is never read.
 *
 * The slices may be given up for plain CSR of the same matrix. Teams then take first the pieces of the long
 * rows, in the order of their partials, and then a row each. The pieces are the same, and so is every sum.
 * Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_SPMM_H
#define WEFT_KERNELS_LAYOUTS_SPMM_H

#include "kernels/common/views.h"

enum {
  SPMM_THREADS = 128,
  WINDOW_PIECES = 512, /* more would pad less, but part neighbouring rows, which share X */
  SLICE_PIECES = 16,
  TALLEST_STACK = 4,
  TILE_COLUMNS = 32, /* that a block joins */
  JOIN_THREADS = 256,
  FEW_PIECES = 24 /* a row with more is joined by a whole block */
};

/* Its nth piece has the partial first_partial + n * apart. */
typedef struct {
  int32_t row, first_partial, pieces, apart;
} long_row;

typedef struct {
  int64_t pieces;
  const int32_t
      *targets; /* a piece's first row, or the complement of that row's partial; the others follow */
  const uint8_t *lengths;
  const int64_t *starts; /* of each slice's columns */
  const int32_t *columns;
  const void *values;

  /* NULL if no rows are stacked. */
  const uint8_t *heights;
  const int64_t *value_starts;

  int32_t few, many;
  const long_row *long_rows; /* those of few pieces, then those of many, each in any order */
  const int32_t *owners;     /* each partial's long row */
} spmm_view;

/* With these, the view's `columns` and `values` are plain CSR's, and its `pieces` counts partials and rows.
 */
typedef struct {
  index_array offsets;
  int32_t partials, piece_length;
} pieces_in_csr;

/* The columns of one launch. Element (i, j) is at i * row_stride + j * column_stride. The grid's y numbers
 * the strips. */
typedef struct {
  int64_t x_row_stride, x_column_stride, y_row_stride, y_column_stride;
  uint64_t x_row_bytes,
      x_load_bytes;      /* from one row to the next, and from one of a lane's loads to the next */
  uint64_t team_inverse; /* 2^63 / team, rounded up */
  int team;              /* lanes */
  int columns,
      width; /* the width is rounded up to whole loads: X and the row-major partials have that many */
  bool vector_stores; /* Y can take them */
  bool across_warps;  /* a team's lanes are in as many warps, so that a warp's lanes have neighbouring rows */
} strips_view;

/* The multiply kernels: X(name, bytes of a load or 0 for one element, loads a lane, rows of a stack, whether
 * it reads plain CSR). Vector loads need an aligned row-major X. */
#define SPMM_KERNELS(X, element_bytes)                                                                       \
  X(one_vector, 16, 1, 1, false)                                                                             \
  X(two_vectors, 16, 2, 1, false)                                                                            \
  X(strided_pair, 0, 2, 1, false)                                                                            \
  X(strided, 0, 4, 1, false)                                                                                 \
  X(stacked_vectors, 16, (element_bytes) > 4 ? 2 : 1, TALLEST_STACK, false)                                  \
  X(stacked_strided, 0, (element_bytes) > 8 ? 2 : 4, TALLEST_STACK, false)                                   \
  X(csr_vector, 16, 1, 1, true)                                                                              \
  X(csr_pair, 0, 2, 1, true)                                                                                 \
  X(csr_strided, 0, 4, 1, true)

/* The encoder's kernels. */
typedef struct {
  unsigned long long followers; /* entries in the rows of stacks, but for each stack's first */
  unsigned long long pieces, partials;
  unsigned few, many, listed_few, listed_many;
  unsigned long long lines; /* of a column of doubles, distinct in each depth of 32 pieces */
} slice_counts;

typedef struct {
  csr_matrix csr;
  int piece_length, longest_stacked;
  unsigned long long least_followers; /* with fewer, no rows are stacked */
  int64_t pieces;
  uint8_t *row_heights; /* of the stack that each row begins, or 0 */
  int64_t *row_pieces;  /* each row's pieces; once summed, its first */
  int32_t *first_partials;
  slice_counts *counts;
  long_row *long_rows;
  int32_t long_count;
  int32_t *owners, *targets, *columns;
  uint8_t *lengths;
  uint8_t *heights;
  int64_t *starts, *value_starts;
  int32_t *piece_rows; /* each piece's first */
  index_array firsts;  /* each piece's first position in the CSR arrays */
  index_array sources; /* each value's */
} spmm_encoding;

#endif
