/* An object with several owners, on any threads. The last to let go destroys it. */
#ifndef WEFT_BASE_COUNTED_H
#define WEFT_BASE_COUNTED_H

#include <stdatomic.h>

/* The first member of such an object. */
typedef struct counted {
  atomic_long references;
  void (*destroy)(struct counted *self);
} counted;

static inline void counted_retain(counted *object) { object->references++; }

static inline void counted_release(counted *object) {
  if (--object->references == 0) object->destroy(object);
}

#endif
