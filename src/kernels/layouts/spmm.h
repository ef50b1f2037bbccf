/* The layout for SpMM, a sorted sliced ELL. Rows are cut into pieces, and an empty row is one piece. The
 * pieces of each window are sorted by length, and 32 that follow each other are a slice, stored side by side:
 *
 *   piece     0 1 2 3 ...
 *   depth 0   a d f g
 *   depth 1   b e . .
 *   depth 2   c . . .
 *
 * A team of lanes takes a piece, each lane a few columns of a strip of X. The team of a whole row writes Y.
 * The pieces of a longer row leave partial sums, which a second launch adds in their order. Padding is never
 * read. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_SPMM_H
#define WEFT_KERNELS_LAYOUTS_SPMM_H

#include "kernels/common/views.h"

enum {
  STRIP_COLUMNS = 32, /* the most that one launch takes */
  SPMM_THREADS = 128,
  WINDOW_PIECES = 512, /* more would pad less, but part neighbouring rows, which share X */
  TURNED_ROWS = 64,
  JOIN_THREADS = 256,
  FEW_PIECES = 24 /* a row with more is joined by a whole block */
};

typedef struct {
  int32_t row, first_partial, pieces;
} long_row;

typedef struct {
  int64_t pieces;
  const int32_t *targets; /* a piece's row, or the complement of its partial's number */
  const uint8_t *lengths;
  const int64_t *starts; /* the depths before each slice */
  const int32_t *columns;
  const void *values;
  const long_row *long_rows; /* those of few pieces, then those of many, each in any order */
  int32_t few, many;
} spmm_view;

/* The columns of one launch. Element (i, j) is at i * row_stride + j * column_stride. */
typedef struct {
  int64_t x_row_stride, x_column_stride, y_row_stride, y_column_stride;
  int columns,
      width; /* the width is rounded up to whole loads: X and the row-major partials have that many */
  bool vector_stores; /* Y can take them */
  int team_bits;      /* a team has 2^team_bits lanes */
  bool across_warps;  /* and they are in as many warps, so that a warp's lanes have neighbouring rows */
} strip_view;

typedef struct {
  const void *from;
  void *to;
  int64_t rows, stride; /* of X, and between its columns */
  int columns, width;
} turning;

/* The multiply kernels: X(name, bytes of a load or 0 for one value, loads a lane). Vector loads need an
 * aligned row-major X. */
#define SPMM_KERNELS(X) X(one_vector, 16, 1) X(two_vectors, 16, 2) X(strided, 0, 4)

/* The encoder's kernels. */
typedef struct {
  unsigned long long partials;
  unsigned long long lines; /* of a column of doubles, distinct in each depth of a slice */
  unsigned few, many;
} slice_counts;

typedef struct {
  csr_matrix csr;
  int piece_length;
  int64_t pieces;
  int64_t *row_pieces; /* each row's pieces; once summed, its first */
  int32_t *first_partials;
  slice_counts *counts;
  long_row *long_rows;
  int32_t long_count;
  int32_t *targets, *columns;
  uint8_t *lengths;
  int64_t *starts;
  index_array firsts;  /* each piece's first position in the CSR arrays */
  index_array sources; /* each slot's */
} spmm_encoding;

#endif
