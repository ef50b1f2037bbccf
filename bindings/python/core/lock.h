/* Taking turns at a matrix. Its holder may take a lock again, since a solver's callback may multiply. In a
 * forked child, a lock whose holder did not come along is free. Zeroed memory is a lock that is free. */
#ifndef WEFT_PYTHON_LOCK_H
#define WEFT_PYTHON_LOCK_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  pthread_mutex_t mutex;
  _Atomic uint64_t holder;     /* a thread's number, or 0 */
  _Atomic uint64_t generation; /* the forks that lay behind the process which last used it */
  int depth;
} lock;

/* False if this thread held it already. */
bool lock_take(lock *self);
void lock_release(lock *self);

#endif
