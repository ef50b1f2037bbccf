/* Sweeps on the CPU, in the precision that the build names in PRECISION. */
#ifndef WEFT_SWEEPS_ON_CPU_H
#define WEFT_SWEEPS_ON_CPU_H

#include <string.h>

#include "base/sweep.h"
#include "base/threads.h"
#include "cpu/typed.h"

typedef JOIN(part_, PRECISION) real;
enum { PARTS = JOIN(PARTS_, PRECISION) };

typedef struct {
  real part[PACK_BYTES / sizeof(real)];
} pack;

#define SWEEP_FUNCTION static inline __attribute__((always_inline, unused))
#define NOT_UNROLLED

SWEEP_FUNCTION pack load(const char *vector, int64_t i) {
  pack loaded;
  for (size_t k = 0; k < PACK_BYTES / sizeof(real); k++)
    loaded.part[k] = ((const real *)(vector + i * PACK_BYTES))[k];
  return loaded;
}

SWEEP_FUNCTION void store(char *vector, int64_t i, pack stored) {
  for (size_t k = 0; k < PACK_BYTES / sizeof(real); k++)
    ((real *)(vector + i * PACK_BYTES))[k] = stored.part[k];
}

#define load_cold load
#define store_cold store
#define prefetch(vector, i) __builtin_prefetch((vector) + (i)*PACK_BYTES)

SWEEP_FUNCTION void keep_least(unsigned long long *least, unsigned long long value) {
  unsigned long long seen = __atomic_load_n(least, __ATOMIC_RELAXED);
  while (value < seen &&
         !__atomic_compare_exchange_n(least, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

SWEEP_FUNCTION void keep_most(unsigned long long *most, unsigned long long value) {
  unsigned long long seen = __atomic_load_n(most, __ATOMIC_RELAXED);
  while (value > seen &&
         !__atomic_compare_exchange_n(most, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
}

SWEEP_FUNCTION int64_t count_up(int64_t *count, int64_t by) {
  return __atomic_fetch_add(count, by, __ATOMIC_RELAXED);
}

#include "base/sweep_arithmetic.h"

enum { MOST_SUMS = 8, PARALLEL_ROWS = 1 << 12 };

typedef void piece_sweep(const void *untyped, const number64 *totals, share mine, number64 *sums);

SWEEP_FUNCTION void add_up(const sweep_frame *frame, number64 *totals) {
  memset(totals, 0, MOST_SUMS * sizeof *totals); /* a decision may name sums that only some sweeps leave */
  for (int k = 0; k < frame->from.sum_count; k++) {
    totals[k] = number_of(0, 0);
    for (int piece = 0; piece < frame->pieces; piece++)
      totals[k] = plus(totals[k], frame->from.sums[k * frame->pieces + piece]);
  }
}

static inline void sweep_pieces(const sweep_frame *frame, int at_a_time, const number64 *totals,
                                piece_sweep *sweep) {
#pragma omp parallel for schedule(static) num_threads(threads_if(frame->pieces > 1))
  for (int piece = 0; piece < frame->pieces; piece++) {
    const int64_t first = frame->length * piece / frame->pieces;
    const int count = (int)(frame->length * (piece + 1) / frame->pieces - first);
    for (int group = 0; group < sweep_groups(frame, at_a_time); group++) {
      number64 sums[MOST_SUMS];
      sweep(frame, totals, (share){first, 1, count, group}, sums);
      for (int k = 0; k < sums_of_group(frame, at_a_time, group); k++)
        frame->to.sums[(group * at_a_time + k) * frame->pieces + piece] = sums[k];
    }
  }
}

/* The sums are a local array, which no store to a vector can alias. */
#define DEFINE_PIECE(name, sweep)                                                                            \
  static void name##_piece(const void *untyped, const number64 *totals, share mine, number64 *result) {      \
    const arguments own = *(const arguments *)untyped;                                                       \
    number64 sums[MOST_SUMS] = {0};                                                                          \
    sweep(&own, own.frame.to.state, totals, mine, sums);                                                     \
    memcpy(result, sums, sizeof sums);                                                                       \
  }

#define IN_PARALLEL                                                                                          \
  _Pragma("omp parallel for schedule(static) num_threads(threads_for(a->frame.length, PARALLEL_ROWS))")

#define ROW_SWEEP(file, name, row)                                                                           \
  void JOIN(name##_, PRECISION)(const void *untyped) {                                                       \
    const arguments *a = untyped;                                                                            \
    IN_PARALLEL                                                                                              \
    for (int64_t i = 0; i < a->frame.length; i++) row(a, i);                                                 \
  }

#define PLAIN_SWEEP(file, name, sums, state_type, sweep)                                                     \
  DEFINE_PIECE(name, sweep)                                                                                  \
  void JOIN(name##_, PRECISION)(const void *untyped) {                                                       \
    const sweep_frame *frame = untyped;                                                                      \
    memcpy(frame->to.state, frame->from.state, sizeof(state_type));                                          \
    sweep_pieces(frame, sums, NULL, name##_piece);                                                           \
  }

#define PREFETCHING_SWEEP(file, name, sums, state_type, prefetch, decide, sweep)                             \
  DEFINE_PIECE(name, sweep)                                                                                  \
  void JOIN(name##_, PRECISION)(const void *untyped) {                                                       \
    const sweep_frame *frame = untyped;                                                                      \
    number64 totals[MOST_TOTALS];                                                                            \
    add_up(frame, totals);                                                                                   \
    memcpy(frame->to.state, frame->from.state, sizeof(state_type));                                          \
    if (decide(untyped, frame->to.state, totals, true)) sweep_pieces(frame, sums, totals, name##_piece);     \
  }

#endif
