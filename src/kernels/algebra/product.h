/* C = A B, in three stages: count each row's entries, list their columns, and add up their values. Shared
 * with the host.
 *
 *   row of C   pattern                                   values
 *   short      a thread merges the rows of B             in the same merge
 *   others     a group of lanes hashes clusters of       a group takes a window of the row in shared memory;
 *              columns; past the largest table, a        past a limit, the terms are listed and sorted, in
 *              block has a bitmap                        batches
 *
 * Counting tries the tiers in turn, and each defers to the next the rows that it cannot hold. */
#ifndef WEFT_KERNELS_ALGEBRA_PRODUCT_H
#define WEFT_KERNELS_ALGEBRA_PRODUCT_H

#include "base/algebra.h"
#include "kernels/common/views.h"

enum { TIER_SHORT, TIER_TABLE, TIER_BITMAP = TIER_TABLE + 3, TIERS };

/* A short row has at most so many entries in A, and so many terms. */
enum { SHORT_ENTRIES = 9, SHORT_TERMS = 256 };

/* A row is long if it has more windows in C, or if a group would go through more entries of A for it. */
enum { LONG_WINDOWS = 32, LONG_ENTRIES = 4096 };

/* With several unknowns a node, rows of A come in bundles that have the same columns, as then have those of
 * C. A group takes a whole bundle, and finds each term's place once. If B has bundles too, and A's columns
 * come in runs that name whole ones, a run's terms share that place. Only real products have the kernels. */
enum { MOST_BUNDLED = 3, COMPARING_LANES = 8 };

enum { PRODUCT_THREADS = 128, BITMAP_THREADS = 512 };

/* Zeroed to begin with. */
typedef struct {
  unsigned long long entries, least_entries;
  unsigned long long deferred[TIERS], long_rows;
  unsigned long long outside;         /* the complement of the first row with a term that has no place */
  bool unbundled[MOST_BUNDLED + 1];   /* the rows do not come in bundles of that size */
  bool broken_runs[MOST_BUNDLED + 1]; /* nor the columns in such runs */
} product_tally;

typedef struct __attribute__((aligned(8))) {
  int32_t start, count;
} term_span;

typedef struct {
  csr_matrix a, b, c;
  bool is_new; /* C's pattern is this product's own */
  int bundle;  /* its rows */
  int run;     /* its entries of A */
  product_tally *tally;
  int64_t *lengths;
  uint8_t *tiers;

  column_cluster *clusters; /* of B */
  term_span *spans;         /* of each row's clusters */
  int rows_a_warp;          /* as they are packed */

  int tier;
  bool every_row; /* whatever `tiers` holds */
  int group_bits; /* a row has 1 << group_bits lanes */
  int table_bits;
  unsigned spread;       /* a cluster's slot is the top bits of its index times this */
  bool is_in_order;      /* as there is a slot for each */
  column_cluster *saved; /* unless NULL, half a table for each row, in which counting leaves its clusters */
  uint8_t *saved_counts;
  uint32_t *bitmaps; /* a block's has bitmap_words(), all zero between rows. NULL: it is in shared memory */
  int64_t most_entries;

  int staged;       /* short rows' entries that a warp writes out together */
  int window;       /* its places */
  int sharing_bits; /* 1 << sharing_bits groups take a row's windows in turn, */
  int narrowest;    /* which are made as narrow as this so that each has one */
} product_plan;

/* A bit for each column, and then a mark for each word of those. */
SHARED_FUNCTION int64_t bitmap_marks(int64_t cols) {
  return divide_up(cols, (int64_t)WARP * CLUSTER_COLUMNS);
}
SHARED_FUNCTION int64_t bitmap_words(int64_t cols) { return bitmap_marks(cols) * (WARP + 1); }

/* A place is skipped now and then, so that rows of one length begin in different banks. */
SHARED_FUNCTION int staged_place(int entry) { return entry + entry / WARP; }

/* A warp's windows have up to so many places in all. */
enum { WARP_PLACES = 512 };

/* Entries of A, or runs of them. */
SHARED_FUNCTION int staged_a_lane(int run) { return run > 1 ? 1 : 2; }
SHARED_FUNCTION int staged_bytes(int value_bytes, int run) {
  return (run * value_bytes + (run > 1 ? 16 : 8) + 15) / 16 * 16;
}

/* A group's shared memory has the staged entries, and a column and the bundle's values for each place in its
 * window. The rest moves the next group to other banks. */
SHARED_FUNCTION int window_bytes(int window, int group_bits, int value_bytes, int run) {
  return (staged_a_lane(run) << group_bits) * staged_bytes(value_bytes, run) + window * (value_bytes + 4) +
         16;
}

/* A batch of the long rows' terms, which are numbered in the order in which they are added. */
typedef struct {
  product_plan plan;
  int64_t *first_terms; /* of each entry of A */
  int32_t *entry_rows;
  int64_t first;
  int32_t count, *rows, *columns, *order;
  void *values;
} term_list;

/* A view is canonical if both are zero. */
typedef struct {
  unsigned long long faults, stalls;
} inspection_counts;

typedef struct {
  csr_matrix csr;
  inspection_counts *counts;
} inspection;

#endif
