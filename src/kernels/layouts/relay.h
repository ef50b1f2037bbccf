/* A relay finishes the rows that cross units within the one launch, which saves a small multiply its finalize
 * kernel. Each warp has one unit. Within a block, tails go through shared memory.
 *
 * A row that crosses blocks has a piece in each. A block leaves its piece at its post, and then counts itself
 * in at the post of the block where the row ends. The last to arrive adds the pieces, in the order of the
 * blocks, and writes y. So no block waits for one that may not have started, and any order of blocks gives
 * the same bits.
 *
 *   block      0              1              2
 *   rows     | 0 0 1 1      | 1 1 1 1      | 1 2 2 2      |
 *   post       .  tail  .     .  tail  .     head  .  arrivals
 *
 * A piece is stored with its bits inverted, so that zero says that it is still on its way. The last to arrive
 * leaves the posts zero again. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_RELAY_H
#define WEFT_KERNELS_LAYOUTS_RELAY_H

#include "kernels/layouts/finalize.h"

/* The row that leaves a block. Zero if there is none. */
typedef struct __attribute__((aligned(16))) {
  int32_t row, first_unit, first_block, last_block;
} relay_link;

/* A head, a tail and the arrivals. */
SHARED_FUNCTION int relay_post_bytes(int value_bytes) { return 3 * value_bytes; }

typedef struct {
  crossings_view rows;
  int32_t block_units;
  relay_link *links; /* zeroed */
} relay_planning;

#endif
