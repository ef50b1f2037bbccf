#include "base/threads.h"

#include <omp.h>
#include <pthread.h>

static bool forked;

static void note_fork(void) { forked = true; }

static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

int threads_if(bool worth_it) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!worth_it || forked) return 1;
  pthread_once(&once, watch_for_forks);
  return omp_get_max_threads();
}
