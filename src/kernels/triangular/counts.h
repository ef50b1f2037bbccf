/* The roll of a solve's blocks. Shared with the host. */
#ifndef WEFT_KERNELS_TRIANGULAR_COUNTS_H
#define WEFT_KERNELS_TRIANGULAR_COUNTS_H

/* A block empties its own chunk's mailboxes, and reads no mail until all earlier ones have signed the roll to
 * say so. That has the tickets' counter, a count of the blocks that are done with it, and a bit a ticket. */
enum { ROLL_TICKETS, ROLL_PASSED, ROLL_BITS };

#endif
