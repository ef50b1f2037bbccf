#include "base/threads.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/quota.h"

/* GCC's OpenMP keeps a team for each thread that has led one, whichever library asked for it. The thread that
 * forks becomes the child's first, and would wait there for a team that did not come along. */
static bool first_thread_is_stranded;
static _Thread_local bool forks_alone;

enum { STAT_FLAGS = 9, STAT_THREADS = 20, FLAG_FORKED_WITHOUT_EXEC = 0x40 };

/* A field of /proc/self/stat, or 0. A signal handler may fork, so this uses only what is safe in one. */
static unsigned long process_stat(int field) {
  char text[512] = {0};
  const int file = open("/proc/self/stat", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const ssize_t length = read(file, text, sizeof text - 1);
  close(file);
  const char *at = length > 0 ? strrchr(text, ')') : NULL; /* field 2 is a name, which may hold anything */
  for (int i = 2; at && i < field; i++) at = strchr(at + 1, ' ');
  unsigned long value = 0;
  while (at && *++at >= '0' && *at <= '9') value = 10 * value + (unsigned long)(*at - '0');
  return value;
}

static void before_fork(void) { forks_alone = process_stat(STAT_THREADS) == 1; }

static void in_child(void) { first_thread_is_stranded |= !forks_alone; }

static const struct link_map *library_at(const void *address) {
  Dl_info names;
  void *library = NULL;
  return dladdr1(address, &names, &library, RTLD_DL_LINKMAP) ? library : NULL;
}

static bool openmp_came_with_us(void) {
  const struct link_map *openmp = library_at((const void *)omp_get_max_threads);
  for (const struct link_map *later = library_at(&first_thread_is_stranded); later; later = later->l_next)
    if (later == openmp) return true;
  return false;
}

/* The fork may be over already, as when a worker process imports Weft. */
__attribute__((constructor)) static void watch_for_forks(void) {
  first_thread_is_stranded = (process_stat(STAT_FLAGS) & FLAG_FORKED_WITHOUT_EXEC) && !openmp_came_with_us();
  pthread_atfork(before_fork, NULL, in_child);
}

static atomic_int assumed_cores;

void threads_assume_cores(int cores) { assumed_cores = cores; }

static int cores_in_quota(void) {
  static atomic_int cores;
  if (!cores) {
    const double quota = quota_of("/proc/self/cgroup", "/sys/fs/cgroup");
    cores = quota < 1 ? 1 : quota < INT16_MAX ? (int)(quota + 0.5) : INT16_MAX;
  }
  return cores;
}

/* Asking for the affinity is a system call, so an answer serves until the kernel's clock next ticks. */
static int usable_cores(void) {
  static _Thread_local struct timespec asked;
  static _Thread_local int cores;
  struct timespec now = {0};
  (void)clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (!cores || now.tv_nsec != asked.tv_nsec || now.tv_sec != asked.tv_sec) {
    const int processors = omp_get_num_procs(), quota = cores_in_quota();
    cores = processors < quota ? processors : quota;
    asked = now;
  }
  return cores;
}

int threads_if(bool worth_it) {
  if (!worth_it || (first_thread_is_stranded && syscall(SYS_gettid) == getpid())) return 1;
  const int usual = omp_get_max_threads(), cores = assumed_cores ? assumed_cores : usable_cores();
  return usual < cores ? usual : cores;
}

int threads_for(int64_t work, int64_t least) {
  enum { THREADS_THAT_DOUBLE_IT = 16 };
  const int threads = threads_if(work >= least);
  return work >= least + least * (threads - 2) / THREADS_THAT_DOUBLE_IT ? threads : 1;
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
