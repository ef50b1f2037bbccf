/* A program's allocator, and the blocks of device memory that it has lent. Any thread may call these. */
#ifndef WEFT_DRIVER_LENDER_H
#define WEFT_DRIVER_LENDER_H

#include <stdbool.h>
#include <weft/engine.h>

#include "driver/libcuda.h"

typedef struct lender lender;

/* It lasts until it has been released, and its blocks are back. NULL is released as nothing. */
weft_status lender_create(const weft_allocator *allocator, lender **made);
void lender_release(lender *self);

/* These two are called inside a visit to the device. A size of zero still gives a block. */
weft_status lender_lend(lender *self, int ordinal, CUstream stream, size_t bytes, void **block);

/* Does nothing, and says so, unless the block was lent. `user` is a stream whose work may still be using it,
 * or NULL if none is. */
bool lender_take_back(void *block, const CUstream *user);

#endif
