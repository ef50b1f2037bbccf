/* Moving a worker off its leader's processor must not change where the program lets it run. */
#include "base/threads.h"

#include <omp.h>
#include <sched.h>

#include "check.h"

static bool may_run_on(const cpu_set_t *wanted) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 && CPU_EQUAL(&allowed, wanted);
}

TEST(a_worker_keeps_its_affinity) {
  cpu_set_t all, one;
  CHECK(sched_getaffinity(0, sizeof all, &all) == 0);
  if (CPU_COUNT(&all) < 2) SKIP("this needs two processors");
  const int leader = threads_processor();
  CPU_ZERO(&one);
  CPU_SET(leader, &one);

  bool stays_bound = false, stays_free = false;
#pragma omp parallel num_threads(2)
  if (omp_get_thread_num() == 1) {
    (void)sched_setaffinity(0, sizeof one, &one);
    threads_leave(leader);
    stays_bound = may_run_on(&one) && threads_processor() == leader;
    (void)sched_setaffinity(0, sizeof all, &all);
    threads_leave(leader);
    stays_free = may_run_on(&all);
  }
  CHECK(stays_bound);
  CHECK(stays_free);
}

int main(void) { return check_run(NULL); }
