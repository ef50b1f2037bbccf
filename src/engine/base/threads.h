/* How many threads the library's own OpenMP regions use. */
#ifndef WEFT_BASE_THREADS_H
#define WEFT_BASE_THREADS_H

#include <stdbool.h>

/* OpenMP's usual number, or 1 if the work is not worth threads. It is also 1 in a process forked after they
 * were used: GCC's OpenMP would wait there for threads that did not come along. */
int threads_if(bool worth_it);

#endif
