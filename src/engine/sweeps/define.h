/* Defines sweeps. A file that has some is compiled as plain host code, and then, with PRECISION defined, once
 * for each precision and back end. Its stem must be unlike any other kernel file's. It reads:
 *
 *   #define SWEEP_PRECISIONS REAL_ONLY or DOUBLE_ONLY, before any #include, unless it needs all four
 *   typedef struct { sweep_frame frame; ... } arguments;
 *   #ifdef PRECISION
 *   its functions, each a SWEEP_FUNCTION in what C and CUDA C++ have in common
 *   #endif
 *   a line for each sweep, which for host code defines `static const sweep_kernel name`
 *   #ifndef PRECISION
 *   the host code that queues them
 *   #endif
 *
 * The functions that a line names are:
 *
 *   void row(const arguments *, int64_t row)
 *   void sweep(const arguments *, const state *, const number64 *totals, share mine, number64 *sums)
 *   bool decide(const arguments *, state *, const number64 *totals, bool keeper)
 *   void prefetch(const arguments *, int64_t pack)
 *
 * `decide` turns the last sweep's state into this one's, and says whether to sweep. `totals` are the last
 * sweep's sums. One piece is the `keeper`: it alone may write memory there, and its state is the one handed
 * on. `prefetch` runs before, on a GPU. A sweep that decides nothing is given neither state nor totals. */
#ifndef WEFT_SWEEPS_DEFINE_H
#define WEFT_SWEEPS_DEFINE_H

#include "base/sweep.h"

#ifdef PRECISION
#ifdef __cplusplus
#include "kernels/krylov/sweep.cuh"
#else
#include "sweeps/on_cpu.h"
#endif
#else

#include "sweeps/on_host.h"

#endif

/* `file` is the stem of the file's name. Each of the three headers above defines the other lines:
 *
 *   ROW_SWEEP(file, name, row)
 *   PLAIN_SWEEP(file, name, sums, state, sweep)
 *   PREFETCHING_SWEEP(file, name, sums, state, prefetch, decide, sweep) */
#define DECIDING_SWEEP(file, name, sums, state, decide, sweep)                                               \
  PREFETCHING_SWEEP(file, name, sums, state, PREFETCH_NOTHING, decide, sweep)
#define PREFETCH_NOTHING(arguments, pack)

#endif
