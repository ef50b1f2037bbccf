#include "lock.h"

#include <stdatomic.h>

static uint64_t generation, survivor; /* the thread that came through the last fork */
static pthread_mutex_t repairing = PTHREAD_MUTEX_INITIALIZER;

/* Unlike a pthread_t, which a child gives out again, this is never another thread's. */
static uint64_t thread_number(void) {
  static _Atomic uint64_t last;
  static _Thread_local uint64_t number;
  if (!number) number = ++last;
  return number;
}

static void in_child(void) {
  generation++;
  survivor = thread_number();
  repairing = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

__attribute__((constructor)) static void watch_for_forks(void) { pthread_atfork(NULL, NULL, in_child); }

static void repair(lock *self) {
  pthread_mutex_lock(&repairing);
  if (self->generation != generation && self->holder != survivor) {
    self->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->holder = 0;
  }
  self->generation = generation;
  pthread_mutex_unlock(&repairing);
}

bool lock_take(lock *self) {
  const uint64_t thread = thread_number();
  if (self->generation != generation) repair(self);
  if (self->holder == thread) {
    self->depth++;
    return false;
  }
  pthread_mutex_lock(&self->mutex);
  atomic_store_explicit(&self->holder, thread, memory_order_relaxed);
  self->depth = 1;
  return true;
}

void lock_release(lock *self) {
  if (self->generation != generation) repair(self);
  if (--self->depth > 0) return;
  atomic_store_explicit(&self->holder, 0, memory_order_relaxed);
  pthread_mutex_unlock(&self->mutex);
}
