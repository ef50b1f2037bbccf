/* Segments, the general layout. Rows are laid end to end in slots, and a warp takes a group of 32 * `slots`
 * consecutive ones, `slots` to a lane. A slot holds an index and `run` values for consecutive columns.
 *
 *   slots   a a a* b | b* c* d d | d d d d | d d* . . |     * ends a row; c is empty; . is padding
 *           lane 0     lane 1      lane 2    lane 3
 *
 * Padding follows a group's last row, and an empty row takes one slot. Both read some valid entry of x, and
 * what they sum is dropped, so the kernel tests no slot. Each lane has its marks:
 *
 *   marks   | rows that end in the lanes below: 8 | slots that end a row: 8 |
 *
 * An index takes one of three forms:
 *
 *   full    | low half of the column: 16 |     each higher byte that any column needs is in an array of
 * `highs` paged   | offset: 12 | page: 4 |       column = the group's pages[page] * PAGE_COLUMNS + offset
 *   local   | column in the panel: 16 |
 *
 * A paged group that touches too many pages is spilled: its indices are full ones, with share s of the
 * `highs`. Its first two pages hold the halves of s, and its last one SPILLED.
 *
 * Where rows are long and indices local, a group that lies within one row is spread: its slots are reordered
 * so that the lanes which read shared memory together mostly read different banks. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_SEGMENTS_H
#define WEFT_KERNELS_LAYOUTS_SEGMENTS_H

#include "kernels/csr/survey.h"
#include "kernels/layouts/finalize.h"

typedef enum { INDEX_full, INDEX_paged, INDEX_local } index_form;

enum {
  RANK_SHIFT = 8,
  PAGE_BITS = 4,
  GROUP_PAGES = 1 << PAGE_BITS,
  PAGE_COLUMNS = 1 << (16 - PAGE_BITS),
  SPILLED = UINT16_MAX, /* so a group with a column in this page or past it is spilled too */
  WIDEST_PANEL = 1 << 16,
  HIGH_BYTES = 2
};

/* Slots a lane. The widest values take half as many, to stay in registers. */
typedef enum { GRAIN_fine = 4, GRAIN_coarse = 8 } segment_grain;
SHARED_FUNCTION int lane_slots(segment_grain grain, int value_bytes) {
  return (int)grain / (value_bytes > 8 ? 2 : 1);
}

/* The multiply kernels: X(codec, index form, grain, run). */
#define SEGMENT_KERNELS_OF(X, codec)                                                                         \
  X(codec, full, fine, 1)                                                                                    \
  X(codec, full, coarse, 1) X(codec, paged, fine, 1) X(codec, paged, coarse, 1) X(codec, local, coarse, 1)
#define SEGMENT_KERNELS(X)                                                                                   \
  SEGMENT_KERNELS_OF(X, constant)                                                                            \
  SEGMENT_KERNELS_OF(X, dictionary)                                                                          \
  SEGMENT_KERNELS_OF(X, integer)                                                                             \
  SEGMENT_KERNELS_OF(X, halved) SEGMENT_KERNELS_OF(X, plain) X(plain, paged, fine, 2) X(plain, paged, fine, 3)

enum { SEGMENT_THREADS = 1024 };

/* With local indices, the matrix is cut into panels of `panel_width` columns and row r of panel p is stored
 * as row p * rows + r. No group lies in two panels. */
typedef struct {
  crossings_view rows; /* a unit is a group */
  const void *indices, *highs[HIGH_BYTES];
  const uint16_t *pages;
  const uint16_t *marks;
  const uint8_t *empties; /* NULL, or for each lane, bit j: row lane + 32 j of its group is empty */
  value_store values;
  const int32_t *panel_groups; /* the first group of each panel, then the count */
  int32_t panels, panel_width, cols;
  int32_t most_rows;    /* that end in one group: a warp has this many scalars of shared memory */
  int32_t block_groups; /* consecutive groups that a block takes */
  bool finalized;       /* crossing rows are left to the finalize kernel */
} segments_view;

/* What decoding needs beside a segments_view. */
typedef struct {
  index_form form;
  int slots, run;
  int32_t panel_rows;
  const uint16_t *used_slots;
  const uint8_t *moves; /* NULL, or the slot of its group that each has gone to */
} segments_shape;

typedef struct {
  segments_view view;
  segments_shape shape;
} stored_segments;

/* The encoder's kernels. Rows are placed a chunk at a time, and each chunk starts a new group. */
enum { CHUNK_ROWS = 8192 };

typedef struct {
  unsigned crossing_rows, empty_rows, spilled_groups;
  int most_rows;
} segment_counts;

typedef struct {
  csr_matrix csr;
  int64_t panel_rows, panel_chunks, chunks, groups;
  int slots, run, panel_width;
  index_form form;
  bool whole_rows;       /* no row that fits in a group crosses into the next */
  index_array starts;    /* each row's first slot in its chunk */
  int64_t *chunk_groups; /* each chunk's groups; once summed, its first group */
  index_array sources;   /* each slot's position in the user's arrays */
  uint16_t *marks;
  uint8_t *empties;
  segment_counts *counts;
  unit_rows *units;
  uint16_t *used_slots; /* of each group, before its padding: only decoding needs them */
  uint8_t *moves;
  int32_t *panel_groups;
  uint16_t *pages;
  void *indices, *highs[HIGH_BYTES];
} segments_encoding;

/* Lists the rows that are not empty. */
typedef struct {
  csr_matrix csr;
  int64_t *counts; /* of each 32 rows; once summed, before them */
  int32_t *list;
  index_array offsets;
} row_listing;

/* Finds the offsets of the panels' rows in entries that are sorted by panel. */
typedef struct {
  csr_matrix whole, cut;
  int panel_width;
} panel_cutting;

#endif
