/* Tiles, for scattered columns. A block keeps a tile's sums in shared memory and takes its entries nearly in
 * the order of their columns, so that a warp's reads of x fall in few cache lines.
 *
 * A row is dealt out to accumulators of at most rounds / 2 entries each, unless all rows are short enough for
 * one. A tile is a range of accumulators. Its entries are taken in rounds, with a barrier between them. An
 * entry belongs to the round of its share of the columns, or to the nearest one after its accumulator's
 * previous entry. So no round adds to an accumulator twice: there are no atomics, and the order within a
 * round does not change the result.
 *
 *                    columns ->
 *   accumulator 0    a . . b | . . . . | . c . .      round 0: a e
 *   accumulator 1    . e . . | . . f . | . . . g      round 1: b f      b waits a round
 *                                                     round 2: c g
 *
 * A warp's group is 64 entries of one round and one window of columns:
 *
 *   header   | round: 16 | window: 16 |
 *   index    | accumulator: 15 | column in the window: 17 |      all bits set: padding
 *
 * Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_TILES_H
#define WEFT_KERNELS_LAYOUTS_TILES_H

#include "kernels/layouts/finalize.h"

enum {
  TILE_SLOTS = 2,
  TILE_GROUP = TILE_SLOTS * WARP,
  WINDOW_BITS = 17,
  ROUND_SHIFT = 16,
  MOST_ACCUMULATORS = (1 << (32 - WINDOW_BITS)) - 1,
  TILE_SORT_THREADS = 512
};

SHARED_FUNCTION int tile_threads(int value_bytes) { return value_bytes > 8 ? 640 : 1024; }

typedef struct {
  int32_t row, accumulator, group;
} tile_start;

typedef struct {
  crossings_view rows;             /* a unit is a tile */
  const tile_start *starts;        /* of each tile, then the ends */
  const int32_t *row_accumulators; /* the first of each row, then the count twice; NULL if each has one */
  const uint32_t *headers, *indices;
  value_store values;
  int32_t rounds;
  bool finalized; /* rows cross tiles, and are left to the finalize kernel */
} tiles_view;

/* The encoder's kernels. A bucket is the entries of one tile, round and window. */
typedef struct {
  csr_matrix csr;
  int32_t tiles, rounds, windows, accumulators;
  bool sorted;
  bool whole_rows;     /* none crosses into the next tile */
  bool undivided;      /* each row has one accumulator, even an empty one */
  int64_t *row_counts; /* each row's accumulators; once summed, its first */
  int32_t *row_accumulators;
  tile_start *starts;
  unit_rows *units;
  int *largest; /* the most accumulators in a tile */
  unsigned *bucket_entries;
  int64_t *bucket_groups; /* each bucket's groups; once summed, its first */
  uint32_t *headers, *indices;
  index_array sources; /* each slot's position in the user's arrays */
} tiles_encoding;

#endif
