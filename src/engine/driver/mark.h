/* Where an engine's work ends.
 *
 * A program may destroy a stream as soon as it has no more work for it, the driver cannot be asked whether a
 * handle is still good, and one thread cannot name another's default stream. So an event follows every call,
 * and whatever must come after the call waits for that event, never for a stream or for the whole device. */
#ifndef WEFT_DRIVER_MARK_H
#define WEFT_DRIVER_MARK_H

#include <stdatomic.h>

#include "driver/device.h"

typedef struct work_mark {
  CUevent event;
  _Atomic uint64_t set, reached; /* how often it has been set, and how many of those are known to be past */
  int waiters;
  struct work_mark *next, **link;
} work_mark;

/* These are called inside a visit to the device, by one thread at a time. Closing waits for the work. A mark
 * that is zeroed, or that failed to open, may be closed too. */
weft_status mark_open(work_mark *mark, device *gpu);
CUresult mark_set(work_mark *mark, CUstream stream);
void mark_close(work_mark *mark);

static inline bool mark_is_pending(const work_mark *mark) { return mark->reached < mark->set; }

/* The caller has waited for a stream that follows the mark. */
static inline void mark_note_reached(work_mark *mark) { mark->reached = mark->set; }

/* Waits for every mark on the device: all that Weft has queued there, outside the program's graphs. Any
 * thread may call it. */
void device_wait(const device *gpu);

#endif
