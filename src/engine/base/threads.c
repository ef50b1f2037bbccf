#include "base/threads.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>

static bool forked;

static void note_fork(void) { forked = true; }

static void watch_for_forks(void) { pthread_atfork(NULL, NULL, note_fork); }

int threads_if(bool worth_it) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  if (!worth_it || forked) return 1;
  pthread_once(&once, watch_for_forks);
  return omp_get_max_threads();
}

int threads_processor(void) { return sched_getcpu(); }

void threads_leave(int leaders) {
  if (omp_get_thread_num() == 0 || leaders < 0 || sched_getcpu() != leaders) return;
  cpu_set_t allowed;
  /* With more threads than processors, some must share. */
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0 || CPU_COUNT(&allowed) < omp_get_num_threads())
    return;
  cpu_set_t others = allowed;
  CPU_CLR(leaders, &others);
  if (sched_setaffinity(0, sizeof others, &others) == 0) (void)sched_setaffinity(0, sizeof allowed, &allowed);
}
