/* Slices, a sliced ELL. A row is dealt out to 1, 2, 4 ... 32 lanes, so that none has more than a few entries.
 * Within a window, rows are sorted by length, and a warp takes a slice of them, which have as many lanes
 * each.
 *
 *   lane     0  1  2  3        a has 5 entries, b has 3, and each has 2 lanes
 *   slot 0   a0 a1 b0 b1
 *   slot 1   a2 a3 b2 .        . is padding, which adds nothing
 *   slot 2   a4 .  .  .
 *
 *   mark     | row in the window: 10 | 1 + the lane's entries: 6 |      0: the lane has no row
 *
 * A lane's columns are a list of codes, of 1, 2 or 4 bytes as the slice needs:
 *
 *   column k = column k - 1 + bias + code k       column -1 = base, plus the row in the window if `anchored`
 *
 * A row whose lists would begin as those of the row before it do shares them: unanchored, as the unknowns of
 * a node do, and anchored, as the rows of a stencil or a band do. Each slot has a code for each list, in
 * whole words.
 *
 * A row that is too long for a warp is cut into a slice for each of 2, 4 ... warps of one block, or into
 * whole blocks, which a relay joins. Those slices come first. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_SLICES_H
#define WEFT_KERNELS_LAYOUTS_SLICES_H

#include "kernels/layouts/values.h"

enum {
  LENGTH_BITS = 6,
  WIDEST_SLICE = (1 << LENGTH_BITS) - 2,
  TALLEST_WINDOW = 1 << (16 - LENGTH_BITS),
  SECTOR_WORDS = 8,
  SLICE_THREADS = 256
};

/* A lane has a batch of entries in flight, or about half as many of the widest. The narrow kernel fits more
 * warps on a multiprocessor, and alone can use a texture. */
enum { NARROW_BATCH = 4, WIDE_BATCH = 12 };

/* A long row's lanes share no list, and its marks all have row 0, so it has no use for two of the fields. */
typedef struct __attribute__((aligned(32))) {
  uint32_t first_slot;   /* of all slices' slots, which have a value for each lane */
  uint32_t first_sector; /* of its codes */
  union {
    uint32_t list_ends; /* a bit for each lane whose list the next row does not share */
    uint32_t pieces;    /* of a long row */
  };
  uint8_t spread; /* a row's lanes in the block, less one */
  uint8_t width, code_bytes, slot_bytes;
  uint32_t base, bias;
  int32_t first_row; /* of the window, or the long row */
  union {
    uint32_t anchored;
    uint32_t piece; /* of a long row */
  };
} slice;

typedef struct {
  const slice *slices;
  const uint16_t *marks;
  const uint32_t *codes;
  value_store values;
  uint32_t last_column, count;
  uint32_t block_slices;
} slices_view;

/* The encoder's kernels. Long rows of kind k have 2 << k warps, and those of the last kind whole blocks. */
enum { LONG_KINDS = 3 };

typedef struct {
  int64_t short_slices;
  unsigned long long long_slices[LONG_KINDS];
} slice_counts;

typedef struct {
  csr_matrix csr;
  int window_rows, width, long_width, warp_bits; /* a block has 2 to so many warps */
  int strands; /* the short rows are cut into so many ranges, which successive blocks take in turn */

  int64_t *window_slices; /* of each window; once summed, before it. The slice_counts follow. */
  uint32_t *seats;        /* of each row */
  int32_t first_long[LONG_KINDS], first_short, count;
  slice *slices;
  uint16_t *marks;
  int64_t *sizes; /* | slots: 32 | sectors of codes: 32 | of each slice; once summed, before it */
  uint32_t *codes;
  values_view values;
} slices_encoding;

#endif
