/* Device memory. A size of zero still gives a block, and `*block` is NULL after a failure. Whatever frees a
 * block here takes one of a lender's too. */
#ifndef WEFT_DRIVER_MEMORY_H
#define WEFT_DRIVER_MEMORY_H

#include "driver/device.h"

/* These two enter the device by themselves. Freeing first waits as device_wait() does; NULL does nothing. */
weft_status device_allocate(const device *gpu, size_t bytes, void **block);
void device_free(const device *gpu, void *block);
void device_free_all(const device *gpu, void *const *blocks, int count);

/* The same, inside a visit, and quicker for a small block. Until the stream has caught up, only it may use
 * that. */
weft_status device_allocate_on(const device *gpu, CUstream stream, size_t bytes, void **block);

/* Memory that is allocated and freed in a stream's order, inside a visit. Once the stream has caught up with
 * the frees, device_trim() hands the memory back to the driver. */
weft_status device_borrow(const device *gpu, CUstream stream, size_t bytes, void **block);
void device_return(const device *gpu, CUstream stream, void *block);
void device_trim(const device *gpu);

/* Returns borrowed blocks that no work uses any more, and trims. It enters the device, waits for none of the
 * program's streams, and skips NULL. */
void device_return_idle(const device *gpu, void *const *blocks, int count);

#endif
