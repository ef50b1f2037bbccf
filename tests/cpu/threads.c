/* How many threads a region gets, and where they may run. */
#include "base/threads.h"

#include <math.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/quota.h"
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

TEST(there_are_no_more_threads_than_cores) {
  const int usual = omp_get_max_threads();
  omp_set_num_threads(CPU_SETSIZE);
  CHECK(threads_if(true) >= 1 && threads_if(true) <= omp_get_num_procs());
  threads_assume_cores(5);
  CHECK(threads_if(true) == 5 && threads_if(false) == 1);
  omp_set_num_threads(3);
  CHECK(threads_if(true) == 3);
  threads_assume_cores(0);
  omp_set_num_threads(usual);
}

TEST(a_larger_team_needs_more_work) {
  const int usual = omp_get_max_threads();
  omp_set_num_threads(64);
  threads_assume_cores(2);
  CHECK(threads_for(999, 1000) == 1 && threads_for(1000, 1000) == 2);
  threads_assume_cores(64);
  CHECK(threads_for(2000, 1000) == 1 && threads_for(10000, 1000) == 64);
  threads_assume_cores(0);
  omp_set_num_threads(usual);
}

static void write_file(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file && fputs(text, file) >= 0);
  CHECK(file && fclose(file) == 0);
}

static double quota_in(const char *membership) {
  write_file("membership", membership);
  return quota_of("membership", ".");
}

TEST(the_least_quota_of_a_group_and_those_above_it_counts) {
  static const char *const folders[] = {"pod", "pod/box", "cpu"};
  static const char *const files[][2] = {{"pod/cpu.max", "250000 100000\n"},
                                         {"pod/box/cpu.max", "max 100000\n"},
                                         {"cpu/cpu.cfs_period_us", "50000\n"},
                                         {"cpu/cpu.cfs_quota_us", "200000\n"}};
  char root[] = "quota.XXXXXX";
  if (!CHECK(mkdtemp(root) && chdir(root) == 0)) return;
  for (int i = 0; i < 3; i++) CHECK(mkdir(folders[i], 0700) == 0);
  for (int i = 0; i < 4; i++) write_file(files[i][0], files[i][1]);
  CHECK(quota_in("0::/pod/box\n") == 2.5);
  CHECK(isinf(quota_in("0::/\n")) && isinf(quota_in("no colons\n")) && isinf(quota_of("absent", ".")));
  CHECK(quota_in("3:cpuset:/pod\n2:cpu,cpuacct:/unseen/here\n0::/\n") == 4);
  write_file("cpu/cpu.cfs_quota_us", "-1\n");
  CHECK(isinf(quota_in("2:cpu:/\n")));
  for (int i = 0; i < 4; i++) CHECK(remove(files[i][0]) == 0);
  for (int i = 2; i >= 0; i--) CHECK(remove(folders[i]) == 0);
  CHECK(remove("membership") == 0 && chdir("..") == 0 && remove(root) == 0);
}

int main(void) { return check_run(NULL); }
