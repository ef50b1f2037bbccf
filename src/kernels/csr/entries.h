/* Lists of entries: what COO, CSC, a triangle and a decoded layout all become on their way to CSR. Shared
 * with the host. */
#ifndef WEFT_KERNELS_CSR_ENTRIES_H
#define WEFT_KERNELS_CSR_ENTRIES_H

#include "kernels/common/views.h"

/* A place that holds no entry has the indices (rows, cols), and so sorts last. */
typedef struct {
  int64_t length;
  int32_t size[2], *index[2]; /* of rows, then of columns */
  int32_t *ties;              /* NULL, or what orders duplicates, if their places do not */
  value_source values;        /* a place's value has the place as its origin */
  index_array origins;        /* of a decoded updatable matrix's entries, in the user's values */
} entry_list;

/* Zeroed to begin with. A position is held as the complement of the first such. */
typedef struct {
  unsigned long long bad_index[2];
  unsigned long long on_side[2]; /* above the diagonal, and below it */
  unsigned long long on_diagonal;
  unsigned unsorted;
} listing_counts;

/* Lists the user's entries, and after them their mirror images if the list has room. */
enum { LISTED_EACH = 8 };

typedef struct {
  index_array input[2];
  bool compressed[2];
  entry_list list;
  listing_counts *counts;
} entry_listing;

/* Writes the list's entries, taken in `order` if there is one, as CSR. */
typedef struct {
  entry_list list;
  index_array order, offsets; /* the second are the CSR's, if they are known */
  int row_axis;
  csr_matrix csr;
} entry_gathering;

enum { GATHERED_EACH = 4 };

/* Finds the place of each entry's mirror image, in a list that is sorted as CSR is. */
typedef struct {
  entry_list list;
  index_array offsets, order;
  unsigned *fails; /* zeroed to begin with: an entry has no mirror, or a duplicate */
} entry_mirroring;

typedef struct {
  index_array from, to;
  int64_t count;
} index_conversion;

/* Adds the duplicates of sorted CSR. */
typedef struct {
  csr_matrix from, to;
  index_array starts; /* if there are any, of each sum's terms */
  int64_t *firsts; /* 1 for the first of each run of duplicates; once summed, the merged entries before it */
} entry_merging;

/* The values of an updatable layout, and each one's origin. A block takes the same stretch of each plane, as
 * those values lie near each other in the user's array. */
enum { REFRESHED_EACH = 4, BLOCK_REFRESHES = REFRESHED_EACH * ENCODER_THREADS };

typedef struct {
  index_array origins;
  void *stored;
  int64_t length;
  int planes, parts, part_bytes;
} update_map;

typedef struct {
  update_map map;
  value_source values;
  int64_t plane_length;
  int stretch_bits;
} value_refresh;

#endif
