/* A solver's pass in one precision, which the build names in PRECISION. */
#include "cpu/passes.h"

#include <weft/solver.h>

#include "base/threads.h"
#include "cpu/typed.h"

typedef JOIN(part_, PRECISION) real;
enum { PARTS = JOIN(PARTS_, PRECISION) };

typedef struct {
  real part[PACK_BYTES / sizeof(real)];
} pack;

static inline pack load(const char *vector, int64_t i) {
  pack loaded;
  for (size_t k = 0; k < PACK_BYTES / sizeof(real); k++)
    loaded.part[k] = ((const real *)(vector + i * PACK_BYTES))[k];
  return loaded;
}

static inline void store(char *vector, int64_t i, pack stored) {
  for (size_t k = 0; k < PACK_BYTES / sizeof(real); k++)
    ((real *)(vector + i * PACK_BYTES))[k] = stored.part[k];
}

#define PASS_FUNCTION static inline __attribute__((always_inline))
#define NOT_UNROLLED
#define load_cold load
#define store_cold store
#include "base/pass_arithmetic.inc"
#include "base/pass_decisions.inc"
#include "base/pass_sweeps.inc"

static void sweep_piece(const solver_pass *pass, const round_state *state, const wide *totals, int piece) {
  const int64_t length = sweep_length(pass), first = length * piece / pass->pieces;
  const int count = (int)(length * (piece + 1) / pass->pieces - first);
  for (int group = 0; group < pass_groups(pass); group++) {
    wide sums[MOST_SUMS] = {0};
    sweep(pass, state, totals, (share){first, 1, count, group}, sums);
    for (int k = 0; k < MOST_SUMS && k < sums_of_group(pass, group); k++)
      pass->to.sums[(group * GROUP_SUMS + k) * pass->pieces + piece] = sums[k];
  }
}

void JOIN(cpu_pass_, PRECISION)(const solver_pass *pass) {
  wide totals[WEFT_MAX_RESTART] = {0};
  for (int k = 0; k < pass->from.sum_count; k++) {
    for (int piece = 0; piece < pass->pieces; piece++)
      totals[k] = plus(totals[k], pass->from.sums[k * pass->pieces + piece]);
  }
  *pass->to.state = *pass->from.state;
  if (!decide(pass, pass->to.state, totals, true)) return;
#pragma omp parallel for schedule(static) num_threads(threads_if(pass->pieces > 1))
  for (int piece = 0; piece < pass->pieces; piece++) sweep_piece(pass, pass->to.state, totals, piece);
}
