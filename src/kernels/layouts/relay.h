/* A relay finishes a row that lies in several blocks, within the one launch. Each block leaves its piece at
 * its post, and then counts itself in at the post of the row's last block. The last to arrive adds the
 * pieces, in the order of the blocks, and writes y. So no block waits for one that may not have started, and
 * any order of blocks gives the same bits.
 *
 * A piece is stored with its bits inverted, so that zero says that it is still on its way. The last to arrive
 * leaves the posts zero again. Shared with the host. */
#ifndef WEFT_KERNELS_LAYOUTS_RELAY_H
#define WEFT_KERNELS_LAYOUTS_RELAY_H

#include "kernels/common/views.h"

/* A piece and the arrivals. */
SHARED_FUNCTION int relay_post_bytes(int value_bytes) { return 2 * value_bytes; }

#endif
