/* Segments, the general layout. Rows are laid end to end in slots, and a warp takes a group of 32 * `slots`
 * consecutive ones, `slots` to a lane. A slot holds an index and `run` values for consecutive columns.
 *
 *   rows    a a a | b b | c | d d d d d d d d d | e e |       c is empty
 *   slots   a a a* b | b* -* d d | d d d d | d d d* e | ...   * ends a row, - is skipped
 *           lane 0     lane 1      lane 2    lane 3
 *
 * An index takes one of three forms, each with the end-of-row flag as its top bit:
 *
 *   wide    | end | column: 31 |
 *   paged   | end | page: 4 | offset: 11 |    column = the group's pages[page] + offset
 *   local   | end | column in the panel: 15 |
 *
 * A paged group that touches too many pages is spilled: its indices hold the low 15 bits of each column, and
 * a share of `spills` the rest. Shared with the host. */
#ifndef WEFT_KERNELS_SEGMENTS_H
#define WEFT_KERNELS_SEGMENTS_H

#include "kernels/finalize.h"

typedef enum { INDEX_wide, INDEX_paged, INDEX_local } index_form;

enum {
  SKIP_COLUMN = 0x7fffffff,
  SHORT_INDEX_BITS = 15,
  PAGE_BITS = 11,
  GROUP_PAGES = 16,
  SKIP_PAGE = GROUP_PAGES - 1 /* always holds SKIP_COLUMN. A spilled group has ~(its share) in every page */
};

SHARED_FUNCTION int index_bytes(index_form form) { return form == INDEX_wide ? 4 : 2; }

/* Slots a lane. The widest values take half as many, to stay in registers. */
typedef enum { GRAIN_fine = 4, GRAIN_coarse = 8 } segment_grain;
SHARED_FUNCTION int lane_slots(segment_grain grain, int value_bytes) {
  return value_bytes > 8 ? grain / 2 : grain;
}

/* The multiply kernels: X(codec, index form, grain, run). */
#define SEGMENT_KERNELS_OF(X, codec)                                                                         \
  X(codec, wide, fine, 1)                                                                                    \
  X(codec, wide, coarse, 1) X(codec, paged, fine, 1) X(codec, paged, coarse, 1) X(codec, local, coarse, 1)
#define SEGMENT_KERNELS(X)                                                                                   \
  SEGMENT_KERNELS_OF(X, constant)                                                                            \
  SEGMENT_KERNELS_OF(X, dictionary) SEGMENT_KERNELS_OF(X, integer) SEGMENT_KERNELS_OF(X, halved)             \
      SEGMENT_KERNELS_OF(X, plain) X(plain, paged, fine, 2) X(plain, paged, fine, 3)

enum { SEGMENT_THREADS = 1024, LONGEST_RUN = 3 };

/* With local indices, the matrix is cut into panels of `panel_width` columns and row r of panel p is stored
 * as row p * rows + r. No group lies in two panels. */
typedef struct {
  crossings_view rows; /* a unit is a group */
  const void *indices, *spills;
  const int32_t *pages;
  value_store values;
  const int32_t *panel_groups; /* the first group of each panel, then the count */
  int32_t panels, panel_width, cols;
  int32_t most_rows;    /* that end in one group: a warp has this many scalars of shared memory */
  int32_t block_groups; /* consecutive groups that a block takes */
  int32_t prefetch;     /* how many groups ahead to fetch into the L2 cache; 0 for none */
  bool relay;           /* crossing rows are finished in this launch; a warp then takes one group */
} segments_view;

/* The encoder's kernels. Rows are placed a chunk at a time, and each chunk starts a new group. */
enum { CHUNK_ROWS = 8192 };

typedef struct {
  unsigned crossing_rows, spilled_groups;
  int most_rows;
} segment_counts;

typedef struct {
  csr_view csr;
  int64_t panel_rows, panel_chunks, chunks, groups;
  int slots, run, panel_width;
  index_form form;
  bool keep_whole;       /* a row that would cross into the next group starts there instead */
  index_array starts;    /* each row's first slot in its chunk */
  int64_t *chunk_groups; /* each chunk's groups; once summed, its first group */
  index_array sources;   /* each slot's position in the user's arrays */
  uint8_t *ends;         /* for each lane of each group, the slots that end a row */
  segment_counts *counts;
  unit_rows *units;
  int32_t *panel_groups, *pages;
  void *indices, *spills;
} segments_encoding;

/* Lists the rows that are not empty. */
typedef struct {
  csr_view csr;
  int64_t *counts; /* of each 32 rows; once summed, before them */
  int32_t *list;
  index_array offsets;
} row_listing;

/* Finds the offsets of the panels' rows in entries that are sorted by panel. */
typedef struct {
  csr_view whole, cut;
  int panel_width;
} panel_cutting;

#endif
