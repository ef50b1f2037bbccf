/* Bundles, the layout for several columns. Rows are cut into pieces, and an empty row is one piece. The
 * pieces of each window are sorted by length, and 32 that follow each other are a bundle, stored a step at a
 * time:
 *
 *   piece     0 1 2 3 ...
 *   step 0    a d f g        A team of lanes takes a piece, each lane a few columns of X. The team of a whole
 *   step 1    b e . .        row writes Y. The pieces of a longer row leave partial sums, which a second
 * launch step 2    c . . .        adds in their order.
 *
 * Padding is never read. Shared with the host. */
#ifndef WEFT_KERNELS_BUNDLES_H
#define WEFT_KERNELS_BUNDLES_H

#include "kernels/views.h"

enum {
  PASS_COLUMNS = 32, /* the most that one launch takes */
  BUNDLE_THREADS = 128,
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
  const int64_t *starts; /* the steps before each bundle */
  const int32_t *columns;
  const void *values;
  const long_row *long_rows; /* those of few pieces, then those of many, each in any order */
  int32_t few, many;
} bundles_view;

/* The columns of one launch. Element (i, j) is at i * row_step + j * column_step. */
typedef struct {
  int64_t x_row_step, x_column_step, y_row_step, y_column_step;
  int columns,
      width;         /* the width is rounded up to whole loads: X and the row-major partials have that many */
  bool wide_stores;  /* Y can take them */
  int team_bits;     /* a team has 2^team_bits lanes */
  bool across_warps; /* and they are in as many warps, so that a warp's lanes have neighbouring rows */
} pass_view;

typedef struct {
  const void *from;
  void *to;
  int64_t rows, step; /* of X, and between its columns */
  int columns, width;
} turning;

/* The multiply kernels: X(name, bytes of a load or 0 for one value, loads a lane). Wide loads need an aligned
 * row-major X. */
#define BUNDLE_KERNELS(X) X(narrow, 16, 1) X(wide, 16, 2) X(strided, 0, 4)

/* The encoder's kernels. */
typedef struct {
  unsigned long long partials;
  unsigned long long lines; /* of a column of doubles, distinct in each step of a bundle */
  unsigned few, many;
} bundle_counts;

typedef struct {
  csr_view csr;
  int piece_length;
  int64_t pieces;
  int64_t *row_pieces; /* each row's pieces; once summed, its first */
  int32_t *first_partials;
  bundle_counts *counts;
  long_row *long_rows;
  int32_t long_count;
  int32_t *targets, *columns;
  uint8_t *lengths;
  int64_t *starts;
  index_array firsts;  /* each piece's first position in the CSR arrays */
  index_array sources; /* each slot's */
} bundles_encoding;

#endif
