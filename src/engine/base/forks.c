#include "base/forks.h"

#include <omp.h>
#include <pthread.h>

/* Work reads and a fork writes. A fork that waits holds new work back, or it could wait for ever. */
#define OPEN_GATE PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP
static pthread_rwlock_t gate = OPEN_GATE;
static _Thread_local int depth;

static void before_fork(void) {
  if (depth++ == 0) pthread_rwlock_wrlock(&gate);
}

/* The gate counts waiting threads that are not here, so it cannot just be unlocked. */
static void in_child(void) {
  gate = (pthread_rwlock_t)OPEN_GATE;
  if (--depth > 0) pthread_rwlock_rdlock(&gate);
}

__attribute__((constructor)) static void watch_for_forks(void) {
  pthread_atfork(before_fork, forks_allow, in_child);
}

/* LLVM's OpenMP adds a handler when it starts, which takes a lock that work in progress needs. The handler
 * that was added last runs first, so ours is added again. */
static void get_ahead_of_openmp(void) {
  (void)omp_get_num_procs();
  watch_for_forks();
}

void forks_defer(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, get_ahead_of_openmp);
  if (depth++ == 0) pthread_rwlock_rdlock(&gate);
}

void forks_allow(void) {
  if (--depth == 0) pthread_rwlock_unlock(&gate);
}
