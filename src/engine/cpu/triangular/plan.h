/* A triangle as the CPU solves with it: compact rows, in the order of substitution, cut into blocks. */
#ifndef WEFT_CPU_TRIANGULAR_PLAN_H
#define WEFT_CPU_TRIANGULAR_PLAN_H

#include "base/triangular.h"

struct backend_triangle {
  int64_t rows;
  weft_type type;
  bool upper;
  bool in_chains; /* so many rows need the one before that a test for it is predictable */
  const int32_t *sources, *places;

  /* By step. A row's entries go towards the diagonal, and a column is the place of its element of x. */
  int64_t *starts;
  int32_t *columns;
  void *values, *inverses;

  /* Block i has the steps from block_starts[i]. The blocks of wave w, which depend only on earlier waves,
   * are by_wave[wave_starts[w] .. wave_starts[w + 1]). */
  int32_t blocks, waves;
  int32_t *block_starts, *by_wave, *wave_starts;
  int most_threads; /* that a wave has work for */
};

weft_status cpu_triangle_analyse(arena *scratch, array_store *store, const triangle *t, int32_t *levels,
                                 analysed_triangle *made);
weft_status cpu_triangle_load(backend_engine *engine, const backend_triangle *plan, const triangle *t);

#endif
