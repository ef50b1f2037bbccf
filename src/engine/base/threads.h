/* How many threads the library's own OpenMP regions use. */
#ifndef WEFT_BASE_THREADS_H
#define WEFT_BASE_THREADS_H

#include <stdbool.h>
#include <stdint.h>

/* OpenMP's usual number, but no more than the cores that the affinity and a container's quota allow; or 1 if
 * the work is not worth threads. It is also 1 on a thread that may have lost its team in a fork. Every region
 * takes its size from here, and none has a critical section: OpenMP's locks for those are global, and a fork
 * could copy one that is held. There is no size between, since OpenMP ends and restarts threads when a team's
 * size changes. */
int threads_if(bool worth_it);

/* The same for work of which `least` is worth two threads. A larger team takes longer to start and to join,
 * so it needs more. */
int threads_for(int64_t work, int64_t least);

/* For tests of large teams: takes the process to have so many cores (0: those that it has). */
void threads_assume_cores(int cores);

/* The processor that this thread is on, for threads_leave(). */
int threads_processor(void);

/* In a parallel region, moves a worker off its leader's processor if it may run elsewhere; its affinity ends
 * up as it was. Linux can wake a worker there and not move it for seconds. As OpenMP's threads wait by
 * spinning, every region then takes a time slice, which is milliseconds. */
void threads_leave(int leaders);

#endif
