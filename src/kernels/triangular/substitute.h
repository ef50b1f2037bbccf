/* A triangle as a GPU solves with it. Shared with the host.
 *
 * Consecutive rows form a chunk, whose part of x one block keeps in shared memory. A chain of rows that wait
 * for each other therefore passes through the L2 cache at most once a chunk, as mail. Blocks take chunks by
 * ticket, in the order of substitution, so that what they wait for has started.
 *
 * A chunk's rows are sorted by level, and each gets a lane for every `slots` entries. 32 lanes are a slice:
 *
 *   | values, negated: slots x 32 | inverses of the diagonal: 32, or none | jobs: 32 | columns: slots x 32 |
 *
 * The warps take the slices in turn, and fetch them and their mail ahead of time. The block counts the lanes
 * that are done, and a lane's turn comes when that count is its `need`: the first lane of its level.
 *
 * A row lies within one slice, or else is long: it then has whole slices, which take a turn each. Slices are
 * filled afresh for each bundle of rows, so that bundles can be laid out side by side. */
#ifndef WEFT_KERNELS_TRIANGULAR_SUBSTITUTE_H
#define WEFT_KERNELS_TRIANGULAR_SUBSTITUTE_H

#include "base/triangular.h"
#include "kernels/common/views.h"
#include "kernels/triangular/counts.h"

enum { BUNDLE_ROWS = 128, MOST_CHUNK_ROWS = 1 << 15, FEW_SLOTS = 4 };

/* What a thread's registers hold. */
SHARED_FUNCTION int most_slots(int value_bytes) { return value_bytes > 8 ? FEW_SLOTS : 2 * FEW_SLOTS; }
SHARED_FUNCTION int most_threads(int slots) { return slots > FEW_SLOTS ? 768 : 1024; }

typedef struct __attribute__((aligned(8))) {
  uint32_t need;
  uint16_t position; /* of its row, within the chunk */
  uint16_t flags;
} lane_job;

/* The lane begins a sum; ends one, and adds it to x; ends the row's last. */
enum { BEGINS_SUM = 1, ENDS_SUM = 2, ENDS_ROW = 4 };

typedef struct {
  char *data;
  int64_t *bundle_starts; /* in slices. Chunks are in the order of their rows */
  int32_t rows, chunk_rows, chunks;
  int slots, slice_bytes;
  int inverses_at, jobs_at, columns_at; /* within a slice */
  bool upper, unit_diagonal;
  int32_t *positions; /* of each row in the sorted order. Columns, x and the mail all go by position */
  const int32_t *sources, *places;
} sliced_triangle;

typedef struct {
  sliced_triangle t;
  const void *b;
  void *x;
  dense_strides b_strides, x_strides;
  int columns;
  unsigned *roll; /* found zero, and left so */
  void *mail;     /* for each column, an element a row */
} substitution;

/* Which `slots` of which row's entries a lane has. */
typedef struct {
  int32_t row, index;
} row_piece;

typedef struct {
  sliced_triangle to;
  triangle from;
  int64_t slices;
  const row_piece *pieces;
} triangle_loading;

#endif
