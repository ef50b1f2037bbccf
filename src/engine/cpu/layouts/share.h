/* Which thread has which tasks. The encoder asks too, so that a thread first touches what it will read. */
#ifndef WEFT_CPU_LAYOUTS_SHARE_H
#define WEFT_CPU_LAYOUTS_SHARE_H

#include <omp.h>

#include "cpu/layouts/slices.h"

/* The threads to keep scratch for, since a later call may have more than this one. */
static inline int most_threads(void) {
  const int threads = omp_get_max_threads(), processors = omp_get_num_procs();
  return threads > processors ? threads : processors;
}

/* A cost is about the time of one gathered entry. */
static inline int64_t cost_of(const cpu_matrix *a) { return a->tasks[a->task_count].cost_before; }

/* A thread's tasks run from its first to the next thread's. */
static inline int64_t first_task_of(const cpu_matrix *a, int thread, int threads) {
  if (thread == threads) return a->task_count;
  const int64_t wanted = cost_of(a) / threads * thread;
  int64_t low = 0, high = a->task_count;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    if ((a->tasks[middle].cost_before + a->tasks[middle + 1].cost_before) / 2 < wanted)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

#endif
